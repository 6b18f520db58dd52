"""Read the gate's cases into labelled pieces and prompts. cases/README.md gives the formats."""

import csv
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import datasets
from doxa.sessions.rules.gate.candidates import Candidate, Source, candidates

CASES = Path(__file__).with_name("cases")
JUDGE_CASES = Path(__file__).parents[1] / "cases"
NOTHING, LASTING, UNSURE = "nothing", "lasting", "unsure"  # the labels that are no kind
MARKS = {
    "f": "fact",
    "p": "preference",
    "r": "rule",
    "d": "decision",
    "i": "insight",
    "u": UNSURE,
}
SOURCES: dict[str, Source] = {
    "user": "person",
    "chatter": "person",
    "assistant": "assistant",
    "note": "note",
}
SMALL_TALK = "chat", "people"  # files in which chatter is not marked
RUN = 10  # written messages that are held back together, as neighbours share a subject
ADVICE = (
    60  # whole answers of a chat's assistant, with nothing lasting. Of the rest, only explanations.
)
STATEMENTS = 250  # from each file of the judge's one-line statements

_SPEAKER = re.compile(rf"^@({'|'.join(SOURCES)})\n", re.MULTILINE)
_EXPLAINS = re.compile(r"\b(?:because|since|due to|caus(?:es?|ed)|fails?|cannot|doesn't|never)\b")
_MARKED = re.compile(r"\[\[(\w) (.+?)\]\](?!\])")


class Piece(NamedTuple):
    candidate: Candidate
    source: Source
    label: str
    origin: str
    """The file or the data set."""
    group: str
    """What lies in one group is held back together."""

    @property
    def text(self) -> str:
        return self.candidate.sentence.text


class Prompt(NamedTuple):
    text: str
    is_task: bool
    origin: str


def pieces(data: Path | None) -> list[Piece]:
    found = [*_written_pieces(), *_statements()]
    if data:
        found += [*_real_prompt_pieces(data), *_chats(data), *_notes(data)]
    return [piece for piece in found if piece.label != UNSURE]


def prompts(data: Path | None) -> list[Prompt]:
    found = [
        Prompt(_MARKED.sub(r"\2", text), speaker == "user", origin)
        for origin, _, speaker, text in _written()
        if speaker in ("user", "chatter") and origin not in SMALL_TALK
    ]
    for row, text in _real_prompts(data) if data else ():
        if row["prompt"] != UNSURE:
            found.append(Prompt(text, row["prompt"] == "task", "prompts"))
    return found


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _written() -> Iterator[tuple[str, int, str, str]]:
    for file in sorted((CASES / "written").glob("*.txt")):
        _, *parts = _SPEAKER.split(file.read_text(encoding="utf-8"))
        for number, (speaker, text) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
            yield file.stem, number, speaker, text.strip()


def _written_pieces() -> Iterator[Piece]:
    for origin, number, speaker, text in _written():
        marked = [(MARKS[mark], _words(span)) for mark, span in _MARKED.findall(text)]
        for piece in _whole(_MARKED.sub(r"\2", text), SOURCES[speaker], NOTHING, origin):
            words = _words(piece.text)
            label = next((kind for kind, span in marked if words in span or span in words), NOTHING)
            yield piece._replace(label=label, group=f"{origin} {number // RUN}")


def _words(text: str) -> str:
    return f" {' '.join(re.findall('[a-z0-9]+', text.lower()))} "


def _statements() -> Iterator[Piece]:
    """The judge's cases are plain facts and preferences, as people state them."""
    for file in sorted(JUDGE_CASES.glob("*/*.jsonl")):
        if file.parent.name in ("plain", "short"):
            texts = sorted({line["first"] for line in _lines(file)}, key=digest)
            for text in texts[:STATEMENTS]:
                yield from _whole(text, "person", LASTING, "statements")


def _real_prompts(data: Path) -> Iterator[tuple[dict[str, str], str]]:
    lines = (data / "real_notes" / "prompts.jsonl").read_bytes().splitlines()
    for row in _rows("prompts.tsv"):
        text = json.loads(lines[int(row["line"]) - 1])["text"]
        if digest(text) != row["digest"]:
            raise ValueError(f"Line {row['line']} of prompts.jsonl is not what was labelled.")
        yield row, text


def _real_prompt_pieces(data: Path) -> Iterator[Piece]:
    """What a prompt holds that lasts is taken to be in its longest piece."""
    for row, text in _real_prompts(data):
        found = list(_whole(text, "person", row["label"], "prompts"))
        found.sort(key=lambda piece: -len(piece.text))
        yield from found if row["label"] == NOTHING else found[:1]


def _chats(data: Path) -> Iterator[Piece]:
    turns = [turn for case in datasets.longmemeval(data / "longmemeval") for turn in case.turns]
    said = {turn.text for turn in turns if turn.speaker == "user"}
    said |= {
        turn["content"]
        for file in (data / "realmem").glob("*.json")
        for session in json.loads(file.read_bytes())["dialogues"]
        for turn in session["dialogue_turns"]
        if turn["speaker"] == "User"
    }
    labels = {row["digest"]: row["label"] for row in _rows("chats.tsv")}
    for text in sorted(said, key=digest):
        for piece in _whole(text, "person", UNSURE, "chats"):
            yield piece._replace(label=labels.pop(digest(piece.text), UNSURE))
    answers = sorted({turn.text for turn in turns if turn.speaker == "assistant"}, key=digest)
    for number, text in enumerate(answers):
        for piece in _whole(text, "assistant", NOTHING, "advice"):
            if number < ADVICE or _EXPLAINS.search(piece.text):
                yield piece


def _notes(data: Path) -> Iterator[Piece]:
    """Agents saved these on purpose. Only the first piece of each surely stands alone."""
    for line in _lines(data / "real_notes" / "one_project.jsonl"):
        if not line["text"].startswith("Agent: "):  # a watchdog's report
            label = "insight" if line["type"] == "failure" else LASTING
            yield from list(_whole(line["text"], "note", label, "notes"))[:1]


def _whole(text: str, source: Source, label: str, origin: str) -> Iterator[Piece]:
    for candidate in candidates(text, source):
        if not candidate.barred:
            yield Piece(candidate, source, label, origin, digest(text))


def _rows(name: str) -> list[dict[str, str]]:
    with (CASES / "real" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _lines(file: Path) -> list[Any]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]
