import pytest
from hypothesis import given
from hypothesis import strategies as st

from doxa.text.passages import SIZE, passages
from doxa.text.terms import terms
from tests.support import texts

STORED = [
    "Dock 3: closed",
    "Set retry_backoff_ms to 250",
    "The parseHTTPHeader helper is slow",
    "仓库周五盘点",
    "请重启nginx服务",
    "คลังสินค้าปิดวันศุกร์",
    "गोदाम शुक्रवार को बंद है",
    "The office in Łódź has a café",
    "We bought 1,200 crates",
    "The engine is written in C++",
    "The tools are written in C#",
    "The IT desk is upstairs",
    "The gateway is 10.0.4.1",
    "To be or not to be",
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("is dock 3 closed?", "Dock 3: closed"),
        ("retry backoff", "Set retry_backoff_ms to 250"),
        ("retry_backoff_ms", "Set retry_backoff_ms to 250"),
        ("retryBackoffMs", "Set retry_backoff_ms to 250"),
        ("http header", "The parseHTTPHeader helper is slow"),
        ("parsehttpheader", "The parseHTTPHeader helper is slow"),
        ("盘点", "仓库周五盘点"),
        ("nginx", "请重启nginx服务"),
        ("วันศุกร์", "คลังสินค้าปิดวันศุกร์"),
        ("गोदाम", "गोदाम शुक्रवार को बंद है"),
        ("lodz cafe", "The office in Łódź has a café"),
        ("buy", "We bought 1,200 crates"),
        ("1200", "We bought 1,200 crates"),
        ("c++", "The engine is written in C++"),
        ("c#", "The tools are written in C#"),
        ("IT", "The IT desk is upstairs"),
        ("10.0.4.1", "The gateway is 10.0.4.1"),
        ("to be or not to be", "To be or not to be"),
    ],
)
def test_it_is_found_without_the_embedder(plain, query, expected):
    for text in STORED:
        plain.learn(text)
    assert texts(plain.recall(query))[0] == expected


def test_a_query_is_never_syntax(memory):
    memory.learn("The x-ray is in a/b:c")
    for query in ["it's", "x-ray", "a/b:c", '"', "NOT", "*", "a AND (b", "%_\\", "\x1b[0m"]:
        assert texts(memory.recall(query)) == ["The x-ray is in a/b:c"]
        memory.ask(query)


def test_a_possessive_is_its_noun():
    assert terms("Ana’s dog's bowls") == terms("Ana dog bowl")


@given(st.lists(st.text(max_size=60) | st.sampled_from([" ", ". ", "\n\n", "倉" * 300, "a" * 900])))
def test_passages_are_bounded_and_lose_only_white_space(parts):
    text = "x" + "".join(parts)
    pieces = passages(text)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece.encode()) <= SIZE for piece in pieces)
