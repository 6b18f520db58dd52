"""An application's passport: any user, and nothing else."""

import msgspec
import pytest

from doxa import AccessError, Doxa, InputError, PassportError
from doxa.doors.http import catalog
from tests.doors.support import Api, refused, served
from tests.support import doxa, snapshot, texts


@pytest.fixture
def token(plain):
    return plain.passports.issue("shop", application=True).token


def test_it_has_a_users_whole_memory_as_the_operator_would(plain, token):
    ana = plain.with_passport(token).for_user("ana")
    earlier = plain.for_user("ana").learn("I like tea")
    ana.add("I moved to Ghent")
    assert ana.forget(earlier.id).ids == [earlier.id]
    assert ana.recall("Ghent") == plain.for_user("ana").recall("Ghent") != []
    assert plain.with_passport(token).erase_user("ana").ids
    assert plain.for_user("ana").recall("Ghent") == []


def test_in_the_library_it_reaches_nothing_else(plain, token):
    plain.for_persona("payroll").learn("Bo earns 50,000")
    shop = plain.with_passport(token)
    for act in (
        lambda: shop.recall("earns"),
        lambda: shop.learn("Caching is on"),
        lambda: shop.passports.issue("operator"),
        lambda: shop.for_persona("payroll"),
        lambda: shop.for_user("ana", common="payroll"),
        lambda: shop.for_user("ana").for_persona("payroll"),
        lambda: shop.for_user("ana").export_user("bo"),
        lambda: shop.as_agent("bot"),
        lambda: plain.as_agent("shop").for_user("ana"),  # the name, without the token
        lambda: plain.as_agent("shop").recall("earns"),
        shop.personas,
        shop.verify,
    ):
        with pytest.raises(AccessError):
            act()


def test_its_users_read_the_common_persona_of_the_settings(plain, token):
    plain.for_persona("policy").learn("Refunds take 30 days")
    with Doxa(settings={"common_persona": "policy"}) as memory:
        assert memory.with_passport(token).for_user("ana").recall("refunds")[0].common


def test_every_route_but_the_users_refuses_it_without_a_user(plain, token):
    stored = plain.learn("Caching is on").id
    examples = {"turns": [], "statements": [], "revision": 1, "payload": {}, "fields": {}}
    examples |= {"to": "public", "surface": "export", "memory_id": stored}
    with served(plain) as url, Api(url, token) as api:
        for path, operation in catalog.VERBS.items():
            needed = (each for each in msgspec.structs.fields(operation.request) if each.required)
            reply = api.post(path, json={f.name: examples.get(f.name, stored) for f in needed})
            assert reply.status_code == (200 if operation.store_wide else 403), (path, reply.text)
        assert "Doxa-User" in api.send_to("list").json()["reason"]


def test_over_http_it_acts_for_a_user_until_it_is_revoked(plain, token):
    held = plain.with_passport(token)
    with served(plain) as url, Api(url, token) as api:
        api.headers["Doxa-User"] = "ana"
        api.do("learn", text="I like tea")
        assert texts(plain.for_user("ana").recall("tea")) == ["I like tea"]
        plain.passports.revoke("shop")
        assert refused(api.send_to("list")) == (401, "unauthenticated")
    with pytest.raises(PassportError):
        held.for_user("ana")


@pytest.mark.parametrize(
    "given", [{"name": "operator"}, {"level": "A2"}, {"spaces": "public"}, {"budget": 5}]
)
def test_it_takes_no_limit_but_an_expiry(plain, given):
    with pytest.raises(InputError, match="application"):
        plain.passports.issue(**{"name": "shop"} | given, application=True)


def test_the_command_line_issues_and_lists_it(plain):
    doxa("passport", "issue", "shop", "--application", "--expires", "2099-01-31")
    assert "shop  [valid] an application's, for any user; until" in doxa("passport", "list").out
    assert plain.passports.all()[0].application


def test_an_export_holds_one_users_memory_and_loads_elsewhere(plain, token, tmp_path):
    ana, file = plain.for_user("ana"), tmp_path / "ana.jsonl"
    ana.learn("I like thé vert", project="drinks")
    ana.forget(ana.learn("My codeword is plumtrellis").id)
    plain.for_user("bo").learn("I like cocoa")
    with served(plain) as url, Api(url, token) as api:
        whole = api.do("export_user", user_id="ana")
        assert "thé vert" in api.do("export_user", user_id="ana", format="markdown")["text"]
        assert refused(api.send_to("export_user", user_id="ana", format="xml")) == (422, "invalid")
        bot = Api(url, plain.passports.issue("bot").token)
        with bot:
            assert refused(bot.send_to("export_user", user_id="ana")) == (403, "denied")
    assert "cocoa" not in whole["text"]
    assert "plumtrellis" not in whole["text"]
    file.write_text(whole["text"], encoding="utf-8")
    plain.for_user("copy").import_files(file)
    assert texts(plain.for_user("copy").recall("like", project="drinks")) == ["I like thé vert"]


def test_exporting_an_unknown_user_creates_nothing(plain, tmp_path):
    before = snapshot(tmp_path).keys()
    assert plain.export_user("nobody").text == ""
    assert snapshot(tmp_path).keys() == before
