"""Let a model work on another thread, while Python goes on with what does not need its result."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

Result = TypeVar("Result")


@contextmanager
def beside(work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """The work is done when the block ends. Only Ctrl-C does not wait: it may be a download."""
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - `result` raises it
            future.set_exception(error)

    thread = threading.Thread(target=copy_context().run, args=[run], daemon=True)
    try:
        thread.start()
    except RuntimeError:  # none is left, or Python is ending and this is an exit handler
        run()
        yield future
        return
    try:
        yield future
    except Exception:
        thread.join()  # a process that ends while ONNX Runtime runs would abort
        raise
    thread.join()
