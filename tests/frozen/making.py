"""Freeze a new format: `python -m tests.frozen.making tests/frozen/format-N`. Needs PostgreSQL.

A frozen folder is never made again, and never edited. Its key protects nothing.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import fsspec

from benchmarks.cluster import Cluster
from doxa import PendingError, Turn, create_backup, migrate
from doxa.core.enums import Phase
from doxa.sessions import notes
from drills.repository import Repository, git
from drills.upgrade.contents import USER, clock, contents
from tests.sharing import Machine

LOCAL = "view", ".*", "seen", "scrubbed", "sync"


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


def _rare_links(memory):
    lab = {"project": "lab"}
    base = memory.learn("The lab has a kiln", **lab)
    memory.learn("The kiln is electric", refines=base.id, supports=base.id, **lab)
    memory.learn("The lab has a kiln", depends_on=memory.learn("Ana saw it", **lab).id, **lab)
    memory.as_agent("one").refute(base.id, "It was sold")
    memory.confirm(base.id)
    memory.pin(base.id)
    memory.unpin(base.id)
    memory.pin(base.id)
    memory.undo(memory.refute(base.id).undo)
    memory.learn("Reports are due in March", key="reports")
    memory.learn("Reports are due in May", key="reports", **lab)
    memory.as_agent("one").learn("Never leave the kiln alone", kind="axiom", **lab)
    memory.refute(memory.learn("Clay is free", **lab).id)
    memory.as_agent("one").learn("Clay is free", **lab)
    sides = [
        memory.as_agent(name).learn(f"{name} has the key", key="key", **lab)
        for name in ("Al", "Bo")
    ]
    memory.settle(sides[0].id)
    safe = memory.learn("Glaze is safe", **lab)
    memory.settle(memory.learn("Raw glaze is toxic", contradicts=safe.id, **lab).id, both=True)
    memory.restore(
        memory.learn("The oven is booked", expires="2026-01-02", at="2026-01-01", **lab).id
    )
    memory.learn("The sink is blocked", expires="2026-01-03", at="2026-01-01", **lab)
    for expires in ("2026-01-04", None):
        memory.learn("The yard is closed", expires=expires, at="2026-01-01", **lab)
    texts = "Wear gloves at the kiln", "Handles get hot"
    nodes = [{"id": text[0], "type": "claim", "text": text} for text in texts]
    edges = [{"src": "H", "type": "supports", "dst": "W"}]
    Path("graph.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))
    memory.import_files("graph.json", **lab)
    agent = memory.as_agent("one")
    agent = agent.in_session(agent.wake("lab").session)
    agent.capture.turn("user", "We decided to fire the stoneware at cone six.")
    agent.sleep()
    for _ in range(2):
        memory.recall("fire the stoneware", **lab)
    memory.maintain()
    for lines in ("- Sweep the floor.\n- Lock the door.\n", "- Sweep the floor.\n"):
        Path("studio-rules.md").write_text(lines)
        memory.import_files("studio-rules.md", **lab)
    memory.forget(memory.recall("Sweep the floor", **lab)[0].id)
    draft = memory.learn("Firing takes a day. Cooling takes two.", **lab)
    memory.amend(draft.id, "two", "three")
    memory.forget(draft.id)


def _rare_fields(memory):
    memory.passports.issue(
        "guest", spaces="personal", read_only="public", expires="2099-01-01", budget=100
    )
    for name in ("guest", "two"):
        agent = memory.as_agent(name, claimed=name == "two")
        with suppress(PendingError):
            agent.forget(memory.learn(f"Locker {name} is empty").id)
        request = memory.approvals.waiting()[-1].id
        memory.approvals.approve(request, "Fine", remember=True, expires="2099-01-01")
    shared = memory.learn("The fire drill is on Tuesday", space="community")
    memory.forget(shared.id, approved_by="ana")
    tip = memory.learn("Oil the wheel weekly")
    memory.spaces.declassify(tip.id, "export", "wheels", expires="2099-01-01")
    labels = {"message_kind": "order.v1", "correlation_id": "7", "classification": "personal"}
    memory.observations.record("order-sent", {"order": 7}, **labels)
    memory.quarantine.accept(memory.entries.write("plan", {"floor": "first"}).id)
    sealed = {"encoding": "sealed-bytes-v1", "encryption": {"key": "theirs"}}
    memory.entries.write("vault", b"sealed", classification="personal", **sealed)
    context = memory.as_agent("one")._context
    session = notes.start(context, "shop", None, notes.HostSession("host-session", (4711,)))
    notes.change(context, session, Phase.ENDED)


def _code(memory, code):
    code.create(["tax"])
    before, after = map(memory.in_checkout, (code.before, code.after))
    before.learn("Rounding is in src/tax.py. Never round twice.", project="shop")
    tested = before.learn("tests/tax_test.py checks src/tax.py to the cent", project="shop")
    after.confirm(tested.id)
    git(code.after, "switch", "--create", "refunds")
    git(code.after, "commit", "--allow-empty", "--message=Start on refunds")
    memory.in_checkout(code.after).learn("Refunds take three days", project="shop")


def _chats(memory):
    ana = memory.for_user(USER)
    ana.add("I live in Porto. I have two cats.", conversation="c1", at="2026-01-01")
    ana.add("I have just moved to Ghent, and the flat is tiny.", conversation="c2")
    memory.passports.issue("application", application=True, expires="2099-01-01")


def _sync(memory, machine, location):
    """Both machines know one user before they meet, and answer one question differently."""
    with machine.open(clock=clock) as other:
        for each, day in ((memory, "Monday"), (other, "Friday")):
            each.learn(f"The bins go out on {day}", key="bins")
            each.for_user("bo").learn(f"I swim on {day}")
        other.learn("Tea is at four", project="shelved")
        for each in (other, memory):
            each.archives.add("shelf", "memory://shelf")
        other.archives.send("shelf", project="shelved")
        memory.archives.retrieve("shelf")
        for each in (memory, other, memory):
            each.sync(location)
        memory.for_user("bo")
        memory.erase_user("cy")
        memory.sync()
        memory.stop_sync()


def make(target, scratch, server):
    settings = {"spaces": {"crisis": {"replication": ["database"]}}}
    founder = Machine(scratch / "founder", "").with_new_key()
    with founder.open(clock=clock, settings=settings) as memory:
        _beliefs(memory)
        _the_rest(memory)
        _rare_links(memory)
        _rare_fields(memory)
        _code(memory, Repository(scratch / "code"))
        _chats(memory)
        _sync(memory, Machine(scratch / "laptop", "").given(memory.keys.export()), target / "sync")
    founder.url = server.database()
    migrate("postgres", founder.home, database_url=founder.url, **founder.places)
    with founder.open(clock=clock, settings=settings) as memory:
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
