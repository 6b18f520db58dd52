"""`Doxa.observer`: watch a host's messages, and never get in their way."""

from collections.abc import Mapping
from typing import Any

from doxa.service.context import Context


class Observer:
    def __init__(
        self, context: Context, modules: Mapping[str, Any] | None, project: str | None
    ) -> None:
        self._context = context
