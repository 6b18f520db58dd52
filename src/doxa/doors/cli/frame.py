"""What every command shares: the store's options, `--json`, and errors as exit codes."""

import inspect
import json
import os
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from doxa.core import errors
from doxa.doors.cli.render import printable

if TYPE_CHECKING:
    from doxa import Doxa

EXIT_CODES: dict[type[errors.DoxaError], int] = {
    errors.InputError: 2,
    errors.NotFoundError: 3,
    errors.KeyringError: 4,
    errors.IntegrityError: 5,
    errors.VersionError: 6,
    errors.StorageError: 7,
    errors.ModelError: 8,
    errors.PendingError: 10,
    errors.AccessError: 9,
}


@dataclass
class StoreOptions:
    """The store that the options name. A command opens it only if it needs to."""

    home: Path | None = None
    persona: str | None = None
    agent: str | None = None
    user: str | None = None
    opened: ExitStack = field(default_factory=ExitStack)

    @property
    def persona_name(self) -> str:
        """For a command that opens the persona by itself."""
        self._check_no_user()
        return self._persona_name()

    def open(self, *, create: bool = True, checkout: str | None = ".") -> "Doxa":
        from doxa import Doxa

        memory = self.opened.enter_context(
            Doxa(self.home, self._persona_name(), create=create, checkout=checkout)
        )
        if token := os.environ.get("DOXA_PASSPORT"):
            memory = memory.with_passport(token)
        if self.user is not None:
            memory = memory.for_user(self.user)
        return memory if self.agent is None else memory.as_agent(self.agent)

    def open_to_search(self) -> "Doxa":
        from doxa.upkeep.models import preloading

        self.opened.enter_context(preloading())
        return self.open()

    def check_operator(self) -> None:
        """For a command that works without opening the store, which would otherwise decide."""
        self._check_no_user()
        from doxa.engine.guards import check_operator_offline

        check_operator_offline(self.agent, os.environ.get("DOXA_PASSPORT"))

    def _persona_name(self) -> str:
        return (
            (os.environ.get("DOXA_PERSONA") or "default") if self.persona is None else self.persona
        )

    def _check_no_user(self) -> None:
        if self.user is not None:
            raise errors.InputError("This command does not work for one user. Leave --user out.")


@dataclass(frozen=True)
class Reply:
    """One result, as `--json` prints it and as a person reads it."""

    data: object
    lines: Iterable[str]
    exit_code: int = 0


def group(help_text: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=help_text,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _shared(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="The data folder. [env: DOXA_HOME]")] = None,
    persona: Annotated[str | None, typer.Option(help="The persona. [env: DOXA_PERSONA]")] = None,
    user_id: Annotated[
        str | None, typer.Option("--user", metavar="ID", help="Work in this user's own persona.")
    ] = None,
    agent: Annotated[str | None, typer.Option("--as", help="Act as this agent.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Only its signature is used: the options that every command takes."""


_SHARED = inspect.signature(_shared).parameters


def spare(app: typer.Typer, words: Collection[str]) -> None:
    """Keep only the name and the help of each command that is not among these words.

    Typer builds the options of every command at each start, which takes longer than its import.
    """
    for each in app.registered_commands:
        if each.name not in words:
            each.callback = lambda: None
    for inner in app.registered_groups:
        if inner.typer_instance:
            spare(inner.typer_instance, words)


def command(
    app: typer.Typer, name: str | None = None
) -> Callable[[Callable[..., Reply | None]], None]:
    """Register a command. Its first parameter is the `StoreOptions`, and the rest are its own."""

    def register(function: Callable[..., Reply | None]) -> None:
        def run(
            context: typer.Context,
            home: Path | None,
            persona: str | None,
            agent: str | None,
            as_json: bool,
            user_id: str | None = None,
            **own: Any,
        ) -> None:
            outer: StoreOptions = context.find_root().obj
            persona = outer.persona if persona is None else persona
            store = StoreOptions(home or outer.home, persona, agent, user_id)
            try:
                with store.opened:
                    reply = function(store, **own)
            except errors.DoxaError as error:
                reply = failure(error)
            raise typer.Exit(show(reply, as_json=as_json) if reply else 0)

        own = list(inspect.signature(function).parameters.values())[1:]
        shared = dict(_SHARED)
        if any(parameter.name == "user" for parameter in own):  # the installer's --user is its own
            del shared["user_id"]
        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for parameter in (*own, *shared.values())
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name or function.__name__, help=inspect.getdoc(function))(run)

    return register


def confirm(question: str, yes: bool) -> None:
    """Ask before what cannot be undone. With nobody to ask, it takes `--yes`."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise errors.InputError(
            "This cannot be undone, and there is no terminal to ask. Add --yes."
        )
    typer.confirm(printable(question), abort=True, err=True)


def failure(error: errors.DoxaError) -> Reply:
    """Tell the user on standard error, and give the reply for a program."""
    print(f"doxa: {printable(str(error))}", file=sys.stderr)
    kind = next((kind for kind in EXIT_CODES if isinstance(error, kind)), errors.DoxaError)
    request = {"request": error.request} if isinstance(error, errors.PendingError) else {}
    fields = {"error": kind.__name__, "message": str(error), **request}
    return Reply(fields, [], EXIT_CODES.get(kind, 1))


def show(reply: Reply, *, as_json: bool) -> int:
    """Print a reply, and return its exit code."""
    if as_json:
        import msgspec

        # ASCII, so that it comes through any console's encoding exactly.
        print(json.dumps(msgspec.to_builtins(reply.data, enc_hook=str)))
    else:
        for line in reply.lines:
            print(printable(line))
    sys.stdout.flush()
    return reply.exit_code
