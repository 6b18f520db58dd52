"""Records as lines for a person to read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone
from typing import TYPE_CHECKING

from doxa.core.enums import Kind, Outcome, Space, Status
from doxa.core.invisible import strip_invisible

if TYPE_CHECKING:
    from doxa.core.records.memory import Dispute, Hit, Learned, Memory, Signal, Why
    from doxa.core.records.verification import Ignored

LISTED = 20  # memories in one list; --json has them all

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Return the text with terminal escapes spelled out, and without invisible characters."""
    shown = strip_invisible(text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], shown)


def scope(project: str | None, all_projects: bool = False) -> str:
    if all_projects:
        return "all projects"
    return "global memory" if project is None else f"project {project}"


def ignored(event: "Ignored") -> str:
    return f"Event {event.position}, signed by {event.member}, was ignored: {event.reason}."


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def minute(time: datetime) -> str:
    from doxa.core.checks import local_offset  # `doxa --help` does without it

    return f"{time.astimezone(timezone(local_offset(time))):%Y-%m-%d %H:%M}"


def withheld(number: int) -> list[str]:
    return [f"Withheld by space, tier or status: {number:,} more."] if number else []


def line(memory: "Memory", width: int | None = None) -> str:
    """Who said what, on one line."""
    lead = memory.speaker or memory.subject
    text = " ".join(f"{lead + ':' if lead else ''} {memory.marked_text()}".split())
    return text if width is None or len(text) <= width else text[: width - 1] + "…"


def summary(memory: "Memory", width: int | None = None) -> Iterator[str]:
    """The text, then where it stands and where it came from."""
    from doxa.core.records.memory import Hit

    marked = "" if memory.status is Status.ACTIVE else f"[{memory.status}] "
    marked += "[turned down] " if memory.kind is Kind.REJECTED else ""
    yield f"{marked}{line(memory, width)}"
    details = [
        memory.id,
        f"score {memory.score:.2f}" if isinstance(memory, Hit) else None,
        f"{memory.at:%Y-%m-%d}",
        memory.kind,
        None if memory.kind is Kind.TURN else f"by {memory.author}",
        memory.project or "global",
        None if memory.space is Space.PERSONAL else memory.space,
        "common" if isinstance(memory, Hit) and memory.common else None,
        f"only on branch {memory.branch}" if memory.unmerged else None,
        memory.ref and f"ref {memory.ref}",
        " ".join(f"#{tag}" for tag in memory.tags),
    ]
    yield "    " + "  ".join(" ".join(detail.split()) for detail in details if detail)
    if memory.reason:
        yield f"    {' '.join(memory.reason.split())}"
    yield from (f"    {reason}" for reason in dict.fromkeys(c.reason for c in memory.outdated))


def listed(heading: str, memories: Sequence["Memory"]) -> Iterator[str]:
    if memories:
        yield f"{heading}:"
    for memory in memories[:LISTED]:
        yield f"  {memory.id}  [{memory.status}] {line(memory, 160)}"
    if len(memories) > LISTED:
        yield f"  and {len(memories) - LISTED:,} more"


def learned(result: "Learned") -> Iterator[str]:
    """What happened, and the one command that would undo or settle it."""
    where = scope(result.project)
    yield (
        f"Reinforced {result.id} in {where}."
        if result.reinforcement
        else f"Added {result.id} to {where}."
    )
    if result.reason and (result.rivals or result.status is not Status.ACTIVE):  # not its own
        yield f"It is {result.status}. {result.reason}"
    yield from listed("Related", result.related)
    yield from listed("Changed with it", result.affected)
    if result.outcome is Outcome.SUPERSEDED:
        yield f"If both are true: doxa settle {result.id} --both"
    elif result.outcome is Outcome.OUTDATED:
        yield "The rest of each still holds. If a marked claim is true: doxa confirm ID"
    elif result.outcome is Outcome.CONTESTED:
        yield "To settle it: doxa settle ID keeps that one. Add --both if both are true."
    elif result.reinforcement and result.outcome is Outcome.REINFORCED:
        yield f"If it is a different claim: doxa restore {result.reinforcement}"
    if result.similar:
        yield from listed("Similar, and still believed", result.similar)
        yield "If it makes a claim of one untrue: doxa amend ID --old TEXT --new TEXT"
        yield f"If nothing of that one is still true: doxa supersede ID --by {result.id}"
    yield from notices(result.notices)


def amended(result: "Learned") -> Iterator[str]:
    yield f"Amended, as {result.id}:"
    yield from summary(result, 400)
    yield from listed("Related", result.related)
    yield from listed("Changed with it", result.affected)
    yield from notices(result.notices)


def notices(told: Sequence[str]) -> list[str]:
    """Those about a missing model have gone to standard error already."""
    from doxa.core.records.memory import Degraded

    return [notice for notice in told if not isinstance(notice, Degraded)]


def dispute(found: "Dispute") -> Iterator[str]:
    for memory in found.memories:
        yield f"{memory.id}  {line(memory, 200)}  ({memory.author}, {memory.at:%Y-%m-%d})"
    yield f"    {' '.join(found.reason.split())}\n"


def why(account: "Why") -> Iterator[str]:
    yield from in_full(account.memory)
    yield ""
    for number, premises in enumerate(account.premises):
        yield from listed("Or on" if number else "Rests on", premises)
    for name in ("dependants", "rivals", "successors", "predecessors", "reinforcements"):
        yield from listed(name.capitalize(), getattr(account, name))
    for name, memories in account.links.items():
        yield from listed(name.capitalize().replace("_", " "), memories)
    yield "History:"
    for step in account.history:
        note = f": {' '.join(step.reason.split())}" if step.reason else ""
        deed = f"{step.act} {step.subject} by {step.author}{note}"
        yield f"  {step.at:%Y-%m-%d %H:%M}  {step.status:<11} {deed}"
    if account.omitted:
        yield f"{account.omitted:,} older entries are left out."


def hits(found: list["Hit"]) -> Iterator[str]:
    for hit in found:
        yield from summary(hit)
        yield from signals(hit.signals or {})
    if any(hit.truncated for hit in found):
        yield "… marks an excerpt. `doxa get ID` shows the whole text."


def signals(named: Mapping[str, "Signal"]) -> Iterator[str]:
    """The signals that had an effect, strongest first."""
    for name, signal in sorted(named.items(), key=lambda item: -abs(item[1].effect)):
        if abs(signal.effect) >= 0.005:
            yield f"      {signal.effect:+6.2f}  {name} = {signal.value:.2f}"


def in_full(memory: "Memory") -> Iterator[str]:
    for name, value in vars(memory).items():
        if name not in ("text", "outdated") and (value or name in ("project", "confidence")):
            yield f"{name + ':':<16}{_value(value)}"
    for claim in memory.outdated:
        yield f"{'outdated:':<16}“{_value(claim.text)}” {claim.reason}"
    if memory.text:
        yield f"\n{memory.text}"


def _value(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    shown = ", ".join(value) if isinstance(value, list) else "(global)" if value is None else value
    return " ".join(str(shown).split())
