"""Score anchors on this repository's own history, and time them in a large repository."""

import io
import json
import os
import subprocess
import sys
import time
import tokenize
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import report
from benchmarks.histories import CASES, read_lines
from doxa import Doxa
from doxa.engine.git_project import Workspace

FILES, RUNS = 50_000, 15
_NO_MODELS = {"embedder": "none", "stance": "none"}


def score(root: Path, scratch: Path) -> None:
    _score_history(root, scratch)
    _time_prompt_hook(scratch)


def _score_history(root: Path, scratch: Path) -> None:
    """Each note is learned with its commit checked out, and read at the present one."""
    clone, notes = scratch / "clone", read_lines(CASES / "code_notes.jsonl")
    _git(scratch, "clone", str(root), str(clone))
    present, project = _git(clone, "rev-parse", "HEAD"), Workspace.find(clone).project
    files, names = _git(clone, "ls-files").splitlines(), _python_names(clone)
    places: dict[str, Any] = {"key_file": scratch / "key", "checkpoints": scratch / "seen"}
    with Doxa(scratch / "history", **places, settings=_NO_MODELS, checkout=clone) as memory:
        ids = []
        for note in notes:
            _git(clone, "checkout", "-B", "main", note["commit"])
            ids.append(memory.learn(note["text"], project=project).id)
        _git(clone, "checkout", "-B", "main", present)
        found = defaultdict[bool, list[bool]](list)
        for note, each in zip(notes, ids, strict=True):
            marked = any(claim.by is None for claim in memory.get(each).outdated)
            found[_is_gone(note, files, names)].append(marked)
    rows = [
        ["whose file or symbol is gone", *report.share(found[True])],
        ["the others", *report.share(found[False])],
    ]
    report.table("Notes from old commits", ["Notes", "Marked", "Share", "95% interval"], rows)


def _is_gone(note: dict[str, Any], files: list[str], names: set[str]) -> bool:
    """A path counts by as much of its end as the note spells out."""

    def spelled(path: str) -> str:
        parts = path.strip("/").split("/")
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((each for each in ends if each in note["text"]), "/".join(parts))

    lost = (
        all(f"/{spelled(path)}/" not in f"/{each}/" for each in files) for path in note["paths"]
    )
    return any(lost) or not names.issuperset(note["symbols"])


def _python_names(clone: Path) -> set[str]:
    """By Python's own tokenizer: names and one-word strings, and every word of other code."""
    names = set[str]()
    for file in _git(clone, "ls-files", "*.py", "*.pyi").splitlines():
        for token in tokenize.generate_tokens(io.StringIO((clone / file).read_text()).readline):
            if token.type in (tokenize.NAME, tokenize.STRING):
                names.add(token.string.strip("\"'"))
    words = _git(clone, "grep", "-ohE", r"[A-Za-z_][A-Za-z0-9_-]*", "--", "*.js", "*.toml", "*.yml")
    return names | set(words.split())


def _time_prompt_hook(scratch: Path) -> None:
    """On a detached head no anchor is checked, which gives the time without."""
    folder, home = scratch / "large", scratch / "large-store"
    for number in range(FILES):
        (file := folder / f"part{number % 500}" / f"unit{number}.py").parent.mkdir(
            parents=True, exist_ok=True
        )
        file.write_text(f"def handle_case{number}():\n    return {number}\n")
    _git(folder, "init", "--initial-branch=main")
    _git(folder, "add", ".")
    _git(folder, "commit", "--message=start")
    places = {
        "DOXA_HOME": home,
        "DOXA_KEY_FILE": scratch / "key",
        "DOXA_CHECKPOINTS": scratch / "seen",
    }
    project = Workspace.find(folder, writing=True).project
    with Doxa(
        home, key_file=scratch / "key", checkpoints=scratch / "seen", stance="none", checkout=folder
    ) as memory:
        for number, topic in enumerate(("Refunds", "Refund limits", "Refund mails", "Refund logs")):
            text = f"{topic} are handled by handle_case{number} in part{number}/unit{number}.py"
            memory.learn(text, project=project, attributes={"topic": topic})
    _git(folder, "rm", "part0/unit0.py", "part1/unit1.py")
    _git(folder, "commit", "--message=remove")

    def hook(session: str) -> tuple[float, str]:
        prompt = "Change how refunds, their limits, mails and logs are handled"
        event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "session_id": session}
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "doxa.doors.hooks"],
            input=json.dumps(event | {"cwd": str(folder)}),
            env=os.environ | {name: str(path) for name, path in places.items()},
            capture_output=True,
            text=True,
            check=True,
        )
        return time.perf_counter() - began, done.stdout

    times = {"the first after the commit": [hook("first")[0]], "later": [], "without anchors": []}
    for run in range(RUNS):
        for name, place in (("without anchors", "--detach"), ("later", "main")):
            _git(folder, "switch", place)
            seconds, said = hook(f"{name} {run}")
            assert ("was removed" in said) == (name == "later"), said
            times[name].append(seconds)
    rows = [[name, f"{1000 * np.median(each):.0f}"] for name, each in times.items()]
    report.table(f"The prompt hook among {FILES:,} files", ["Run", "Median, ms"], rows)


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", *arguments]
    return subprocess.run(
        command, cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()
