"""`doxa serve` in its own processes, what they use, and a client that costs little. For Linux."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec

from benchmarks.speed.corpus import KEY, opened


@dataclass(frozen=True)
class Server:
    port: int
    token: str
    pid: int

    def cpu_seconds(self) -> float:
        ticks = sum(int(fields[11]) + int(fields[12]) for fields in self._stats())
        return ticks / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        return sum(int(fields[21]) for fields in self._stats()) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _stats(self) -> list[list[str]]:
        """For it and each of its children, the fields of /proc/PID/stat that follow the name."""
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        files = (Path(f"/proc/{pid}/stat") for pid in (self.pid, *children))
        return [file.read_text().rpartition(")")[2].split() for file in files]


@contextmanager
def serving(home: Path, workers: int = 1) -> Iterator[Server]:
    with opened(home) as memory:
        token = memory.passports.issue("shop", application=True).token or ""
    (config := home / "config.toml").touch()
    places = {"DOXA_HOME": home, "DOXA_CHECKPOINTS": home / "checkpoints", "DOXA_CONFIG": config}
    own = {"DOXA_KEY": KEY, "DOXA_DATABASE_URL": "", **{k: str(v) for k, v in places.items()}}
    environment = {k: v for k, v in os.environ.items() if k != "DOXA_KEY_FILE"} | own
    command = [sys.executable, "-m", "doxa", "serve", "--port=0", "--rate=10000000", "--json"]
    command.append(f"--workers={workers}")
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            url = json.loads(process.stdout.readline())["url"]
            yield Server(int(url.rpartition(":")[2]), token, process.pid)
        finally:
            process.terminate()


class Client:
    """One connection, with an application's passport."""

    def __init__(self, server: Server) -> None:
        self._connection = HTTPConnection("127.0.0.1", server.port, timeout=900)
        self._headers = {
            "Authorization": f"Bearer {server.token}",
            "Content-Type": "application/json",
        }

    def send(self, verb: str, user: int, *, keyed: bool = False, **fields: Any) -> tuple[int, str]:
        """The reply's code and body."""
        headers = self._headers | {"Doxa-User": str(user)}
        headers |= {"Idempotency-Key": uuid4().hex} if keyed else {}
        self._connection.request("POST", f"/v1/{verb}", msgspec.json.encode(fields), headers)
        reply = self._connection.getresponse()
        return reply.status, reply.read().decode()

    def do(self, verb: str, user: int, **fields: Any) -> str:
        code, body = self.send(verb, user, **fields)
        assert code == 200, body
        return body

    def close(self) -> None:
        self._connection.close()
