import json
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.support import DOXA

HOOK = [sys.executable, "-m", "doxa.doors.hooks"]


def connect(*options, mode="auto", **environment):
    server = StdioServerParameters(
        command=DOXA[0], args=[*DOXA[1:], "mcp", *options], env=os.environ | environment
    )
    return Client(server, mode=mode, client_info=Implementation(name="tester", version="1"))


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
