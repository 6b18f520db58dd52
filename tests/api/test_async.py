"""`AsyncDoxa` is `Doxa`, awaited."""

import asyncio
import inspect
import os
import subprocess
import sys
import threading
from typing import get_type_hints

import pytest

import doxa
from doxa import AsyncDoxa, Doxa, InputError, PassportError
from doxa.core.call_threads import WRITES, WRITES_PER_PERSONA
from tests.support import texts

pytestmark = pytest.mark.anyio

PAIRS = [
    (getattr(doxa, name.removeprefix("Async")), getattr(doxa, name))
    for name in doxa.__all__
    if getattr(doxa, name).__module__.startswith("doxa.api.awaited")
]


def members(kind):
    return {name: each for name, each in inspect.getmembers(kind) if not name.startswith("_")}


class Gate:
    """An extractor that holds its call until it is let go."""

    def __init__(self):
        self.entered, self.open = threading.Semaphore(0), threading.Event()

    def __call__(self, *given):
        self.entered.release()
        assert self.open.wait(60)
        return []

    def hold(self, memory, text):
        turns = [doxa.Turn("user", text)]
        return asyncio.ensure_future(memory.ingest(turns, extractor=self))

    async def reached(self, times=1):
        for _ in range(times):
            assert await asyncio.to_thread(self.entered.acquire, timeout=60)


@pytest.fixture
async def memory():
    async with AsyncDoxa() as opened:
        yield opened


@pytest.fixture
def gate(memory):
    yield (made := Gate())
    made.open.set()


@pytest.mark.parametrize(("plain", "awaited"), PAIRS, ids=lambda kind: kind.__name__)
def test_each_method_has_its_namesakes_signature_and_docstring(plain, awaited):
    theirs, ours = members(plain), members(awaited)
    assert ours.keys() - {"notices"} == theirs.keys(), "Add a line in doxa/api/awaited."
    for name, original in theirs.items():
        assert ours[name].__doc__
        assert isinstance(ours[name], property) == isinstance(original, property), name
        if not isinstance(original, property) and (plain, name) != (Doxa, "close"):
            assert inspect.unwrap(ours[name]) is inspect.unwrap(original), name
            assert inspect.signature(ours[name]) == inspect.signature(original)
            assert ours[name].__doc__ == original.__doc__


def test_it_takes_the_same_arguments_and_does_nothing_until_it_is_used(home):
    assert inspect.signature(AsyncDoxa) == inspect.signature(Doxa)
    with pytest.raises(TypeError, match="hom"):
        AsyncDoxa(hom="x")
    AsyncDoxa().for_user("ana").with_passport("none")
    assert not home.exists()


async def test_every_group_leads_to_its_awaited_namesake(memory):
    for name, each in members(Doxa).items():
        kind = isinstance(each, property) and get_type_hints(each.fget)["return"]
        if kind in dict(PAIRS):
            assert type(getattr(memory, name)) is dict(PAIRS)[kind]
        elif kind:
            assert getattr(memory, name) == getattr(memory._plain(), name)


async def test_verbs_groups_and_handles_work_on_the_one_store(memory):
    ana = memory.for_user("ana")
    await asyncio.gather(ana.learn("I like tea"), memory.for_user("bo").learn("I like cocoa"))
    assert texts(await ana.recall("like")) == ["I like tea"]
    token = (await memory.passports.issue("shop", application=True)).token
    assert "cocoa" in (await memory.with_passport(token).export_user("bo")).text
    async with memory.observer() as observer:
        assert await observer.enrich("unheard-of", {}) == []
    await ana.close()
    assert texts(await ana.recall("like")) == ["I like tea"]
    with pytest.raises(PassportError):
        await memory.with_passport("wrong").recall("tea")
    with pytest.raises(InputError, match="user's id"):
        await memory.for_user("").learn("I like tea")


async def test_tasks_that_share_a_handle_keep_their_own_sessions(memory):
    all_awake = asyncio.Barrier(3)

    async def work(name, start):
        await start()
        await all_awake.wait()
        await asyncio.create_task(memory.note(name))
        await all_awake.wait()
        return memory.session, [note.text for note in (await memory.read_notes()).notes]

    sessions, notes = zip(
        *await asyncio.gather(
            work("one", memory.wake),
            work("two", memory.start_session),
            work("three", lambda: asyncio.wait_for(memory.wake(), 60)),
        ),
        strict=True,
    )
    assert notes == (["one"], ["two"], ["three"])
    assert len({*sessions} - {None}) == 3
    assert memory.session is None


async def test_a_queue_of_writes_holds_up_no_read_and_no_other_persona(memory, gate):
    ana = memory.for_user("ana")
    queue = [gate.hold(ana, f"Turn {number}") for number in range(WRITES + 1)]
    await gate.reached(WRITES_PER_PERSONA)
    assert (await ana.memories()).total == WRITES_PER_PERSONA
    await memory.for_user("bo").learn("I like cocoa")
    gate.open.set()
    await asyncio.gather(*queue)


async def test_a_cancelled_call_runs_to_its_end_if_it_has_begun_and_otherwise_never(memory, gate):
    begun = [gate.hold(memory, "Begun") for _ in range(WRITES_PER_PERSONA)]
    await gate.reached(WRITES_PER_PERSONA)
    waiting = gate.hold(memory, "Waiting")
    await asyncio.sleep(0)
    for task in (*begun, waiting):
        task.cancel()
    await asyncio.wait([*begun, waiting])
    closing = asyncio.ensure_future(memory.close())
    assert not (await asyncio.wait([closing], timeout=0.05))[0]
    gate.open.set()
    await closing
    with Doxa() as reopened:
        assert texts(reopened.memories().memories) == ["Begun"] * WRITES_PER_PERSONA
    with pytest.raises(InputError, match="closed"):
        await memory.recall("begun")


def test_one_instance_serves_one_loop_after_another():
    memory = AsyncDoxa()
    asyncio.run(memory.learn("Caching is on"))
    assert asyncio.run(memory.recall("caching"))
    asyncio.run(memory.close())


PROGRAM = """
from typing import assert_type
from doxa import AsyncDoxa, Hits, Passport, Woken

async def main() -> None:
    async with AsyncDoxa("home", persona="shop") as memory:
        assert_type(memory.for_user("ana"), AsyncDoxa)
        assert_type(await memory.for_user("ana").recall("tea", 3, project="shop"), Hits)
        assert_type(await memory.passports.issue("bot"), Passport)
        assert_type(await memory.wake(), Woken)
        assert_type(memory.session, str | None)
        await memory.recall("tea", limit="3")  # type: ignore[arg-type]
        await memory.recall("tea", projekt="shop")  # type: ignore[call-arg]
        memory.learn("tea")  # type: ignore[unused-coroutine]
        memory.for_user(1.5)  # type: ignore[arg-type]
    AsyncDoxa(persona=1)  # type: ignore[arg-type]
"""


@pytest.mark.slow
def test_a_type_checker_sees_the_original_signatures(pytestconfig):
    root = pytestconfig.rootpath
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--cache-dir",
        root / ".cache/mypy-user",
        "-c",
        PROGRAM,
    ]
    command += ["--config-file=", "--strict", "--follow-imports=silent"]
    environment = os.environ | {"MYPYPATH": str(root / "src")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
