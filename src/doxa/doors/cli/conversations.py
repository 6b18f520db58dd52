"""The commands for chats with an application's users."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from doxa.core.errors import InputError
from doxa.core.files import read_small
from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
from doxa.doors.cli.options import Global, Mask, Project

MAX_FILE = 20_000_000  # characters

app = group()


@command(app)
def add(
    store: StoreOptions,
    file: Annotated[Path, Argument(help="A JSON list of messages, or - for standard input.")],
    conversation: Annotated[str | None, Option(help="Your own name for the chat.")] = None,
    project: Project = None,
    is_global: Global = False,
    mask: Mask = True,
) -> Reply:
    """Store chat messages, and form facts from them."""
    if len(text := read_small(file, MAX_FILE)) > MAX_FILE:
        raise InputError(f"{file} is over the limit of {MAX_FILE:,} characters. Split it.")
    try:
        given = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}. To store a fact, use learn.") from None
    messages = given.get("messages", given) if isinstance(given, dict) else given
    here = options.workspace(project, is_global, writing=True).project
    added = store.open().add(messages, conversation=conversation, project=here, mask=mask)
    facts = (f"- [{each.id}] {each.outcome} {each.text}" for each in added.facts)
    total = f"Added {render.count(added.added, 'turn')}, and {added.known:,} were known."
    return Reply(added, [*facts, total, *render.notices(added.notices)])


@command(app)
def profile(
    store: StoreOptions,
    budget: Annotated[int, Option(help="The most characters.")] = 2000,
    project: Project = None,
    is_global: Global = False,
) -> Reply:
    """Print the facts and preferences that hold now, ready for a prompt."""
    found = store.open().profile(budget, project=options.workspace(project, is_global).project)
    return Reply(found, [*filter(None, [found.text]), *render.notices(found.notices)])
