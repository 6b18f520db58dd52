"""What an earlier release wrote still opens, whole. If one of these fails, mend the code."""

import json
import shutil
from contextlib import closing
from dataclasses import asdict
from enum import Enum
from pathlib import Path
from typing import get_args

import pytest
from msgspec import Struct, structs

from doxa import Doxa, restore_backup, verify_without_key
from doxa.core.enums import Act, Relation
from doxa.core.events import Anchor, Content, Link, Payload, Received, Rights, Stamp, Structure
from doxa.engine.manifest import FORMAT
from doxa.engine.store import StoreLocation
from doxa.ledger.chain import read_header
from doxa.ledger.reader import Reader
from drills.upgrade.contents import check_loaded, check_retrieved, check_whole, clock

FROZEN = {folder.name: folder for folder in Path(__file__).parent.glob("format-*")}
PRESENT = f"format-{FORMAT}"
NEVER_WRITTEN = {Relation.FORGOTTEN, Act.LEARN, Act.FORGET}  # replay and `why` work these out


@pytest.fixture(params=sorted(FROZEN))
def frozen(request, tmp_path, key_file):
    copy = shutil.copytree(FROZEN[request.param], tmp_path / "frozen")
    key_file.parent.mkdir()
    shutil.copy(copy / "keyring", key_file)
    return copy


def check_usable(memory, frozen):
    check_whole(memory, frozen)
    assert memory.reindex() == 0
    answer = memory.ask("Which port does the API use?", project="shop")
    assert answer.citations[0].text == "The API now runs on port 9090"
    assert "plumtrellis" not in str(memory.recall("codeword plumtrellis", all_projects=True))
    assert memory.learn("The API now runs on port 7070", project="shop").outcome == "superseded"
    assert memory.verify().ok


def test_the_present_format_is_frozen():
    assert PRESENT in FROZEN


def test_a_data_folder_opens_whole(english, frozen):
    assert verify_without_key(frozen / "home").ok
    with Doxa(frozen / "home", clock=clock, create=False) as memory:
        check_usable(memory, frozen)


def test_a_database_opens_whole(english, frozen, cluster):
    url = cluster.database()
    cluster.sql((frozen / "postgres.sql").read_text(), url)
    with Doxa(database_url=url, clock=clock) as memory:
        check_usable(memory, frozen)


def test_a_backup_is_restored_whole(english, frozen):
    with Doxa(restore_backup(frozen / "backup").home, clock=clock) as memory:
        check_usable(memory, frozen)


def test_an_archive_is_retrieved(frozen):
    with Doxa(frozen / "home", clock=clock) as memory:
        memory.archives.add("copy", str(frozen / "archive"))
        retrieved = memory.archives.retrieve("copy").ids
        assert "Backups go to tape" in [memory.get(each).text for each in retrieved]


def test_an_archive_is_retrieved_into_a_new_store(frozen):
    with Doxa(clock=clock) as memory:
        memory.archives.add("copy", str(frozen / "archive"))
        assert not memory.archives.retrieve("copy").problem
        check_retrieved(memory, frozen)


def test_an_export_is_imported(frozen):
    with Doxa(clock=clock) as memory:
        assert memory.import_files(frozen / "export.jsonl").problems == []
        check_loaded(memory, frozen)


@pytest.mark.parametrize("frozen", [PRESENT], indirect=True)
def test_a_sync_location_brings_its_memories_with_their_marks(frozen):
    known = [
        each["memory"] for each in json.loads((frozen / "contents.json").read_text())["memories"]
    ]
    with Doxa(clock=clock) as memory:
        done = memory.sync(frozen / "sync")
        assert (done.waiting, done.problems) == (0, [])
        for each in (each for each in known if each["project"] == "shop"):
            held = memory.get(each["id"])
            assert (held.text, held.status) == (each["text"], each["status"])
            assert [asdict(claim) for claim in held.outdated] == each["outdated"]
        assert len(memory.for_user("bo").memories().memories) == 2


@pytest.mark.parametrize("frozen", [PRESENT], indirect=True)
def test_the_frozen_store_has_every_event_field_relation_and_act(frozen):
    store, held = StoreLocation.at(frozen / "home", None, None, None).open(), set()
    for folder in store.folders():
        with closing(store.ledger(folder, 1)) as ledger:
            reader = Reader(ledger)
            for record in ledger.records():
                if event := reader.take(record, read_header(record)).event:
                    held.update(used((event.structure, event.content)))
    kinds = *get_args(Structure), Stamp, Received, Link, Rights, Content, Payload, Anchor
    every = {f"{kind.__name__}.{name}" for kind in kinds for name in kind.__struct_fields__}
    missing = sorted(every.union(map(repr, {*Relation, *Act} - NEVER_WRITTEN)) - held)
    assert not missing, f"Freeze a store that has {', '.join(missing)}."


def used(value):
    """The fields in it that are not at their defaults, and the members of enums."""
    if isinstance(value, Struct):
        for field in structs.fields(value):
            if (inner := getattr(value, field.name)) not in (field.default, {}):
                yield f"{type(value).__name__}.{field.name}"
                yield from used(inner)
    elif isinstance(value, tuple):
        yield from (name for each in value for name in used(each))
    elif isinstance(value, Enum):
        yield repr(value)
