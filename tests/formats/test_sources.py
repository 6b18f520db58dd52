import gzip
import io
import os
import random
import tempfile
import threading
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.core.errors import InputError
from doxa.formats.base import Source
from doxa.formats.files import zip_gzip
from doxa.formats.files.sources import expand
from doxa.formats.files.spool import Spool

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and devices")


def write(folder, *names, data=b"text"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder / names[0]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def contents(found):
    """By name, each file's bytes or the message that it gave."""
    result = {}
    for each in list(found):
        if not isinstance(each, Source):
            result[each[0]] = str(each[1])
            continue
        try:
            with each.open() as stream:
                stream.read(4)
                stream.seek(0)
                result[each.name] = stream.read()
        except InputError as error:
            result[each.name] = str(error)
    return result


def test_a_folder_gives_its_files_in_order_without_programs_clutter(tmp_path):
    kept = [".claude/a.md", ".github/b.md", "a/z.md", "b.md"]
    write(tmp_path / "n", *kept[::-1], "node_modules/x.md", "e/pyvenv.cfg", "__pycache__/x")
    found = list(expand([tmp_path / "n", tmp_path / "n/b.md"]))
    assert [each.name for each in found] == kept
    assert [each.named for each in found] == [False, False, False, True]
    assert found[-1].identity == (tmp_path / "n/b.md").resolve().as_posix()
    assert found[-1].modified.timestamp() == pytest.approx((tmp_path / "n/b.md").stat().st_mtime)


def test_clones_worktrees_and_spellings_agree_on_a_file(tmp_path, monkeypatch):
    write(tmp_path / "clone", ".git/HEAD", "docs/a.md")
    write(tmp_path / "worktree", ".git", "docs/a.md")
    monkeypatch.chdir(tmp_path / "clone/docs")
    for path in ("a.md", ".", "..", "../docs/./a.md", tmp_path / "worktree"):
        [file] = expand([Path(path)], lambda root: "shop")
        assert (file.name, file.identity) == ("docs/a.md", "shop:docs/a.md")


def test_files_of_two_repositories_are_never_taken_for_one(tmp_path):
    write(tmp_path / "all", "a/.git", "a/CLAUDE.md", "b/.git", "b/CLAUDE.md")
    apart = list(expand([tmp_path / "all/a", tmp_path / "all/b/CLAUDE.md"]))
    assert len({each.identity for each in apart}) == 2
    assert {each.identity for each in expand([tmp_path / "all"])} == {e.identity for e in apart}


def test_a_missing_path_is_refused_before_any_file_is_given(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        expand([write(tmp_path, "a.md"), tmp_path / "absent"])


@posix
def test_links_and_pipes_in_a_folder_cause_no_loop_escape_or_wait(tmp_path):
    folder = write(tmp_path / "n", "a.md").parent
    (folder / "again.md").symlink_to("a.md")
    (folder / "loop").symlink_to(folder)
    (folder / "self").symlink_to("self")
    (folder / "out.md").symlink_to(write(tmp_path, "private.md"))
    os.mkfifo(folder / "pipe")
    found = contents(expand([folder]))
    assert "leads out of the folder" in found.pop("out.md")
    assert found == {"a.md": b"text"}


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root can read anything")
def test_an_unreadable_file_or_folder_costs_only_itself(tmp_path):
    write(tmp_path / "n", "a.md", "b.md", "c/d.md").chmod(0)
    (tmp_path / "n/c").chmod(0)
    found = contents(expand([tmp_path / "n"]))
    (tmp_path / "n/c").chmod(0o700)
    assert found.pop("b.md") == b"text"
    assert ["Permission denied" in message for message in found.values()] == [True, True]


@posix
def test_a_zip_can_come_through_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[zipped({"a.md": "tea"})])
    writer.start()
    found = list(expand([pipe]))
    writer.join()
    assert contents(found) == contents(found) == {"standard input/a.md": b"tea"}


def test_a_spool_is_read_from_anywhere_and_holds_no_plain_text(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: (tmp_path / "seen").open("w+b"))
    data = b"".join(b"the secret is %d\n" % number for number in range(40_000))
    spool = Spool(io.BytesIO(data))
    with spool.open() as one, spool.open() as other:
        one.seek(300_007)
        assert other.read() == data
        assert one.read(99) == data[300_007:300_106]
    stored = (tmp_path / "seen").read_bytes()
    assert len(stored) == len(data)
    assert b"secret" not in stored


def test_archives_are_known_by_content_and_read_in_place(tmp_path):
    members = {
        "b/c.md": "c",
        "../up.md": "up",
        "__MACOSX/b/._c.md": "",
        "b/": "",
        "in.zip": zipped({"d.txt.gz": gzip.compress(b"d")}),
    }
    path = write(tmp_path / "n", "export.dat", data=zipped(members))
    assert contents(expand([path])) == {
        "export.dat/up.md": b"up",
        "export.dat/b/c.md": b"c",
        "export.dat/in.zip/d.txt": b"d",
    }
    assert not any(each.named for each in expand([path]))
    assert list(path.parent.iterdir()) == [path]


def test_a_damaged_or_encrypted_member_costs_only_itself(tmp_path):
    members = {"locked.md": "x", "torn.md": "y" * 50_000 + "END", "whole.md": "z"}
    data = bytearray(zipped(members, zipfile.ZIP_STORED).replace(b"END", b"end"))
    data[data.index(b"PK\1\2") + 8] |= 1
    found = contents(expand([write(tmp_path, "a.zip", data=data)]))
    assert "encrypted" in found["a.zip/locked.md"]
    assert "damaged" in found["a.zip/torn.md"]
    assert found["a.zip/whole.md"] == b"z"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: zipped({"a": bytes(20_000_000)}), "200 times"),
        (lambda: gzip.compress(bytes(20_000_000)), "200 times"),
        (lambda: zipped({str(n): "" for n in range(20_001)}), "20,000 files"),
        (lambda: zipped({f"{n}" + "x" * 60_000: "" for n in range(101)}), "for their names"),
        (lambda: zipped({"a": zipped({"b": zipped({"c": zipped({"d": ""})})})}), "3 archives"),
        (lambda: zipped({"a": "text"})[:-30], "damaged"),
        (lambda: gzip.compress(b"text")[:-6], "damaged"),
    ],
)
@pytest.mark.slow
def test_an_archive_past_a_limit_or_of_no_use_is_refused(tmp_path, data, cause):
    [(_, error)] = expand([write(tmp_path, "a", data=data())])
    assert cause in str(error)


def test_archives_inside_an_archive_share_its_limit(tmp_path):
    inner = zipped({"zeros": bytes(9_000_000)})
    first, second = expand([write(tmp_path, "a", data=zipped({"1": inner, "2": inner}))])
    assert first.size == 9_000_000
    assert "200 times" in str(second[1])


ARCHIVE = zipped({"é.md": "tea " * 40, "b.zip": zipped({"c.gz": gzip.compress(b"c")})})


@settings(max_examples=300, deadline=None, database=None)
@given(st.integers())
def test_any_damage_to_an_archive_is_an_input_error(seed):
    chance, data = random.Random(seed), bytearray(ARCHIVE)
    for _ in range(3):
        data[chance.randrange(4, len(data))] = chance.choice([0, 255, chance.randrange(256)])
    contents(zip_gzip.unpack(Source("a", "a", len(data), lambda: io.BytesIO(data))))
