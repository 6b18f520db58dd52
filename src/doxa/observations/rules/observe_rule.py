"""One rule: its keys, their checks, and the messages that it applies to."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from typing import Any

from doxa.core import checks
from doxa.core.enums import Classification, Kind, Space
from doxa.core.errors import InputError
from doxa.engine.rules import prompt_block
from doxa.engine.rules.space_policy import tier_in
from doxa.observations.rules import conditions
from doxa.observations.rules.conditions import Condition
from doxa.observations.rules.messages import DISPATCH, Message, checked_paths
from doxa.observations.rules.truncate import TAKEN, cut


@dataclass(frozen=True, kw_only=True)
class Rule:
    module: str
    name: str
    enabled: bool = True
    message_types: tuple[str, ...]
    condition: Condition | None = None
    tags: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.module}.{self.name}"

    def applies(self, message: Message) -> bool:
        return self.condition is None or conditions.holds(self.condition, message)


@dataclass(frozen=True, kw_only=True)
class ObserveRule(Rule):
    fact_kind: str
    space: Space = Space.PERSONAL
    classification: Classification
    phases: tuple[str, ...] = (DISPATCH,)
    constants: dict[str, Any] = field(default_factory=dict)
    extract: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ref: tuple[str, ...] = ()
    capture: bool = False
    """Whether it stops while capture is off."""

    def applies(self, message: Message) -> bool:
        return message.phase in self.phases and super().applies(message)

    def fields(self, message: Message) -> dict[str, Any]:
        taken = {name: cut(message.first(paths), TAKEN) for name, paths in self.extract.items()}
        return self.constants | taken


@dataclass(frozen=True, kw_only=True)
class EnrichRule(Rule):
    query: tuple[str, ...]
    kinds: tuple[Kind, ...] = ()
    spaces: tuple[Space, ...] = ()
    limit: int = 4
    budget: int = 1500

    def words(self, message: Message) -> str:
        found = (message.at(path) for path in self.query)
        said = (checks.spelling(cut(each, TAKEN)) for each in found if each is not None)
        return " ".join(said)[: checks.MAX_QUERY].strip()


@contextmanager
def blamed(place: str) -> Iterator[None]:
    """Say where an error lies. Places nest, from the module down to the key."""
    try:
        yield
    except InputError as error:
        cause = str(error)
        rest = f", {cause.removeprefix('In ')}" if cause.startswith("In ") else f": {cause}"
        raise InputError(f"In {place}{rest}") from None


def table(given: object, known: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"It must be a table, not {type(given).__name__}.")
    for key in given:
        checks.name(key, "name")
        if known is not None and key not in known:
            raise InputError(f"{checks.shown(key)} is an unknown key. {advice(key, known)}")
    return dict(given)


def advice(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."


def switch(given: object) -> bool:
    if not isinstance(given, bool):
        raise InputError(f"It must be true or false, not {type(given).__name__}.")
    return given


def _names(given: object) -> tuple[str, ...]:
    if not (names := checks.several(given, "names", checks.MAX_LINKS)):
        raise InputError("The list is empty. To switch a rule off, set enabled = false.")
    return tuple(checks.name(each, "name") for each in names)


def _extract(given: object) -> dict[str, tuple[str, ...] | None]:
    """False takes away a field that a lower layer extracts."""
    paths = {}
    for name, path in table(given).items():
        with blamed(f"field {checks.shown(name)}"):
            paths[name] = None if path is False else checked_paths(path)
    return paths


_Checks = dict[str, Callable[[Any], Any]]
_SHARED: _Checks = {
    "enabled": switch,
    "message_types": _names,
    "more_message_types": _names,
    "condition": conditions.checked,
    "tags": checks.tags,
}
KEYS: dict[str, _Checks] = {
    "observe": {
        **_SHARED,
        "fact_kind": partial(checks.name, what="kind"),
        "space": partial(checks.word, vocabulary=Space),
        "classification": partial(checks.word, vocabulary=Classification),
        "phases": _names,
        "constants": table,
        "extract": _extract,
        "ref": checked_paths,
    },
    "enrich": {
        **_SHARED,
        "query": checked_paths,
        "kinds": partial(checks.words, vocabulary=Kind),
        "spaces": partial(checks.words, vocabulary=Space),
        "limit": partial(checks.count, what="limit", most=checks.MAX_HITS),
        "budget": partial(
            checks.count, what="budget", least=prompt_block.SMALLEST, most=checks.MAX_TEXT
        ),
    },
}
REQUIRED = {"observe": ("message_types", "fact_kind"), "enrich": ("message_types", "query")}


def checked_keys(section: str, given: object) -> dict[str, Any]:
    """What one layer says of a rule, which need not be all of it."""
    keys = {}
    for key, value in table(given, KEYS[section]).items():
        with blamed(key):
            keys[key] = KEYS[section][key](checks.document(value, "value"))
    return keys


def built(section: str, keys: dict[str, Any], *, capture: bool) -> ObserveRule | EnrichRule:
    """From the checked keys of all the layers."""
    keys = dict(keys)
    types = (*keys["message_types"], *keys.pop("more_message_types", ()))
    keys["message_types"] = tuple(dict.fromkeys(types))
    if section == "enrich":
        return EnrichRule(**keys)
    keys["classification"] = tier_in(keys.get("space", Space.PERSONAL), keys.get("classification"))
    keys["extract"] = {name: paths for name, paths in keys.get("extract", {}).items() if paths}
    rule = ObserveRule(**keys, capture=capture)
    for name in rule.extract.keys() & rule.constants.keys():
        raise InputError(f"The field {checks.shown(name)} is both extracted and constant.")
    if len(rule.extract) + len(rule.constants) > checks.MAX_LABELS:
        raise InputError(f"It has more than {checks.MAX_LABELS} fields, which is the limit.")
    return rule
