"""The clients have the library's verbs, records and errors."""

import enum
import inspect
import subprocess
import sys
import typing
import uuid
from datetime import date, datetime, timedelta
from operator import attrgetter

import anyio
import msgspec
import pytest
from openai.types.chat import ChatCompletionMessage

import doxa
from doxa import AsyncDoxaClient, DoxaClient, InputError, Statement, Turn
from doxa.client.arguments import as_json
from doxa.client.call import ERRORS
from doxa.doors.http import catalog
from doxa.doors.http.replies import ErrorCode, cause
from tests.client.faults import down
from tests.doors.support import served
from tests.support import texts


@pytest.fixture
def url(plain):
    with served(plain) as address:
        yield address


@pytest.fixture
def client(plain, url):
    with DoxaClient(url, plain.passports.issue("operator").token) as opened:
        yield opened


@pytest.mark.parametrize("kind", [DoxaClient, AsyncDoxaClient])
def test_every_served_verb_has_the_signature_of_the_library(kind):
    def described(function):
        hints, parameters = typing.get_type_hints(function), inspect.signature(function).parameters
        named = [p for p in parameters.values() if p.name not in ("self", "extractor")]
        return [(p.name, p.kind, p.default, hints[p.name]) for p in named], hints["return"]

    with down() as url:
        client = kind(url, "token")
    for operation in catalog.VERBS.values():
        verb = attrgetter(operation.verb)(client)
        assert described(verb) == described(operation.method), operation.verb
        assert inspect.iscoroutinefunction(verb) == (kind is AsyncDoxaClient)


def test_a_client_imports_neither_the_store_nor_the_models(plain, url):
    script = """
import sys, doxa, doxa.doors.chat_memory
with doxa.DoxaClient(*sys.argv[1:]) as client:
    client.learn("The API runs on port 8080")
    assert client.ask("Which port does the API use?").citations
print(*sys.modules)
"""
    command = [sys.executable, "-c", script, url, plain.passports.issue("operator").token]
    loaded = set(subprocess.check_output(command, text=True).split())
    ours = {name.split(".")[1] for name in loaded if name.startswith("doxa.")}
    assert ours == {"client", "core", "doors"}
    assert not loaded & {"numpy", "onnxruntime", "apsw", "cryptography", "starlette", "pydantic"}


def test_a_client_returns_the_records_that_the_library_does(plain, client):
    port = client.learn("The API runs on port 8080", project="shop", tags={"ops"})
    client.learn_many(
        (each for each in ["Backups run nightly", Statement("Probe 8080", depends_on=port.id)]),
        project="shop",
    )
    client.ingest([Turn("Ana", "The pump failed", at=date(2024, 3, 1))])
    client.observations.record("deploy", {"took": 1.5}, classification="personal")
    assert port.outcome is doxa.Outcome.ADDED

    def reads(memory):
        return [
            memory.get(port.id),
            memory.why(port.id),
            memory.memories(2, all_projects=True),
            memory.projects(),
            memory.authors(),
            memory.verify(),
            memory.forget(port.id, dry_run=True),
            memory.observations.query("deploy"),
            memory.approvals.waiting(),
            memory.overview.projects(),
        ]

    assert reads(client) == reads(plain)
    hits = client.recall("which port?", 1, project="shop")
    assert (type(hits), type(hits[0]), hits[0].id) == (doxa.Hits, doxa.Hit, port.id)
    assert hits.notices == plain.recall("which port?", 1, project="shop").notices


def test_a_list_that_is_served_in_pages_comes_whole(plain, client, monkeypatch):
    for name in "abcde":
        plain.learn("It has a build", project=name)
    monkeypatch.setattr("doxa.core.checks.MAX_HITS", 2)
    assert [each.name for each in client.projects()] == list("abcde")


@pytest.mark.anyio
async def test_an_application_serves_its_users_at_once_with_the_async_client(plain, url):
    token = plain.passports.issue("shop", application=True).token
    async with AsyncDoxaClient(url, token) as client:
        async with anyio.create_task_group() as tasks:
            for number in range(6):
                tasks.start_soon(client.for_user(number).add, f"My locker is number {number}00")
        async with client.for_user(3) as user:  # closing a handle closes nothing
            assert "300" in (await user.context("my locker")).text
        assert "400" in (await client.export_user(4)).text
        assert (await client.erase_user(4)).ids
        with pytest.raises(doxa.AccessError):
            await client.recall("locker")
    assert texts(plain.for_user(3).recall("locker", kind="turn")) == ["My locker is number 300"]
    assert not plain.for_user(4).recall("locker")
    with pytest.raises(InputError, match="closed"):
        await client.for_user(3).profile()


def test_ids_and_text_stay_text(plain, client):
    member = enum.Enum("Member", {"ANA": "ana"}, type=str).ANA
    ids = ["a/../b", "a%2Fb", "a/b", "zoë 東京 🙂", "x\r\nDoxa-User: ana", " ana ", member, 7]
    ids.append(uuid.UUID(int=1))
    said = [f'Line {number} "quoted" \\ ü/東京\n\ttwo 🙂' for number in range(len(ids))]
    for user_id, text in zip(ids, said, strict=True):
        client.for_user(user_id).learn(text)
    for user_id, text in zip(ids, said, strict=True):
        assert texts(plain.for_user(user_id).memories().memories) == [text]
        assert len(client.erase_user(user_id).ids) == 1
    assert client.learn("Half an emoji \ud83d").text == "Half an emoji \ufffd"


@pytest.mark.parametrize("user_id", [None, "", " ", True, 1.5, "a\ud800"])
def test_a_missing_or_broken_id_never_stands_for_somebody(client, user_id):
    with pytest.raises(InputError):
        client.for_user(user_id)
    with pytest.raises(InputError):
        client.erase_user(user_id)


def test_a_users_handle_reaches_no_other_user(client):
    with pytest.raises(doxa.AccessError):
        client.for_user("ana").for_user("bo")
    with pytest.raises(doxa.AccessError):
        client.for_user("ana").erase_user("bo")


def test_messages_are_read_as_the_library_reads_them_and_images_are_not_sent(plain, client):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 2**21}}
    messages = [
        {"role": "system", "content": "You are a cook."},
        {"role": "user", "content": [{"type": "text", "text": "What is this herb?"}, image]},
        {"type": "function_call", "name": "look", "arguments": "{}"},
        ChatCompletionMessage(role="assistant", content="It is lovage."),
    ]
    for memory, name in (client, "remote"), (plain, "local"):
        user = memory.for_user(name)
        assert [bool(each) for each in user.add(iter(messages)).ids] == [False, True, False, True]
        assert user.add({"role": "user", "content": "One dictionary"}).added == 1
        assert user.add(ChatCompletionMessage(role="assistant", content="One object")).added == 1
        with pytest.raises(InputError, match='Message 1: Its words must be in the field "content"'):
            user.add([{"role": "user", "parts": [{"text": "Hello"}]}])
    remote, local = (plain.for_user(name).memories().memories for name in ("remote", "local"))
    assert texts(remote) == texts(local)


def test_a_naive_time_is_sent_with_the_offset_of_the_client(local_zone):
    local_zone("Asia/Tokyo")
    sent = msgspec.json.decode(as_json({"at": datetime.fromisoformat("2024-03-01T09:00")}))
    assert datetime.fromisoformat(sent["at"]).utcoffset() == timedelta(hours=9)


def test_a_refusal_is_raised_as_the_error_that_the_library_raises(plain, url, client):
    circle = {}
    circle["self"] = circle
    for call in (
        lambda: client.learn(" "),
        lambda: client.learn(b"bytes"),
        lambda: client.learn("x" * 2**21),
        lambda: client.learn("Fine", attributes=circle),
        lambda: client.recall("port", tagz=["ops"]),
    ):
        with pytest.raises(InputError):
            call()
    with pytest.raises(doxa.NotFoundError):
        client.get("0000000000000")
    with DoxaClient(url, "wrong") as stranger, pytest.raises(doxa.PassportError):
        stranger.recall("port")
    port = client.learn("The API runs on port 8080")
    token = plain.passports.issue("bot").token
    with DoxaClient(url, token) as bot, pytest.raises(doxa.PendingError) as waiting:
        bot.forget(port.id)
    assert [each.id for each in client.approvals.waiting()] == [waiting.value.request]


def test_each_error_of_the_library_that_has_a_status_of_its_own_comes_back_as_itself():
    assert ERRORS.keys() <= {why.name for why in ErrorCode}
    for kind in ERRORS.values():
        assert ERRORS[cause(kind("")).name] is kind


def test_a_client_takes_a_persona_and_the_environment(plain, url, monkeypatch):
    team = plain.for_persona("équipe/1")
    monkeypatch.setenv("DOXA_URL", f"{url}/")
    monkeypatch.setenv("DOXA_PASSPORT", team.passports.issue("operator").token + "\n")
    with DoxaClient(persona="équipe/1") as client:
        assert team.get(client.learn("Stand-up is at nine").id)


@pytest.mark.parametrize(
    ("url", "passport", "named"),
    [
        (None, "token", "DOXA_URL"),
        ("localhost:3692", "token", "DOXA_URL"),
        ("http://me:hunter2@localhost", "token", "no password"),
        ("http://localhost", None, "DOXA_PASSPORT"),
        ("http://localhost", "hunter2\nX: y", "DOXA_PASSPORT"),
    ],
)
def test_a_wrong_address_or_token_is_named_and_not_shown(url, passport, named):
    with pytest.raises(InputError, match=named) as refused:
        DoxaClient(url, passport)
    assert "hunter2" not in str(refused.value)
