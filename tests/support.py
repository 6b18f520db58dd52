import io
import json
import os
import subprocess
import sys
import textwrap
import zlib
from contextlib import closing, contextmanager
from datetime import datetime

import apsw
import numpy as np
import pytest

from doxa import ModelError, PendingError
from doxa.doors import cli
from doxa.engine import embed

DOXA = [sys.executable, "-m", "doxa"]
TOO_DEEP = '{"unknown": ' + "[" * 100_000  # JSON that overflows a parser's stack


class FakeEmbedder:
    """Counts character trigrams, so texts that are spelled alike lie close."""

    def __init__(self, name="fake", width=96):
        self.id, self.width = name, width
        self.embedded = []
        self.available = True

    def embed(self, texts):
        if not self.available:
            raise ModelError("The fake embedder is switched off.")
        self.embedded += texts
        vectors = np.zeros((len(texts), self.width), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for start in range(max(len(text) - 2, 1)):
                code = zlib.crc32((self.id + text[start : start + 3].lower()).encode())
                vector[code % self.width] += 1 if code & 1 << 20 else -1
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def texts(found):
    return [memory.text for memory in found]


def ledger_events(memory):
    with memory._context.persona.ledger() as ledger:
        return [ledger.event(record.position) for record in ledger.records()]


def ledger_file(home):
    [file] = home.glob("personas/*/ledger.db")
    return file


def view_file(home):
    [file] = home.glob("personas/*/view/*.db")
    return file


@contextmanager
def raw(file):
    """A database, as someone with the file and no Doxa would open it."""
    with closing(apsw.Connection(str(file))) as connection:
        yield connection


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def doxa(*arguments, stdin=b"", cwd=None, **environment):
    """Run the command in this process, unless it needs real input or a start-up variable."""
    if stdin or not all(name.startswith("DOXA_") for name in environment):
        return doxa_process(*arguments, stdin=stdin, cwd=cwd, **environment)
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(3)]
    embed._log_once.cache_clear()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, str(value))
        for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
            patch.setattr(sys, name, stream)
        patch.chdir(cwd or ".")
        code = cli.run(list(map(str, arguments)))
    out, err = (stream.detach().getvalue() for stream in streams[1:])
    return _decoded(subprocess.CompletedProcess(arguments, code, out, err))


def doxa_process(*arguments, stdin=b"", cwd=None, **environment):
    """Run the command in a new process."""
    command = [*DOXA, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, cwd=cwd, env=os.environ | environment
    )
    return _decoded(done)


def _decoded(done):
    done.out, done.err = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
    assert "Traceback" not in done.err, done.err
    return done


def doxa_json(*arguments, **options):
    done = doxa(*arguments, "--json", **options)
    assert done.returncode == 0, done.err
    return json.loads(done.stdout)


def python(script, *arguments):
    """Start a program whose output can be read line by line."""
    command = [sys.executable, "-u", "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    git(folder, "commit", "--allow-empty", "--message=start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def statuses(memory, *memories):
    return [memory.get(each.id).status for each in memories]


class FakeStance:
    """Finds a contradiction, or whatever it is told to, in every pair."""

    def __init__(self, entailment=0.0, contradiction=1.0):
        self.chances = [entailment, contradiction]
        self.calls = []
        self.available = True
        self.meanwhile = lambda: None

    def weigh(self, pairs):
        if not self.available:
            raise ModelError("The fake stance model is switched off.")
        self.calls.append(list(pairs))
        self.meanwhile()
        return np.array([self.chances] * len(pairs), np.float32)


class Calendar:
    """A clock that moves only when it is told to."""

    def __init__(self, day="2025-01-01"):
        self.day = day

    def __call__(self):
        return datetime.fromisoformat(f"{self.day}T12:00")


def request_of(verb, *arguments, **options):
    """The id under which a call waits for the operator."""
    with pytest.raises(PendingError) as waiting:
        verb(*arguments, **options)
    return waiting.value.request
