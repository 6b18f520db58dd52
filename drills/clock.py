"""The clock jumps back, by a second or by decades, between one call and the next."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from unittest.mock import patch

from doxa import Doxa, PassportError, Status
from drills import Figures, noting, promises
from drills.machine import Machine
from drills.writer import KINDS, Writer, new_word

JUMPS = [timedelta(seconds=1), timedelta(hours=1), *map(timedelta, (2, 90, 40 * 365))]


class _Clock:
    def __init__(self) -> None:
        self.behind = timedelta()

    def __call__(self) -> datetime:
        return datetime.now(UTC) - self.behind


def run(folder: Path, seed: int, short: bool) -> Figures:
    machine, chance, clock = Machine(folder), Random(seed), _Clock()
    writer, jumps = Writer(machine, folder, chance), JUMPS * (1 if short else 10)
    # Views are named by the system's time, which no argument replaces.
    with patch("time.time_ns", lambda: int(clock().timestamp() * 10**9)):
        for number, jump in enumerate(chance.sample(jumps, len(jumps))):
            with machine.open(clock=clock) as memory, noting(f"The clock went back by {jump}."):
                clock.behind = timedelta()
                writer.work(memory, 3)
                _check_order(memory, clock, jump, f"p{number}", new_word(chance))
                for kind in chance.sample(KINDS, len(KINDS)):
                    writer.do(kind, memory)
                promises.check_replies(memory, writer.receipts.values())
    return {"jumps": len(jumps), **promises.check(machine, writer.receipts.values())}


def _check_order(memory: Doxa, clock: _Clock, jump: timedelta, project: str, agent: str) -> None:
    """What is said after the jump is later, although it bears an earlier time."""
    token = memory.passports.issue(agent).token or ""
    handle = memory.in_session(memory.start_session(project).id)
    handle.note("Before the jump", handover=True)
    old = [
        memory.learn("The API runs on port 8080", project=project),
        memory.learn("We release on Tuesdays", project=project, key="release.day"),
    ]
    clock.behind = jump
    new = [
        memory.learn("The API now runs on port 9090", project=project),
        memory.learn("We release on Fridays", project=project, key="release.day"),
    ]
    handle.sleep(handover="After the jump")
    memory.passports.revoke(agent)
    for before, after in zip(old, new, strict=True):
        status = memory.get(before.id).status
        assert status is Status.SUPERSEDED, f"{before.text!r} is {status} after its update."
        hits = [hit.id for hit in memory.recall(before.text, project=project)]
        assert after.id in hits, f"{after.text!r} is not recalled."
        assert before.id not in hits, f"{before.text!r} is recalled as current."
    spark = memory.start_session(project).spark
    assert spark, "The next session inherits no handover."
    assert spark.text == "After the jump", "The next session inherits the older handover."
    try:
        memory.with_passport(token).recall("port")
    except PassportError:
        return
    raise AssertionError("A passport that was revoked after the jump still works.")
