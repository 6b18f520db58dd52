"""New processes, each beside the least that such a process could do."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.speed.corpus import KEY

RUNS = 11
QUERY = "What did Caroline research?"

EMBED = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy, onnxruntime, tokenizers
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1] + "/model.onnx", options)
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json").compile()
ids = tokenizer.encode(sys.argv[2], padding=None).ids
session.run(None, {"input_ids": numpy.array([ids])})
"""
COMMAND = """
import typer
def hello(name: str = "you") -> None: ...
app = typer.Typer(rich_markup_mode=None)
app.command()(hello)
app()
"""
SERVER = """
from mcp.server import MCPServer
server = MCPServer("one")
@server.tool()
def hello(name: str) -> str: return name
server.run()
"""
HANDSHAKE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "benchmark", "version": "1"},
    },
}


def measure(home: Path, model: Path) -> dict[str, tuple[float, float]]:
    """For each case, the median seconds of Doxa and of its yardstick."""
    (home / "config.toml").write_text("")
    places = {"HOME": home, "CHECKPOINTS": home / "checkpoints", "CONFIG": home / "config.toml"}
    environment = {k: v for k, v in os.environ.items() if not k.startswith("DOXA_")}
    # An installed program is compiled once, and not at each start.
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home / "compiled")}
    environment |= {f"DOXA_{name}": str(place) for name, place in places.items()}
    environment |= {"DOXA_KEY": KEY, "DOXA_MODELS": str(model.parent), "DOXA_PROJECT": "speed"}
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(home)}
    doxa, bare = ["-m", "doxa"], ["-c", EMBED, str(model), QUERY]
    cases = {
        "doxa recall": ([*doxa, "recall", QUERY], bare, None),
        "the prompt hook": (["-m", "doxa.doors.hooks"], bare, prompt | {"prompt": QUERY}),
        "doxa --help": ([*doxa, "--help"], ["-c", COMMAND, "--help"], None),
        "the MCP handshake": ([*doxa, "mcp"], ["-c", SERVER], HANDSHAKE),
    }
    found = {}
    for name, (ours, yardstick, given) in cases.items():
        runs = [[_run(c, given, environment, home) for c in (ours, yardstick)] for _ in range(RUNS)]
        own, least = (statistics.median(each) for each in zip(*runs, strict=True))
        found[name] = own, least
    return found


def _run(arguments: list[str], given: object, environment: dict[str, str], folder: Path) -> float:
    """To its end, or for a server to its first reply."""
    began, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, *arguments],
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=environment,
        cwd=folder,
    ) as process:
        line, replied = json.dumps(given).encode() + b"\n", None
        if given is HANDSHAKE and process.stdin and process.stdout:
            process.stdin.write(line)
            process.stdin.flush()
            assert b'"result"' in process.stdout.readline()
            line, replied = b"", time.perf_counter()
        _, errors = process.communicate(line)
    if process.returncode or b"doxa:" in errors:
        raise RuntimeError(errors.decode())
    return (replied or time.perf_counter()) - began
