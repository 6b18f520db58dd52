"""examples/chat.py, run as a person would run it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.client.faults import down
from tests.doors.support import running, served

pytestmark = pytest.mark.slow

CHAT = Path(__file__).parent.parent / "examples" / "chat.py"


def chat(arguments, *lines, **environment):
    done = subprocess.run(
        [sys.executable, CHAT, *arguments],
        input="\n".join(lines),
        env=os.environ | {"NO_PROXY": "127.0.0.1"} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return [each.strip() for each in done.stdout.split("\n> ")[1:]], done.stderr


@pytest.fixture
def llm():
    """The options that name an LLM, and the last message of each request to it."""
    shown = []

    async def complete(request):
        shown.append((await request.json())["messages"][-1]["content"])
        return JSONResponse({"choices": [{"message": {"content": f"Reply {len(shown)}"}}]})

    route = Route("/v1/chat/completions", complete, methods=["POST"])
    with running(lambda url: Starlette(routes=[route])) as url:
        yield ["--llm-url", f"{url}/v1", "--model", "any"], shown


def test_without_an_llm_it_answers_from_an_earlier_run_until_it_is_told_to_erase(english):
    assert chat(["ana"], "I live in Ghent.")[0] == ["Noted."]
    asked = "Where do I live?"
    (answer, profile, export, erased, afterwards), _ = chat(
        ["ana"], asked, "/profile", "/export", "/erase", asked
    )
    assert all("Ghent" in each for each in (answer, profile, export))
    assert (erased, afterwards) == ("I have forgotten all about you.", "I don't know.")


def test_on_a_server_it_shows_the_llm_that_users_memory_alone(plain, llm):
    options, shown = llm
    token = plain.passports.issue("chat", application=True).token
    with served(plain) as url:
        server = {"DOXA_URL": url, "DOXA_PASSPORT": token}
        chat(["ana", *options], "I have a severe peanut allergy.", "Thanks", **server)
        for user in "ana", "bo":
            chat([user, *options], "Give me a satay recipe", **server)
    assert ["peanut" in each for each in shown[2:]] == [True, False]
    assert plain.for_user("ana").memories(kind="turn").total == 6


def test_it_replies_while_the_server_is_down(llm):
    with down() as url:
        replies, log = chat(["ana", *llm[0]], "Hello", DOXA_URL=url, DOXA_PASSPORT="token")
    assert replies == ["Reply 1"]
    assert f"{url} does not answer" in log
