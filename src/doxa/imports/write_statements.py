"""Store the claims of imported files: each once, with edits, fates and the links among them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import msgspec

from doxa.beliefs.draft import Draft, Origin, drafted
from doxa.beliefs.learner import Learner
from doxa.beliefs.rules import file_edits, revise
from doxa.core import checks
from doxa.core.enums import Act, Outcome, Relation, Role, Space
from doxa.core.events import Content, Event, MemoryRevised
from doxa.core.records.memory import Caller, Degraded
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.mask_secrets import masked
from doxa.engine.rules.authority import Authority
from doxa.engine.rules.link_changes import LinkChanges, same_scope
from doxa.forget.rules.erasure import sources
from doxa.formats.base import ImportedStatement, Source, Tie
from doxa.imports.report import ImportCounts
from doxa.view.view import View


class PendingStatement(NamedTuple):
    line: int
    draft: Draft
    fate: str | None

    @property
    def content(self) -> Content:
        return self.draft.content


@dataclass
class ClaimWriter:
    context: Context
    project: str | None
    space: Space
    tally: ImportCounts
    mask: bool
    revive: bool
    repeats: Counter[bytes] = field(default_factory=Counter)
    """Of the file that is being read. In A, B, A the second A is news."""

    def digest(self, *parts: object) -> str:
        spelled = msgspec.json.encode([self.project, self.space, *parts])
        return hashlib.sha256(spelled).hexdigest()[:24]

    def document(self, source: Source) -> str:
        return self.digest("document", source.identity)

    def piece(
        self, line: int, claim: ImportedStatement, source: Source, *, edited: bool
    ) -> PendingStatement:
        draft, caller = drafted(replace(claim.statement, mask=self.mask)), self.context.caller
        if draft.links:
            self.context.read(
                lambda view: Learner(self.context, self.project, self.space).stated(view, draft)
            )
        heading = checks.optional(claim.heading and claim.heading[: checks.MAX_NAME], "heading")
        heading = masked(Content(heading))[0].text if heading and self.mask else heading
        document, content = self.document(source) if edited else None, draft.content
        said = (
            document,
            heading,
            content.text,
            content.key,
            content.attributes,
            draft.kind,
            draft.at and draft.at.replace(tzinfo=None),
        )
        identity = bytes.fromhex(self.digest(*said))
        self.repeats[identity] += 1
        content = msgspec.structs.replace(
            content,
            heading=heading,
            document=document,
            place=claim.place and self.digest("place", claim.place),
            fingerprint=f"{identity.hex()}-{self.repeats[identity]}",
        )
        if edited and draft.at is None and source.modified:  # what was learned since is newer
            draft = replace(
                draft, at=min(checks.moment(source.modified, "Its date"), self.context.now())
            )
        if claim.author and caller.role is Role.OPERATOR:
            name = checks.name(claim.author, "author")
            name += " (imported)" if name.casefold() == Role.OPERATOR else ""
            draft = replace(draft, origin=Origin(Caller(name, Role.AGENT)))
        return PendingStatement(line, replace(draft, content=content), claim.fate)

    def store(self, pieces: Sequence[PendingStatement]) -> None:
        self._learn(
            self.context.read(lambda view: self._unburied(view, self._unknown(view, pieces)))
        )
        self._apply_fates([each for each in pieces if each.fate])

    def store_edition(
        self, pieces: Sequence[PendingStatement], document: str, *, whole: bool
    ) -> None:
        """All that a file now says. Unless some of it could not be read, the rest is retired."""

        def compare(view: View) -> tuple[list[PendingStatement], list[int], int]:
            said = {each.content.fingerprint for each in pieces}
            held = (
                (row, view.content(row))
                for row in file_edits.unretired(view, "document", document)
                if view.sees(row)
            )
            removed = {row: old for row, old in held if old and old.fingerprint not in said}
            new = self._unknown(view, pieces)
            edits = file_edits.pair(removed, [each.content for each in new])
            changed = [self._as_edit(view, new[index], row) for index, row in edits.items()]
            fresh = self._unburied(view, [each for i, each in enumerate(new) if i not in edits])
            dropped = len(removed) - len(edits) if whole else 0
            return (
                sorted(changed + fresh, key=lambda each: each.line),
                [*(removed if whole else edits.values())],
                dropped,
            )

        new, gone, dropped = self.context.read(compare)
        self._learn(new)
        self._apply_fates([each for each in pieces if each.fate])
        self.tally.counts["retired"] += dropped
        if gone:
            self._amend(Act.RETIRE, lambda view: file_edits.retire(view, gone, self._voice))

    def tie(self, ties: Sequence[Tie]) -> list[Tie]:
        """Make each link that was never made. Returns those with an end that is not here."""
        loose: list[Tie] = []
        orphans: set[int] = set()  # superseded by a record that is not here

        def resolved(view: View) -> Iterator[tuple[int, Relation, int]]:
            loose.clear()
            for tie in ties:
                source, target = (self._at(view, place) for place in (tie.source, tie.target))
                if source is None or target is None:
                    loose.append(tie)
                    if target is not None and tie.relation is Relation.SUPERSEDES:
                        orphans.add(target)
                elif source != target and not view.links(view.position).joined(
                    source, tie.relation, target
                ):
                    yield source, tie.relation, target

        def link(view: View) -> LinkChanges:
            plan = LinkChanges(view)
            for source, relation, target in resolved(view):
                if relation is not Relation.SUPERSEDES:
                    plan.link(source, relation, target)
            for row in () if self.tally.dry_run else sorted(orphans):
                self._fell(plan, row, Relation.EXPIRED)
            return plan

        self._amend(Act.LINK, link)
        self._supersede(self.context.read(lambda view: list(resolved(view))))
        return loose

    def _supersede(self, links: Sequence[tuple[int, Relation, int]]) -> None:
        for source, relation, target in links:
            if relation is Relation.SUPERSEDES:  # each on its own, so that no cycle can form
                follow = partial(revise.follow, winner=source, loser=target, voice=self._voice)
                self.tally.counts["superseded"] += self._amend(Act.SETTLE, follow)

    @property
    def _voice(self) -> Authority:
        return Authority.of_caller(self.context.caller)

    def _unknown(self, view: View, pieces: Sequence[PendingStatement]) -> list[PendingStatement]:
        new = [
            p
            for p in pieces
            if not file_edits.unretired(view, "fingerprint", p.content.fingerprint or "")
        ]
        self.tally.counts["known"] += len(pieces) - len(new)
        return new

    def _unburied(self, view: View, pieces: list[PendingStatement]) -> list[PendingStatement]:
        kept = []
        for each in pieces:
            places = sources(each.content, self.project, None) if each.content.place else []
            if not self.revive and any(map(view.policies.buried, places)):
                self.tally.skip_forgotten(each.line)
            else:
                kept.append(each)
        return kept

    def _as_edit(self, view: View, piece: PendingStatement, row: int) -> PendingStatement:
        """If others have stated the old claim too, the judge decides what becomes of it."""
        if same_scope(view, view.number(self.project), self.space, row) and file_edits.stands_alone(
            view, row
        ):
            return piece._replace(
                draft=replace(piece.draft, links={Relation.SUPERSEDES: [view.id(row)]})
            )
        return piece

    def _learn(self, pieces: Sequence[PendingStatement]) -> None:
        learner, drafts = Learner(self.context, self.project, self.space), [p.draft for p in pieces]
        if self.tally.dry_run:
            outcomes = list(learner.foresee(drafts))
            self.tally.tell(n for draft in drafts for n in draft.notices if is_general(n))
        else:
            outcomes = []
            for learned in learner.attempt(drafts):
                outcomes.append(learned.outcome if learned else Outcome.REINFORCED)
                self.tally.tell(n for n in (learned.notices if learned else ()) if is_general(n))
        for outcome in outcomes:
            self.tally.counts["known" if outcome is Outcome.REINFORCED else "added"] += 1
            self.tally.counts[outcome] += outcome not in (Outcome.ADDED, Outcome.REINFORCED)

    def _apply_fates(self, pieces: Sequence[PendingStatement]) -> None:
        def plan_for(view: View) -> LinkChanges:
            plan = LinkChanges(view)
            for piece in pieces:
                mark = Relation.REFUTED if piece.fate == "refuted" else Relation.EXPIRED
                for row in file_edits.unretired(
                    view, "fingerprint", piece.content.fingerprint or ""
                ):
                    self._fell(plan, row, mark)
            return plan

        if pieces:
            self._amend(Act.RETIRE, plan_for)

    def _fell(self, plan: LinkChanges, row: int, mark: Relation) -> None:
        """Only once, so that whoever restores it is not overruled by the next import."""
        view = plan.view
        once = view.links(view.position).joined(row, mark, row)
        own = view.beliefs.original(row) == row and file_edits.stands_alone(view, row)
        if own and not once and self._voice.outranks(Authority.of(view, row), tells_of_change=True):
            plan.mark(row, mark)

    def _at(self, view: View, place: str) -> int | None:
        rows = file_edits.unretired(view, "place", self.digest("place", place))
        row = view.beliefs.original(rows[-1]) if rows else None
        here = (
            row is not None
            and view.sees(row)
            and same_scope(view, view.number(self.project), self.space, row)
        )
        return row if here else None

    def _amend(self, act: Act, planner: Callable[[View], LinkChanges]) -> bool:
        def decide(view: View) -> Change:
            plan = planner(view)
            self.tally.tell(plan.notices)
            if not plan:
                return Change()
            subject = view.id([*plan.made, *plan.undone][0].source)
            return Change([Event(MemoryRevised(subject, act, self.context.stamp(), *plan.links()))])

        if self.tally.dry_run:
            return bool(self.context.read(decide).events)
        return bool(self.context.write(decide).positions)


def is_general(notice: str) -> bool:
    """What concerns one statement alone would drown the report."""
    return isinstance(notice, Degraded) or notice.startswith("Masked")
