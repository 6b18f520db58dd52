"""The verbs. Every door calls these and nothing below them.

Every hook and command is a new process that needs few of the verbs. So the facade reaches them as
`service.forgetting.forget`, which imports that module on first use.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doxa.service import (  # noqa: F401
        amending,
        approvals,
        archives,
        asking,
        auditing,
        capturing,
        constitution,
        contending,
        crisis,
        dispatches,
        entries,
        explaining,
        forgetting,
        forming,
        health,
        importing,
        imports,
        ingesting,
        integrity,
        keys,
        learning,
        lineage,
        maintaining,
        memoric,
        moving,
        observations,
        observer,
        overview,
        passports,
        quarantine,
        reading,
        recalling,
        revising,
        sessions,
        spaces,
        team,
        waking,
        with_common,
    )
else:

    def __getattr__(name: str) -> object:
        if not find_spec(module := f"{__name__}.{name}"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(module)
