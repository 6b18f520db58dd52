"""The commands that say what agents may do: passports and approvals."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core.errors import DoxaError
from doxa.doors.cli import forgetting, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
from doxa.doors.cli.options import ApprovedBy, Reason, Yes

if TYPE_CHECKING:
    from doxa import Doxa
    from doxa.core.records.spaces import Approval, Passport, Request

app = group()
passport = group("Issue, list and revoke agents' passports.")
app.add_typer(passport, name="passport")

Name = Annotated[str, Argument(help="The agent's name.")]
RequestId = Annotated[str, Argument(metavar="REQUEST", help="A request's id.")]
Expires = Annotated[str | None, Option(metavar="DATE", help="[default: never]")]
Several = list[str] | None


@command(passport)
def issue(
    store: StoreOptions,
    name: Name,
    level: Annotated[str, Option(help="A0 proposes, A1 reads and writes, A2 also indexes.")] = "A1",
    capabilities: Annotated[
        Several, Option("--capability", help="Repeatable. [default: all]")
    ] = None,
    spaces: Annotated[Several, Option("--space", help="Repeatable. [default: personal]")] = None,
    read_only: Annotated[Several, Option(metavar="SPACE", help="A space to read only.")] = None,
    projects: Annotated[Several, Option("--project", help="Repeatable. [default: all]")] = None,
    expires: Expires = None,
    budget: Annotated[int | None, Option(help="The most calls in an hour.")] = None,
    application: Annotated[
        bool, Option("--application", help="It may act for any user, and do nothing else.")
    ] = False,
) -> Reply:
    """Give an agent a passport, in place of any that it holds."""
    issued = store.open().passports.issue(
        name,
        level,
        capabilities=capabilities,
        spaces=spaces,
        read_only=read_only,
        projects=projects,
        expires=expires,
        budget=budget,
        application=application,
    )
    return Reply(issued, [_passport(issued), "Its token is shown only now:", str(issued.token)])


@command(passport, "list")
def list_passports(store: StoreOptions) -> Reply:
    """Show each name's latest passport."""
    found = store.open().passports.all()
    return Reply({"passports": found}, [*map(_passport, found)] or ["None has been issued."])


@command(passport)
def revoke(store: StoreOptions, name: Name) -> Reply:
    """Refuse an agent from its next call on."""
    revoked = store.open().passports.revoke(name)
    return Reply(revoked, [_passport(revoked)])


@command(app)
def approvals(
    store: StoreOptions,
    revoke: Annotated[str | None, Option(metavar="ID", help="Take back a remembered one.")] = None,
) -> Reply:
    """List the requests that wait for the operator, and the approvals that are remembered."""
    memory = store.open()
    if revoke is not None:
        memory.approvals.revoke(revoke)
    waiting = memory.approvals.waiting()
    standing = memory.approvals.remembered() if memory.caller.role == "operator" else []
    lines = [line for each in waiting for line in _request(memory, each)]
    lines.append(f"{render.count(len(waiting), 'request waits', 'requests wait')}.")
    lines += ["Answer with `doxa approve REQUEST` or `doxa reject REQUEST`."] * bool(waiting)
    lines += [*map(_approval, standing)]
    return Reply({"requests": waiting, "remembered": standing}, lines)


@command(app)
def approve(
    store: StoreOptions,
    request: RequestId,
    reason: Reason = None,
    approved_by: ApprovedBy = None,
    remember: Annotated[
        bool,
        Option("--remember", help="Also this agent's later calls of this verb, in these spaces."),
    ] = False,
    expires: Expires = None,
    yes: Yes = False,
) -> Reply:
    """Carry out an agent's request."""
    memory = store.open()
    if not yes and (foreseen := memory.approvals.preview(request)):
        forgetting.check(memory, foreseen)
    done = memory.approvals.approve(
        request, reason, approved_by=approved_by, remember=remember, expires=expires
    )
    lines = [f"Approved {done.request.agent}'s {done.request.verb}."]
    from doxa.core.records.forgetting import Forgotten
    from doxa.core.records.memory import Learned

    if isinstance(done.result, Forgotten):
        lines += forgetting.receipt(done.result)
    elif isinstance(done.result, Learned):
        lines += render.learned(done.result)
    return Reply(done, lines + ([_approval(done.remembered)] if done.remembered else []))


@command(app)
def reject(store: StoreOptions, request: RequestId, reason: Reason = None) -> Reply:
    """Turn down an agent's request."""
    done = store.open().approvals.reject(request, reason)
    return Reply(done, [f"Rejected {done.agent}'s {done.verb}."])


def _passport(held: "Passport") -> str:
    spaces = [*held.spaces, *(f"{space} (read-only)" for space in held.read_only)]
    rights = [
        held.level,
        ", ".join(held.capabilities) or "no capability",
        ", ".join(spaces) or "no space",
        "every project" if held.projects is None else ", ".join(held.projects) or "no project",
    ]
    parts = [
        *(["an application's, for any user"] if held.application else rights),
        held.expires and f"until {render.minute(held.expires)}",
        held.budget and f"{held.budget:,} calls an hour",
    ]
    return f"{held.name}  [{held.state}] " + "; ".join(str(part) for part in parts if part)


def _request(memory: "Doxa", request: "Request") -> list[str]:
    """The arguments are shown whole, since the operator must see all that would be done."""
    given = {name: value for name, value in request.arguments.items() if value not in ("", [], {})}
    where = f", in {', '.join(request.spaces)}" if request.spaces else ""
    lines = [
        f"{request.id}  {request.agent} asks to {request.verb}{where}",
        f"    {json.dumps(given, ensure_ascii=False)}",
    ]
    if isinstance(subject := given.get("memory_id"), str):
        with suppress(DoxaError):
            lines.append(f"    {subject} is: {render.line(memory.get(subject), 160)}")
    return lines


def _approval(given: "Approval") -> str:
    until = f" until {render.minute(given.expires)}" if given.expires else ""
    scope = f"{given.agent} may {given.verb} in {', '.join(given.spaces)}{until}"
    return (
        f"{given.id}  Remembered: {scope}. {given.issuer}: {given.reason or '(reason forgotten)'}"
    )
