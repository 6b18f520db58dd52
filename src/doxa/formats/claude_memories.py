"""What Claude.ai remembers: the Markdown in its export's memories.json."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace

from doxa.core.checks import MAX_NAME
from doxa.core.errors import InputError
from doxa.formats import markdown
from doxa.formats.base import Format, Found, Hints, ImportedStatement, Item, Source
from doxa.formats.conversations.siblings import names_in
from doxa.formats.fields import Fields, required, string
from doxa.formats.files.json_stream import JsonRecord, each, holds, read_records

# Claude.ai heads a section with a line in bold, and a part of one with a line in italics.
_SECTION = re.compile(r"^ {0,3}\*\*([^*\n]{1,80}(?<![.!?:]))\*\*[ \t\r]*$", re.MULTILINE)
_PART = re.compile(r"^ {0,3}\*([^*\s][^*\n]{0,80}(?<![.!?:]))\*[ \t\r]*$", re.MULTILINE)


def _read(source: Source, hints: Hints) -> Found:
    names = names_in(source, "projects.json", _name)

    def items(record: JsonRecord) -> Iterator[Item]:
        given = required(record.value)
        yield from _pieces(given.get("conversationsmemory"), "", "", source)
        projects = given.get("projectmemories") or {}
        if not isinstance(projects, dict):
            raise InputError('Its "project_memories" must be an object, with a text for each id.')
        for project, text in projects.items():
            yield from _pieces(text, project, names.get(project) or project, source)
        if given.get("memoryfiles"):
            yield InputError('Its "memory_files" cannot be read. Save each as a Markdown file.')

    return each(read_records(source, hints.report), items)


def _name(project: Fields) -> str:
    return string(project, "name")


def _pieces(text: object, project: str, name: str, source: Source) -> Iterator[Item]:
    """Cut one memory as a note is cut. A project's pieces go under its name."""
    if not isinstance(text, str | None):
        yield InputError(f"The memory of {name[:40] or 'the conversations'} is not text.")
        return
    data = _PART.sub(r"### \1", _SECTION.sub(r"## \1", text or "")).encode(errors="replace")
    # The identity has no path in it, so that what was forgotten stays out of the next export.
    note = Source("memories.md", f"claude-ai {project}", len(data), lambda: io.BytesIO(data))
    for _, item in markdown.read(note, Hints()):
        if isinstance(item, ImportedStatement):
            about = {**(item.statement.attributes or {}), **({"section": name} if name else {})}
            statement = replace(item.statement, attributes=about, ref=source.name)
            heading = " > ".join(filter(None, (name, item.heading)))[:MAX_NAME]
            yield replace(item, statement=statement, heading=heading or None)
        else:
            yield item


CLAUDE_MEMORIES = Format(
    "claude-memories",
    "the memories in a Claude.ai export",
    holds(lambda given, _: given.keys() & {"conversationsmemory", "projectmemories"}),
    _read,
    edited=True,
)
