"""What an import does once it has read every file: links, fates and retirements."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from doxa.beliefs.rules import file_edits, revise
from doxa.beliefs.rules.documents import filed_documents, said_here
from doxa.core.enums import Act, Relation
from doxa.core.events import Event, MemoryRevised
from doxa.engine.change import Change
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges, same_scope
from doxa.formats.base import Tie
from doxa.formats.files.sources import Naming, missing_under
from doxa.imports.pending import Scope
from doxa.imports.write_statements import StatementWriter
from doxa.view.view import View


def of_deleted_files(view: View, scope: Scope, folders: Sequence[Path], naming: Naming) -> set[int]:
    """The wordings from files that were in these folders, and no longer are."""
    found: set[int] = set()
    for name, document, _ in filed_documents(view, scope.project) if folders else ():
        identities = (each for folder in folders for each in missing_under(folder, name, naming))
        if document in {scope.document(i, edited=e) for i in identities for e in (True, False)}:
            found.update(said_here(view, document))
    return found


class Closing:
    def __init__(self, writer: StatementWriter) -> None:
        self._writer, self._context, self._scope = writer, writer.context, writer.scope
        self._tally, self._voice = writer.tally, Authority.of_caller(writer.context.caller)

    def retire(self) -> None:
        """Apply the fates that the files give, and retire what no file says any more."""
        writer = self._writer
        gone = sorted(writer.gone - writer.found)

        def fell(view: View) -> LinkChanges:
            plan = LinkChanges(view)
            for row, mark in writer.fates.items():
                self._fell(plan, row, mark)
            return plan

        if writer.fates:
            self._revise(Act.RETIRE, fell)
        checkout = self._context.checkout_of(self._scope.project)
        if gone and checkout and checkout.is_on_side_branch():
            if set(gone) - writer.moved:
                self._tally.tell(["What this branch has deleted is retired once it is merged."])
        elif gone:
            self._tally.counts["retired"] += len(set(gone) - writer.moved)
            self._revise(Act.RETIRE, lambda view: file_edits.retire(view, gone, self._voice))

    def tie(self, ties: Sequence[Tie]) -> list[Tie]:
        """Make each link that was never made. Returns those with an end that is not here."""

        def link(view: View) -> LinkChanges:
            plan = LinkChanges(view)
            for source, relation, target in self._unmade(view, ties):
                if relation is not Relation.SUPERSEDES:
                    plan.link(source, relation, target)
            for tie in self._loose(view, ties):
                replaced = (
                    self._at(view, tie.target) if tie.relation is Relation.SUPERSEDES else None
                )
                if replaced is not None:  # by a record that is not here
                    self._fell(plan, replaced, Relation.EXPIRED)
            return plan

        if not ties:
            return []
        self._revise(Act.LINK, link)
        unmade = self._context.read(lambda view: list(self._unmade(view, ties)))
        for source, relation, target in unmade:
            if relation is Relation.SUPERSEDES:  # each on its own, so that no cycle can form
                follow = partial(revise.follow, winner=source, loser=target, voice=self._voice)
                self._tally.counts["superseded"] += self._revise(Act.SETTLE, follow)
        return self._context.read(lambda view: self._loose(view, ties))

    def _unmade(self, view: View, ties: Sequence[Tie]) -> Iterator[tuple[int, Relation, int]]:
        links = view.links(view.position)
        for tie in ties:
            source, target = self._at(view, tie.source), self._at(view, tie.target)
            if source is None or target is None or source == target:
                continue
            if not links.joined(source, tie.relation, target):
                yield source, tie.relation, target

    def _loose(self, view: View, ties: Sequence[Tie]) -> list[Tie]:
        return [t for t in ties if None in (self._at(view, t.source), self._at(view, t.target))]

    def _fell(self, plan: LinkChanges, row: int, mark: Relation) -> None:
        """Only once, so that whoever restores it is not overruled by the next import."""
        view = plan.view
        once = view.links(view.position).joined(row, mark, row)
        filed = view.index.memories.imported[row]
        own = filed and view.beliefs.original(row) == row and file_edits.stands_alone(view, row)
        if own and not once and self._voice.outranks(Authority.of(view, row), tells_of_change=True):
            plan.mark(row, mark)

    def _at(self, view: View, place: str) -> int | None:
        rows = file_edits.unretired(view, "place", self._scope.digest("place", place))
        row = view.beliefs.original(rows[-1]) if rows else None
        project, space = view.number(self._scope.project), self._scope.space
        here = row is not None and view.sees(row) and same_scope(view, project, space, row)
        return row if here else None

    def _revise(self, act: Act, planner: Callable[[View], LinkChanges]) -> bool:
        def decide(view: View) -> Change:
            plan = planner(view)
            self._tally.tell(plan.notices)
            if not plan:
                return Change()
            subject = view.id([*plan.made, *plan.undone][0].source)
            revised = MemoryRevised(subject, act, self._context.stamp(), *plan.links())
            return Change([Event(revised)])

        return bool(self._context.write(decide).positions)
