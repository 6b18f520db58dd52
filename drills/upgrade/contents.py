"""All that a store holds, in a form that one release writes down and a later one is held to."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from doxa import Doxa
from doxa.core.enums import RECALLED
from drills.sync.inspection import fates

USER = "ana@example.com"


def clock() -> datetime:
    return datetime(2026, 1, 15, 12, tzinfo=UTC)


def contents(memory: Doxa) -> Any:
    """All that a store holds, as its verbs show it."""
    spaces = ["personal", "community", "public", "crisis"]
    statuses = ["active", "staged", "contested", "doubted", "superseded", "refuted", "unsupported"]
    listed = memory.memories(500, all_projects=True, space=spaces, status=statuses).memories
    sessions = memory.sessions.latest(all_projects=True)
    found = {
        "memories": [memory.why(each.id) for each in listed],
        "sessions": sessions,
        "notes": [memory.read_notes(session=each.id).notes for each in sessions],
        "constitution": memory.constitution.get().document,
        "passports": memory.passports.all(),
        "requests": memory.approvals.waiting(),
        "approvals": memory.approvals.remembered(),
        "declassifications": memory.spaces.declassifications(),
        "archivists": memory.archives.archivists(),
        "imports": [each.id for each in memory.imports.all()],
        "observations": memory.observations.query(all_projects=True).observations,
        "entries": memory.entries.find(all_projects=True).entries,
        "item": memory.entries.item(["notes"], "one"),
        "quarantine": memory.quarantine.waiting().total,
        "capture": memory.capture.state(),
        "members": memory.team.members(),
        "erasures": memory.ledger.erasures(),
        "user": memory.for_user(USER).memories().memories,
        "root": memory.verify().root,
    }
    return json.loads(msgspec.json.encode(found, enc_hook=str))


def check_whole(memory: Doxa, written: Path) -> None:
    """Against the contents that the release which wrote this folder saw."""
    known, found = json.loads((written / "contents.json").read_bytes()), contents(memory)
    for part, held in known.items():
        assert _as_far_as(held, found[part]) == held, f"The store differs in its {part}."


def check_loaded(memory: Doxa, written: Path) -> None:
    """Each memory of the export is there, with its status and its outdated claims."""
    lines = map(json.loads, (written / "export.jsonl").read_bytes().splitlines())
    known = json.loads((written / "contents.json").read_bytes())["memories"]
    marks = {each["memory"]["id"]: each["memory"].get("outdated", []) for each in known}
    exported = [line for line in lines if "text" in line]
    assert len(exported) > 15, "The export holds too little to tell."
    for line in exported:
        held = memory.get(line["id"])
        assert (held.text, held.status) == (line["text"], line["status"]), f"{held} differs."
        if held.id in marks:
            claims = [each["text"] for each in marks[held.id]]
            assert [each.text for each in held.outdated] == claims, f"{held} differs in its marks."


def check_retrieved(memory: Doxa, written: Path) -> None:
    """The archive was sent every current decision."""
    known = (
        each["memory"] for each in json.loads((written / "contents.json").read_bytes())["memories"]
    )
    sent = {
        each["text"] for each in known if each["kind"] == "decision" and each["status"] in RECALLED
    }
    held = {each.text for each in fates(memory).values()}
    assert sent, "The archive holds nothing."
    assert sent <= held, f"The archive did not bring {sent - held}."


def _as_far_as(known: Any, found: Any) -> Any:
    """`found` without the fields that records have gained since."""
    if isinstance(known, dict) and isinstance(found, dict):
        return {name: _as_far_as(known[name], found[name]) for name in found if name in known}
    if isinstance(known, list) and isinstance(found, list) and len(known) == len(found):
        return [_as_far_as(*pair) for pair in zip(known, found, strict=True)]
    return found
