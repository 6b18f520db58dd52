"""Any verb on any memory, with texts that the judge finds in conflict. Only the promises hold."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from doxa import Turn
from drills.stateful.model import OPERATOR
from drills.stateful.promises import REFUSALS, Promises, authors, keys, picks, projects

_TEXTS = (
    "The API runs on port 8080",
    "The API runs on port 9090",
    "The API now runs on port 7070",
    "Caching is on",
    "Caching is off",
    "We decided to use Postgres for billing",
    "Ana lives in Porto",
    "Ana lives in Ghent",
)
_LINKS = "depends_on", "depends_on", "refines", "supports", "answers", "contradicts", "supersedes"

_texts = st.sampled_from(_TEXTS)
_statements = st.fixed_dictionaries(
    {"text": _texts, "project": projects, "author": authors},
    optional={
        "key": keys,
        "kind": st.sampled_from(("fact", "decision", "event", "question", "axiom")),
        "links": st.dictionaries(st.sampled_from(_LINKS), picks, max_size=2),
        "days": st.dictionaries(st.sampled_from(("at", "expires")), st.integers(-3, 3)),
    },
)


class Unruly(Promises):
    def query(self) -> str:
        return " ".join(_TEXTS)

    def catch_up(self) -> None:
        self.memory.maintain()  # until then, what has run out is hidden but not yet `expired`
        for memory in self.memory.memories(1000, all_projects=True).memories:
            self.marks.setdefault(memory.id, None)

    @initialize(first=_texts, statements=st.lists(_statements, min_size=3, max_size=8))
    def begin(self, first: str, statements: list[dict[str, Any]]) -> None:
        assume(statements[0] != statements[1])  # as in `Modelled`
        for statement in ({"text": first, "author": OPERATOR}, *statements):
            self.learn(statement)

    @rule(statement=_statements)
    def learn(self, statement: dict[str, Any]) -> None:
        options, mark = dict(statement), self.word()
        options |= {link: self._id(pick) for link, pick in options.pop("links", {}).items()}
        options |= {name: self.now + timedelta(n) for name, n in options.pop("days", {}).items()}
        learn = self.acting(options.pop("author")).learn
        if learned := self._attempt(learn, **options, reason=mark):
            self.marks[learned.reinforcement or learned.id] = mark

    @rule(texts=st.lists(_texts, min_size=2, max_size=4), project=projects, author=authors)
    def learn_many(self, texts: list[str], project: str | None, author: str) -> None:
        self.acting(author).learn_many(texts, project=project)

    @rule(axioms=st.lists(_texts, max_size=2))
    def set_constitution(self, axioms: list[str]) -> None:
        self.memory.constitution.set(f"name: Ada\naxioms: {axioms}")

    @rule(text=_texts, project=projects)
    def observe(self, text: str, project: str | None) -> None:
        self.memory.observations.record("seen", {"text": text}, project=project)

    @rule(name=st.sampled_from("ab"), text=st.none() | _texts)
    def put_item(self, name: str, text: str | None) -> None:
        entries, value = self.memory.entries, text and {"text": text}
        if value:
            entries.put(("shelf",), name, value)
        else:
            entries.delete(("shelf",), name)
        item = self.other.entries.item(("shelf",), name)
        assert (item and item.value) == value, f"{value} was put, and {item} is there."

    @rule(send=st.booleans())
    def archive(self, send: bool) -> None:
        archives = self.memory.archives
        if not archives.archivists():
            archives.add("attic", self.folder / "attic")
        if send:
            self._attempt(archives.send, "attic", all_projects=True)
        else:
            archives.retrieve("attic")

    @rule(text=_texts, project=projects, conversation=st.sampled_from("ab"))
    def ingest(self, text: str, project: str | None, conversation: str) -> None:
        turn = Turn("Bo", text, conversation=conversation)
        self.memory.ingest([turn], project=project, form=True)

    @rule(texts=st.lists(_texts, max_size=3), project=projects, name=st.sampled_from("ab"))
    def import_edited_file(self, texts: list[str], project: str | None, name: str) -> None:
        file = self.folder / f"{name}.md"
        file.write_text(f"---\ndate: {self.now:%F}\n---\n" + "".join(f"- {t}\n" for t in texts))
        self._attempt(self.memory.import_files, file, project=project)

    @rule(pick=picks)
    def undo_import(self, pick: int) -> None:
        if standing := [each for each in self.memory.imports.all() if each.state != "undone"]:
            self.erase(self.memory.imports.undo, standing[pick % len(standing)].id)

    @rule(verb=st.sampled_from(("refute", "restore", "confirm")), pick=picks, author=authors)
    def revise_one(self, verb: str, pick: int, author: str) -> None:
        self.revise(getattr(self.acting(author), verb), self._id(pick))

    @rule(pick=picks, rival=st.none() | picks, both=st.booleans(), author=authors)
    def settle(self, pick: int, rival: int | None, both: bool, author: str) -> None:
        other = None if rival is None else self._id(rival)
        self.revise(self.acting(author).settle, self._id(pick), other, both=both)

    @rule(old=picks, new=picks, author=authors)
    def supersede(self, old: int, new: int, author: str) -> None:
        self.revise(self.acting(author).supersede, self._id(old), self._id(new))

    @rule(pick=picks, project=projects, author=authors)
    def move(self, pick: int, project: str | None, author: str) -> None:
        self._attempt(self.acting(author).move, self._id(pick), project)

    @rule(pick=picks, space=st.sampled_from(("community", "public")))
    def promote(self, pick: int, space: str) -> None:
        source = self.memory.get(self._id(pick))
        if copy := self._attempt(self.memory.spaces.promote, source.id, space):
            mark = self.marks.get(source.reinforces or source.id)
            self.marks.setdefault(copy.reinforcement or copy.id, mark)

    @rule(pick=picks, copies=st.booleans())
    def forget(self, pick: int, copies: bool) -> None:
        self.erase(self.memory.forget, self._id(pick), copies=copies, approved_by="ana")

    @rule(matching=st.sampled_from(("8080", "caching", "Ana")), project=projects)
    def forget_where(self, matching: str, project: str | None) -> None:
        others = {m.id: m.text for m in self.stored().values() if m.project != project}
        self.erase(self.memory.forget_where, matching=matching, project=project, approved_by="ana")
        for each, text in others.items():
            assert self.other.get(each).text == text, "A forget crossed into another project."

    @rule(text=_texts, project=projects, author=st.sampled_from(("ana", "bo")), sleep=st.booleans())
    def work_a_session(self, text: str, project: str | None, author: str, sleep: bool) -> None:
        agent = self.acting(author)
        agent.wake(project)
        agent.note(text, broadcast=True)
        if sleep:
            agent.sleep()

    @rule(days=st.sampled_from((1, 5, 61)), everything=st.booleans())
    def audit_later(self, days: int, everything: bool) -> None:
        self.now += timedelta(days=days)
        self.memory.audit(everything=everything)

    def _attempt(self, verb: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        before = self.other.verify().root
        try:
            return verb(*arguments, **options)
        except REFUSALS:
            assert self.other.verify().root == before, "A call was refused, and wrote something."
            self.counts["refusals"] += 1
            return None

    def _id(self, pick: int) -> str:
        return list(self.marks)[-1 - pick % len(self.marks)]
