"""The commands that look after a persona: its constitution, its capture and its health."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core.errors import DoxaError, InputError
from doxa.core.progress import bar
from doxa.doors.cli import forgetting, options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, confirm, group
from doxa.doors.cli.options import Encoding, Global, Id, Project

if TYPE_CHECKING:
    from doxa.core.records.sessions import Capturing, Charter, Check
    from doxa.doors.hosts import Installation

app = group()
persona = group("Show and change the constitution.")
capture = group("Pause capture, or switch it off for a project.")
app.add_typer(persona, name="persona")
app.add_typer(capture, name="capture")


@command(persona)
def show(store: StoreOptions, project: Project = None, is_global: Global = False) -> Reply:
    """Show the axioms in force, and those that agents propose."""
    charter = store.open().constitution.get(options.workspace(project, is_global).project)
    lines = [f"{each.id}  {render.line(each)}" for each in charter.axioms]
    lines += render.listed(
        "Proposed (`doxa persona adopt ID`, or `doxa refute ID`)", charter.proposals
    )
    return Reply(charter, [*lines, *_version(charter).lines])


@command(persona)
def export(
    store: StoreOptions,
    version: Annotated[int | None, Option(help="An earlier one, from 1.")] = None,
) -> Reply:
    """Print persona.yaml."""
    constitution = store.open().constitution
    versions = dict(enumerate(constitution.versions(), 1))
    if version is not None and version not in versions:
        raise InputError(f"There is no version {version}. `doxa persona history` lists them.")
    document = constitution.get().document if version is None else versions[version].text
    return Reply({"document": document}, document.splitlines())


@command(persona)
def load(
    store: StoreOptions,
    file: Annotated[Path, Argument(help="A persona.yaml, or - for standard input.")],
    encoding: Encoding = None,
) -> Reply:
    """Make a file the constitution."""
    return _version(store.open().constitution.load(file, encoding=encoding))


@command(persona)
def edit(store: StoreOptions) -> Reply:
    """Edit persona.yaml in $VISUAL or $EDITOR."""
    constitution = store.open().constitution
    editor = (
        os.environ.get("VISUAL")
        or os.environ.get("EDITOR")
        or ("notepad" if os.name == "nt" else "vi")
    )
    file = Path(tempfile.mkdtemp(prefix="doxa-"), "persona.yaml")
    file.write_text(constitution.get().document, encoding="utf-8")
    try:
        program, *options = (word.strip('"') for word in shlex.split(editor, posix=os.name != "nt"))
        subprocess.run([shutil.which(program) or program, *options, file], check=True)
        charter = constitution.load(file)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise InputError(f"The editor {editor} failed. Load {file} when it is ready.") from None
    except InputError as error:
        raise InputError(f"{error} Mend that file, and run `doxa persona load` on it.") from None
    file.unlink()
    return _version(charter)


@command(persona)
def history(store: StoreOptions) -> Reply:
    """List the constitution's versions."""
    versions = store.open().constitution.versions()
    lines = [f"{n}  {each.id}  {each.at:%Y-%m-%d %H:%M}" for n, each in enumerate(versions, 1)]
    return Reply({"versions": versions}, lines or ["There is none yet. Try `doxa persona edit`."])


@command(persona)
def adopt(store: StoreOptions, memory_id: Id) -> Reply:
    """Accept an axiom that an agent has proposed."""
    adopted = store.open().constitution.adopt(memory_id)
    return Reply(
        adopted,
        [f"{adopted.id} is now an axiom.", *render.listed("Changed with it", adopted.affected)],
    )


@command(capture)
def status(store: StoreOptions) -> Reply:
    """Say where capture is on."""
    return _capturing(store.open().capture.state())


@command(capture)
def pause(store: StoreOptions) -> Reply:
    """Stop capturing, everywhere."""
    return _capturing(store.open().capture.pause())


@command(capture)
def resume(store: StoreOptions) -> Reply:
    """End the pause."""
    return _capturing(store.open().capture.resume())


@command(capture)
def off(store: StoreOptions, project: Project = None, is_global: Global = False) -> Reply:
    """Stop capturing in this project."""
    return _capturing(
        store.open().capture.off(options.workspace(project, is_global, writing=True).project)
    )


@command(capture)
def on(store: StoreOptions, project: Project = None, is_global: Global = False) -> Reply:
    """Capture in this project again."""
    return _capturing(store.open().capture.on(options.workspace(project, is_global).project))


@command(app, "erase-user")
def erase_user(
    store: StoreOptions,
    erased: Annotated[str, Argument(metavar="ID", help="The user's id.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what would go.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
) -> Reply:
    """Erase for good all that one user's persona holds."""
    memory = store.open(create=False)
    if not (dry_run or yes):
        held = render.count(len(memory.erase_user(erased, dry_run=True).ids), "memory", "memories")
        confirm(f"Erase the user {erased!r}, with {held}, for good?", yes=False)
    done = memory.erase_user(erased, dry_run=dry_run)
    return Reply(done, forgetting.receipt(done))


@command(app)
def maintain(store: StoreOptions) -> Reply:
    """Put crashed sessions to sleep, age traces, embed, audit and compact."""
    memory = store.open()
    with bar("Maintaining") as report:
        done = memory.maintain(progress=report)
    counts = {name: count for name, count in vars(done).items() if name != "notices"}
    return Reply(
        done, [f"{name.replace('_', ' ') + ':':<13}{count:,}" for name, count in counts.items()]
    )


@command(app)
def doctor(store: StoreOptions) -> Reply:
    """Check the store, the models and the hosts, and say how to mend what is wrong."""
    from doxa.core.records.sessions import Check
    from doxa.doors.hosts import installations

    try:
        checks = store.open(create=False).doctor()
    except DoxaError as error:
        checks = [Check("store", "It cannot be opened.", str(error))]
    checks += map(_host, found := installations(Path()))
    checks += (
        [] if found else [Check("hosts", "None starts Doxa here. `doxa install HOST` adds it.")]
    )
    lines = [
        f"{'MEND' if c.remedy else 'ok':<5}{c.name:<14} {c.detail} {c.remedy or ''}".rstrip()
        for c in checks
    ]
    healthy = not any(check.remedy for check in checks)
    return Reply({"ok": healthy, "checks": checks}, lines, 0 if healthy else 1)


def _host(installed: "Installation") -> "Check":
    from doxa.core.records.sessions import Check

    return Check(installed.host, f"Set up in {installed.file}.", installed.problem)


def _version(charter: "Charter") -> Reply:
    state = (
        f"Version {charter.version} of the constitution is in force"
        if charter.version
        else "No persona.yaml is loaded"
    )
    return Reply(
        charter, [f"{state}: {render.count(len(charter.axioms), 'statement')}.", *charter.notices]
    )


def _capturing(state: "Capturing") -> Reply:
    lines = ["Capture is paused everywhere." if state.paused else "Capture is on."]
    return Reply(
        state, lines + [f"It is off for {render.scope(project)}." for project in state.off]
    )
