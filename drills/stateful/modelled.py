"""The verbs, used only as the manual describes them, so that the model knows every status.

No two texts share a word, so the judge stays out of it: conflicts come from keys and links.
"""

import json
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import initialize, precondition, rule

from doxa import Hits, Memory, Turn
from drills.stateful import model
from drills.stateful.model import OPERATOR, Belief
from drills.stateful.promises import Promises, authors, keys, picks, projects

Rule = TypeVar("Rule", bound=Callable[..., None])

_LINKS = "depends_on", "depends_on", "refines", "supports", "answers", "contradicts", "supersedes"
_TRACE_LIFE = timedelta(days=60)

_tags = st.sampled_from((None, "red", "blue"))
_statements = st.tuples(projects, authors, st.sampled_from((*_LINKS, "key", "key")), picks)


def _personal(belief: Belief) -> bool:
    return belief.space == "personal"


def _open_to_dispute(belief: Belief) -> bool:
    return _personal(belief) and belief.kind == "fact" and not belief.key and belief.current


def _refuted(belief: Belief) -> bool:
    return belief.status == "refuted"


def _restorable(belief: Belief) -> bool:
    if belief.successor:
        return belief.status == "superseded" and belief.successor.status == "active"
    return belief.status in ("expired", "unsupported")


def _shaken(belief: Belief) -> bool:
    return belief.status in ("doubted", "unsupported", "staged")


def _disputed(belief: Belief) -> bool:
    return belief.current and any(rival.current for rival in belief.rivals)


def _with_some(fits: Callable[[Belief], bool]) -> Callable[[Rule], Rule]:
    return precondition(lambda machine: any(map(fits, machine.beliefs)))


class Modelled(Promises):
    def __init__(self, folder: Path, counts: Counter[str]) -> None:
        super().__init__(folder, counts)
        self.beliefs: list[Belief] = []
        self.imports: list[tuple[str, Belief, list[Belief]]] = []
        """Each with what it added, and what that replaced."""

    def query(self) -> str:
        return " ".join(belief.text for belief in self.beliefs)

    def catch_up(self) -> None:
        while due := model.lapsed(self.beliefs, self.now):
            self.memory.maintain()
            for belief in due:
                belief.expired = True

    def check(self, stored: dict[str, Memory], recalled: dict[str | None, Hits]) -> None:
        for belief in self.beliefs:
            memory = stored[belief.id]
            text = "" if belief.forgotten else belief.text
            wanted = belief.status, text, belief.project, belief.space
            found = memory.status, memory.text, memory.project, memory.space
            assert found == wanted, f"The model has {wanted}, and the store has {found}."
        for project, hits in recalled.items():
            ids = {hit.id for hit in hits}
            for belief in self.beliefs:
                due_here = belief.current and belief.project in (project, None)
                assert (belief.id in ids) == due_here, f"Recall in {project} errs on {belief}."

    @initialize(statements=st.lists(_statements, min_size=4, max_size=8))
    def begin(self, statements: list[tuple[str | None, str, str, int]]) -> None:
        assume(len(set(statements)) > 1)  # Hypothesis's first history is one step over and over
        self.learn(None, OPERATOR, None, None, None)
        for project, author, link, pick in statements:
            if link == "key":
                self.learn(project, author, "api.port", None, None)
            else:
                self.learn_linked(project, author, link, [pick])
        premise = self.beliefs[-1]  # so that even a short run sees a cascade
        self.learn_linked(premise.project, OPERATOR, "depends_on", [0])
        self._refute(premise, OPERATOR)

    @rule(project=projects, author=authors, key=st.none() | keys, tag=_tags, days=st.none() | picks)
    def learn(
        self, project: str | None, author: str, key: str | None, tag: str | None, days: int | None
    ) -> None:
        text, expires = self.word(), self.now + timedelta(days=days) if days else None
        learned = self.acting(author).learn(
            text, project=project, key=key, tags=[tag] if tag else None, expires=expires
        )
        new = self._add(learned.id, text, project, author, key=key, tag=tag, expires=expires)
        replaced = any(each.successor is new for each in self.beliefs)
        outcome = "contested" if new.status == "contested" else replaced and "superseded"
        assert learned.outcome == (outcome or "added"), f"Its outcome is {learned.outcome}."

    @rule(
        project=projects,
        author=authors,
        link=st.sampled_from(_LINKS),
        which=st.lists(picks, min_size=1, max_size=2),
    )
    def learn_linked(self, project: str | None, author: str, link: str, which: list[int]) -> None:
        conflict = link in ("contradicts", "supersedes")
        found = (self._pick(n, _open_to_dispute if conflict else _personal) for n in which)
        if not (targets := list(dict.fromkeys(filter(None, found)))[: 1 if conflict else 2]):
            return
        learn, text = self.acting(author).learn, self.word()
        links: dict[str, Any] = {link: [each.id for each in targets]}
        if any(each.forgotten or each.project not in (project, None) for each in targets):
            self.refused(learn, text, project=project, **links)
            return
        new = self._add(learn(text, project=project, **links).id, text, project, author)
        if link == "depends_on":
            new.justifications = [targets]
        elif link == "refines":
            new.refines = targets
        elif not conflict:
            new.leans_on = targets
        elif targets[0].project != project:
            new.overrides = targets[0].overrides = True
        else:
            wins = link == "supersedes" and targets[0].yields_to(author)
            (new.replace if wins else new.dispute)(targets[0])

    @rule(pick=picks, premise=st.none() | picks)
    def repeat(self, pick: int, premise: int | None) -> None:
        belief = self._pick(pick, lambda b: _open_to_dispute(b) and b.status != "contested")
        if not belief:
            return
        base = premise is not None and self._pick(
            premise,
            lambda b: _personal(b) and b.current and b.project in (belief.project, None),
        )
        premises = [base] if base and base is not belief else []
        learned = self.memory.learn(
            belief.text, project=belief.project, depends_on=[each.id for each in premises]
        )
        assert (learned.id, learned.outcome) == (belief.id, "reinforced"), "A repeat was missed."
        if premises or belief.status == "active":
            belief.justifications.append(premises)
        else:
            belief.confirm()
        belief.authors.add(OPERATOR)
        belief.repeated, belief.expires = True, None

    @rule(project=projects)
    def ingest(self, project: str | None) -> None:
        turn = Turn("Ana", self.word(), conversation="c1", ref=str(len(self.beliefs)))
        [stored] = self.memory.ingest([turn], project=project).ids
        assert self.memory.ingest([turn], project=project).ids == [stored], "A turn came twice."
        self._add(stored, turn.text, project, OPERATOR, kind="turn")

    @rule(project=projects, key=st.none() | keys)
    def import_file(self, project: str | None, key: str | None) -> None:
        text, file = self.word(), self.folder / f"{len(self.beliefs)}.jsonl"
        file.write_text(json.dumps({"text": text, "key": key}))
        imported = self.memory.import_files(file, project=project)
        assert imported.id, "The import added nothing."
        assert not self.memory.import_files(file, project=project).added, "It was imported twice."
        [added] = self.memory.memories(1, project=project).memories
        new = self._add(added.id, text, project, OPERATOR, key=key)
        self.imports.append((imported.id, new, [b for b in self.beliefs if b.successor is new]))

    @precondition(lambda self: self.imports)
    @rule()
    def undo_import(self) -> None:
        import_id, new, replaced = self.imports.pop()
        if new.forgotten or any(each.successor is not new for each in replaced):
            return
        self.erase(self.memory.imports.undo, import_id)
        new.forgotten = not new.repeated
        for each in replaced if not new.successor else ():
            each.successor = None

    @rule(pick=picks, author=authors)
    def refute(self, pick: int, author: str) -> None:
        self._refute(self._pick(pick, lambda b: True), author)

    @rule(pick=picks)
    def refute_premise(self, pick: int) -> None:
        bases = [base for belief in self.beliefs for base in belief.bases]
        self._refute(self._pick(pick, lambda b: b in bases and not b.refuters), OPERATOR)

    @_with_some(_refuted)
    @rule(pick=picks, author=authors)
    def restore_refuted(self, pick: int, author: str) -> None:
        if belief := self._pick(pick, _refuted):
            allowed = author == OPERATOR or OPERATOR not in belief.refuters
            assert self.revise(self.acting(author).restore, belief.id) == allowed
            belief.refuters = set() if allowed else belief.refuters

    @_with_some(_restorable)
    @rule(pick=picks)
    def restore(self, pick: int) -> None:
        if not (belief := self._pick(pick, _restorable)):
            return
        assert self.revise(self.memory.restore, belief.id) == (belief.status != "unsupported")
        if successor := belief.successor:
            belief.successor = None
            if belief.key:
                belief.replace(successor)
        elif belief.expired:
            belief.expired, belief.staged, belief.expires = False, False, None

    @_with_some(_shaken)
    @rule(pick=picks)
    def confirm(self, pick: int) -> None:
        if belief := self._pick(pick, _shaken):
            assert self.revise(self.memory.confirm, belief.id)
            belief.confirm()
            belief.expires = None if belief.staged else belief.expires
            belief.staged = belief.objected = False

    @_with_some(_disputed)
    @rule(pick=picks, both=st.booleans())
    def settle(self, pick: int, both: bool) -> None:
        if belief := self._pick(pick, _disputed):
            rival = next(each for each in belief.rivals if each.current)
            allowed = not (both and belief.key)
            assert self.revise(self.memory.settle, belief.id, rival.id, both=both) == allowed
            if allowed:
                (belief.reconcile if both else belief.replace)(rival)

    @rule(old=picks, new=picks)
    def supersede(self, old: int, new: int) -> None:
        loser, winner = (self._pick(each, _open_to_dispute) for each in (old, new))
        if loser and winner:
            allowed = loser is not winner and loser.project in (winner.project, None)
            assert self.revise(self.memory.supersede, loser.id, winner.id) == allowed
            if allowed and loser.project == winner.project:
                winner.replace(loser)
            elif allowed:
                winner.overrides = loser.overrides = True

    @rule(pick=picks, project=projects)
    def move(self, pick: int, project: str | None) -> None:
        def undisputed(belief: Belief) -> bool:
            involved = any(each.successor is belief for each in self.beliefs) or belief.rivals
            return _open_to_dispute(belief) and not involved and not belief.overrides

        if not (belief := self._pick(pick, undisputed)):
            return
        if model.may_move(belief, project, self.beliefs):
            self.memory.move(belief.id, project)
            belief.project = project
        else:
            self.refused(self.memory.move, belief.id, project)

    @rule(pick=picks)
    def promote(self, pick: int) -> None:
        texts = Counter(each.text for each in self.beliefs)
        if belief := self._pick(pick, lambda b: _open_to_dispute(b) and texts[b.text] == 1):
            copy = self.memory.spaces.promote(belief.id, "community")
            same: dict[str, Any] = {"tag": belief.tag, "expires": copy.expires}
            self._add(copy.id, belief.text, belief.project, OPERATOR, space="community", **same)
            self.beliefs[-1].authors = {copy.author}

    @rule(pick=picks)
    def forget(self, pick: int) -> None:
        if belief := self._pick(pick, lambda b: True):
            self.erase(self.memory.forget, belief.id, approved_by="ana")
            belief.forgotten = True

    @rule(project=projects, tag=_tags.filter(bool))
    def forget_where(self, project: str | None, tag: str) -> None:
        self.erase(self.memory.forget_where, project=project, tags=tag, approved_by="ana")
        for belief in self.beliefs:
            belief.forgotten |= (belief.project, belief.tag) == (project, tag)

    @rule(project=projects)
    def work_a_session(self, project: str | None) -> None:
        agent, text, word = self.memory.as_agent("ana"), self.word(), self.word()
        woken = agent.wake(project).text
        for belief in self.beliefs:
            namesakes = (each for each in self.beliefs if each.text == belief.text)
            shown = any(each.current and each.project in (project, None) for each in namesakes)
            assert shown or belief.kind == "trace" or belief.text not in woken, f"Woke to {belief}."
        agent.note(f"We decided to use {word} for {self.word()}")
        slept = agent.sleep([text], handover="Carry on")
        self._add(slept.learned[0].id, text, project, "ana")
        [trace] = slept.staged
        life: dict[str, Any] = {"staged": True, "expires": self.now + _TRACE_LIFE}
        self._add(trace.id or "", trace.text, project, "ana", kind="trace", **life)
        self.marks[trace.id or ""] = None  # its note outlives it

    @rule(days=st.sampled_from((1, 5, 59, 61)))
    def maintain_later(self, days: int) -> None:
        self.now += timedelta(days=days)
        self.memory.maintain()
        for belief in model.lapsed(self.beliefs, self.now):
            belief.expired = True

    def _refute(self, belief: Belief | None, author: str) -> None:
        if belief and not belief.forgotten and not belief.refuters:
            assert self.revise(self.acting(author).refute, belief.id, "It was misread")
            belief.objected = not belief.yields_to(author)
            belief.refuters = set() if belief.objected else {author}

    def _add(self, name: str, text: str, project: str | None, author: str, **more: Any) -> Belief:
        assert name not in self.marks, f"{text!r} was merged with another memory."
        self.beliefs.append(new := Belief(name, text, project, {author}, **more))
        self.marks[name] = text
        if new.key:
            model.take_key(new, self.beliefs)
        return new

    def _pick(self, number: int, fits: Callable[[Belief], bool]) -> Belief | None:
        fitting = list(filter(fits, reversed(self.beliefs)))
        return fitting[number % len(fitting)] if fitting else None
