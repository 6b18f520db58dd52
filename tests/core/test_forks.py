import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import pytest

from doxa.core import forks  # noqa: F401 - it registers what happens in a child
from doxa.ledger.keys import Key


@pytest.mark.skipif(sys.version_info >= (3, 12) or os.name == "nt", reason="no such lock or fork")
def test_a_child_does_not_wait_for_a_cached_property_that_a_thread_was_computing():
    cached = next(each for each in vars(Key).values() if isinstance(each, cached_property))
    with ThreadPoolExecutor(1) as thread:
        thread.submit(cached.lock.acquire).result()
        if not (child := os.fork()):
            os._exit(not cached.lock.acquire(blocking=False))
        thread.submit(cached.lock.release).result()
    assert os.waitpid(child, 0)[1] == 0
