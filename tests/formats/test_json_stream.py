import json
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa import InputError
from doxa.formats.base import Hints
from doxa.formats.files import json_stream
from doxa.formats.files.lines import head
from doxa.formats.statements import TEXT
from doxa.formats.structured import FORMATS
from tests.formats.reading import found, items, jsonl, recognised, source, texts

FACTS = [{"text": f"Café {n}"} for n in (1, 2, 3)]
PRETTY = json.dumps({"facts": FACTS}, indent=2, ensure_ascii=False)
NAMES = """type message content role text uuid parentUuid payload mapping parent children
    parts author
    chat_messages sender messages nodes edges id results memory name observations date attributes
    create_time timestamp confidence tags key value kind status speaker metadata"""
WORDS = ["user", "assistant", "message", "text", "entity", "03/04/2025", "0001-01-01", "\ud800"]
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=20,
)
PIECES = st.lists(st.sampled_from([*'{}[]",;:\n\t \\\0x1', "text", '"data":', "sep=", "date"]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_layout_and_encoding_make_no_difference(encoding):
    saved = PRETTY.replace("\n", "\r\n").replace("text", "Text").encode(encoding)
    assert items(saved, "table") == items(FACTS, "table") == items(jsonl(*FACTS), "table")


@pytest.mark.parametrize("saved", [f"// Saved today\n{PRETTY}", f"```json\n{PRETTY}\n```\n"])
def test_a_comment_or_a_fence_around_json_is_passed_over(saved):
    assert items(saved, "table") == items(FACTS, "table")
    assert recognised(f"```json\n{PRETTY}\n```\nThat was an example.") is None


def test_a_record_has_its_line_or_else_its_place():
    assert [number for number, _ in found(PRETTY, "table")] == [3, 6, 9]
    assert [number for number, _ in found(FACTS, "table")] == [1, 2, 3]


def test_a_broken_record_costs_only_itself():
    assert texts(PRETTY.replace('2"', "2"), "table") == ["Café 1", 6, "Café 3"]


@pytest.mark.parametrize("whole", [PRETTY, json.dumps(FACTS)])
def test_a_file_that_was_cut_gives_what_came_before(whole):
    *kept, problem = items(whole[: whole.index(' 3"')], "table")
    assert (len(kept), "cut short" in str(problem)) == (2, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a":' * 100_000, "100 levels"),
        ('{"a":' * 150 + "1" + "}" * 150, "100 levels"),
        (json.dumps({"text": "x" * 3_000_000}), "over 1,000,000 characters"),
    ],
    ids=["deep", "nested", "long"],
)
def test_a_record_past_a_limit_is_refused(line, cause, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_RECORD", 1_000_000)
    _, (number, problem), last = found(jsonl(FACTS[0], line, FACTS[1]), "table")
    assert (number, cause in str(problem), last[0]) == (2, True, 3)


@pytest.mark.slow
def test_a_long_list_is_read_whole_in_little_memory():
    data = json.dumps({"facts": [{"text": f"{n} " * 1000} for n in range(3000)]}).encode()
    kind, file, done = recognised(data), source(data), []
    tracemalloc.start()
    starts = [
        int(claim.statement.text.split(" ", 1)[0])
        for _, claim in kind.read(file, Hints(report=lambda so_far, _: done.append(so_far)))
    ]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (starts, done[-1]) == (list(range(3000)), len(data))
    assert peak < len(data) / 3


def test_a_binary_file_is_refused():
    with pytest.raises(InputError, match="not text"):
        head(source(bytes(range(1, 256)) * 9))


@settings(max_examples=150, deadline=None)
@given(st.binary() | JSON.map(json.dumps) | PIECES.map("".join))
@pytest.mark.slow
def test_any_file_gives_items_or_an_input_error(data):
    file = source(data, "file.csv")
    for kind in (*FORMATS, TEXT):
        with suppress(InputError):
            kind.recognises(head(file), file)
            list(kind.read(file, Hints()))
