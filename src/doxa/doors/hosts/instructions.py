"""The block that tells a model when to use Doxa, where hooks may not run.

Several hosts can read one file, so the opening marker lists those that want the block.
"""

import re

from doxa.doors.hosts.jsonc import refuse

TEXT = """\
## Memory

The `doxa` MCP server keeps memory between sessions.

- Call `wake` first, unless a <doxa-memory> block has already named your session.
- Before starting on a task, call `recall` or `ask` for what is already known.
- Call `learn` for each lasting fact, decision, rule or preference.
- Call `note` to record progress and the next step.
- Call `sleep` at the end of the session.
"""

_MARKER = re.compile(r"^[ \t]*<!-- doxa:(begin|end)\b([\w -]*?) ?-->[ \t\r]*$\n?", re.MULTILINE)


def add(text: str, host: str) -> str:
    if found := _find(text):
        start, end, hosts = found
        return text[:start] + _block(hosts | {host}) + text[end:]
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + gap + _block({host})


def remove(text: str, host: str) -> str:
    found = _find(text)
    if found is None or host not in found[2]:
        return text
    start, end, hosts = found
    before, after = text[:start], text[end:]
    if others := hosts - {host}:
        return before + _block(others) + after
    if before.endswith("\n\n") and after[:1] in ("", "\n"):
        before = before[:-1]
    return before + after


def _block(hosts: set[str]) -> str:
    return f"<!-- doxa:begin {' '.join(sorted(hosts))} -->\n{TEXT}<!-- doxa:end -->\n"


def _find(text: str) -> tuple[int, int, set[str]] | None:
    markers = list(_MARKER.finditer(text))
    if not markers:
        return None
    if [marker[1] for marker in markers] != ["begin", "end"]:
        refuse(text, markers[-1].start(), "the markers are not one doxa:begin and one doxa:end")
    return markers[0].start(), markers[1].end(), set(markers[0][2].split())
