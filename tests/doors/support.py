import json
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, contextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from doxa.doors.http import server as http
from doxa.doors.http.app import application
from doxa.doors.http.guards import Limits
from doxa.doors.inspector import app as inspector
from doxa.doors.inspector.launch import LoginLinks
from tests.support import DOXA

HOOK = [sys.executable, "-m", "doxa.doors.hooks"]
HOST = "host/capabilities/memarium."


def connect(*options, mode="auto", name="tester", roots=None, **environment):
    server = StdioServerParameters(
        command=DOXA[0], args=[*DOXA[1:], "mcp", *options], env=os.environ | environment
    )
    info = Implementation(name=name, version="1")
    return Client(server, mode=mode, client_info=info, list_roots_callback=roots)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def hook(folder, event, session="s1", command=HOOK, **fields):
    given = {"session_id": session, "transcript_path": "/nowhere.jsonl", "cwd": str(folder)}
    stdin = json.dumps(given | {"hook_event_name": event, **fields}).encode()
    done = subprocess.run(command, input=stdin, capture_output=True, shell=isinstance(command, str))
    assert done.returncode == 0
    return json.loads(done.stdout or "{}")


def added(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@contextmanager
def running(make):
    """The URL of a real server on loopback, in a thread of this process, for `make(url)`."""
    with http.listen("127.0.0.1", 0) as listener:
        server = http.server(make(url := http.url(listener)))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def served(memory, hosts=(), origins=(), **limits):
    limits = Limits(**{"body": 2**20, "rate": 10**6} | limits)
    return running(lambda url: application(memory, limits, hosts, origins))


@contextmanager
def inspected(memory, project=None):
    """The launch link of an inspector."""
    links = []

    def make(url):
        links.append(LoginLinks(url))
        scope = {"project": project, "all_projects": project is None}
        return inspector.application(memory, links[0], scope)

    with running(make):
        yield links[0].link


@contextmanager
def serving(*options, **environment):
    """`doxa serve` in a process of its own. Afterwards, `log` is all that it printed."""
    command, pipe = [*DOXA, "serve", "--port", "0", *options], subprocess.PIPE
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, text=True, env=os.environ | environment
    ) as process:
        try:
            process.url = process.stdout.readline().removeprefix("Serving at ").strip()
            assert process.url, process.stderr.read()
            yield process
        finally:
            process.terminate()
            process.log = process.stdout.read() + process.stderr.read()


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


class Api(httpx2.Client):
    def __init__(self, url, token=None):
        # Plain HTTP has no use for the certificates, which are slow to load.
        super().__init__(
            base_url=url, headers=bearer(token), trust_env=False, verify=False, timeout=60
        )

    def send_to(self, verb, once=None, /, **fields):
        headers = {"Idempotency-Key": once} if once else {}
        return self.post(f"/v1/{verb}", json=fields, headers=headers)

    def do(self, verb, once=None, /, **fields):
        reply = self.send_to(verb, once, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def host(self, capability, op, once=None, /, **request):
        reply = self.do(HOST + capability, once, op=op, request=request)
        assert reply.keys() == {"status", "result"}
        assert reply["status"] == "ok"
        return reply["result"]


def refused(reply):
    """The code and the status of a reply, which must have the shape of a refusal."""
    body = reply.json()
    assert body.keys() - {"request"} == {"status", "reason", "retryable"}, body
    return reply.status_code, body["status"]


@asynccontextmanager
async def connect_over_http(url, token, mode="auto", name="tester", headers=None):
    headers, info = bearer(token) | (headers or {}), Implementation(name=name, version="1")
    async with httpx2.AsyncClient(headers=headers, trust_env=False, verify=False) as web:
        transport = streamable_http_client(f"{url}/mcp", http_client=web)
        async with Client(transport, mode=mode, client_info=info) as client:
            yield client
