"""Serve from several processes, and replace any that dies."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from prometheus_client.multiprocess import mark_process_dead
from starlette.applications import Starlette

from doxa import Doxa
from doxa.core.errors import DoxaError, StorageError
from doxa.doors.http import server, shared_state
from doxa.doors.http.metrics import FOLDER_VARIABLE
from doxa.doors.http.shared_state import SharedState

log = logging.getLogger("doxa")

_spawn = multiprocessing.get_context("spawn")  # no worker inherits a connection or a thread


@dataclass(frozen=True)
class Recipe:
    """How each worker makes what it serves. It is pickled."""

    open_store: Callable[[], Doxa]
    application: Callable[..., Starlette]
    """It is given the store, and `shared`."""


class _Worker(NamedTuple):
    process: BaseProcess
    line: Connection
    """It sends None once it serves, or else its error. Closing this end tells it to stop."""


def run(
    recipe: Recipe, count: int, listener: socket.socket, announce: Callable[[], object]
) -> None:
    """Returns after SIGINT or SIGTERM, once the requests in hand have been answered."""
    server.log_discreetly()
    told, tell = socket.socketpair()
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: tell.send(b"."))
    with shared_state.in_files() as shared, told, tell:
        os.environ[FOLDER_VARIABLE] = str(shared.folder)
        workers = [_start(recipe, shared, listener) for _ in range(count)]
        try:
            for worker in workers:
                _await_serving(worker)
            announce()
            while told not in wait([told, *(worker.process.sentinel for worker in workers)]):
                for place, (process, _) in enumerate(workers):
                    if not process.is_alive():
                        log.error("A worker ended with %s, and is replaced.", process.exitcode)
                        mark_process_dead(process.pid)  # type: ignore[no-untyped-call]
                        workers[place] = _start(recipe, shared, listener)
                        _await_serving(workers[place])
        finally:
            listener.close()
            for worker in workers:
                worker.line.close()
            for worker in workers:
                worker.process.join()


def _start(recipe: Recipe, shared: SharedState, listener: socket.socket) -> _Worker:
    ours, theirs = _spawn.Pipe()
    with theirs:
        process = _spawn.Process(target=_work, args=(recipe, shared, listener, theirs))
        process.start()
    return _Worker(process, ours)


def _await_serving(worker: _Worker) -> None:
    """One that cannot start ends the server, since its replacement could not either."""
    try:
        error = worker.line.recv()
    except EOFError:
        error = StorageError("A worker ended before it could serve. The log says why.")
    if error:
        raise error


def _work(recipe: Recipe, shared: SharedState, listener: socket.socket, line: Connection) -> None:
    def stop_with_the_parent() -> None:
        wait([line])
        signal.raise_signal(signal.SIGTERM)

    def serving() -> None:
        line.send(None)
        threading.Thread(target=stop_with_the_parent, daemon=True).start()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, even as it starts
    try:
        with recipe.open_store() as memory:
            server.run(recipe.application(memory, shared=shared), listener, serving)
    except DoxaError as error:
        line.send(error)
    except BrokenPipeError:
        pass  # the server was stopped meanwhile
