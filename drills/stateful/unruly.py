"""Any verb on any memory, with texts that the judge finds in conflict. Only the promises hold."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from doxa import Doxa, Hits, Learned, Memory, PendingError, Turn
from drills.repository import PROJECT, Repository
from drills.stateful.authority import Standing, check_not_overruled
from drills.stateful.model import CURRENT, OPERATOR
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
    "The API runs on port 8080. Caching is on. Logs are kept for 30 days.",
    "Ana lives in Porto. Logs are kept for 90 days.",
    "Caching is off. Rounding is in src/tax.py.",
)
_SAID = "I live in Porto", "I now live in Ghent", "I am allergic to peanuts", "Yes"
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
    _actors: frozenset[str] = frozenset()
    """Those whose names the last step acted under."""
    _before: Standing

    def __init__(self, folder: Path, counts: Counter[str]) -> None:
        self._code = Repository(folder / "code")
        if not self._code.folder.exists():
            self._code.create(["tax"])
        self.checkout = self._code.after
        self._chat: list[dict[str, str]] = []
        super().__init__(folder, counts)

    def acting(self, author: str) -> Doxa:
        self._actors |= {author}
        return super().acting(author)

    def check(self, stored: dict[str, Memory], recalled: dict[str | None, Hits]) -> None:
        after = Standing.of(self.other, stored)
        if self._actors and OPERATOR not in self._actors:
            check_not_overruled(self._before, after, self.now)
            self.counts["steps by agents"] += 1
        self._before, self._actors = after, frozenset()

    def query(self) -> str:
        return " ".join(_TEXTS)

    def catch_up(self) -> None:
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

    @rule(axioms=st.lists(_texts, max_size=2), author=authors)
    def set_constitution(self, axioms: list[str], author: str) -> None:
        self._attempt(self.acting(author).constitution.set, f"name: Ada\naxioms: {axioms}")

    @rule(text=_texts, project=projects, author=authors)
    def observe(self, text: str, project: str | None, author: str) -> None:
        self.acting(author).observations.record("seen", {"text": text}, project=project)

    @rule(text=_texts, project=projects, author=st.sampled_from(("ana", "bo")))
    def capture(self, text: str, project: str | None, author: str) -> None:
        agent = self._waking(author, project)
        agent.capture.turn("user", text)
        agent.sleep()

    @rule(text=_texts, kind=st.sampled_from(("fact", "axiom")), project=projects, author=authors)
    def import_table(self, text: str, kind: str, project: str | None, author: str) -> None:
        (file := self.folder / "table.csv").write_text(f"text,kind\n{text},{kind}\n")
        self._attempt(self.acting(author).import_files, file, project=project)

    @rule(pick=picks, text=_texts, author=authors)
    def correct(self, pick: int, text: str, author: str) -> None:
        self._carry_on(self.acting(author).correct, self._id(pick), text)

    @rule(pick=picks, text=_texts, author=authors)
    def amend(self, pick: int, text: str, author: str) -> None:
        old = self.memory.get(self._id(pick))
        self._carry_on(self.acting(author).amend, old.id, old.text or text, text)

    @rule(pick=picks, which=st.integers(0, 2), author=authors)
    def amend_a_claim(self, pick: int, which: int, author: str) -> None:
        """The other claims carry over, with their marks."""
        old, new = self.memory.get(self._id(pick)), f"Crate {self.word()} is sealed."
        if len(claims := re.findall(r"[A-Z].*?\.(?= |$)", old.text)) < 2 or old.reinforces:
            return
        claim = claims[which % len(claims)]
        if amended := self._carry_on(self.acting(author).amend, old.id, claim, new):
            assert amended.text == old.text.replace(claim, new), f"Amend made {amended.text!r}."
            kept = {each.text for each in old.outdated} - {claim}
            lost = kept - {each.text for each in self.other.get(amended.id).outdated}
            assert not lost or amended.status not in CURRENT, f"Amend took the mark off {lost}."
            self.counts["amended claims"] += 1

    @rule(pick=picks)
    def confirm_a_marked_memory(self, pick: int) -> None:
        marked = [each.id for each in self.stored().values() if each.outdated]
        if marked and self.revise(
            self.acting(OPERATOR).confirm, chosen := marked[pick % len(marked)]
        ):
            left = self.other.get(chosen).outdated
            assert not left, f"The operator confirmed it, and {left} is still marked."
            self.counts["confirmed marks"] += 1

    @rule(text=_texts, author=authors)
    def learn_before_the_code_changes(self, text: str, author: str) -> None:
        """The mark is a fact about a checkout, and never reaches the ledger."""
        mark, there = self.word(), self.acting(author).in_checkout(self._code.before)
        claim = f"Rounding for {self.word()} is in src/tax.py."
        note = there.learn(f"{claim} {text}", project=PROJECT, reason=mark)
        self.marks[note.id], before = mark, self.root()
        assert note.status in CURRENT, f"A new claim is {note.status}."
        assert claim not in [each.text for each in there.get(note.id).outdated], (
            "Its file is there."
        )
        assert claim in [each.text for each in self.other.get(note.id).outdated], (
            "Its file is gone."
        )
        assert self.other.verify().root == before, "A lost anchor was written to the ledger."
        self.counts["anchors"] += 1

    @rule(said=st.sampled_from(_SAID), form=st.booleans(), author=authors)
    def add(self, said: str, form: bool, author: str) -> None:
        """The whole history each time, and then once more."""
        reply = {"role": "assistant", "content": f"Noted under {self.word()}"}
        self._chat += [{"role": "user", "content": said}, reply]
        add = partial(self.acting(author).add, self._chat, conversation="chat", form=form)
        first, again = add(), add()
        assert self.other.get(first.ids[-1]).text == reply["content"], "The new turn is missing."
        assert first.added <= 2, f"Two turns were new, and {first.added} were stored."
        assert not again.added, "A history that was sent again was stored again."
        self.counts["chats"] += 1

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

    @rule(text=_texts, project=projects, conversation=st.sampled_from("ab"), author=authors)
    def ingest(self, text: str, project: str | None, conversation: str, author: str) -> None:
        turn = Turn("Bo", text, conversation=conversation)
        self.acting(author).ingest([turn], project=project, form=True)

    @rule(
        texts=st.lists(_texts, max_size=3),
        project=projects,
        name=st.sampled_from("ab"),
        author=authors,
    )
    def import_edited_file(
        self, texts: list[str], project: str | None, name: str, author: str
    ) -> None:
        file = self.folder / f"{name}.md"
        file.write_text(f"---\ndate: {self.now:%F}\n---\n" + "".join(f"- {t}\n" for t in texts))
        self._attempt(self.acting(author).import_files, file, project=project)

    @rule(pick=picks, author=authors)
    def undo_import(self, pick: int, author: str) -> None:
        if standing := [each for each in self.memory.imports.all() if each.state != "undone"]:
            self._erase_as(author, "imports.undo", standing[pick % len(standing)].id)

    @rule(pick=picks, author=authors)
    def undo_revision(self, pick: int, author: str) -> None:
        if self.undoable:
            self._attempt(self.acting(author).undo, self.undoable[-1 - pick % len(self.undoable)])

    @rule(pick=picks, author=authors)
    def adopt(self, pick: int, author: str) -> None:
        self._carry_on(self.acting(author).constitution.adopt, self._id(pick))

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

    @rule(pick=picks, space=st.sampled_from(("community", "public")), author=authors)
    def promote(self, pick: int, space: str, author: str) -> None:
        source = self.memory.get(self._id(pick))
        if copy := self._attempt(self.acting(author).spaces.promote, source.id, space):
            mark = self.marks.get(source.reinforces or source.id)
            self.marks.setdefault(copy.reinforcement or copy.id, mark)

    @rule(pick=picks, copies=st.booleans(), author=authors)
    def forget(self, pick: int, copies: bool, author: str) -> None:
        self._erase_as(author, "forget", self._id(pick), copies=copies, approved_by="ana")

    @rule(matching=st.sampled_from(("8080", "caching", "Ana")), project=projects, author=authors)
    def forget_where(self, matching: str, project: str | None, author: str) -> None:
        others = {m.id: m.text for m in self.stored().values() if m.project != project}
        self._erase_as(
            author, "forget_where", matching=matching, project=project, approved_by="ana"
        )
        for each, text in others.items():
            assert self.other.get(each).text == text, "A forget crossed into another project."

    @rule(text=_texts, project=projects, author=st.sampled_from(("ana", "bo")), sleep=st.booleans())
    def work_a_session(self, text: str, project: str | None, author: str, sleep: bool) -> None:
        agent = self._waking(author, project)
        agent.note(text, broadcast=True)
        if sleep:
            agent.sleep()

    @rule(days=st.sampled_from((1, 5, 61)), everything=st.booleans())
    def audit_later(self, days: int, everything: bool) -> None:
        self.now += timedelta(days=days)
        self.memory.audit(everything=everything)

    def _waking(self, author: str, project: str | None) -> Doxa:
        """Waking does upkeep, which must not overrule the operator either."""
        (agent := self.acting(author)).wake(project)
        return agent

    def _erase_as(self, author: str, name: str, *arguments: Any, **options: Any) -> None:
        verb = attrgetter(name)(self.acting(author))
        if author == OPERATOR:
            self.erase(verb, *arguments, **options)
        else:
            self._attempt(verb, *arguments, **options)

    def _carry_on(self, verb: Callable[..., Learned], old: str, *arguments: str) -> Learned | None:
        learned: Learned | None = self._attempt(verb, old, *arguments)
        if learned:
            mark = self.marks.get(self.memory.get(old).reinforces or old)  # its reason carries over
            self.marks.setdefault(learned.reinforcement or learned.id, mark)
        return learned

    def _attempt(self, verb: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        before = self.root()
        try:
            return verb(*arguments, **options)
        except PendingError:
            self.counts["requests"] += 1
            return None
        except REFUSALS:
            assert self.other.verify().root == before, "A call was refused, and wrote something."
            self.counts["refusals"] += 1
            return None

    def _id(self, pick: int) -> str:
        return list(self.marks)[-1 - pick % len(self.marks)]
