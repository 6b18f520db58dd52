"""The `doxa` command. Nothing slow is imported until a command runs."""

import gc
import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from doxa.core.errors import InputError, StorageError
from doxa.doors.cli import (
    access,
    archives,
    beliefs,
    contention,
    conversations,
    crisis,
    forgetting,
    hosts,
    imports,
    inspecting,
    memories,
    observations,
    personas,
    serving,
    sessions,
    spaces,
    syncing,
    teams,
    upkeep,
)
from doxa.doors.cli.frame import StoreOptions, failure, group, show, spare
from doxa.doors.cli.help import SectionedGroup
from doxa.doors.cli.render import printable

app = group("Memory for AI agents that knows what is still true.")
app.info.cls = SectionedGroup
app.add_typer(beliefs.app)
app.add_typer(memories.app)
app.add_typer(imports.app)
app.add_typer(forgetting.app)
app.add_typer(sessions.app)
app.add_typer(conversations.app)
app.add_typer(contention.app)
app.add_typer(personas.app)
app.add_typer(spaces.app)
app.add_typer(access.app)
app.add_typer(observations.app)
app.add_typer(archives.app, name="archive")
app.add_typer(crisis.app)
app.add_typer(hosts.app)
app.add_typer(serving.app)
app.add_typer(inspecting.app)
app.add_typer(syncing.app)
app.add_typer(teams.app)
app.add_typer(upkeep.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"doxa {version('doxa')}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="The data folder.")] = None,
    persona: Annotated[str | None, typer.Option(help="The persona.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    context.obj = StoreOptions(home, persona)


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal may lack a character, and Windows would give a pipe its old code page.
            stream.reconfigure(
                encoding="utf-8" if os.name == "nt" else None, errors="backslashreplace"
            )
    logging.getLogger("doxa").propagate = False
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    if "_DOXA_COMPLETE" not in os.environ:
        spare(app, sys.argv)
    try:
        sys.exit(run(sys.argv[1:]))
    except OSError as fault:  # the disk's errors are Doxa's own by now, so this is the output's
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try the rest again at exit
        failed = StorageError(f"Cannot write the output: {fault.strerror}.")
        sys.exit(failure(failed).exit_code)
    finally:
        gc.freeze()  # or Python would look for garbage as it ends


def run(arguments: list[str]) -> int:
    """Run one command in this process, and return its exit code."""
    log, notices = logging.getLogger("doxa"), logging.StreamHandler()
    notices.setFormatter(_Printable("doxa: %(message)s"))
    log.addHandler(notices)
    try:
        return app(arguments, prog_name="doxa", standalone_mode=False) or 0
    except typer.Abort:
        print("Nothing was changed.", file=sys.stderr)
        return 1
    except typer.TyperException as usage:
        if not usage.format_message().startswith("Usage:"):
            error = InputError(f"{usage.format_message()} Add --help to see the options.")
            return show(failure(error), as_json="--json" in arguments)
        print(usage.format_message())
        return 0
    finally:
        log.removeHandler(notices)
