"""Freeze a new format: `python -m tests.frozen.making tests/frozen/format-N`. Needs PostgreSQL.

A frozen folder is never made again, and never edited. Its key protects nothing.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import fsspec
import msgspec

from benchmarks.cluster import Cluster
from doxa import PendingError, Turn, create_backup, migrate
from tests.sharing import Machine

LOCAL = "view", ".*", "seen", "scrubbed"
USER = "ana@example.com"


def clock():
    return datetime(2026, 1, 15, 12, tzinfo=UTC)


def contents(memory):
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


def _beliefs(memory):
    shop = {"project": "shop"}
    old = memory.learn("The API runs on port 8080", tags=["api"], attributes={"a": "b"}, **shop)
    memory.learn("Probe localhost:8080/healthz", depends_on=old.id, **shop)
    memory.learn("The API now runs on port 9090", ref="deploy.md", branch="main", **shop)
    memory.learn("The API now runs on port 9090", **shop)
    wrong = memory.learn("The cache is Redis", key="cache", **shop)
    memory.learn("Flush the cache with redis-cli", depends_on=wrong.id, **shop)
    memory.refute(wrong.id, "It never was")
    memory.as_agent("one").learn("Invoices go out on Monday", **shop)
    memory.as_agent("two").learn("Invoices go out on Thursday", **shop)
    memory.learn("Logs are kept for 30 days. Never log a card number.", **shop)
    memory.learn("Logs are kept for 90 days.", **shop)
    typed = memory.learn("The shop sells mugs. Its logo is a heron.", **shop)
    memory.amend(typed.id, old="heron", new="crane")
    asked = memory.learn("Where are backups kept?", kind="question")
    memory.learn("Backups go to tape", kind="decision", answers=asked.id, reason="It is cheap")
    memory.move(memory.learn("Café Zoë opens at 08:00 ☕ 营业", at="1969-07-20").id, "shop")
    secret = memory.learn("The codeword is plumtrellis")
    memory.refute(secret.id, "It was changed")
    memory.refute(memory.learn("The gate is open").id, "Ask plumtrellis")
    memory.forget_where(matching="plumtrellis", copies=True)
    memory.ingest([Turn("Ana", "The kiln fires on Sunday", conversation="c1", ref="D1:1")], **shop)
    Path("notes.md").write_text("# Deploys\n\n- Always deploy from the main branch.\n")
    memory.import_files("notes.md", **shop)


def _the_rest(memory):
    memory.constitution.set("name: Keeper\nprinciples:\n  - Say when you do not know.\n")
    agent = memory.as_agent("one")
    agent = agent.in_session(agent.wake("shop").session)
    agent.note("Always run the linter before a commit.", broadcast=True)
    agent.sleep(handover="The probe is next.")
    memory.capture.off("private")
    memory.passports.issue("gone")
    memory.passports.revoke("gone")
    memory.passports.issue("intern", "A0", projects="shop")
    for text in ("Lunch is at noon", "The office has a red door"):
        with suppress(PendingError):
            memory.as_agent("intern").learn(text, project="shop")
    memory.approvals.reject(memory.approvals.waiting()[0].id, "Not needed")
    tip = memory.learn("Restart the pump with the red switch")
    memory.spaces.promote(tip.id, "community", "The team needs it")
    with suppress(PendingError):
        memory.as_agent("one").forget(memory.learn("The lift is out of order").id)
    memory.approvals.approve(memory.approvals.waiting()[-1].id, "Fine", remember=True)
    memory.spaces.declassify(tip.id, "export", "pumps", reason="For the vendor")
    memory.learn("The shop opens at nine", space="public")
    memory.observations.record("order-paid", {"order": 7}, classification="personal")
    memory.entries.write("map", {"area": "north"}, classification="personal")
    memory.entries.write("map", {"area": "south"})
    memory.entries.put(["notes"], "one", {"text": "An item"})
    memory.crisis.read()
    memory.reindex()
    memory.keys.rotate()
    memory.for_user(USER).learn("I am allergic to peanuts")


def make(target, scratch, server):
    settings = {"spaces": {"crisis": {"replication": ["database"]}}}
    founder = Machine(scratch / "founder", server.database()).with_new_key()
    with founder.open(clock=clock, settings=settings) as memory:
        _beliefs(memory)
        _the_rest(memory)
        memory.team.join("ana")
        member = Machine(scratch / "member", founder.url).with_new_key()
        with member.given(memory.keys.export("community")).open(clock=clock) as other:
            other.team.join("bo")
            other.learn("Deploys happen on Friday", space="community")
        memory.team.remove("bo")
        memory.keys.rotate("community")
        memory.archives.add("attic", "memory://attic")
        memory.archives.send("attic", all_projects=True, kind="decision")
        with (target / "export.jsonl").open("wb") as stream:
            memory.spaces.export(stream, all_projects=True)
        (target / "contents.json").write_text(json.dumps(contents(memory), indent=0) + "\n")
    dump = server.run("pg_dump", "--inserts", "--no-owner", "--no-privileges", founder.url).decode()
    kept = (line for line in dump.splitlines(True) if not line.startswith(("--", "\\", "\n")))
    (target / "postgres.sql").write_text("".join(kept))
    migrate("sqlite", founder.home, database_url=founder.url, **founder.places)
    create_backup(target / "backup", founder.home, **founder.places)
    shutil.copytree(founder.home, target / "home", ignore=shutil.ignore_patterns(*LOCAL))
    fsspec.filesystem("memory").get("attic/", f"{target}/archive/", recursive=True)
    shutil.copy(founder.key_file, target)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    with tempfile.TemporaryDirectory() as work, Cluster() as cluster:
        os.chdir(work)
        make(folder, Path(work), cluster)
