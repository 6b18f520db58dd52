"""Sync in a process of its own, so that no agent waits, and a short-lived hook need not stay.

At most one such process runs on a store, and one more waits behind it.
"""

import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress

import msgspec
from msgspec import Struct

from doxa.core.settings import SpacePolicies
from doxa.engine.context import Context
from doxa.ledger import keys

log = logging.getLogger("doxa")

DUE = "due"  # a file that is there while a process waits for its turn
ABANDONED = 120  # seconds, after which a process that was due is taken to have died


class Job(Struct, frozen=True):
    """What the process is told, on its standard input. Its other settings are the config's."""

    home: str
    checkpoints: str
    key_file: str | None
    keys: str | None
    spaces: SpacePolicies
    embedder: str
    width: int
    pause: float


def start(context: Context) -> None:
    """A failure must not fail the call that it rides on."""
    store, due = context.store, context.store.sync_file.with_name(DUE)
    file, settings, embedder = store.keyring.file, context.settings, context.embedder
    job = Job(
        str(store.home),
        str(store.checkpoints),
        str(file) if file else None,
        None if file else keys.export(store.keyring.keys()),
        settings.spaces,
        embedder.id,
        embedder.width,
        settings.sync_pause_seconds,
    )
    try:
        with suppress(FileNotFoundError):
            if abs(time.time() - due.stat().st_mtime) < ABANDONED:
                return
        due.touch()
        _spawn(msgspec.json.encode(job))
    except OSError as error:
        log.warning("Sync could not be started. %s", error)


def _spawn(job: bytes) -> None:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "doxa.doors.sync_job"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdin
    with process.stdin as stream:
        stream.write(job)
