"""Many personas and users behind one server, and watching that server."""

from urllib.parse import quote

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from doxa import StorageError
from doxa.doors.http import server
from doxa.doors.http.app import application
from doxa.doors.http.guards import Limits
from doxa.engine.store import Store
from tests.doors.support import Api, bearer, call, connect_over_http, refused, served
from tests.support import snapshot, texts


@pytest.fixture
def url(plain):
    with served(plain) as address:
        yield address


@pytest.fixture
def token(plain):
    return plain.passports.issue("operator").token


@pytest.fixture
def send(url):
    with Api(url) as api:

        def send(token, verb, once=None, *, persona=None, user=None, **fields):
            named = {"Doxa-Persona": persona, "Doxa-User": user, "Idempotency-Key": once}
            headers = {name: quote(each) for name, each in named.items() if each is not None}
            return api.post(f"/v1/{verb}", json=fields, headers=bearer(token) | headers)

        yield send


def test_a_persona_takes_its_own_passport_and_an_unknown_one_looks_like_a_bad_one(
    plain, send, token, tmp_path
):
    shop = plain.for_persona("café 100%")
    its = shop.passports.issue("bot").token
    assert send(its, "learn", persona="café 100%", text="We sell tea").status_code == 200
    assert (texts(shop.recall("tea")), plain.recall("tea")) == (["We sell tea"], [])
    assert send(token, "list", persona="default").status_code == 200
    user = plain.for_user("ana")
    users = user.passports.issue("operator").token
    before = snapshot(tmp_path).keys()
    replies = [
        send(its, "list"),
        send(token, "list", persona="café 100%"),
        send(token, "list", persona="nowhere"),
        send(users, "list", persona=user.persona),
    ]
    assert {(each.status_code, each.text) for each in replies} == {(401, replies[0].text)}
    assert snapshot(tmp_path).keys() == before


def test_only_the_served_personas_operator_acts_for_a_user_or_erases_one(plain, send, token):
    ana = "ana+é@example.com"
    assert send(token, "learn", user=ana, text="I like tea").status_code == 200
    assert send(token, "recall", user="bo", query="tea").json()["hits"] == []
    bot = plain.passports.issue("bot").token
    tenant = plain.for_persona("shop").passports.issue("operator").token
    for reply in (
        send(bot, "list", user=ana),
        send(bot, "erase_user", user_id=ana),
        send(tenant, "list", persona="shop", user=ana),
        send(tenant, "erase_user", persona="shop", user_id=ana),
        send(token, "erase_user", user="bo", user_id=ana),
    ):
        assert refused(reply) == (403, "denied")
    [held] = plain.for_user(ana).recall("tea")
    assert send(token, "erase_user", user_id=ana).json()["ids"] == [held.id]
    assert plain.for_user(ana).recall("tea") == []


@pytest.mark.parametrize("header", ["Doxa-Persona", "Doxa-User"])
def test_a_header_that_is_empty_repeated_or_not_utf8_never_falls_back(url, token, header):
    with Api(url, token) as api:
        for values in [""], ["%20"], ["%ff"], ["default", "default"], ["a" * 2001]:
            reply = api.post("/v1/list", headers=[(header, each) for each in values])
            assert refused(reply) == (422, "invalid")
            assert header in reply.json()["reason"]


def test_repeats_and_the_erasures_that_end_them_are_each_users_own(plain, send, token):
    def learn(user):
        return send(token, "learn", "k", user=user, text="I like tea")

    first = {user: learn(user).json() for user in ("ana", "bo", None)}
    assert len({each["id"] for each in first.values()}) == 3
    plain.erase_user("ana")
    assert refused(learn("ana")) == (409, "already_done")
    assert [learn(user).json() for user in ("bo", None)] == [first["bo"], first[None]]


@pytest.mark.anyio
async def test_mcp_clients_of_one_name_and_passport_are_kept_apart_by_user(plain, url, token):
    for user in "ana", "bo":
        headers = {"Doxa-User": user, "Mcp-Session-Id": "same"}
        async with connect_over_http(url, token, headers=headers) as client:
            await call(client, "learn", text=f"I am {user}", scope="global")
    for user in "ana", "bo":
        assert texts(plain.for_user(user).memories().memories) == [f"I am {user}"]


def test_ready_follows_the_ledger_and_tells_nothing(url, monkeypatch):
    def unreachable(*arguments, **options):
        raise StorageError("Cannot reach db.internal.")

    with Api(url) as api:
        with monkeypatch.context() as patch:
            patch.setattr(Store, "ledger", unreachable)
            assert refused(reply := api.get("/ready")) == (503, "unavailable")
            assert "db.internal" not in reply.text
            assert api.get("/health").status_code == 200
        assert api.get("/ready").json() == {"status": "ok"}


@pytest.mark.anyio
async def test_a_server_that_was_told_to_stop_is_not_ready(plain):
    app = application(plain, Limits(1000, 1000))
    running, transport = server.server(app), httpx2.ASGITransport(app)
    async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as web:
        assert (await web.get("/ready")).status_code == 200
        running.should_exit = True
        assert refused(await web.get("/ready")) == (503, "unavailable")


def test_metrics_count_by_route_and_code_and_name_nobody(url, send, token):
    send(token, "learn", user="plumtrellis", text="I like tea")
    send(token, "learn", user="plumtrellis", text="")
    send(token, "plumtrellis")
    with Api(url) as stranger, Api(url, token) as api:
        assert stranger.get("/metrics").status_code == 401
        text = api.get("/metrics").text
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]

    def values(name):
        return {tuple(sorted(s.labels.values())): s.value for s in samples if s.name == name}

    counted = ("/v1/learn", "200"), ("/v1/learn", "422"), ("404", "other"), ("/metrics", "401")
    assert values("doxa_requests_total") == dict.fromkeys(counted, 1)
    assert values("doxa_request_seconds_count")[("/v1/learn",)] == 2
    assert values("doxa_open_views") == {(): 2}
    assert "plumtrellis" not in text
