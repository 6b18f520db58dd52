"""The public interface, one fact to a line. `python -m tests.frozen.surface` pins it again."""

import dataclasses
import enum
import inspect
import json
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
            yield from (f"{name}({option}=)" for option in typing.get_type_hints(options))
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


DOORS = {door.__name__: door for door in (library, cli, mcp, http)}

if __name__ == "__main__":
    PINNED.mkdir(exist_ok=True)
    for name, facts in DOORS.items():
        lines = "".join(f"{fact}\n" for fact in sorted(set(facts())))
        (PINNED / f"{name}.txt").write_text(lines, encoding="utf-8")
