"""What reads each kind of input. A target raises a `DoxaError` if its input is refused."""

import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from random import Random
from shutil import copy, rmtree
from typing import Any, NamedTuple, cast
from unittest import mock

import msgspec

from doxa import (
    Doxa,
    DoxaError,
    MemoricCode,
    MemoricCodes,
    Settings,
    Turn,
    check_proof,
    import_keys,
    restore_backup,
)
from doxa.conversations import llm
from doxa.core import checks
from doxa.core.encoding import decode
from doxa.core.progress import silent
from doxa.doors.hosts import catalog as hosts
from doxa.doors.hosts import hook_entries, hook_formats, instructions, launch
from doxa.doors.hosts.documents import SettingsFile
from doxa.doors.hosts.plans import Edit
from doxa.doors.hosts.servers import ServerEntry
from doxa.formats import catalog, doxa_export
from doxa.formats.base import Hints, Source
from doxa.formats.files.lines import head
from doxa.formats.files.sources import Ignored, expand
from doxa.formats.times import read_time
from doxa.ledger import keys, packages
from doxa.sharing.archive_storage import ArchiveStorage
from doxa.text import dates
from drills.repository import PROJECT, Repository

SEEDS = Path(__file__).with_name("seeds")

_PROOF = SEEDS / "manifests" / "proof.json"
_NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)
_NO_MODELS: dict[str, Any] = dict.fromkeys(("embedder", "stance", "reranker"), "none")
_EXPORTS = "jsonl", "csv", "markdown"


@contextmanager
def _store(file: Path) -> Iterator[Doxa]:
    """A new store. Whether it takes the input or refuses it, it must work afterwards."""
    home = file.parent / "store"
    try:
        with Doxa(home, clock=lambda: _NOW, **_NO_MODELS) as memory:
            yield memory
    finally:
        _check_store(home, _EXPORTS[file.stat().st_size % len(_EXPORTS)])


def _check_store(home: Path, export: str) -> None:
    for view in home.glob("personas/*/view"):
        rmtree(view)
    try:
        with Doxa(home, clock=lambda: _NOW, checkout=_code(home).after, **_NO_MODELS) as memory:
            memory.review(PROJECT)
            memory.profile()
            memory.context("Where is rounding for the kiln?", project=PROJECT)
            memory.recall("Who fired the kiln in Ghent last March?", all_projects=True)
            memory.wake("studio")
            memory.observations.query()
            memory.spaces.export(io.BytesIO(), format=export)
            assert memory.verify().ok
    except DoxaError as error:
        raise AssertionError(f"The input has spoiled the store: {error}") from error


def _code(place: Path) -> Repository:
    """One for all cases. `place` lies in a case's folder."""
    code = Repository(place.parents[1] / "code")
    if not code.folder.exists():
        code.create(["tax"])
    return code


def _read(file: Path, random: Random) -> None:
    """The readers alone are quick, so each file also meets one that was not meant for it."""
    for source in expand([file]):
        if isinstance(source, Ignored):
            continue
        if not isinstance(source, Source):
            raise source[1]
        with suppress(DoxaError):
            other = random.choice(list(catalog.FORMATS.values()))
            list(other.read(source, Hints(random.choice((None, True, False)))))
        if doxa_export.recognises(start := head(source)):
            list(doxa_export.read(source, silent))
        else:
            list(catalog.recognise(start, source).read(source, Hints()))


def _import(file: Path, random: Random) -> None:
    with _store(file) as memory:
        imported = memory.import_files(
            file,
            project="studio",
            form=random.random() < 0.3,
            dry_run=random.random() < 0.1,
            day_first=random.choice((None, None, True, False)),
        )
        if imported.id and random.random() < 0.1:
            memory.imports.undo(imported.id)


def _statements(file: Path, _: Random) -> None:
    with _store(file) as memory:
        memory.learn_file(file)


def _constitution(file: Path, _: Random) -> None:
    with _store(file) as memory:
        memory.constitution.load(file)


def _words(file: Path, _: Random) -> None:
    """Masking, the judge, the gate and the query all read free text."""
    with _store(file) as memory:
        for line in _lines(file):
            with suppress(DoxaError):
                memory.learn(line)
                memory.ingest([Turn("Ana", line)], form=True)
                memory.ask(line)


def _claims(file: Path, random: Random) -> None:
    """A note that names code, its correction, and the two sides of an amendment."""
    note, correction, old, new, *_ = *_lines(file), "", "", ""
    with _store(file) as memory:
        before, after = map(memory.in_checkout, (_code(file).before, _code(file).after))
        learned = before.learn(note, project=PROJECT)
        after.learn(correction, project=PROJECT)
        marked = after.get(learned.id)
        for claim in marked.outdated:
            assert marked.text.startswith(claim.text, claim.start), f"{claim} marks no claim."
        after.anchored_to(paths=[old], command=new, project=PROJECT)
        after.confirm(random.choice((learned, after.amend(learned.id, old, new))).id)


def _messages(file: Path, random: Random) -> None:
    try:
        messages = json.loads(file.read_bytes())
    except (ValueError, RecursionError):
        messages = file.read_bytes().decode(errors="surrogateescape")  # one message
    with _store(file) as memory:
        add = partial(memory.add, messages, conversation="c1", form=random.random() < 0.8)
        try:
            add()
        except DoxaError:
            assert not memory.memories().total, "Messages were refused, and some were stored."
            raise
        assert not add().added, "Messages that were sent again were stored again."


def _llm(file: Path, _: Random) -> None:
    """Whatever an LLM answers, the turn is kept and the operator's fact stays."""
    settings = {"llm_url": "http://127.0.0.1/v1"}  # it is never called
    with (
        _store(file) as memory,
        Doxa(memory.home, settings=settings, **_NO_MODELS) as chat,
        mock.patch.object(llm, "complete", return_value=file.read_bytes().decode(errors="replace")),
    ):
        ruling = chat.learn("The user lives in Porto")
        try:
            added = chat.add("I no longer live in Porto. I moved to Ghent, and I prefer tea.")
        except DoxaError as error:
            raise AssertionError(f"An LLM's reply made `add` fail: {error}") from error
        assert added.added == 1, "The turn is lost."
        assert chat.get(ruling.id).status in ("active", "contested"), (
            "An LLM overruled the operator."
        )


def _sync(file: Path, _: Random) -> None:
    """A spoiled file lies in the location, or is the store's note of where that is."""
    location = file.parent / "location"
    with _store(file) as memory:
        memory.learn("The kiln fires at 1200 C")
        memory.sync(location)
        if file.name == "location.json":
            copy(file, memory.home / "sync")
            memory.sync_status()  # and no sync, which would go wherever the spoiled note says
            memory.stop_sync()
        else:
            copy(file, location)
            assert not memory.sync().received, "A file that this key never sealed brought events."


def _config(file: Path, _: Random) -> None:
    with _store(file) as memory:
        usual, os.environ["DOXA_CONFIG"] = os.environ["DOXA_CONFIG"], str(file)
        try:
            settings = Settings.load()
        finally:
            os.environ["DOXA_CONFIG"] = usual
        with Doxa(memory.home, settings=settings, **_NO_MODELS) as tuned:
            tuned.learn_many(["The kiln fires at 1200 C", "The kiln fires at 1260 C"])
            tuned.ingest([Turn("Bo", "I live in Ghent", at="2025-03-01")], form=True)
            tuned.ask("How hot is the kiln?")
            tuned.wake()
            tuned.maintain()
            tuned.dispatches.observe("order.v1", {"ok": False})


def _observe(file: Path, _: Random) -> None:
    try:
        given = dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        return  # a host hands over objects, so this could not arrive
    with _store(file) as memory, memory.observer(given.get("modules")) as observer:
        kind, payload = given.get("kind", ""), given.get("payload")
        observer.observe_dispatch(kind, given.get("correlation"), payload)
        observer.enrich(kind, payload, deadline=60)


def _package(file: Path, _: Random) -> None:
    """Anyone can seal a package under the public key, so what is inside is input too."""
    lines = [msgspec.Raw(line) for line in file.read_bytes().splitlines()]
    name, shelf = "0000000000000-1", file.parent / "shelf"
    sealed = packages.pack(name, cast(list[packages.Line], lines), keys.Key.published(name))
    ArchiveStorage(str(shelf)).put(sealed)
    with _store(file) as memory:
        memory.archives.add("shelf", shelf, "public")
        if problem := memory.archives.retrieve("shelf").problem:
            raise DoxaError(problem)


def _manifests(file: Path, _: Random) -> None:
    data = file.read_bytes()
    if file.name == "package.json":
        packages.read_manifest(data)
    elif file.name == "proof.json":
        check_proof(decode(data), json.loads(_PROOF.read_bytes())["root"])
    else:
        with suppress(DoxaError):  # even a good one lacks its ledger
            restore_backup(file.parent, file.parent.with_name("restored"), dry_run=True)


def _dates(file: Path, random: Random) -> None:
    today = random.choice(
        (_NOW.date(), date(checks.YEARS[0], 1, 1), date(checks.YEARS[-1], 12, 31))
    )
    for line in _lines(file):
        dates.periods(line, today)
        dates.without_periods(line, today)
        with suppress(DoxaError):
            checks.moment(line, "at")
        with suppress(DoxaError):
            checks.moment(read_time(line, random.choice((None, True, False))), "at")


def _memoric(file: Path, random: Random) -> None:
    for line in _lines(file):
        with suppress(DoxaError):
            code = MemoricCode.from_base64(line)
            assert MemoricCode.from_base64(code.to_base64()) == code
            code.decode(random.choice((_NOW, datetime.max.replace(tzinfo=UTC))))
        with suppress(DoxaError):
            MemoricCode.encode(line, tags=[line], successor=line)
    with suppress(DoxaError):
        data = random.randbytes(random.choice((0, 11, 12, 24)))
        codes = MemoricCodes(data)
        assert b"".join(code.to_bytes() for code in codes) == data
        codes.scatter()


def _keys(file: Path, _: Random) -> None:
    with suppress(DoxaError):
        import_keys(decode(file.read_bytes()), file.parent / "keyring")
    keys.Keyring(file, None, from_environment=False).keys()


def _hosts(file: Path, _: Random) -> None:
    """Whatever an install has written, another leaves alone, and an uninstall can read."""
    entry = ServerEntry(hosts.find("codex" if file.suffix == ".toml" else "claude-code"), file)
    add: Edit = partial(entry.add, command=["doxa", "mcp"], variables={"DOXA_HOME": "a"})
    remove: Edit = entry.remove
    if file.name == "settings.json":
        hooks = hook_entries.HookEntries(hook_formats.CLAUDE_CODE)
        add = partial(hooks.add, command=launch.hook_command("claude-code", {}))
        remove = hooks.remove
    elif file.name == "instructions.txt":
        add = partial(instructions.add, host="codex")
        remove = partial(instructions.remove, host="codex")
    with (document := SettingsFile.read(file)).parsing():
        document.encode(remove(document.text))
        document.encode(added := add(document.text))
    assert add(added) == added, "A second install changed the file."
    document.encode(remove(added))


def _lines(file: Path) -> list[str]:
    return file.read_bytes().decode(errors="surrogateescape").split("\n")[:10]


class Target(NamedTuple):
    read: Callable[[Path, Random], None]
    seeds: str
    """The folder that its good inputs lie in."""
    cases: int
    """In a full run."""


TARGETS = {
    "readers": Target(_read, "import", 5000),
    "import": Target(_import, "import", 1500),
    "statements": Target(_statements, "statements", 100),
    "constitution": Target(_constitution, "constitution", 150),
    "words": Target(_words, "words", 100),
    "claims": Target(_claims, "claims", 250),
    "export": Target(_import, "export", 400),
    "messages": Target(_messages, "messages", 400),
    "llm": Target(_llm, "llm", 200),
    "sync": Target(_sync, "sync", 200),
    "config": Target(_config, "config", 150),
    "observe": Target(_observe, "observe", 250),
    "package": Target(_package, "package", 200),
    "manifests": Target(_manifests, "manifests", 500),
    "dates": Target(_dates, "dates", 1500),
    "memoric": Target(_memoric, "memoric", 500),
    "keys": Target(_keys, "keys", 300),
    "hosts": Target(_hosts, "hosts", 1250),
}
