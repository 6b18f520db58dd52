from datetime import UTC, date, datetime, timedelta

import pytest

from doxa import Doxa, InputError, Turn
from doxa.core import checks


@pytest.mark.parametrize("text", ["", "   ", "\n\t", "\u200b\ufeff", "\0", None, 7, b"bytes"])
def test_empty_text_is_refused_and_nothing_is_written(plain, text):
    with pytest.raises(InputError, match=r"empty|must be a string"):
        plain.learn(text)
    assert plain.verify().events == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": "x" * (checks.MAX_TEXT + 1)}, "limit is 1,000,000"),
        ({"tags": [f"t{n}" for n in range(101)]}, "more than 100 tags"),
        ({"tags": iter(str, None)}, "more than 100 tags"),
        ({"tags": ["x" * 257]}, "limit is 256"),
        ({"tags": [" "]}, "tag is empty"),
        ({"tags": 7}, "must be a list"),
        ({"attributes": {"a": ["nested"]}}, "attribute 'a' must be a string"),
        ({"attributes": ["a"]}, "must map names"),
        ({"kind": "rumour"}, "'rumour' is not a kind. Use one of: fact"),
        ({"space": "outer"}, "not a space"),
        ({"confidence": float("nan")}, "from 0 to 1"),
        ({"confidence": 1.5}, "from 0 to 1"),
        ({"confidence": 10**400}, "from 0 to 1"),
        ({"at": "the other day"}, "not a date"),
        ({"at": "0001-01-01"}, "year 1"),
        ({"project": ""}, "project name is empty"),
        ({"project": "a\0b"}, "control character"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(plain, arguments, cause):
    with pytest.raises(InputError, match=cause):
        plain.learn(**{"text": "fine"} | arguments)
    assert plain.verify().events == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"query": " "}, "query is empty"),
        ({"query": "x" * (checks.MAX_QUERY + 1)}, "limit is 20,000"),
        ({"limit": 0}, "limit must be a whole number"),
        ({"limit": 10**9}, "to 10,000"),
        ({"budget": 5}, "budget must be"),
        ({"tag": "ops"}, "'tag' is not a filter"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "later than until"),
    ],
)
def test_a_bad_search_is_named(plain, arguments, cause):
    with pytest.raises(InputError, match=cause):
        plain.recall(**{"query": "fine"} | arguments)


@pytest.mark.slow
def test_an_endless_batch_is_refused(plain):
    with pytest.raises(InputError, match="more than 100,000 turns"):
        plain.ingest(iter(lambda: Turn("Ana", "again"), None))


@pytest.mark.usefixtures("backend")
def test_a_nul_or_lone_surrogate_becomes_the_replacement_character(memory):
    learned = memory.learn("valve\0seven \ud83d pair \ud83d\ude00", tags=["a\0", "b\udfff"])
    with Doxa() as reopened:
        [hit] = reopened.recall("valve\0 \ud800", tags=["a\0"])
    assert hit.text == learned.text == "valve\ufffdseven \ufffd pair 😀"
    assert hit.tags == ["a\ufffd", "b\ufffd"]


def test_text_is_otherwise_kept_exactly(plain):
    text = '  {"a": 1}\r\n\t<b>Łódź</b> \'; DROP TABLE events; -- '
    assert plain.get(plain.learn(text).id).text == text


def test_a_lone_string_is_one_tag_and_numbers_in_attributes_are_text(plain):
    learned = plain.learn("x", tags="ops", attributes={"port": 80, "tls": True})
    assert (learned.tags, learned.attributes) == (["ops"], {"port": "80", "tls": "true"})


def test_a_time_without_an_offset_is_local(local_zone):
    local_zone("JST-9")
    assert checks.moment("2024-03-01T09:00", "at") == datetime(2024, 3, 1, tzinfo=UTC)
    assert checks.moment(date(1950, 3, 1), "at").utcoffset() == timedelta(hours=9)
