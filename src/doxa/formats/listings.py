"""Current memories as Markdown for people, and CSV for spreadsheets. Their text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from doxa.core.records.memory import Memory

COLUMNS = (
    *("text", "kind", "at", "key", "tags", "confidence", "ref", "reason", "heading"),
    *("speaker", "conversation", "id", "status", "project", "space", "classification", "author"),
    *("attributes", "outdated"),
)

# An apostrophe that is already there gets another, so that a reader can always take one off.
_FORMULA = re.compile(r"'*[\s\ufeff\u200b-\u200f]*[=+\-@\t\r＝＋－＠]")
_MARKUP = re.compile(
    r"[\\`*\[\]<>#&|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=:]", re.IGNORECASE
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_csv(memories: Iterable[Memory]) -> Iterator[str]:
    yield "\ufeff" + _row(COLUMNS)
    for memory in memories:
        cells = vars(memory) | {"at": memory.at.isoformat(), "tags": ", ".join(memory.tags)}
        cells["attributes"] = json.dumps(memory.attributes, ensure_ascii=False)
        cells["outdated"] = "\n".join(claim.text for claim in memory.outdated)
        yield _row("" if cells[name] is None else str(cells[name]) for name in COLUMNS)


def as_markdown(memories: Iterable[Memory]) -> Iterator[str]:
    """They must come in order of project, and then of kind."""
    yield "# Memories\n"
    for project, within in groupby(memories, lambda memory: memory.project):
        yield f"\n## {'Global memory' if project is None else 'Project ' + _inline(project)}\n"
        for kind, alike in groupby(within, lambda memory: memory.kind):
            yield f"\n### {kind.capitalize()}\n\n"
            yield from map(_item, alike)


def _row(cells: Iterable[str]) -> str:
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_ALL)
    writer.writerow("'" + cell if _FORMULA.match(cell) else cell for cell in cells)
    return line.getvalue()


def _item(memory: Memory) -> str:
    said = f"{memory.speaker}: {memory.text}" if memory.speaker else memory.text
    if memory.subject:
        said = f"{memory.subject}: {said}"
    lines = [_inline(line) for line in said.strip().splitlines()]
    lines += [f"No longer true: {_inline(f'{c.text} ({c.reason})')}" for c in memory.outdated]
    lines += [f"Reason: {_inline(memory.reason)}"] if memory.reason else []
    facts = [memory.status.value, memory.at.date().isoformat(), f"by {_inline(memory.author)}"]
    facts += [f"tags: {_inline(', '.join(memory.tags))}"] if memory.tags else []
    return "- " + "\\\n  ".join([*lines, f"*{' · '.join(facts)} · id {memory.id}*"]) + "\n"


def _inline(text: str) -> str:
    shown = _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.split()))
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", shown))
