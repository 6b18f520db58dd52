"""The verbs that learn."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from doxa.beliefs.draft import TraceSource, drafted
from doxa.beliefs.learner import Learner
from doxa.core import checks
from doxa.core.enums import Relation
from doxa.core.errors import InputError, NotFoundError
from doxa.core.progress import Report
from doxa.core.records.imports import LearnedFile, Skipped
from doxa.core.records.memory import Learned, Statement
from doxa.engine.context import Context


def learn(context: Context, statement: Statement, project: str | None, space: str) -> Learned:
    learner = Learner(context, project, space)
    [learned] = learner.learn([drafted(statement)])
    return learned


def learn_many(
    context: Context, statements: Iterable[Statement | str], project: str | None, space: str
) -> list[Learned]:
    """Every statement is checked before any is stored."""
    learner, drafts = Learner(context, project, space), []
    for number, given in enumerate(checks.several(statements, "statements", checks.MAX_BATCH), 1):
        try:
            drafts.append(learner.checked(given))
        except (InputError, NotFoundError) as error:
            raise type(error)(f"Statement {number}: {error} None was stored.") from None
    return list(learner.learn(drafts))


def learn_file(
    context: Context,
    file: Path,
    project: str | None,
    space: str,
    report: Report,
    encoding: str | None,
) -> LearnedFile:
    """A bad line costs only that line."""
    from doxa.formats.files.lines import with_encoding  # the readers are slow to import
    from doxa.formats.files.sources import source_of
    from doxa.formats.statements import read_statements

    learner, drafts, problems = Learner(context, project, space), [], []
    source, notices = with_encoding(source_of(file), encoding)
    for line, statement in read_statements(source):
        try:
            if isinstance(statement, InputError):
                raise statement
            drafts.append(learner.checked(statement))
        except (InputError, NotFoundError) as error:
            problems.append(Skipped(line, str(error)))
        if len(drafts) + len(problems) > checks.MAX_BATCH:
            raise InputError(f"{file} has more than {checks.MAX_BATCH:,} lines. Split it.")
    if not drafts:
        cause = f"Line {problems[0].line}: {problems[0].reason}" if problems else "It is empty."
        raise InputError(f"No line of {file} is a statement. {cause}")
    learned = []
    for each in learner.learn(drafts):
        learned.append(each)
        report(len(learned), len(drafts))
    return LearnedFile(learned, problems, notices)


def learn_traces(
    context: Context, source: TraceSource, statements: Sequence[Statement]
) -> list[Learned | None]:
    """Stage what was formed from one source. None for each that adds nothing."""
    origin, drafts = source.memory, []
    for statement in statements:
        draft = drafted(
            replace(statement, ref=statement.ref or origin.ref, at=statement.at or origin.at)
        )
        digest = hashlib.blake2b(draft.content.text.encode(), digest_size=12).hexdigest()
        content = msgspec.structs.replace(draft.content, fingerprint=f"{origin.id}-{digest}")
        links = draft.links | {Relation.FORMED_FROM: [origin.id]}
        drafts.append(
            replace(
                draft,
                content=content,
                links=links,
                source=source,
                classification=origin.classification,
            )
        )
    return list(Learner(context, origin.project, origin.space).attempt(drafts))
