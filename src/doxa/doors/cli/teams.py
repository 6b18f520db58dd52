"""The commands for a ledger that is shared."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from doxa.doors.cli import render
from doxa.doors.cli.frame import Reply, StoreOptions, command, confirm, group
from doxa.doors.cli.options import Yes

if TYPE_CHECKING:
    from doxa.access.team import Member

app = group()
team = group("Share a persona with people who each have their own key.")
app.add_typer(team, name="team")


@command(app)
def migrate(
    store: StoreOptions,
    to: Annotated[str, Argument(help="postgres, which DOXA_DATABASE_URL names, or sqlite.")],
    yes: Yes = False,
) -> Reply:
    """Move every persona's ledger to PostgreSQL, or back."""
    import doxa

    store.check_operator()
    confirm("Move every persona of this store?", yes)
    done = doxa.migrate(to, store.home)
    moved = f"{render.count(done.events, 'event')} of {render.count(done.personas, 'persona')}"
    return Reply(done, [f"Moved {moved} to {done.to}.", *done.notices])


@command(team)
def join(
    store: StoreOptions, name: Annotated[str, Argument(help="What the others will see.")]
) -> Reply:
    """Join the persona's team. Its founder joins first, which starts it."""
    member = store.open().team.join(name)
    invite = "Give each member the group's key: `doxa key export FILE --space community`."
    return Reply(member, [f"You are {member.name}.", *([invite] if member.founder else ())])


@command(team, "list")
def members(store: StoreOptions) -> Reply:
    """List the members, and the events that were ignored."""
    found = store.open(create=False).team
    listed, ignored = found.members(), found.ignored()
    lines = [*map(_member, listed)] or ["There is no team. `doxa team join NAME` starts one."]
    return Reply({"members": listed, "ignored": ignored}, [*lines, *map(render.ignored, ignored)])


@command(team)
def remove(
    store: StoreOptions, name: Annotated[str, Argument(help="The member.")], yes: Yes = False
) -> Reply:
    """Remove a member, and rotate the group's key."""
    found = store.open(create=False).team
    confirm(f"Remove {name}? Everyone else will need the new key.", yes)
    member = found.remove(name)
    rest = "Give the others the new key: `doxa key export FILE --space community`."
    return Reply(member, [f"{member.name} is removed.", rest])


def _member(member: "Member") -> str:
    marks = [mark for mark in ("founder", "removed", "you") if getattr(member, mark)]
    return f"{member.name}  {member.signer[:16]}  {', '.join(marks)}".rstrip()
