"""The verbs of `Doxa.crisis`, for when no `Doxa` can be opened. None creates a store or a key."""

from contextlib import ExitStack
from datetime import datetime

from doxa.api.client import Doxa
from doxa.core import checks
from doxa.core.paths import Place
from doxa.core.records.crisis import Findings, Resolved, Runbooks
from doxa.core.settings import usable_settings
from doxa.engine.context import Context
from doxa.engine.store import StoreLocation
from doxa.recovery.crisis import Watch


def read_crisis(
    name: str | None = None,
    home: Place | None = None,
    persona: str = "default",
    *,
    key: str | bytes | None = None,
    key_file: Place | None = None,
    checkpoints: Place | None = None,
) -> Runbooks:
    """Read the crisis space without opening a `Doxa`.

    With no store or no key, it returns the runbooks that ship with Doxa.
    """
    return _watch(StoreLocation.at(home, key, key_file, checkpoints), persona).read(name)


def crisis_status(
    home: Place | None = None,
    persona: str = "default",
    *,
    key: str | bytes | None = None,
    key_file: Place | None = None,
    checkpoints: Place | None = None,
) -> Findings:
    """Run the detectors over the whole store, and list the findings that are open."""
    return _watch(StoreLocation.at(home, key, key_file, checkpoints), persona).status()


def resolve_finding(
    finding_id: str,
    reason: str,
    home: Place | None = None,
    persona: str = "default",
    *,
    key: str | bytes | None = None,
    key_file: Place | None = None,
    checkpoints: Place | None = None,
) -> Resolved:
    """Close a finding whose cause is gone, and record why in that persona's ledger."""
    watch = _watch(StoreLocation.at(home, key, key_file, checkpoints), persona)
    with ExitStack() as stack:

        def opened() -> Context:
            memory = Doxa(
                home,
                persona,
                key=key,
                key_file=key_file,
                checkpoints=checkpoints,
                settings=usable_settings()[0],
                create=False,
            )
            return stack.enter_context(memory)._context

        return watch.resolve(finding_id, reason, opened)


def _watch(site: StoreLocation, persona: str) -> Watch:
    settings, notices = usable_settings()
    now = checks.moment(datetime.now().astimezone(), "The time")
    return Watch(site, checks.name(persona, "persona"), settings, now, notices)
