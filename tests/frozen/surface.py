"""The public interface, one fact to a line. `python -m tests.frozen.surface` pins what is new."""

import dataclasses
import enum
import inspect
import json
import pkgutil
import re
import typing
from pathlib import Path

import anyio
import msgspec
import typer

import doxa
from doxa.api.awaited.layer import AsyncVerbs
from doxa.doors.cli import app
from doxa.doors.http.openapi import describe
from doxa.doors.mcp import Server

PINNED = Path(__file__).with_name("interface")
ROOT = Path(__file__).parents[2]
ADAPTERS = (
    "doxa.doors.hooks.main",
    "doxa.doors.langgraph.DoxaStore",
    "doxa.doors.openai_agents.DoxaRunner",
    "doxa.doors.pydantic_ai.DoxaMemory",
)


def library():
    """The exported names, and every class that their calls and fields lead to."""
    waiting, seen = [each for name in doxa.__all__ if _is_ours(each := getattr(doxa, name))], set()
    yield from (f"doxa.{name}" for name in doxa.__all__)
    while waiting:
        if (thing := waiting.pop()) not in seen and not thing.__name__.startswith("_"):
            seen.add(thing)
            describing = _class if inspect.isclass(thing) else _function
            yield from describing(thing.__name__, thing, waiting)


def _class(name, kind, waiting):
    if issubclass(kind, enum.Enum):
        yield from (f"{name} = {each.value}" for each in kind)
        return
    yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:] if _is_exported(base))
    if dataclasses.is_dataclass(kind) or issubclass(kind, msgspec.Struct):
        for field, hint in typing.get_type_hints(kind).items():
            yield f"{name}.{field}"
            waiting += _ours(hint)
    made_by_doxa = "context" in getattr(kind.__init__, "__annotations__", ())  # as `Doxa.spaces` is
    if _is_exported(kind) and inspect.isfunction(kind.__init__) and not made_by_doxa:
        yield from _function(name, kind.__init__, waiting)
    for member, value in inspect.getmembers(kind):
        if not member.startswith("_") and issubclass(kind, AsyncVerbs):
            yield f"{name}.{member}"  # its arguments are its namesake's
        elif not member.startswith("_") and isinstance(value, property):
            yield f"{name}.{member}"
            waiting += _ours(typing.get_type_hints(value.fget).get("return"))
        elif not member.startswith("_") and inspect.isroutine(value) and _is_ours(value):
            yield from _function(f"{name}.{member}", value, waiting)


def _function(name, function, waiting):
    generated = inspect.unwrap(function).__code__.co_filename.startswith("<")
    hints = {} if generated else typing.get_type_hints(function)
    waiting += _ours(hints.get("return"))
    yield f"{name}()"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, each in enumerate(parameters, 1):
        if each.kind is each.VAR_KEYWORD and typing.get_origin(hints.get(each.name)):
            [options] = typing.get_args(hints[each.name])
            names = typing.get_type_hints(options) if _is_ours(options) else ()
            yield from (f"{name}({option}=)" for option in names)
        else:
            position = "" if each.kind is each.KEYWORD_ONLY else f"{place}: "
            yield f"{name}({position}{each.name}{_default(each.default)})"


def _default(value):
    if value is inspect.Parameter.empty:
        return ""
    return f"={value!r}" if isinstance(value, str | int | float | None) else "="


def _ours(hint):
    inner = [kind for each in typing.get_args(hint) for kind in _ours(each)]
    return [hint, *inner] if inspect.isclass(hint) and _is_ours(hint) else inner


def _is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("doxa.")


def _is_exported(kind):
    return kind.__name__ in doxa.__all__


def cli(command=None, path="doxa"):
    command = command or typer.main.get_command(app)
    yield path
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        names = [*each.opts, *each.secondary_opts]
        names = [f"<{arguments.index(each) + 1}: {each.name}>"] if each in arguments else names
        facts = ["required"] * each.required + ["flag"] * getattr(each, "is_flag", False)
        facts += ["repeated"] * (each.multiple or each.nargs < 0)
        facts += [f"default {each.default}"] * bool(each.default)
        yield from (" ".join([path, name, *facts]) for name in names)
    for name, inner in getattr(command, "commands", {}).items():
        yield from cli(inner, f"{path} {name}")


def mcp():
    for tool in anyio.run(Server(None).list_tools):
        yield from _schema(tool.name, tool.input_schema)


def http():
    described = describe()
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route
            for each in operation.get("parameters", ()):
                yield f"{route} header {each.get('name') or each['$ref'].rpartition('/')[2]}"
            bodies = {"takes": operation.get("requestBody"), "gives": operation["responses"]["200"]}
            for word, body in bodies.items():
                for content in (body or {}).get("content", {}).values():
                    yield from _schema(f"{route} {word}", content.get("schema", {}), needs=False)
    for name, schema in described["components"]["schemas"].items():
        yield from _schema(name, schema, needs=name.endswith("Request"))


def _schema(name, schema, *, needs=True):
    options = schema.get("anyOf") or schema.get("oneOf") or ()
    for option in options:
        chosen = option.get("properties", {}).get("op", {}).get("const")
        yield from _schema(f"{name} {chosen}" if chosen else name, option, needs=needs)
    if kind := schema.get("$ref", "").rpartition("/")[2] or schema.get("type"):
        yield f"{name}: {kind}"
    yield from (f"{name} = {value}" for value in schema.get("enum", ()))
    if schema.get("default") is not None:
        yield f"{name} default {json.dumps(schema['default'])}"
    if isinstance(schema.get("items"), dict):
        yield from _schema(f"{name}[]", schema["items"], needs=needs)
    for field, inner in schema.get("properties", {}).items():
        yield from _schema(f"{name}.{field}", inner or {"type": "any"}, needs=needs)
    yield from (f"{name}.{field} required" for field in schema.get("required", ()) if needs)


def settings():
    """Each name that a config file may have, and the environment's variables."""
    yield from _names("", msgspec.to_builtins(doxa.Settings()))
    page = (ROOT / "docs/reference/settings.md").read_text(encoding="utf-8")
    yield from re.findall(r"DOXA_[A-Z_]+", page)


def _names(table, values):
    for name, value in values.items():
        yield f"{table}{name}"
        yield from _names(f"{table}{name}.", value) if isinstance(value, dict) else ()


def adapters():
    """What is imported from `doxa.doors`, or is named in a host's settings."""
    for path in ADAPTERS:
        thing = pkgutil.resolve_name(path)
        members = vars(thing) if inspect.isclass(thing) else {"__init__": thing}
        for member, value in members.items():
            if inspect.isfunction(value) and (member == "__init__" or member[0] != "_"):
                yield from _function(f"{path}.{member}".removesuffix(".__init__"), value, [])


def typescript():
    """The npm package's exports, its methods with their arguments, and its options."""
    source = ROOT / "clients/typescript/src"
    exported = (source / "index.ts").read_text(encoding="utf-8")
    for names in re.findall(r"\{(.*?)\}", exported, re.DOTALL):
        yield from re.findall(r"[A-Z]\w+", names)
    text = "".join(file.read_text(encoding="utf-8") for file in sorted(source.glob("*.ts")))
    for name, body in re.findall(r"^export \w+ (\w+)(.*?)^\}", text, re.DOTALL | re.MULTILINE):
        if name in ("Verbs", "DoxaClient"):
            for method, given in re.findall(r"^  (\w+)\((.*)\).* \{$", body, re.MULTILINE):
                arguments = enumerate(re.findall(r"(\w+): ", given), 1)
                yield from (f"{name}.{method}({place}: {each})" for place, each in arguments)
        elif name.endswith("Options"):
            yield from (f"{name}.{each}" for each in re.findall(r"^  (\w+)\?:", body, re.MULTILINE))
    yield from re.findall(r"export function (\w+)", (source / "ai-sdk.ts").read_text("utf-8"))


DOORS = {door.__name__: door for door in (library, cli, mcp, http, settings, adapters, typescript)}

if __name__ == "__main__":
    PINNED.mkdir(exist_ok=True)
    for name, facts in DOORS.items():
        file = PINNED / f"{name}.txt"
        pinned = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
        lines = "".join(f"{fact}\n" for fact in sorted({*pinned, *facts()}))
        file.write_text(lines, encoding="utf-8")
