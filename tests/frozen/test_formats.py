"""What an earlier release wrote still opens, whole. If one of these fails, mend the code."""

import json
import shutil
from pathlib import Path
from typing import get_args

import pytest

from doxa import Doxa, restore_backup, verify_without_key
from doxa.core.events import Structure
from doxa.engine.manifest import FORMAT
from tests.frozen.making import clock, contents

FROZEN = {folder.name: folder for folder in Path(__file__).parent.glob("format-*")}


@pytest.fixture(params=sorted(FROZEN))
def frozen(request, tmp_path, key_file):
    copy = shutil.copytree(FROZEN[request.param], tmp_path / "frozen")
    key_file.parent.mkdir()
    shutil.copy(copy / "keyring", key_file)
    return copy


def as_far_as(known, found):
    """`found` without the fields that records have gained since."""
    if isinstance(known, dict) and isinstance(found, dict):
        return {name: as_far_as(known[name], found[name]) for name in found if name in known}
    if isinstance(known, list) and isinstance(found, list) and len(known) == len(found):
        return [as_far_as(*pair) for pair in zip(known, found, strict=True)]
    return found


def check_whole(memory, frozen):
    known = json.loads((frozen / "contents.json").read_text())
    assert as_far_as(known, contents(memory)) == known
    assert memory.reindex() == 0
    answer = memory.ask("Which port does the API use?", project="shop")
    assert answer.citations[0].text == "The API now runs on port 9090"
    assert "plumtrellis" not in str(memory.recall("codeword plumtrellis", all_projects=True))
    assert memory.learn("The API now runs on port 7070", project="shop").outcome == "superseded"
    assert memory.verify().ok


def test_the_present_format_is_frozen():
    assert f"format-{FORMAT}" in FROZEN


def test_a_data_folder_opens_whole(english, frozen):
    assert verify_without_key(frozen / "home").ok
    with Doxa(frozen / "home", clock=clock, create=False) as memory:
        check_whole(memory, frozen)


def test_a_database_opens_whole(english, frozen, cluster):
    url = cluster.database()
    cluster.sql((frozen / "postgres.sql").read_text(), url)
    with Doxa(database_url=url, clock=clock) as memory:
        check_whole(memory, frozen)


def test_a_backup_is_restored_whole(english, frozen):
    with Doxa(restore_backup(frozen / "backup").home, clock=clock) as memory:
        check_whole(memory, frozen)


def test_an_archive_is_retrieved(frozen):
    with Doxa(frozen / "home", clock=clock) as memory:
        memory.archives.add("copy", str(frozen / "archive"))
        [held] = memory.archives.retrieve("copy").ids
        assert memory.get(held).text == "Backups go to tape"


def test_an_export_is_imported(frozen):
    lines = map(json.loads, (frozen / "export.jsonl").read_text("utf-8").splitlines())
    exported = {line["id"]: line for line in lines if "text" in line}
    with Doxa(clock=clock) as memory:
        memory.import_files(frozen / "export.jsonl")
        for id_, line in exported.items():
            assert (memory.get(id_).text, memory.get(id_).status) == (line["text"], line["status"])
    assert len(exported) > 15


@pytest.mark.parametrize("frozen", [f"format-{FORMAT}"], indirect=True)
def test_the_frozen_store_has_every_type_of_event(frozen):
    held = b"".join(file.read_bytes() for file in frozen.glob("home/personas/*/ledger.db"))
    types = [each.__struct_config__.tag for each in get_args(Structure)]
    assert [name for name in types if f'"type":"{name}"'.encode() not in held] == []
