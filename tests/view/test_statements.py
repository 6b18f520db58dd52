"""The number of SQL queries in a call does not grow with what the call touches."""

import pytest

from doxa.core.sqlite import Database


@pytest.fixture
def count(monkeypatch):
    statements, run = [], Database.run
    monkeypatch.setattr(Database, "run", lambda *given: statements.append(given) or run(*given))

    def counted(call, *arguments):
        statements.clear()
        call(*arguments)
        return sum(sql.lstrip().startswith(("SELECT", "WITH")) for _, sql, *_ in statements)

    return counted


def test_twenty_hits_take_as_few_statements_as_two(memory, count):
    for number in range(20):
        memory.learn(f"Valve {number} is open", key=f"valve.{number}")
    assert len(memory.recall("open", 20)) == 20
    assert count(memory.recall, "open", 20) <= count(memory.recall, "open", 2) + 1


@pytest.mark.parametrize("shape", ["chain", "fan"])
def test_a_long_cascade_takes_as_few_statements_as_a_short_one(memory, count, shape):
    counts = []
    for size in (3, 40):
        root = premise = memory.learn(f"Root {size}", key=f"root.{size}").id
        for number in range(size):
            key = f"step.{size}.{number}"
            learned = memory.learn(f"Step {number} of {size}", key=key, depends_on=premise)
            premise = learned.id if shape == "chain" else root
        counts.append((count(memory.refute, root), count(memory.restore, root)))
    assert all(long <= short + 4 for short, long in zip(*counts, strict=True))
