"""The commands that look after a store: its projects, ledger, keys, models and server."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core.errors import InputError, IntegrityError
from doxa.core.files import read_small
from doxa.core.progress import bar
from doxa.doors.cli import render
from doxa.doors.cli.frame import EXIT_CODES, Reply, StoreOptions, command, group

if TYPE_CHECKING:
    from doxa.core.records.verification import Verification

MAX_DOCUMENT = 5_000_000  # characters in a proof or a key export

KeyOf = Annotated[str, Option(help="personal or community.")]

app = group()
key = group("Create, show, export, import and rotate the key.")
models = group("List and fetch the models.")
app.add_typer(key, name="key")
app.add_typer(models, name="models")


@command(app)
def project(
    store: StoreOptions,
    name: Annotated[str | None, Argument(help="A name to use for this repository.")] = None,
) -> Reply:
    """Show or set this repository's project."""
    from doxa.engine.git_project import Workspace, name_repository

    before = Workspace.find(Path()).project
    if name is None:
        return Reply({"project": before}, [before or "No git repository here: memory is global."])
    after = name_repository(Path(), name)
    kept = [f"Memories under {before} stay there, until `doxa move`."] if before != after else []
    return Reply({"project": after}, [f"This repository is now project {after}.", *kept])


@command(app)
def projects(store: StoreOptions) -> Reply:
    """List the projects that hold memories."""
    found = store.open().projects()
    lines = [f"{each.memories:>9,}  {each.name or '(global)'}" for each in found]
    return Reply({"projects": found}, lines or ["Nothing is stored yet. Try `doxa learn`."])


@command(app)
def personas(store: StoreOptions) -> Reply:
    """List the store's personas."""
    names = store.open().personas()
    return Reply({"personas": names}, names or ["Nothing is stored yet. Try `doxa learn`."])


@command(app)
def verify(
    store: StoreOptions,
    accept: Annotated[
        bool, Option("--accept", help="Take the ledger as it is, after restoring a backup.")
    ] = False,
    without_key: Annotated[
        bool, Option("--without-key", help="Check the hashes only, and open no event.")
    ] = False,
) -> Reply:
    """Check that every persona's ledger is whole and unchanged."""
    from doxa import verify_without_key

    if without_key and accept:
        raise InputError("Accepting a ledger takes its key. Leave out --without-key.")
    if without_key:
        result = verify_without_key(store.home, store.persona_name)
    else:
        memory = store.open(create=False)
        result = memory.ledger.accept(all_personas=True) if accept else memory.verify()
    return Reply(result, _verdict(result), 0 if result.ok else EXIT_CODES[IntegrityError])


@command(app)
def prove(
    store: StoreOptions, memory_id: Annotated[str, Argument(metavar="ID", help="Its id.")]
) -> Reply:
    """Print a proof that reveals one memory and no other."""
    proof = store.open(create=False).ledger.prove(memory_id)
    return Reply(proof, [json.dumps(vars(proof), indent=2)])


@command(app, "check-proof")
def check_proof(
    store: StoreOptions,
    file: Annotated[Path, Argument(help="What `doxa prove` printed, or - for standard input.")],
    root: Annotated[str, Option(help="The root from `doxa verify`, from a source you trust.")],
) -> Reply:
    """Check a proof. This needs no store and no key."""
    import doxa

    proved = doxa.check_proof(read_small(file, MAX_DOCUMENT), root)
    recorded = f"{proved.author} recorded {proved.id} on {proved.recorded_at:%Y-%m-%d}"
    return Reply(proved, [f"The proof holds: {recorded}.", proved.text])


@command(app)
def reindex(store: StoreOptions) -> Reply:
    """Embed every memory that has no vector yet."""
    memory = store.open()
    with bar("Embedding") as report:
        count = memory.reindex(progress=report)
    return Reply({"embedded": count}, [f"Embedded {render.count(count, 'memory', 'memories')}."])


@command(app)
def settings(store: StoreOptions) -> Reply:
    """Print the settings in force, as a config file."""
    import msgspec
    import tomlkit

    from doxa import Settings
    from doxa.core.paths import config_file

    loaded = Settings.load()
    document = tomlkit.dumps(json.loads(msgspec.json.encode(loaded)))
    return Reply(loaded, [f"# Read from {config_file()}, if that exists.", *document.splitlines()])


@command(app)
def mcp(
    store: StoreOptions,
    project: Annotated[str | None, Option(help="[default: the host's git repository]")] = None,
    folder: Annotated[Path | None, Option(help="The project's folder. [default: this one]")] = None,
) -> None:
    """Serve MCP on standard input and output, as the agent that --as or else the client names."""
    from doxa.doors.mcp import serve

    serve(store.home, store.persona_name, folder, project, store.agent)


@command(key)
def create(store: StoreOptions) -> Reply:
    """Make a personal key, for a store on PostgreSQL. One on SQLite makes its own."""
    import doxa

    store.check_operator()
    info = doxa.create_key()
    advice = "Back it up: without it, no memory can be read."
    return Reply(info, [f"Created key {info.current} in {info.file}. {advice}"])


@command(key)
def show(store: StoreOptions, space: KeyOf = "personal") -> Reply:
    """Say where the key is, and which one is in use."""
    info = store.open(create=False).keys.info(space)
    where = f"Keys are in {info.file}." if info.file else "Keys come from DOXA_KEY."
    return Reply(info, [where, f"In use: {info.current}, generation {len(info.generations)}."])


@command(key)
def export(
    store: StoreOptions,
    file: Annotated[Path | None, Argument(help="A new file. [default: standard output]")] = None,
    space: Annotated[
        str | None, Option(help="community: only the group's key, for a member.")
    ] = None,
) -> Reply:
    """Write out the store's keys, to back up or to move."""
    from doxa.core.files import write_private

    exported = store.open(create=False).keys.export(space)
    if file is None or str(file) == "-":
        return Reply({"keys": exported}, exported.splitlines())
    if os.path.lexists(file):
        raise InputError(f"{file} exists, and may hold another key. Choose a new name.")
    write_private(file.absolute(), exported.encode())
    opens = f"the {space} space" if space == "community" else "the store"
    return Reply({"file": file}, [f"Wrote the keys to {file}. Whoever has it can read {opens}."])


@command(key, "import")
def import_keys(
    store: StoreOptions,
    file: Annotated[Path, Argument(help="An export, or - for standard input.")],
) -> Reply:
    """Add exported keys to the key file. None is removed."""
    import doxa

    store.check_operator()
    added = doxa.import_keys(read_small(file, MAX_DOCUMENT))
    return Reply({"added": added}, [f"Added {render.count(len(added), 'new key')}."])


@command(key)
def rotate(store: StoreOptions, space: KeyOf = "personal") -> Reply:
    """Seal all that is written from now on under a new key."""
    info = store.open(create=False).keys.rotate(space)
    advice = f"Back up {info.file} again: older backups cannot open what is written from now on."
    return Reply(info, [f"The key is now {info.current}.", advice])


@command(models, "list")
def list_models(store: StoreOptions) -> Reply:
    """Show the models, and which are on this machine."""
    from doxa.upkeep.models import models

    found = models()
    lines = [
        f"{'*' if each.selected else ' '} {each.role:<9} {each.name:<13} "
        f"{'ready' if each.ready else 'not fetched':<12} {each.source}"
        for each in found
    ]
    return Reply({"models": found}, lines)


@command(models)
def pull(
    store: StoreOptions,
    name: Annotated[
        str | None, Argument(help="An embedder. [default: the models in the settings]")
    ] = None,
) -> Reply:
    """Fetch the models ahead of their first use."""
    from doxa.upkeep import models

    ready = models.pull(name)
    return Reply(ready, [f"{each} is ready." for each in ready.values()] or ["No model is set."])


def _verdict(result: "Verification") -> list[str]:
    if not result.ok:
        others = [str(each) for each in result.damaged]
        own = f"The ledger is bad at position {result.position}: {result.problem}."
        return [own] * (result.problem not in others) + [f"Damaged: {each}." for each in others]
    if result.events is None:
        return ["The ledger is whole."]
    if not result.events:
        return ["The ledger is empty. If it should not be, check the persona's name."]
    lines = [
        f"The ledger is whole: {render.count(result.events, 'event')}.",
        f"Root: {result.root}",
    ]
    if not result.anchored:
        lines.append("Unanchored: with no checkpoint here, a cut-off tail would not show.")
    return [*lines, *map(render.ignored, result.ignored)]
