"""Which values pass a filter, and which namespaces fit a pattern."""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.records.items import Namespace

Test: TypeAlias = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def having(fields: dict[str, Any]) -> Test:
    """An object passes if each of these fields does. One that it lacks counts as null."""
    tests = {name: _test(wanted) for name, wanted in fields.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(_field(value, name)) for name, test in tests.items())
    )


def begins(namespace: Namespace, pattern: Namespace) -> bool:
    """In the pattern, "*" stands for any one label."""
    pairs = zip(namespace, pattern, strict=False)
    return len(pattern) <= len(namespace) and all(want in ("*", label) for label, want in pairs)


def _field(value: dict[str, Any], name: str) -> Any:
    """The field of this name, or else the one that it is a dotted path to: "user.level"."""
    if name in value:
        return value[name]
    found: Any = value
    for step in name.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return found


def _test(wanted: Any) -> Test:
    if isinstance(wanted, list):
        tests = [_test(each) for each in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(map(operator.call, tests, value))
        )
    if not isinstance(wanted, dict):
        return _comparison("$eq", wanted)
    if not any(name.startswith("$") for name in wanted):
        return having(wanted)
    tests = [_comparison(*pair) for pair in wanted.items()]
    return lambda value: all(test(value) for test in tests)


def _comparison(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return lambda value: _EQUALITIES[name](value, operand)
    if name not in _ORDERS:
        known = ", ".join(_EQUALITIES | _ORDERS)
        raise InputError(f"{checks.shown(name)} is not a filter's operator. Use one of: {known}.")
    if math.isnan(bound := _number(operand)):
        raise InputError(f"{name} compares numbers, and {checks.shown(operand)} is not one.")
    return lambda value: _ORDERS[name](_number(value), bound)


def _number(value: Any) -> float:
    """NaN for what is no number, so that every comparison with it fails."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
