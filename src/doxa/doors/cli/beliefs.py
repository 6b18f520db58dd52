"""The commands that state, revise and explain beliefs."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from doxa.core import checks
from doxa.core.enums import UNLISTED, Kind, Outcome
from doxa.core.errors import InputError
from doxa.core.files import read_small
from doxa.core.progress import bar
from doxa.doors.cli import options, render
from doxa.doors.cli.frame import Reply, StoreOptions, command, group
from doxa.doors.cli.options import (
    AllProjects,
    Attributes,
    DryRun,
    Global,
    Id,
    InSpace,
    Limit,
    Mask,
    Project,
    Tags,
)

if TYPE_CHECKING:
    from doxa.core.records.memory import Revision

app = group()

Ids = list[str] | None


@command(app)
def learn(
    store: StoreOptions,
    text: Annotated[str | None, Argument(help="The statement, or - for standard input.")] = None,
    file: Annotated[Path | None, Option(help="Learn each line of this file instead.")] = None,
    project: Project = None,
    is_global: Global = False,
    kind: Annotated[
        str,
        Option(help=f"One of: {', '.join(k for k in Kind if k not in {*UNLISTED, Kind.ENTRY})}."),
    ] = "fact",
    tags: Tags = None,
    attributes: Attributes = None,
    confidence: Annotated[float, Option(help="From 0 to 1.")] = 0.8,
    at: Annotated[str | None, Option(metavar="DATE", help="When it became true.")] = None,
    key: Annotated[
        str | None, Option(help="A slot that holds one value, such as api.port.")
    ] = None,
    depends_on: Annotated[Ids, Option(metavar="ID", help="A premise. May be repeated.")] = None,
    supersedes: Annotated[Ids, Option(metavar="ID", help="A memory that it replaces.")] = None,
    refines: Annotated[Ids, Option(metavar="ID", help="A memory that it narrows.")] = None,
    supports: Annotated[Ids, Option(metavar="ID", help="A memory that it backs.")] = None,
    contradicts: Annotated[Ids, Option(metavar="ID", help="A memory that it disputes.")] = None,
    answers: Annotated[Ids, Option(metavar="ID", help="A question that it answers.")] = None,
    expires: Annotated[str | None, Option(metavar="DATE", help="When to hide it.")] = None,
    mask: Mask = True,
    reason: Annotated[str | None, Option(help="Why it was rejected, or decided.")] = None,
    space: InSpace = "personal",
    classification: Annotated[str | None, Option(help="Its tier. [default: its space's]")] = None,
    ref: Annotated[str | None, Option(help="Where it came from: a file, a URL.")] = None,
    encoding: options.Encoding = None,
) -> Reply:
    """Store a statement, and say what it reinforced, outdated or disputes."""
    if file is not None:
        links = depends_on, supersedes, refines, supports, contradicts, answers
        if any(
            (
                text,
                tags,
                attributes,
                at,
                key,
                ref,
                reason,
                expires,
                classification,
                not mask,
                *links,
                kind != "fact",
                confidence != 0.8,
            )
        ):
            raise InputError("With --file, a statement and its options go on a line of the file.")
        return _learn_file(
            store,
            file,
            options.workspace(project, is_global, writing=True).project,
            space,
            encoding,
        )
    if text is None:
        raise InputError("Give a statement, or --file PATH. Add --help to see the options.")
    text = checks.text(read_small(Path("-"), checks.MAX_TEXT).rstrip() if text == "-" else text)
    here = options.workspace(project, is_global, writing=True)
    learned = store.open().learn(
        text,
        project=here.project,
        kind=kind,
        tags=tags,
        attributes=options.pairs(attributes),
        confidence=confidence,
        at=at,
        space=space,
        ref=ref,
        branch=here.branch,
        commit=here.commit,
        key=key,
        reason=reason,
        depends_on=depends_on,
        supersedes=supersedes,
        refines=refines,
        supports=supports,
        contradicts=contradicts,
        answers=answers,
        expires=expires,
        mask=mask,
        classification=classification,
    )
    return Reply(learned, render.learned(learned))


@command(app)
def amend(
    store: StoreOptions,
    memory_id: Id,
    old: Annotated[str, Option(help="The words that no longer hold, as they stand in it.")],
    new: Annotated[str, Option(help='What takes their place. "" removes them.')],
    mask: Mask = True,
) -> Reply:
    """Replace one claim of a memory, and keep the rest."""
    learned = store.open().amend(memory_id, old, new, mask=mask)
    return Reply(learned, render.amended(learned))


@command(app)
def why(store: StoreOptions, memory_id: Id) -> Reply:
    """Show a memory with its premises, dependants, rivals and history."""
    account = store.open().why(memory_id)
    return Reply(account, render.why(account))


@command(app)
def disputes(
    store: StoreOptions,
    project: Project = None,
    is_global: Global = False,
    all_projects: AllProjects = False,
) -> Reply:
    """List the open disputes."""
    scope = options.scope(project, is_global, all_projects)
    found = store.open().disputes(scope["project"], all_projects=all_projects)
    lines = [line for dispute in found for line in render.dispute(dispute)]
    lines.append(f"{render.count(len(found), 'open dispute')} in {options.named(scope)}.")
    if found:
        lines.append("`doxa settle ID` keeps that one. Add --both if both are true.")
    return Reply({"disputes": found, **scope}, lines)


@command(app)
def review(
    store: StoreOptions, project: Project = None, is_global: Global = False, limit: Limit = 20
) -> Reply:
    """List the memories that have outdated claims, and the open disputes."""
    found = store.open().review(options.workspace(project, is_global).project, limit=limit)
    lines = [line for memory in found.marked for line in render.summary(memory)]
    lines += (line for dispute in found.disputes for line in render.dispute(dispute))
    counts = render.count(len(found.marked), "marked memory", "marked memories")
    more = f", and {found.omitted} more" * bool(found.omitted)
    lines.append(f"{counts}, {render.count(len(found.disputes), 'open dispute')}{more}.")
    if found.marked:
        lines.append("`doxa amend` fixes a claim, and `doxa confirm ID` says that it holds.")
    return Reply(found, lines)


@command(app)
def pin(store: StoreOptions, memory_id: Id) -> Reply:
    """Have every wake show a memory."""
    done = store.open().pin(memory_id)
    return Reply(done, [f"{done.id} is pinned."])


@command(app)
def unpin(store: StoreOptions, memory_id: Id) -> Reply:
    """Take out a pin."""
    done = store.open().unpin(memory_id)
    return Reply(done, [f"{done.id} is not pinned."])


@command(app)
def refute(
    store: StoreOptions,
    memory_id: Id,
    reason: Annotated[str | None, Option(help="Why it is false.")] = None,
    dry_run: DryRun = False,
) -> Reply:
    """Mark a memory false, and withdraw what rested on it."""
    return _revised(store.open().refute(memory_id, reason, dry_run=dry_run))


@command(app)
def restore(store: StoreOptions, memory_id: Id, dry_run: DryRun = False) -> Reply:
    """Undo a refutation, a supersession, an objection, a mark or a reinforcement."""
    return _revised(store.open().restore(memory_id, dry_run=dry_run))


@command(app)
def confirm(store: StoreOptions, memory_id: Id, dry_run: DryRun = False) -> Reply:
    """Say that a doubted, unsupported or marked memory still holds."""
    return _revised(store.open().confirm(memory_id, dry_run=dry_run))


@command(app)
def settle(
    store: StoreOptions,
    memory_id: Annotated[str, Argument(metavar="ID", help="The memory to keep.")],
    rival: Annotated[str | None, Argument(help="[default: all its rivals]")] = None,
    both: Annotated[bool, Option("--both", help="Both are true: keep both.")] = False,
    dry_run: DryRun = False,
) -> Reply:
    """Decide a dispute, or overrule the judge."""
    return _revised(store.open().settle(memory_id, rival, both=both, dry_run=dry_run))


@command(app)
def supersede(
    store: StoreOptions,
    memory_id: Annotated[str, Argument(metavar="ID", help="The memory that no longer holds.")],
    by: Annotated[str, Option(metavar="ID", help="The memory that replaces it.")],
    dry_run: DryRun = False,
) -> Reply:
    """Replace one stored memory with another."""
    return _revised(store.open().supersede(memory_id, by, dry_run=dry_run))


@command(app)
def audit(
    store: StoreOptions,
    everything: Annotated[bool, Option("--everything", help="Judge every memory again.")] = False,
) -> Reply:
    """Judge the memories that the trained judge has not seen."""
    memory = store.open()
    with bar("Judging") as report:
        done = memory.audit(everything=everything, progress=report)
    memories = render.count(done.judged, "memory", "memories")
    judged = f"Judged {memories} and {render.count(done.nominated, 'like pair')}"
    total = f"{judged}: {len(done.changed):,} changed, {done.waiting:,} still waiting."
    return Reply(done, [*render.listed("Changed", done.changed), total])


def _learn_file(
    store: StoreOptions, file: Path, into: str | None, space: str, encoding: str | None
) -> Reply:
    memory = store.open()
    with bar(f"Learning {render.printable(file.name)}") as report:
        done = memory.learn_file(
            file, project=into, space=space, progress=report, encoding=encoding
        )
    counts = Counter(each.outcome for each in done.learned)
    lines = [f"Skipped line {problem.line}: {problem.reason}" for problem in done.problems]
    replaced = [old for new in done.learned for old in new.related if old.status == "superseded"]
    lines += render.listed("Replaced", replaced)
    marked = {old.id: old for new in done.learned for old in new.related if old.outdated}
    lines += render.listed("Outdated in part", list(marked.values()))
    outcomes = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in Outcome)
    lines.append(f"In {render.scope(into)}: {outcomes}, {len(done.problems):,} skipped.")
    masked = dict.fromkeys(
        n for each in done.learned for n in each.notices if n.startswith("Masked")
    )
    return Reply({**vars(done), "project": into}, [*lines, *masked, *done.notices])


def _revised(revision: "Revision") -> Reply:
    is_now = "would be" if revision.dry_run else "is now"
    heading = "Would change too" if revision.dry_run else "Changed with it"
    lines = [
        f"{revision.id} {is_now} {revision.status}.",
        *render.listed(heading, revision.affected),
    ]
    return Reply(revision, [*lines, *revision.notices])
