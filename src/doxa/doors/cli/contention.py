"""The commands that say what is disputed, and whom to trust."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
from doxa.doors.cli.options import AllProjects, Global, Id, Project

if TYPE_CHECKING:
    from doxa.core.records.contention import Experiment, TrackRecord

app = group()

Weight = Annotated[float | None, Option(help="The share of scatter in contention. [default: 0]")]


@command(app)
def contention(
    store: StoreOptions,
    limit: Annotated[int, Option("--limit", "-n", help="The most to show.")] = 20,
    memoric_weight: Weight = None,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply:
    """Rank the open questions by how disputed they are."""
    scope = options.scope(project, is_global, all_projects)
    found = store.open().contention(
        scope["project"], all_projects=all_projects, memoric_weight=memoric_weight, limit=limit
    )
    lines = [
        f"{each.question.id}  {each.contention:.2f}{'!' if each.escalate else ' '} "
        f"{render.line(each.question, 160)}  "
        f"({render.count(each.claims, 'claim')}, {render.count(each.disputes, 'dispute')})"
        for each in found
    ]
    lines.append(f"{render.count(len(found), 'open question')} in {options.named(scope)}.")
    lines += ["! marks one that is worth escalating."] if any(e.escalate for e in found) else []
    return Reply({"questions": found, **scope}, lines)


@command(app)
def brief(
    store: StoreOptions,
    question: Annotated[str, Argument(help="A question's id, or its words.")],
    budget: Annotated[int, Option(help="The most characters.")] = 4000,
    memoric_weight: Weight = None,
    project: Project = None,
    is_global: Global = False,
) -> Reply:
    """Brief another agent on a question, and advise where to send it."""
    here = options.workspace(project, is_global).project
    found = store.open().brief(question, here, budget=budget, memoric_weight=memoric_weight)
    step = "escalate" if found.escalate else "no need to escalate"
    advice = f"Contention {found.contention:.2f}: {step}."
    nobody = "Nobody has a better record here than a newcomer."
    best = f"Best record: {_record(found.best)}" if found.best else nobody
    return Reply(found, [found.text, advice, best])


@command(app)
def authors(store: StoreOptions) -> Reply:
    """Show whose claims have held up."""
    found = store.open().authors()
    lines = [*map(_record, found)] or ["No claim has been supported, adopted or refuted yet."]
    return Reply({"authors": found}, lines)


@command(app)
def code(
    store: StoreOptions,
    memory_id: Id,
    hash_name: Annotated[str, Option("--hash", help="simhash or blake2b.")] = "simhash",
) -> Reply:
    """Show a memory's memoric code."""
    found = store.open().memoric.code(memory_id, hash_name)
    fields = {"code": found.to_base64(), "version": found.version, **vars(found)}
    return Reply(fields, [f"{name + ':':<12}{value}" for name, value in fields.items()])


@command(app)
def experiments(store: StoreOptions) -> Reply:
    """Test the memoric code against this store's own history."""
    found = store.open(create=False).memoric.experiments()
    return Reply({"experiments": found}, map(_experiment, found))


def _record(each: "TrackRecord") -> str:
    where = each.domain or "all domains"
    return f"{each.record:.2f}  {each.author}, {where}: {each.good:,} good, {each.bad:,} bad"


def _experiment(each: "Experiment") -> str:
    measured = f"{each.name:<16}{each.measure:<18}{each.figure:<23}n={each.sample:<10}"
    return f"{measured}{each.verdict} [{each.criterion}]"
