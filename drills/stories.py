"""The life of a note and of a chat, call by call, with what the store must show after each.

A story is about one word. Cut off inside a call, it must show as it did before that call or after.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeAlias

from doxa import Doxa, Kind, Memory, Status
from drills.repository import PROJECT, Repository
from drills.writer import Receipt, new_word, words_in

WORD = "WORD"  # stands for the story's own
LOGS, CODE = "WORD keeps logs for 30 days.", "Rounding is in src/WORD.py."
NOTE = f"{LOGS} {CODE} We run tests/WORD_test.py yearly."
CORRECTION = "WORD keeps logs for 90 days."
AMENDED = NOTE.replace("yearly", "monthly")
CHAT = "I am allergic to WORD.", "I will leave out WORD.", "I take WORD for my asthma.", "Use WORD."

Shown: TypeAlias = list[str]
"""A story's memories, with their outdated claims marked and the superseded ones named so."""


def _marked(text: str, *claims: str) -> str:
    for claim in claims:
        text = text.replace(claim, f"[outdated: {claim}]")
    return text


SHOWN: dict[str, dict[str, Shown]] = {
    "note": {
        "anchor": [_marked(NOTE, CODE)],
        "outdate": [_marked(NOTE, LOGS, CODE), CORRECTION],
        "amend": [f"superseded: {NOTE}", CORRECTION, _marked(AMENDED, LOGS, CODE)],
        "confirm": [f"superseded: {NOTE}", CORRECTION, AMENDED],
        "forget a note": [],
    },
    "chat": {
        "add": [*CHAT[:2]],
        "add a history": [*CHAT],
        "forget a chat": [],
        "add a forgotten history": [],
    },
}
"""For each kind of story, its steps in order."""
ENDED = "ended"


class Begun(NamedTuple):
    """A story has come to this step, so each earlier one was acknowledged."""

    word: str
    story: str
    step: str

    def allowed(self) -> list[Shown]:
        steps, states = [*SHOWN[self.story], ENDED], [[], *SHOWN[self.story].values()]
        return states[steps.index(self.step) :][:2]

    def is_forgotten(self) -> bool:
        return self.step in ("add a forgotten history", ENDED)


class Stories:
    """For any number of processes that share `folder`. `tell` hears of each step before it."""

    def __init__(self, folder: Path, tell: Callable[[Begun], object] = lambda begun: None) -> None:
        self._repository, self._unused = Repository(folder / "code"), folder / "unused-words"
        self._tell = tell

    def prepare(self, chance: Random, count: int) -> None:
        words = [new_word(chance) for _ in range(count)]
        self._repository.create(words)
        self._unused.mkdir()
        for word in words:
            (self._unused / word).touch()

    def run(self, story: str, memory: Doxa, until: str = ENDED) -> None:
        """Each step that comes before `until`."""
        word = self._take_word()
        steps = self._note(memory, word) if story == "note" else _chat(memory, word)
        for step in steps:
            self._tell(Begun(word, story, step))
            if step == until:
                return

    def check(self, memory: Doxa, told: Iterable[Begun]) -> None:
        shown = defaultdict[str, Shown](list)
        for word, each in _held(memory.in_checkout(self._repository.after), None):
            if each.kind is Kind.TURN or each.project == PROJECT:
                status = "" if each.status is Status.ACTIVE else f"{each.status}: "
                text = each.text if status else each.marked_text()
                shown[word].append(status + text.replace(word, WORD))
        for begun in _latest(told):
            found = sorted(shown[begun.word])
            assert found in map(sorted, begun.allowed()), f"After {begun}, the store has {found}."

    def _take_word(self) -> str:
        for file in self._unused.iterdir():
            try:
                file.unlink()
            except FileNotFoundError:  # another process was quicker
                continue
            return file.name
        raise AssertionError("The drill has run out of words.")

    def _note(self, memory: Doxa, word: str) -> Iterator[str]:
        """The attribute keeps the judge from comparing one story with another."""
        before, after = map(memory.in_checkout, (self._repository.before, self._repository.after))
        about = {"service": word}
        yield "anchor"
        note = before.learn(NOTE.replace(WORD, word), project=PROJECT, attributes=about)
        yield "outdate"
        after.learn(CORRECTION.replace(WORD, word), project=PROJECT, attributes=about)
        yield "amend"
        amended = after.amend(note.id, "yearly", "monthly")
        yield "confirm"
        after.confirm(amended.id)
        yield "forget a note"
        after.forget_where(matching=word, project=PROJECT)
        yield ENDED


def _chat(memory: Doxa, word: str) -> Iterator[str]:
    history = [
        {"role": role, "content": text.replace(WORD, word)}
        for role, text in zip(("user", "assistant") * 2, CHAT, strict=True)
    ]
    yield "add"
    memory.add(history[:2], project=_project(word))
    yield "add a history"
    memory.add(history, project=_project(word))
    yield "forget a chat"
    memory.forget_where(matching=word, project=_project(word))
    yield "add a forgotten history"
    memory.add(history, project=_project(word))
    yield ENDED


def _project(word: str) -> str:
    """A chat's own. Not its whole word, since a project's name outlives a forget."""
    return word[:-1]


def check_formed(memory: Doxa) -> int:
    """After upkeep, each turn of a user's has given its fact, once. Returns how many did."""
    turns, facts = Counter[str](), Counter[str]()
    for word, each in _held(memory, [Kind.TURN, Kind.FACT, Kind.PREFERENCE]):
        if each.project == _project(word):
            turns[word] += each.speaker == "user" and each.kind is Kind.TURN
            facts[word] += each.kind is not Kind.TURN
    assert facts == turns, f"Facts are missing ({turns - facts}) or doubled ({facts - turns})."
    return turns.total()


def receipts(told: Iterable[Begun]) -> list[Receipt]:
    """Of the words that must be gone from every reply and file."""
    return [Receipt(each.word, "forgotten") for each in _latest(told) if each.is_forgotten()]


def cut_off(told: Iterable[Begun]) -> Counter[str]:
    return Counter(each.step for each in _latest(told) if each.step != ENDED)


def _latest(told: Iterable[Begun]) -> Iterable[Begun]:
    return {each.word: each for each in told}.values()


def _held(memory: Doxa, kinds: list[Kind] | None) -> Iterator[tuple[str, Memory]]:
    listed = memory.memories(10_000, status=list(Status), kind=kinds, all_projects=True)
    for each in listed.memories:
        if each.project and (words := words_in(each.text)):
            yield words[0], each
