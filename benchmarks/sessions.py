"""What the hooks alone carry from one coding session to the next, and what they add to chatter.

cases/sessions/README.md describes the cases. All of them are held out and model-labelled.
"""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.hooked_store import HookedStore
from doxa import Kind, Memory, Status
from doxa.core.checks import MAX_HITS
from doxa.engine.git_project import Workspace

CASES = Path(__file__).with_name("cases")
REACHED = "lasting items that reach the next session (goal: 70%)"
DESERVED = "traces that deserve to be kept (goal: 80%)"
CHATTER = "chatter prompts that get memories (goal: 5% at most)"
TASKS = "other prompts that get memories"

Outcomes = dict[str, list[bool]]


def score(data: Path, embedder: str, cases: Path = CASES) -> None:
    outcomes: Outcomes = defaultdict(list)
    projects = [_lines(file) for file in sorted((cases / "sessions").glob("*.jsonl"))]
    with tempfile.TemporaryDirectory() as scratch:
        for number, sessions in enumerate(projects):
            store = HookedStore.create(Path(scratch, str(number)), embedder)
            for name, each in play_project(store, sessions).items():
                outcomes[name] += each
        _print(f"{sum(map(len, projects))} sessions in {len(projects)} projects", outcomes)
        store = HookedStore.create(Path(scratch, "real"), embedder)
        labels = _lines(cases / "prompt_labels.jsonl")
        _print("Real prompts, with real notes in the store", _play_prompts(store, data, labels))


def play_project(store: HookedStore, sessions: Sequence[Any]) -> Outcomes:
    """Play the sessions in order. After each, try each of its items in a copy of the store."""
    outcomes: Outcomes = defaultdict(list)
    for number, session in enumerate(sessions):
        name = f"session-{number}"
        store.send("SessionStart", name, source="startup")
        for turn in session["turns"]:
            if turn["speaker"] == "user":
                added = store.send("UserPromptSubmit", name, prompt=turn["text"])
                outcomes[CHATTER if turn["chatter"] else TASKS].append(bool(added))
            else:
                store.send("Stop", name, last_assistant_message=turn["text"])
        store.send("SessionEnd", name)
        for item in session["lasting"]:
            for row, reached in _try_item(store, item).items():
                outcomes[row].append(reached)
    store.send("SessionStart", "after", source="startup")
    quotes = [item["quote"] for each in sessions for item in each["lasting"] + each["acceptable"]]
    with store.open() as memory:
        traces = _traces(
            memory.memories(all_projects=True, status=list(Status), limit=MAX_HITS).memories
        )
    outcomes[DESERVED] = [any(_same(each.text, quote) for quote in quotes) for each in traces]
    return outcomes


def _try_item(store: HookedStore, item: Any) -> dict[str, bool]:
    with store.copy() as trial:
        woken = trial.send("SessionStart", "trial", source="startup")
        added = trial.send("UserPromptSubmit", "trial", prompt=item["next_prompt"])
        with trial.open() as memory:
            traces = _traces(memory.memories(all_projects=True, limit=MAX_HITS).memories)
    reached = _holds(f"{woken}\n{added}", item["key"])
    kept = any(_holds(trace.text, item["key"]) for trace in traces)
    return {
        REACHED: reached,
        f"{REACHED}: {item['kind']}": reached,
        "lasting items that are in a trace": kept,
        "lasting items that are in a trace, and reach the next session": kept and reached,
    }


def _play_prompts(store: HookedStore, data: Path, labels: Sequence[Any]) -> Outcomes:
    """Each prompt opens a session with no briefing, so no memory is held back as a repeat."""
    prompts = (data / "real_notes" / "prompts.jsonl").read_bytes().splitlines()
    by_session = {f"line-{label['line']}": label for label in labels}
    with store.open() as memory:
        notes = [note["text"] for note in _lines(data / "real_notes" / "one_project.jsonl")]
        memory.learn_many(notes, project=Workspace.find(store.repository, writing=True).project)
    outcomes: Outcomes = defaultdict(list)
    for name, label in by_session.items():
        prompt = json.loads(prompts[label["line"] - 1])["text"]
        added = store.send("UserPromptSubmit", name, prompt=prompt)
        outcomes[CHATTER if label["chatter"] else TASKS].append(bool(added))
    for name in by_session:
        store.send("SessionEnd", name)
        store.send("SessionStart", "after", source="startup")
    with store.open() as memory:
        held = memory.memories(all_projects=True, status=list(Status), limit=MAX_HITS).memories
        sources = [memory.why(each.id).links["formed_from"][0] for each in _traces(held)]
    kept = [source.conversation or "" for source in sources]
    outcomes[DESERVED] = [by_session[name]["lasting"] for name in kept]
    outcomes["lasting prompts that give a trace"] = [
        name in kept for name, label in by_session.items() if label["lasting"]
    ]
    return outcomes


def _traces(memories: Sequence[Memory]) -> list[Memory]:
    return [each for each in memories if each.said_by == "capture" and each.kind is not Kind.TURN]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _holds(text: str, key: str) -> bool:
    return f" {' '.join(_words(key))} " in f" {' '.join(_words(text))} "


def _same(trace: str, quote: str) -> bool:
    """They share over half of the shorter one's pairs of words. A trace rewords "I"."""
    ours, theirs = set(pairwise(_words(trace))), set(pairwise(_words(quote)))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _print(title: str, outcomes: Outcomes) -> None:
    report.table(
        f"{title} (model-labelled)",
        ["", "count", "share", "95% interval"],
        [[name, *report.share(each)] for name, each in sorted(outcomes.items())],
    )


def _lines(file: Path) -> list[Any]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
