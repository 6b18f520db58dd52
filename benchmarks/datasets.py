"""Read each data set, in its own format, into conversations with questions."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any

from doxa import Turn
from doxa.text.terms import terms

FOLDS = 6


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    """The refs of the turns or facts that answer it. Of turns that share one, any will do."""
    fold: int
    """The fit that scores this question sees nothing from its fold, in any data set."""
    now: datetime | None = None
    single_hop: bool = False
    kind: str = ""
    """As its data set calls it."""
    answer: str = ""
    until: datetime | None = None
    """Only what was said by then is searched."""
    idle: frozenset[str] = frozenset()
    """Messages that were cut from its evidence, and hold less of the answer than another does."""


@dataclass(frozen=True)
class Case:
    """What one store holds, and what it is asked."""

    name: str
    questions: list[Question]
    turns: list[Turn] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    """Statements by ref."""
    near_misses: list[Question] = field(default_factory=list)
    """Questions that share words with the facts, and that none answers."""
    weight: float = 1
    """How much its questions count in a fit."""


def locomo(folder: Path) -> Iterator[Case]:
    """One memory a turn, with its image's caption. Category 5 has no answer, and is left out."""
    samples = [sample for file in sorted(folder.glob("*.json")) for sample in _load(file)]
    for number, sample in enumerate(samples):
        chat, turns = sample["conversation"], []
        for name, sitting in chat.items():
            if isinstance(sitting, list):
                at = _time(chat[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
                for turn in sitting:
                    text = f"{turn['text']} {turn.get('blip_caption', '')}".strip()
                    turns.append(Turn(turn["speaker"], text, at, name, turn["dia_id"]))
        refs = {turn.ref for turn in turns}
        questions = [
            Question(
                qa["question"],
                evidence,
                number % FOLDS,
                at,
                qa["category"] == 4,
                answer=str(qa.get("answer")),
            )
            for qa in sample["qa"]
            for evidence in [frozenset(re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))) & refs]
            if evidence and qa["category"] != 5
        ]
        yield Case(sample["sample_id"], questions, turns)


def beam(folder: Path) -> Iterator[Case]:
    """Every question that names its source messages."""
    for number, file in enumerate(sorted(folder.glob("*/chat.json"))):
        turns, at = [], None
        for batch in _load(file):
            for message in (message for group in batch["turns"] for message in group):
                if anchor := message.get("time_anchor"):
                    at = _time(anchor, "%B-%d-%Y")
                if text := re.sub(r"\s*->->\s*\S*\s*$", "", message["content"]).strip():
                    sitting = f"batch {batch['batch_number']}"
                    turns.append(Turn(message["role"], text, at, sitting, str(message["id"])))
        refs = {turn.ref for turn in turns}
        probes = _load(file.with_name("probing_questions.json"))
        unanswered = [
            Question(asked["question"], frozenset(), number % FOLDS, at)
            for asked in probes.get("abstention", ())
        ]
        questions = [
            Question(asked["question"], evidence, number % FOLDS, at, kind=kind)
            for kind, group in probes.items()
            for asked in group
            if (evidence := frozenset(_flatten(asked.get("source_chat_ids"))) & refs)
        ]
        yield Case(f"{folder.name}-{file.parent.name}", questions, turns, near_misses=unanswered)


def longmemeval(folder: Path) -> Iterator[Case]:
    """The evidence sessions of all the questions, pooled in one store."""
    turns: dict[str, Turn] = {}
    questions = []
    items = [item for file in sorted(folder.glob("*.json")) for item in _load(file)]
    for number, item in enumerate(items):
        evidence = set()
        columns = item["haystack_session_ids"], item["haystack_dates"], item["haystack_sessions"]
        for session, date, messages in zip(*columns, strict=True):
            for place, message in enumerate(messages):
                if message["content"].strip():
                    ref, at = f"{session}:{place}", _time(date, "%Y/%m/%d (%a) %H:%M")
                    turns[ref] = Turn(message["role"], message["content"], at, session, ref)
                    evidence |= {ref} if message.get("has_answer") else set()
        if evidence:
            now = _time(item["question_date"], "%Y/%m/%d (%a) %H:%M")
            asked = item["question"], frozenset(evidence), number % FOLDS, now
            questions.append(
                Question(*asked, kind=item["question_type"], answer=str(item["answer"]))
            )
    if questions:
        yield Case("longmemeval", questions, list(turns.values()))


def realmem(folder: Path) -> Iterator[Case]:
    """Requests in the middle of a history. Its labels name only a session, so they count less."""
    for number, file in enumerate(sorted(folder.glob("*.json"))):
        turns, questions, earlier = list[Turn](), [], set[str]()
        for place, session in enumerate(_load(file)["dialogues"]):
            at = _time(session["current_time"][:10], "%Y-%m-%d") + timedelta(minutes=place)
            name, said = session["session_uuid"], session["dialogue_turns"]
            for asked, reply in pairwise(said):
                used = frozenset(reply.get("memory_session_uuids") or ()) & earlier
                if asked.get("is_query") and used:
                    before = at - timedelta(seconds=1)
                    questions.append(
                        Question(asked["content"], used, number % FOLDS, at, until=before)
                    )
            spoken = (each for each in said if each["content"].strip())
            turns += (Turn(e["speaker"].lower(), e["content"], at, name, name) for e in spoken)
            earlier.add(name)
        yield Case(f"realmem-{number}", questions, turns, weight=0.3)


def in_short_messages(case: Case) -> Case:
    """With a message for each sentence that a person says. `uncut` gives back its turn's ref."""

    def messages(turn: Turn) -> list[Turn]:
        sentences = re.split(r"(?<=[.!?])\s+|\s*\n\s*", turn.text)
        texts = [turn.text] if turn.speaker == "assistant" else filter(str.strip, sentences)
        return [replace(turn, text=text, ref=f"{turn.ref}#{n}") for n, text in enumerate(texts)]

    def idle(question: Question) -> Iterator[str]:
        answer = set(terms(question.answer)) - set(terms(question.text))
        for ref in question.evidence:
            held = {str(each.ref): len(answer & set(terms(each.text))) for each in cut[ref]}
            yield from (message for message, count in held.items() if count < max(held.values()))

    cut = {turn.ref: messages(turn) for turn in case.turns}
    questions = [replace(each, idle=frozenset(idle(each))) for each in case.questions]
    return Case(f"{case.name}, in short messages", questions, list(chain(*cut.values())))


def uncut(ref: str | None) -> str:
    return (ref or "").partition("#")[0]


def chat_turns(lines: Sequence[Any]) -> list[Turn]:
    """Of a chat in the format of `cases/talk`, a day apart."""
    start = datetime(2025, 1, 1, tzinfo=UTC)
    return [
        Turn(e["speaker"], e["text"], start + timedelta(e["n"]), e["conversation"], str(e["n"]))
        for e in lines
    ]


def short_chats(folder: Path) -> Iterator[Case]:
    """Each fact's question, with the turn that states it and the one that follows it up."""
    for number, file in enumerate(sorted(folder.glob("*.jsonl"))):
        lines = [json.loads(line) for line in file.read_bytes().splitlines()]
        questions = [
            Question(case["question"], frozenset({str(case["of"]), str(e["n"])}), number % FOLDS)
            for e in lines
            if (case := e.get("change") or e.get("lookalike"))
        ]
        yield Case(f"{folder.name}-{file.stem}", questions, chat_turns(lines))


def facts() -> Iterator[Case]:
    """Stores of ten plain facts, with a question for each. Model-written and model-labelled."""
    with Path(__file__).with_name("facts.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        for number, (name, group) in enumerate(groupby(rows, lambda row: row["store"])):
            pairs = {f"{name}:{place}": row for place, row in enumerate(group)}
            questions = [
                Question(row["question"], frozenset({ref}), number % FOLDS)
                for ref, row in pairs.items()
            ]
            stated = {ref: row["fact"] for ref, row in pairs.items()}
            near = [
                Question(row["near_miss"], frozenset(), number % FOLDS) for row in pairs.values()
            ]
            yield Case(name, questions, facts=stated, near_misses=near)


def _load(file: Path) -> Any:
    return json.loads(file.read_bytes())


def _time(text: str, pattern: str) -> datetime:
    return datetime.strptime(text, pattern).replace(tzinfo=UTC)


def _flatten(ids: Any) -> Iterator[str]:
    if isinstance(ids, dict | list):
        for part in ids.values() if isinstance(ids, dict) else ids:
            yield from _flatten(part)
    elif ids is not None:
        yield str(ids)
