"""`Doxa.imports`: what was imported, and taking an import back."""

from dataclasses import replace
from typing import Unpack

from doxa.core.enums import RECALLED, Act, Ending
from doxa.core.errors import InputError
from doxa.core.events import Event, ImportStarted, MemoryRevised, PolicyEnded
from doxa.core.records.imports import Import, Undone
from doxa.engine import policy_records
from doxa.engine.change import Change
from doxa.engine.guards import Verbs, operator_only
from doxa.forget import forget
from doxa.forget.rules import erasure
from doxa.imports.rules.undo import brought_by, undo
from doxa.view.policies import Filed
from doxa.view.view import View

_STATES = {None: "unfinished", Ending.FINISHED: "finished", Ending.REVOKED: "undone"}


class Imports(Verbs):
    """`Doxa.imports`: the imports so far, and undoing one."""

    @operator_only
    def all(self) -> list[Import]:
        """List the imports, the latest first. One that changed nothing left no record."""
        return self._context.read(
            lambda view: [_described(view, f) for f in view.policies.all(ImportStarted)[::-1]]
        )

    @operator_only
    def undo(self, import_id: str, **options: Unpack[forget.Consent]) -> Undone:
        """Erase what an import added, and put back what it replaced. It can be imported again."""
        context, results = self._context.unguarded(), []
        grounds, dry_run = forget.grounds_of(options), bool(options.get("dry_run"))

        def decide(view: View) -> Change:
            filed, stamp = (
                policy_records.find(view, ImportStarted, import_id, "import"),
                context.stamp_in(None),
            )
            if filed.ending is Ending.REVOKED:
                raise InputError(f"Import {filed.policy.id} was undone already.")
            plan, going, kept = undo(view, filed.policy.id)
            rows = erasure.with_wordings(view, going)
            back = [
                row
                for row, status in plan.reach().items()
                if status in RECALLED and view.beliefs.status(row) not in RECALLED
            ]
            gone, restored, left = (
                [view.id(row) for row in each]
                for each in (rows, sorted(set(back) - set(rows)), kept)
            )
            results.append(Undone(filed.policy.id, gone, restored, left, False, dry_run))
            if dry_run:
                return Change()
            erasure.check_policy(context.access(view), rows, grounds, context.settings, wide=True)
            subjects = [view.id(edge.source) for edge in (*plan.made, *plan.undone)][:1]
            relinked = [
                Event(MemoryRevised(each, Act.UNDO, stamp, *plan.links())) for each in subjects
            ]
            erased = erasure.events(view, rows, grounds, stamp, bury=False)
            paths = tuple(view.policies.reasons(filed.policy.id))
            return Change(
                [
                    *relinked,
                    *erased,
                    Event(PolicyEnded(filed.policy.id, Ending.REVOKED, stamp), erases=paths),
                ]
            )

        (context.read if dry_run else context.write)(decide)
        return replace(results[-1], scrub_pending=context.persona.scrub_pending)


def _described(view: View, filed: Filed[ImportStarted]) -> Import:
    started = filed.policy
    return Import(
        id=started.id,
        paths=(policy_records.words_at(view, filed.position) or "").splitlines(),
        project=started.project,
        space=started.space,
        author=started.stamp.author,
        at=started.stamp.time,
        memories=len(brought_by(view, started.id)),
        state=_STATES[filed.ending],
    )
