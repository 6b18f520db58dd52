"""The description, and generated requests against it."""

import json
import os
import subprocess
import sys

import pytest

from clients import generate
from doxa.doors.http import catalog
from tests.doors.support import Api, served
from tests.support import doxa

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,negative_data_rejection"
)


def test_the_printed_description_is_the_served_one_and_the_manual_agrees(plain, pytestconfig):
    printed = json.loads(doxa("serve", "--openapi").out)
    with served(plain) as url, Api(url, plain.passports.issue("bot").token) as api:
        assert api.get("/openapi.json").json() == printed
    learn = printed["components"]["schemas"]["LearnRequest"]
    assert (learn["required"], learn["additionalProperties"]) == (["text"], False)
    assert learn["properties"]["confidence"] == {"type": "number", "default": 0.8}

    manual = (pytestconfig.rootpath / "docs/reference/http.md").read_text(encoding="utf-8")
    ops = [op for each in catalog.CAPABILITIES.values() for op in each]
    statuses = printed["components"]["schemas"]["Refusal"]["properties"]["status"]["enum"]
    for name in *catalog.VERBS, *ops, *statuses:
        assert f"`{name.removeprefix('/v1/')}`" in manual


@pytest.mark.slow
def test_generated_requests_meet_no_fault_and_get_the_replies_described(plain, tmp_path):
    token, report = plain.passports.issue("operator").token, tmp_path / "report.xml"
    plain.learn("The API runs on port 8080")
    direct = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    with served(plain) as url:
        options = {
            "header": f"Authorization: Bearer {token}",
            "checks": CHECKS,
            "phases": "fuzzing",
            "max-examples": 3,
            "seed": 1,
            "max-redirects": 0,
            "generation-database": "none",
            "suppress-health-check": "all",
            "report-junit-path": report,
        }
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
        command += [f"--{name}={value}" for name, value in options.items()]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", env=direct | {"PYTHONUTF8": "1"}
        )
    assert done.returncode == 0, done.stdout + done.stderr
    tested = report.read_text(encoding="utf-8")
    assert all(f'"POST {path}"' in tested for path in (*catalog.VERBS, *catalog.CAPABILITIES))
    assert plain.verify().ok


def test_the_clients_were_generated_from_the_verbs_as_they_are_now():
    texts = generate.generated()
    stale = [file.name for file, text in texts.items() if file.read_text("utf-8") != text]
    assert not stale, f"The server's verbs have changed. Run `{generate.COMMAND}`."
