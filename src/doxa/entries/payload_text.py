"""The text in a JSON payload."""

from collections.abc import Iterator
from typing import Any

from doxa.core import checks


def leaves(value: Any, name: str = "text") -> Iterator[tuple[str, Any]]:
    """Each string, number and boolean, with the name that it stands under."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from leaves(each, name)
    elif value is not None:
        yield name, value


def words(value: Any) -> Iterator[str]:
    for name, leaf in leaves(value):
        yield ("" if name == "text" else f"{name}: ") + checks.spelling(leaf)
