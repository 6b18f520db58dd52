import json
from collections import defaultdict
from datetime import date
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa import InputError
from doxa.core import checks
from doxa.observations.rules.messages import Message
from doxa.observations.rules.modules import compiled
from doxa.observations.rules.truncate import cut

RULE = {"message_types": ["a"], "fact_kind": "k"}


def module(**keys):
    return {"shop": {"observe": {"paid": keys}}}


@pytest.mark.parametrize(
    ("path", "body", "value"),
    [
        ("payload.topic/key", {"payload": {"topic/key": "x"}, "topic/key": "y"}, "x"),
        ("payload.topic/key", {"topic/key": "x"}, "x"),
        ("payload.topic/key", {"payload": None, "topic/key": "y"}, None),
        ("topic/key", {"topic": {"key": "x"}}, None),
        ("a.1.b", {"a": [{}, {"b": 0}]}, 0),
        ("a.2", {"a": [1]}, None),
        ("a.0", {"a": "text"}, None),
        ("$ref", {"$ref": "x"}, "x"),
        ("a", 7, None),
    ],
)
def test_a_path_leads_to_a_value_or_to_null(path, body, value):
    assert Message(body).at(path) == value


def test_following_a_path_adds_no_key():
    body = defaultdict(dict)
    assert (Message(body).at("a.b"), body) == (None, {})


ONE, NULL = {"path": "a", "equals": 1}, {"path": "b", "is_null": True}


@pytest.mark.parametrize(
    ("condition", "holds", "fails"),
    [
        (ONE, [{"a": 1}, {"a": 1.0}], [{"a": True}, {"a": "1"}, {}]),
        ({"path": "a", "equals": False}, [{"a": False}], [{"a": 0}, {}]),
        ({"path": "a", "equals": [{"x": 1}]}, [{"a": [{"x": 1}]}], [{"a": [{"x": True}]}]),
        ({"path": "b", "equals": None}, [{}, {"b": None}], [{"b": 0}]),
        ({"path": "b", "is_null": False}, [{"b": ""}], [{}]),
        ({"and": [ONE, NULL]}, [{"a": 1}], [{"a": 1, "b": 2}, {}]),
        ({"or": [ONE, {"not": NULL}]}, [{"a": 1}, {"b": 2}], [{}]),
    ],
)
def test_conditions_compare_as_json_does(condition, holds, fails):
    [rule] = compiled({}, module(**RULE, condition=condition), {}).observe
    assert [body for body in holds + fails if rule.applies(Message(body))] == holds


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"spcae": "public"}, "unknown key. Did you mean space"),
        ({"space": "attic"}, "'attic' is not a space"),
        ({"space": "public", "classification": "personal"}, "cannot hold"),
        ({"extract": {"x": ""}}, "field 'x': The path is empty"),
        ({"extract": {"x": "a..b"}}, "empty key"),
        ({"extract": {"x": 3}}, "field 'x'"),
        ({"extract": {"x": "a"}, "constants": {"x": 1}}, "both"),
        ({"extract": {f"f{n}": "a" for n in range(101)}}, "100 fields"),
        ({"constants": {"x": date(2025, 1, 1)}}, "not JSON"),
        ({"condition": {"path": "a"}}, "not a condition"),
        ({"condition": {"and": []}}, "not a condition"),
        ({"condition": {"not": ONE, "or": [ONE]}}, "not a condition"),
        ({"condition": reduce(lambda c, _: {"not": c}, range(5000), ONE)}, "levels of nesting"),
        ({"message_types": []}, "empty"),
        ({"enabled": "no"}, "true or false"),
    ],
)
def test_a_bad_rule_is_named_with_its_cause_in_either_layer(keys, cause):
    bad = module(**RULE | keys)
    for layers in ((bad, {}), ({}, bad)):
        with pytest.raises(InputError, match=f"^In module 'shop', rule 'paid'.*{cause}"):
            compiled({}, *layers)


@pytest.mark.parametrize(
    "modules",
    [[], {1: {}}, {"m": 3}, {"m": {"obsrve": {}}}, {"m": {"observe": 3}}, {"m": {"observe": [3]}}],
)
def test_modules_of_the_wrong_shape_are_refused(modules):
    with pytest.raises(InputError):
        compiled({}, modules, {})


def test_each_layer_changes_only_what_it_names():
    shipped = module(**RULE, space="public", extract={"x": "x", "y": "y"}, condition=ONE)
    hosted = module(space="community", extract={"z": "z"}, tags=["t"])
    own = module(
        space="personal", more_message_types=["b"], extract={"y": False}, condition={"not": ONE}
    )
    [rule] = compiled(shipped, hosted, own).observe
    assert (rule.space, rule.classification, rule.tags) == ("personal", "personal", ("t",))
    assert (rule.message_types, list(rule.extract)) == (("a", "b"), ["x", "z"])
    assert rule.condition == {"not": ONE}


def test_a_list_replaces_a_modules_rules_and_each_can_still_be_overridden():
    hosted = {"shop": {"port": 80, "memarium": {"observe": [RULE, RULE]}}}
    own = {"shop": {"observe": {"k-2": {"enabled": False}, "paid": {"space": "public"}}}}
    rules = compiled(module(**RULE), hosted, own)
    assert [(rule.name, rule.enabled) for rule in rules.observe] == [("k", True), ("k-2", False)]
    assert rules.dormant == ["shop.paid"]


def test_an_override_for_another_host_is_dormant_and_a_misspelt_one_is_an_error():
    own = module(message_types=["b"], space="public") | {"mill": {"enabled": False}}
    rules = compiled({}, {}, own)
    assert (rules.observe, rules.dormant) == ([], ["shop.paid", "mill"])
    with pytest.raises(InputError, match=r"rule 'piad'.*Did you mean paid"):
        compiled({}, module(**RULE), {"shop": {"observe": {"piad": {"enabled": False}}}})


LEAVES = st.one_of(st.text(), st.integers(), st.floats(), st.binary(), st.dates(), st.none())


@settings(max_examples=40, deadline=None)
@given(st.recursive(LEAVES, lambda part: st.lists(part) | st.dictionaries(LEAVES, part)))
def test_any_value_is_cut_to_a_small_piece_of_json(value):
    assert len(json.dumps(checks.document(cut(value, 40), "value"))) < 800


def test_cutting_keeps_what_fits_and_marks_the_rest():
    loop = {"n": 1}
    loop["self"] = loop
    assert cut(loop, 100) == {"n": 1, "self": "…"}
    assert (cut("abcde", 5), cut("abcdef", 5)) == ("abcde", "abcd…")
    assert cut([""] * 1000, 11) == ["", "", "", "…"]
    assert cut([b"x", 10**5000, date(2025, 1, 2)], 100) == ["<bytes>", "<int>", "2025-01-02"]
