"""Merge what Doxa, the host and the operator declare into one set of rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from doxa.core import checks
from doxa.core.errors import InputError
from doxa.core.settings import deep_merge
from doxa.observations.rules import observe_rule
from doxa.observations.rules.observe_rule import EnrichRule, ObserveRule, blamed, table

_SWITCHES = ("enabled", "capture")
_KEYS = (*_SWITCHES, *observe_rule.KEYS)
_WRAPPER = "memarium"  # Doxa's section in a module's own configuration


@dataclass(frozen=True)
class Rules:
    observe: list[ObserveRule] = field(default_factory=list)
    enrich: list[EnrichRule] = field(default_factory=list)
    dormant: list[str] = field(default_factory=list)
    """The operator's overrides of what nobody declares here. Another host may."""


@dataclass
class _Module:
    declared: bool
    """By Doxa or by this host."""
    switches: dict[str, bool] = field(default_factory=dict)
    rules: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    replaced: set[tuple[str, str]] = field(default_factory=set)


def compiled(shipped: object, hosted: object, operators: object) -> Rules:
    modules: dict[str, _Module] = {}
    for layer, declared in ((shipped, True), (hosted, True), (operators, False)):
        with blamed("the modules"):
            named = table(layer)
        for name, given in named.items():
            with blamed(f"module {checks.shown(name)}"):
                _overlay(modules.setdefault(name, _Module(declared)), given)
    found = Rules()
    for name, module in modules.items():
        if not (module.declared or module.rules):
            found.dormant.append(name)
        for section, rule in module.rules:
            with blamed(f"module {checks.shown(name)}, rule {checks.shown(rule)}"):
                _add(found, name, module, section, rule)
    return found


def _overlay(module: _Module, given: object) -> None:
    keys = table(given)
    if _WRAPPER in keys:  # then the other keys are the module's own business
        keys = {key: keys[key] for key in _KEYS if key in keys} | table(keys[_WRAPPER])
    for key, value in table(keys, _KEYS).items():
        if key in _SWITCHES:
            with blamed(key):
                module.switches[key] = observe_rule.switch(value)
        else:
            _overlay_rules(module, key, value)


def _overlay_rules(module: _Module, section: str, given: object) -> None:
    if isinstance(given, list | tuple):  # as any list does, it replaces what was there
        for place in [place for place in module.rules if place[0] == section]:
            module.replaced.add(place)
            del module.rules[place]
        given = _named(given)
    with blamed(section):
        named = table(given)
    for name, rule in named.items():
        with blamed(f"rule {checks.shown(name)}"):
            keys = observe_rule.checked_keys(section, rule)
        merged = deep_merge(module.rules.get((section, name), {}), keys)
        if "condition" in keys:  # parts of two conditions would not make one
            merged["condition"] = keys["condition"]
        module.rules[section, name] = merged


def _named(listed: list[Any] | tuple[Any, ...]) -> dict[str, object]:
    """By the kind that each records, or else by its place, so that an override can find it."""
    named: dict[str, object] = {}
    for place, rule in enumerate(listed, 1):
        kind = rule.get("fact_kind") if isinstance(rule, Mapping) else None
        name = kind if isinstance(kind, str) and kind.strip() else "rule"
        while name == "rule" or name in named:
            name += f"-{place}"
        named[name] = rule
    return named


def _add(found: Rules, name: str, module: _Module, section: str, rule: str) -> None:
    keys = module.rules[section, rule]
    if lacking := [key for key in observe_rule.REQUIRED[section] if key not in keys]:
        if module.declared and (section, rule) not in module.replaced:
            others = [other for _, other in module.rules if other != rule]
            hint = (
                f" If it is an override, no rule has that name. {observe_rule.advice(rule, others)}"
            )
            raise InputError(f"It lacks {' and '.join(lacking)}.{hint if others else ''}")
        found.dormant.append(f"{name}.{rule}")
        return
    enabled = module.switches.get("enabled", True) and keys.get("enabled", True)
    keys = keys | {"module": name, "name": rule, "enabled": enabled}
    built = observe_rule.built(section, keys, capture=module.switches.get("capture", False))
    if isinstance(built, ObserveRule):
        found.observe.append(built)
    else:
        found.enrich.append(built)
