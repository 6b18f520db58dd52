"""`Doxa.anchored_to`: the notes about a file or a command, found by name and with no model."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from doxa.checkout.code_search import is_called
from doxa.checkout.names import Shape, names_in
from doxa.core import checks
from doxa.core.enums import UNLISTED, VERBATIM, Kind
from doxa.core.records.memory import Memory
from doxa.engine.context import Context
from doxa.engine.rules.filters import Selection, wanted
from doxa.text.terms import term_id, terms
from doxa.view.view import View

READ = 200  # of the latest memories that have a name's terms
MOST = 30  # paths, and steps of a command
# Nearly every note or folder could be meant by these alone.
_EVERYDAY = {"git", "ls", "cd", "cat", "echo", "grep", "rg", "sed", "find", "head", "tail", "mkdir"}
_COMMON_FILE = re.compile(r"(?:__init__|index|mod|main|types|utils|readme)\.\w+", re.IGNORECASE)


def anchored_to(
    context: Context, paths: Sequence[str], command: str | None, project: str | None, limit: int
) -> list[Memory]:
    limit, project = checks.count(limit, "limit", most=checks.MAX_HITS), checks.project(project)
    command = (checks.optional(command, "command", checks.MAX_TEXT) or "")[: checks.MAX_QUERY]
    given = [checks.text(each, "path") for each in ([paths] if isinstance(paths, str) else paths)]
    given += [name.text for name in names_in(command) if name.shape is Shape.PATH]
    files = [each.replace("\\", "/").removeprefix("./") for each in given[:MOST]]
    steps = _steps(command)

    def look(view: View) -> list[Memory]:
        context.access(view).check_reading((), project)
        kinds = tuple(kind for kind in Kind if kind not in VERBATIM | UNLISTED)
        live, found = wanted(view, Selection(project, kinds=kinds)), set[int]()

        def holding(words: str) -> dict[int, str]:
            held = view.index.holders([term_id(term) for term in terms(words)])
            rows = set.intersection(*(set(each[live[each]].tolist()) for each in held))
            contents = {row: view.content(row) for row in sorted(rows)[-READ:]}
            return {row: content.text for row, content in contents.items() if content}

        for file in (each for each in files if terms(PurePosixPath(each).name)):
            notes = holding(PurePosixPath(file).name)
            found |= {row for row, text in notes.items() if _names_file(text, file)}
        for step in steps:
            said = re.compile(rf"(?<![\w-]){re.escape(step)}(?![\w-])")
            found |= {row for row, text in holding(step).items() if said.search(text)}
        return list(view.memories(sorted(found, reverse=True)[:limit]).values())

    return context.read(look)


def _names_file(text: str, file: str) -> bool:
    names = (each.text.removeprefix("./") for each in names_in(text) if each.shape is Shape.PATH)
    return any(
        is_called(file, name) or is_called(name, file)
        for name in names
        if not _COMMON_FILE.fullmatch(name) or name == file
    )


def _steps(command: str) -> list[str]:
    """What each step runs, as a note would name it: "npm run build", "make deploy" or "pytest"."""
    steps = []
    for part in re.split(r"&&|\|\||[;|\n]", command)[:MOST]:
        words = [each for each in part.split() if "=" not in each and each != "sudo"]
        plain = list(takewhile(re.compile(r"[A-Za-z][\w:-]*").fullmatch, words))
        step = plain[: 3 if plain[1:2] in (["run"], ["compose"]) else 2]
        if step and (step[0] not in _EVERYDAY or (step[0] == "git" and step[1:])):
            steps.append(" ".join(step))
    return steps
