"""The part of `Doxa` that explains beliefs and revises them."""

from __future__ import annotations

import doxa
from doxa.core.enums import Capability
from doxa.core.progress import Report, silent
from doxa.core.records.memory import Audited, Dispute, Review, Revision, Why
from doxa.engine import common_persona
from doxa.engine.guards import Verbs, needs, operator_only


class BeliefVerbs(Verbs):
    """The methods of `Doxa` that explain beliefs and revise them."""

    @needs(Capability.READ)
    def why(self, memory_id: str) -> Why:
        """Return a memory with its premises, dependants, rivals, corrections and history."""
        from doxa.beliefs.explain import why

        return common_persona.or_there(why, self._context, memory_id)

    @needs(Capability.READ)
    def disputes(self, project: str | None = None, *, all_projects: bool = False) -> list[Dispute]:
        """List the open disputes, the latest first."""
        from doxa.beliefs.explain import disputes
        from doxa.engine.get_and_list import select

        selection = select({"project": project, "all_projects": all_projects})
        return disputes(self._context, selection)

    @needs(Capability.READ)
    def review(self, project: str | None = None, *, limit: int = 20) -> Review:
        """List the memories that have outdated claims and the open disputes, up to `limit` each."""
        from doxa.beliefs.explain import review
        from doxa.engine.get_and_list import select

        return review(self._context, select({"project": project}), limit)

    @needs(Capability.WRITE)
    def pin(self, memory_id: str) -> Revision:
        """Have every `wake` and every `profile` show a memory, or what replaces it."""
        from doxa.beliefs.revise import pin

        return pin(self._context, memory_id)

    @needs(Capability.WRITE)
    def unpin(self, memory_id: str) -> Revision:
        """Take out a pin. Only the operator can take out the operator's."""
        from doxa.beliefs.revise import unpin

        return unpin(self._context, memory_id)

    @needs(Capability.WRITE, "refute")
    def refute(
        self,
        memory_id: str,
        reason: str | None = None,
        *,
        dry_run: bool = False,
        seen: str | None = None,
    ) -> Revision:
        """Mark a memory false. Whatever loses its last justification falls with it.

        Args:
            memory_id: The memory that was never true.
            reason: Why it is false, for `why` to show.
            dry_run: Only report what would change.
            seen: The `version` that `overview.web` or `overview.inbox` gave. If the memory has
                changed since, `ChangedError` is raised and nothing is written.

        Example:
            ```python
            fallen = memory.refute(port.id, "I misread the config").affected
            ```
        """
        from doxa.beliefs.revise import refute

        return refute(self._context, memory_id, reason, dry_run, seen)

    @needs(Capability.WRITE, "restore")
    def restore(
        self, memory_id: str, *, dry_run: bool = False, seen: str | None = None
    ) -> Revision:
        """Undo a refutation, a supersession, an objection, a mark or a merge."""
        from doxa.beliefs.revise import restore

        return restore(self._context, memory_id, dry_run, seen)

    @needs(Capability.WRITE, "confirm")
    def confirm(
        self, memory_id: str, *, dry_run: bool = False, seen: str | None = None
    ) -> Revision:
        """Say that a doubted, unsupported or marked memory still holds in full."""
        from doxa.beliefs.revise import confirm

        return confirm(self._context, memory_id, dry_run, seen)

    @needs(Capability.WRITE, "settle")
    def settle(
        self,
        memory_id: str,
        rival: str | None = None,
        *,
        both: bool = False,
        dry_run: bool = False,
        seen: str | None = None,
    ) -> Revision:
        """Decide a dispute: let a memory replace its rival, or say that `both` hold.

        Without `rival`, it applies to all of the memory's rivals. With `seen`, the `version` of
        the case in `overview.inbox`, a dispute that was already settled raises `ChangedError`.
        """
        from doxa.beliefs.revise import settle

        return settle(self._context, memory_id, rival, both, dry_run, seen)

    @needs(Capability.WRITE, "supersede")
    def supersede(self, memory_id: str, by: str, *, dry_run: bool = False) -> Revision:
        """Replace one stored memory with another."""
        from doxa.beliefs.revise import supersede

        return supersede(self._context, memory_id, by, dry_run)

    @operator_only
    def undo(self, revision: int) -> Revision:
        """Take back a `refute`, `restore`, `confirm`, `settle` or `supersede`.

        Args:
            revision: The `undo` of that call's result.

        Raises:
            ChangedError: The links of its memories have changed since.
        """
        from doxa.beliefs.undo import undo

        return undo(self._context, revision)

    @operator_only
    def audit(self, *, everything: bool = False, progress: Report = silent) -> Audited:
        """Judge the memories that the trained judge has not seen, or else every one."""
        from doxa.beliefs.audit import audit

        return audit(self._context, everything, progress)

    @needs(Capability.READ)
    def contention(
        self,
        project: str | None = None,
        *,
        all_projects: bool = False,
        memoric_weight: float | None = None,
        limit: int = 20,
    ) -> list[doxa.Contended]:
        """List the open questions, the most disputed first."""
        from doxa.contention.questions import contention
        from doxa.engine.get_and_list import select

        selection = select({"project": project, "all_projects": all_projects})
        return contention(self._context, selection, memoric_weight, limit)

    @needs(Capability.READ)
    def brief(
        self,
        question: str,
        project: str | None = None,
        *,
        budget: int = 4000,
        memoric_weight: float | None = None,
    ) -> doxa.Brief:
        """Return what bears on a question, for another agent to weigh.

        `question` is the id or the words of a memory of the kind `question`.
        """
        from doxa.contention.questions import brief

        return brief(self._context, question, project, budget, memoric_weight)

    @needs(Capability.READ)
    def authors(self) -> list[doxa.TrackRecord]:
        """List each author's track record: how often its claims held up."""
        from doxa.contention.questions import authors

        return authors(self._context)
