import json
import os
import re
import subprocess
import sys
import time

import pytest

from doxa import Settings
from doxa.doors.inspector.app import STATIC, VERBS
from tests.doors.support import Api, inspected, refused
from tests.support import DOXA, doxa


@pytest.fixture
def link(plain):
    with inspected(plain) as link:
        yield link.split("/#token=")


def key_for(url, token):
    with Api(url, token) as api:
        return api.do("enter")["key"]


@pytest.fixture
def api(link):
    with Api(link[0], key_for(*link)) as api:
        yield api


def test_a_link_works_once_and_no_verb_answers_without_the_key_that_it_buys(plain, link):
    url, token = link
    with Api(url, "guess") as api:
        assert refused(api.send_to("enter")) == (401, "unauthenticated")
    key = key_for(url, token)
    for wrong in (None, token, key[:-1], plain.passports.issue("operator").token):
        with Api(url, wrong) as api:
            for path in (*VERBS, "/v1/about", "/v1/enter"):
                assert refused(api.post(path, json={})) == (401, "unauthenticated"), path
    with Api(url, key) as api:
        assert api.do("list")["total"] == 0
        assert refused(api.send_to("erase_user", user_id="x")) == (404, "not_found")


def test_other_hosts_and_other_pages_are_refused_even_with_the_key(plain, api):
    kept = plain.learn("The pump is new")
    for headers, refusal in (
        ({"Host": "rebound.example"}, (421, "wrong_host")),
        ({"Origin": "https://elsewhere.example"}, (403, "denied")),
        ({"Origin": "http://127.0.0.1:1"}, (403, "denied")),
        ({"Origin": "null"}, (403, "denied")),
        ({"Sec-Fetch-Site": "cross-site"}, (403, "denied")),
        ({"Sec-Fetch-Site": "same-site"}, (403, "denied")),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, (403, "denied")),
        ({"Content-Type": "text/plain"}, (415, "not_json")),
    ):
        reply = api.post("/v1/forget", json={"memory_id": kept.id}, headers=headers)
        assert refused(reply) == refusal, headers
        assert "access-control-allow-origin" not in reply.headers
    assert plain.get(kept.id).status == "active"
    followed = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert api.get("/", headers=followed).status_code == 200
    assert api.get("/", headers=followed | {"Sec-Fetch-Dest": "iframe"}).status_code == 403


def test_every_reply_has_the_strict_policy_and_only_the_pages_files_are_served(api):
    replies = [api.get(path) for path in ("/", "/main.js", "/app.py", "/%2e%2e/app.py")]
    replies += [api.send_to("list"), api.get("/", headers={"Host": "rebound.example"})]
    assert [reply.status_code for reply in replies] == [200, 200, 404, 404, 200, 421]
    for reply in replies:
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:|data:", policy)
        assert reply.headers["cache-control"] == "no-store"


def test_the_pages_act_with_no_more_rights_than_whoever_launched_them(plain):
    kept = plain.learn("The pump is new")
    with inspected(plain.as_agent("ana")) as link:
        url, token = link.split("/#token=")
        with Api(url, key_for(url, token)) as api:
            assert refused(api.send_to("forget", memory_id=kept.id)) == (202, "waiting")
            [request] = api.do("approvals/list")["requests"]
            reply = api.send_to("approvals/approve", request_id=request["id"])
            assert refused(reply) == (403, "denied")


def test_the_pages_have_words_for_every_signal():
    script = (STATIC / "pages" / "search.js").read_text(encoding="utf-8")
    assert set(Settings().rank_weights) <= set(re.findall(r'^  (\w+): "', script, re.MULTILINE))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a browser is a shell script")
@pytest.mark.parametrize("opens", [True, False])
@pytest.mark.slow
def test_the_command_prints_its_link_and_opens_it_unless_told_not_to(tmp_path, opens):
    browser, opened, pipe = tmp_path / "browser", tmp_path / "opened", subprocess.PIPE
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.part"; mv "{opened}.part" "{opened}"\n')
    browser.chmod(0o700)
    command = [*DOXA, "ui", "--json", "--project", "shop", *([] if opens else ["--no-open"])]
    environment = os.environ | {"BROWSER": str(browser)}
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=environment) as ui:
        try:
            link = json.loads(ui.stdout.readline())["url"]
            url, token = link.split("/#token=")
            port = int(url.removeprefix("http://127.0.0.1:"))
            with Api(url, key_for(url, token)) as api:
                assert api.do("about")["project"] == "shop"
            for _ in range(600 if opens else 0):
                if not opened.exists():
                    time.sleep(0.05)
            if not opens:
                assert f"Port {port} is taken" in doxa("ui", "--no-open", "--port", port).err
        finally:
            ui.terminate()
        rest, log = ui.communicate()
    assert (ui.returncode, rest, opened.exists()) == (0, "", opens)
    assert not opens or opened.read_text().strip() == link
    assert f"For another: {url}/#token=" in log
    assert token not in log


@pytest.mark.slow
def test_other_commands_do_not_import_the_inspector():
    done = doxa("recall", "pump", PYTHONVERBOSE="1")
    imported = set(re.findall(r"^import '([\w.]+)'", done.err, re.MULTILINE))
    assert "doxa.search.recall" in imported
    assert not imported & {"doxa.doors.inspector", "doxa.overview.overview", "starlette"}
