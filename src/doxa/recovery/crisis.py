"""`Doxa.crisis`: the runbooks, and what has gone wrong."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec

from doxa.core import checks
from doxa.core.enums import Space
from doxa.core.errors import DoxaError, InputError, NotFoundError, StorageError
from doxa.core.events import MemoryAdded
from doxa.core.records.crisis import Finding, Findings, Resolved, Runbooks, Trouble
from doxa.core.settings import Settings
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.guards import Verbs, operator_only
from doxa.engine.store import StoreLocation
from doxa.observations.records import recorded
from doxa.recovery import detectors, findings, runbooks
from doxa.recovery.detectors import Survey
from doxa.recovery.findings import Noted

PATIENCE = 5.0  # the most seconds to wait for a lock, which may itself be the emergency

_ADVICE = {
    Trouble.MISSING_STORE: ("unreachable-database", "The store was not in its data folder."),
    Trouble.MISSING_KEY: ("lost-key", "A key was missing, or was the wrong one."),
    Trouble.FAILED_VERIFY: ("damaged-ledger", "The store failed verification."),
    Trouble.BEHIND_CHECKPOINT: ("damaged-ledger", "The ledger did not reach its checkpoint."),
    Trouble.UNREADABLE: ("unreachable-database", "The store could not be read."),
    Trouble.UNWRITABLE: ("unreachable-database", "The store could not be written to."),
    Trouble.FULL: ("unreachable-database", "The disk was full."),
    Trouble.LOCKED: ("unreachable-database", "Another process kept the ledger locked."),
    Trouble.SCRUB_PENDING: ("leaked-secret", "A forget had not been scrubbed from the logs."),
    Trouble.FAILED_HANDOFF: ("unreachable-database", "A handoff to an archivist failed."),
}


class Crisis(Verbs):
    """`Doxa.crisis`: the runbooks, and what has gone wrong.

    The first of these calls on a healthy store adds the runbooks to it.
    """

    @operator_only
    def read(self, name: str | None = None) -> Runbooks:
        """Return the crisis space's current memories, or one by name, straight from the ledger."""
        return self._watch().read(name)

    @operator_only
    def status(self) -> Findings:
        """Run the detectors over the whole store, and list the findings that are open."""
        return self._watch().status()

    @operator_only
    def resolve(self, finding_id: str, reason: str) -> Resolved:
        """Close a finding whose cause is gone, and record why."""
        return self._watch().resolve(finding_id, reason, lambda: self._context)

    def _watch(self) -> "Watch":
        context = self._context
        site = StoreLocation.of(context.store)
        return Watch(site, context.persona.name, context.settings, context.now(), [])


@dataclass(frozen=True)
class Watch:
    """One call's work, which needs no store to be open."""

    site: StoreLocation
    persona: str
    settings: Settings
    now: datetime
    notices: list[str]

    def read(self, name: str | None) -> Runbooks:
        found = runbooks.read(self.site, self.persona, name, self._impatient, self.now)
        return replace(found, notices=self.notices + found.notices)

    def status(self) -> Findings:
        notices, noted = [*self.notices], self._load()
        watched = [each.folder for each in noted or () if each.folder and not each.resolved_at]
        found = detectors.survey(self.site, self.persona, watched, self._impatient.lock_timeout)
        if found.causes or noted is None:
            try:
                with findings.editing(self.site.findings) as noted:
                    findings.note(noted, found.causes, self.now)
            except StorageError as error:
                findings.note(noted := noted or [], found.causes, self.now)
                notices.append(f"Findings cannot be kept until the next call. {error}")
        self._seed(found)
        return Findings([_finding(each, found) for each in noted if not each.resolved_at], notices)

    def resolve(self, finding_id: str, reason: str, opened: Callable[[], Context]) -> Resolved:
        wanted = checks.name(finding_id, "finding's id").lower()
        reason = checks.text(reason, "reason", checks.MAX_VALUE)
        status = self.status()
        finding = _resolvable(status.findings, wanted)
        with findings.editing(self.site.findings) as noted:
            still_open = [each for each in noted if each.id == wanted and not each.resolved_at]
            if not still_open:  # another process was quicker
                raise _not_open(wanted)
            still_open[0].resolved_at = self.now
        try:
            return Resolved(finding, _record(opened(), finding, reason), status.notices)
        except DoxaError as error:
            lost = f"The reason is not kept, since the ledger cannot be written to. {error}"
            return Resolved(finding, None, [*status.notices, lost])

    @property
    def _impatient(self) -> Settings:
        timeout = min(self.settings.lock_timeout, PATIENCE)
        return msgspec.structs.replace(self.settings, lock_timeout=timeout)

    def _load(self) -> list[Noted] | None:
        try:
            return findings.load(self.site.findings)
        except StorageError:
            return None

    def _seed(self, found: Survey) -> None:
        if found.store and not found.causes:
            gleaned = found.gleaned[found.store.folder(self.persona).name]
            runbooks.seed(found.store, self.persona, gleaned, self._impatient, self.now)


def _finding(noted: Noted, found: Survey) -> Finding:
    runbook, summary = _ADVICE[noted.trouble]
    cause = next(filter(noted.is_of, found.causes), None)
    checked = noted.folder in found.gleaned if noted.folder else found.store is not None
    return Finding(
        id=noted.id,
        trouble=noted.trouble,
        detail=cause.detail if cause else summary,
        runbook=runbook,
        remains=True if cause else False if checked else None,
        persona=found.names.get(noted.folder or ""),
        position=noted.position,
        first_seen=noted.first_seen,
        last_seen=noted.last_seen,
    )


def _resolvable(found: list[Finding], wanted: str) -> Finding:
    finding = next((each for each in found if each.id == wanted), None)
    if finding is None:
        raise _not_open(wanted)
    if finding.remains:
        raise InputError(
            f"Finding {wanted} stays open, since its cause remains. {finding.detail} "
            f"`doxa crisis read {finding.runbook}` says what to do."
        )
    if finding.remains is None:
        raise InputError(
            f"Finding {wanted} stays open, since its cause cannot be checked. "
            "First mend the rest of what `doxa crisis status` shows."
        )
    return finding


def _not_open(wanted: str) -> NotFoundError:
    return NotFoundError(
        f"No open finding has the id {checks.shown(wanted)}. `doxa crisis status` lists them."
    )


def _record(context: Context, finding: Finding, reason: str) -> str:
    fields = {
        "trouble": finding.trouble.value,
        "position": finding.position,
        "first_seen": finding.first_seen.isoformat(),
        "reason": reason,
    }
    event = recorded(context, "crisis-finding-resolved", fields, finding.id, Space.CRISIS)
    context.write(lambda view: Change([event]))
    assert isinstance(event.structure, MemoryAdded)
    return event.structure.id
