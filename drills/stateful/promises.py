"""A store with two handles, and what must hold of it whatever is done to it."""

import io
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from doxa import (
    AccessError,
    Doxa,
    Hits,
    InputError,
    Memory,
    PendingError,
    Revision,
    Settings,
    Status,
    create_backup,
    restore_backup,
)
from drills.machine import WordEmbedder
from drills.stateful.model import CURRENT, OPERATOR
from drills.stateful.words import nonsense

PROJECTS = None, "shop", "farm"
REFUSALS = InputError, AccessError

projects = st.sampled_from(("shop", "shop", "shop", None, None, "farm"))
authors = st.sampled_from((OPERATOR, OPERATOR, "ana", "bo"))
keys = st.sampled_from(("api.port", "api.port", "db.host"))
picks = st.integers(0, 11)  # a memory, counted back from the newest: ids differ on every run

# Otherwise the drill's own searches would make every trace durable.
_SETTINGS = Settings(stance="none", reranker="none", graduation_retrievals=10**9, auto_sync=False)


class Promises(RuleBasedStateMachine):
    checkout: Path | None = None

    def __init__(self, folder: Path, counts: Counter[str]) -> None:
        super().__init__()
        self.folder, self.counts = Path(tempfile.mkdtemp(dir=folder)), counts
        self.now = datetime(2025, 1, 1, 12, tzinfo=UTC)
        self.marks: dict[str, str | None] = {}
        """Every id that was acknowledged, with a word that only it and its copies hold."""
        self.undoable: list[int] = []
        self._numbers = count()
        self.memory, self.other = self._open(), self._open()
        """One is written through, and the other is checked."""

    def teardown(self) -> None:
        """However few rules a history had, it ends in a forget and a rebuild."""
        try:
            if not sys.exception():  # this is called after a failure too
                self.erase(self.memory.forget, next(iter(self.marks)), approved_by="ana")
                self.reopen(rebuild=True)
                self.counts["histories"] += 1
        finally:
            self._close()
            shutil.rmtree(self.folder)

    def word(self) -> str:
        return nonsense(next(self._numbers))

    def acting(self, author: str) -> Doxa:
        return self.memory if author == OPERATOR else self.memory.as_agent(author)

    def query(self) -> str:
        """One that every memory matches."""
        raise NotImplementedError

    def catch_up(self) -> None:
        """Before each step is checked."""

    def check(self, stored: dict[str, Memory], recalled: dict[str | None, Hits]) -> None:
        """Whatever more can be said after each step."""

    def stored(self) -> dict[str, Memory]:
        return {each: self.other.get(each) for each in self.marks}

    def statuses(self) -> dict[str, Status]:
        return {each: memory.status for each, memory in self.stored().items()}

    def root(self) -> str | None:
        """Of the ledger, once it has the expiries that any write would record first."""
        while self.other._context.record_expiries():
            pass
        return self.other.verify().root

    def refused(self, verb: Callable[..., object], *arguments: Any, **options: Any) -> None:
        before = self.root()
        try:
            verb(*arguments, **options)
        except PendingError:
            self.counts["requests"] += 1
        except REFUSALS:
            assert self.other.verify().root == before, "A call was refused, and wrote something."
            self.counts["refusals"] += 1
        else:
            raise AssertionError("A call that had to be refused went through.")

    def revise(self, verb: Callable[..., Revision], *arguments: Any, **options: Any) -> bool:
        """First as a dry run, which must tell the truth. False, if both are refused."""
        before = self.statuses()
        try:
            foreseen = verb(*arguments, **options, dry_run=True)
        except REFUSALS:
            self.refused(verb, *arguments, **options)
            return False
        assert self.statuses() == before, "A dry run changed a status."
        try:
            done = verb(*arguments, **options)
        except PendingError:  # the dry run showed what the operator would be asked to approve
            assert self.statuses() == before, "A request changed a status."
            return False
        said, did = ((r.status, {m.id: m.status for m in r.affected}) for r in (foreseen, done))
        assert said == did, f"The dry run said {said}, and the real one did {did}."
        stored = self.stored()
        told = {done.id, stored[done.id].reinforces, *did[1]}
        for each, memory in stored.items():
            unsaid = each not in told and not memory.reinforces and memory.status != before[each]
            assert not unsaid, f"{memory.text!r} became {memory.status}, and was not reported."
        self.undoable += [] if done.undo is None else [done.undo]
        self.counts["revisions"] += 1
        return True

    def erase(self, verb: Callable[..., Any], *arguments: Any, **options: Any) -> set[str]:
        """The same for a forget. Gives the ids that went."""
        before = self.statuses()
        foreseen = verb(*arguments, **options, dry_run=True)
        assert self.statuses() == before, "A dry run changed a status."
        said, did = asdict(foreseen), asdict(verb(*arguments, **options))
        assert said | {"dry_run": False} == did, f"The dry run said {said}, and then came {did}."
        gone = set(did.get("ids") or did.get("erased", ()))
        for each in gone:
            assert self.other.get(each).status == "forgotten", "The receipt lists a survivor."
        if gone:
            self.counts["forgets"] += 1
            self._check_erased(self._portrait(self.other))
        return gone

    @rule()
    def change_handles(self) -> None:
        self.memory, self.other = self.other, self.memory

    @rule(space=st.sampled_from(("personal", "community")))
    def rotate_key(self, space: str) -> None:
        self.memory.keys.rotate(space)
        self.counts["rotations"] += 1

    @rule(rebuild=st.booleans())
    def reopen(self, rebuild: bool) -> None:
        live = self._portrait(self.memory)
        _compare(live, self._portrait(self.other), "The other handle")
        self._close()
        for view in self.folder.glob("home/personas/*/view") if rebuild else ():
            shutil.rmtree(view)
        self.memory, self.other = self._open(), self._open()
        _compare(live, self._portrait(self.memory), "A rebuilt view" if rebuild else "A reopening")
        self._check_erased(live)
        assert (verified := self.memory.verify()).ok, verified.problem
        self.counts["rebuilds" if rebuild else "reopenings"] += 1

    @rule(project=projects, pick=picks)
    def consult(self, project: str | None, pick: int) -> None:
        stored, before = self.stored(), self.other.verify().root
        question = list(stored.values())[pick % len(stored)].text or "Is anything known?"
        for hit in self.memory.ask(question, project=project).citations:
            assert self.other.get(hit.id).status in CURRENT, f"`ask` cites {hit.text!r}."
        block = self.memory.context(question, project=project).text
        for each in stored.values():
            hidden = each.project not in (project, None) or each.status == "forgotten"
            assert not (hidden and each.id in block), f"`context` shows {each.text!r}."
        assert self.other.verify().root == before, "A read wrote to the ledger."
        self.counts["questions"] += 1

    @rule(how=st.sampled_from(("backup", "export", "sync")))
    def copy_store(self, how: str) -> None:
        home = Path(tempfile.mkdtemp(dir=self.folder), "home")
        if how == "backup":
            create_backup(home.with_name(how), self.folder / "home", **self._places)
            restore_backup(home.with_name(how), home, **self._places)
            with self._open(home) as copy:
                _compare(self._portrait(self.memory), self._portrait(copy), "A restored backup")
        elif how == "sync":
            self.memory.sync(location := home.with_name("location"))
            with self._open(home) as copy:
                copy.sync(location)
                _compare(_beliefs(self.memory), _beliefs(copy), "A machine that synced")
        else:
            self.memory.spaces.export(file := home.with_name("export.jsonl"), format="jsonl")
            with self._open(home) as copy:
                loaded = copy.import_files(file)
                assert not loaded.problems, f"An export did not load whole: {loaded.problems}"
                _compare(_beliefs(self.memory), _beliefs(copy), "A loaded export")
        self.counts[f"{how}s"] += 1

    @invariant()
    def promises_hold(self) -> None:
        self.now += timedelta(seconds=1)
        self.counts["steps"] += 1
        self.catch_up()
        stored = self.stored()
        recalled = {each: self.other.recall(self.query(), 1000, project=each) for each in PROJECTS}
        self.counts.update({each.status.value for each in stored.values()})
        self.check(stored, recalled)
        for each in stored.values():
            self._check_marks(each)
        for project, hits in recalled.items():
            _check_corrections_lead(hits)
            for hit in hits:
                held = stored.get(hit.id) or self.other.get(hit.id)
                assert held.status in CURRENT, f"Recall shows {hit.text!r}, which is {held.status}."
                assert hit.status == held.status, f"{hit.text!r} is {held.status}, and not marked."
                assert hit.outdated == held.outdated, f"{hit.text!r} is recalled without its marks."
                assert held.project in (project, None), f"{hit.text!r} crossed into {project}."
        values = {
            (each.key, each.project, each.space, each.text)
            for each in stored.values()
            if each.key and each.status in ("active", "doubted") and not each.reinforces
        }
        slots = Counter(each[:3] for each in values)
        assert max(slots.values(), default=1) == 1, f"A key has two undisputed values: {slots}"

    def _check_marks(self, memory: Memory) -> None:
        for claim in memory.outdated:
            assert memory.text.startswith(claim.text, claim.start), f"{claim} marks no claim."
            if claim.by:
                by = self.other.get(claim.by)
                assert by.status != "refuted", f"{claim} is still marked by what was refuted."
            self.counts["outdated claims" if claim.by else "lost anchors or corrections"] += 1

    def _portrait(self, memory: Doxa) -> dict[str, Any]:
        """All that the store has to say."""
        said: dict[str, Any] = {f"why({each})": memory.why(each) for each in self.marks}
        for project in PROJECTS:
            hits = memory.recall(self.query(), 1000, project=project)
            said[f"recall in {project}"] = [(h.id, h.text, round(h.score, 4)) for h in hits]
            said[f"listing of {project}"] = memory.memories(1000, project=project)
            said[f"disputes in {project}"] = memory.disputes(project)
            said[f"notes in {project}"] = memory.read_notes(True, project=project)
        said["contention"] = memory.contention(all_projects=True)
        said["authors"] = memory.authors()
        said["constitution"] = memory.constitution.get()
        said["observations"] = memory.observations.query(limit=1000, all_projects=True)
        said["items"] = memory.entries.search(limit=1000)
        said["quarantine"] = memory.quarantine.waiting()
        said["projects"] = memory.projects()
        said["imports"] = memory.imports.all()
        said["changes"] = memory.diff("2024-01-01", all_projects=True)
        said["the past"] = memory.memories(
            1000, all_projects=True, believed_at=self.now - timedelta(seconds=5)
        )
        return said

    def _check_erased(self, portrait: dict[str, Any]) -> None:
        held = {self.marks[m.id] for m in self.stored().values() if m.status != "forgotten"}
        export = io.BytesIO()
        self.other.spaces.export(export, format="jsonl")
        for place, said in (portrait | {"the export": export.getvalue()}).items():
            text = repr(said)
            for word in filter(None, set(self.marks.values()) - held):
                assert word not in text, f"{word!r} was forgotten, and is in {place}."

    @property
    def _places(self) -> dict[str, Any]:
        return {"key_file": self.folder / "keyring", "checkpoints": self.folder / "checkpoints"}

    def _open(self, home: Path | None = None) -> Doxa:
        return Doxa(
            home or self.folder / "home",
            **self._places,
            database_url="",
            settings=_SETTINGS,
            embedder=WordEmbedder(),
            clock=lambda: self.now,
            checkout=self.checkout,
        )

    def _close(self) -> None:
        self.memory.close()
        self.other.close()


def _check_corrections_lead(hits: Hits) -> None:
    """Two memories may each outdate a claim of the other, so one correction must do."""
    places = {hit.id: place for place, hit in enumerate(hits)}
    for hit in hits:
        shown = [places[claim.by] for claim in hit.outdated if claim.by in places]
        if shown and not any(hits[place].outdated for place in shown):
            assert min(shown) < places[hit.id], f"{hit.text!r} comes before its correction."


def _beliefs(memory: Doxa) -> dict[str, Any]:
    every = [status for status in Status if status != "forgotten"]
    listed = memory.memories(1000, all_projects=True, status=every).memories
    return {f"memory {m.id}": (m.marked_text(), m.status, m.project) for m in listed} | {
        "its ids": sorted(m.id for m in listed)
    }


def _compare(live: dict[str, Any], other: dict[str, Any], what: str) -> None:
    for part in live:
        assert live[part] == other.get(part), (
            f"{what} differs in {part}:\n{live[part]}\n{other.get(part)}"
        )
