"""A heavy write stands still for reads, and is never stopped for good."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from doxa.core import right_of_way
from doxa.core.right_of_way import give_way, helping, read_expected, reading, writing


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(right_of_way, "HEAVY", 0)
    monkeypatch.setattr(right_of_way, "LONGEST_STOP", 60)
    with ThreadPoolExecutor(1) as made:
        yield made


@writing()
def write():
    give_way()


def test_a_heavy_write_goes_on_when_the_reads_have_ended(pool, plain):
    with read_expected():
        learning = pool.submit(plain.learn, "Caching is on")
        assert not wait([learning], timeout=0.2).done
    assert learning.result(30).outcome == "added"


def test_the_threads_that_help_a_heavy_write_stop_too(pool):
    with writing():
        work = helping(str.upper)
    with read_expected():
        assert pool.submit(helping(str.upper), "no write").result(30) == "NO WRITE"
        working = pool.submit(work, "tea")
        assert not wait([working], timeout=0.2).done
    assert working.result(30) == "TEA"


def test_a_light_write_a_read_and_a_write_within_a_read_do_not_stop(pool, monkeypatch):
    with read_expected():
        pool.submit(give_way).result(30)
        pool.submit(reading()(write)).result(30)
        monkeypatch.setattr(right_of_way, "HEAVY", 60)
        pool.submit(write).result(30)


def test_endless_reads_only_slow_a_write(pool, plain, monkeypatch):
    monkeypatch.setattr(right_of_way, "LONGEST_STOP", 0.01)
    with read_expected():
        assert pool.submit(plain.learn, "Caching is on").result(30).outcome == "added"
