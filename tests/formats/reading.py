"""Read bytes as an import would."""

import io
import json

from doxa import InputError, Turn
from doxa.formats.base import Hints, ImportedStatement, Source
from doxa.formats.files.lines import head
from doxa.formats.statements import TEXT
from doxa.formats.structured import FORMATS


def source(data, name="file"):
    data = data if isinstance(data, str | bytes) else json.dumps(data, ensure_ascii=False)
    data = data if isinstance(data, bytes) else data.encode()
    return Source(name, name, len(data), lambda: io.BytesIO(data))


def jsonl(*records):
    lines = (r if isinstance(r, str) else json.dumps(r, ensure_ascii=False) for r in records)
    return "".join(f"{line}\n" for line in lines)


def recognised(data, name="file"):
    file = source(data, name)
    return next((f for f in (*FORMATS, TEXT) if f.recognises(head(file), file)), None)


def found(data, expected, name="file", **hints):
    kind = recognised(data, name)
    assert kind.name == expected
    return list(kind.read(source(data, name), Hints(**hints)))


def items(data, expected, name="file", **hints):
    return [item for _, item in found(data, expected, name, **hints)]


def texts(data, expected, name="file"):
    """What each item says. For a problem, its number."""
    return [
        number if isinstance(item, InputError) else getattr(item, "statement", item).text
        for number, item in found(data, expected, name)
        if isinstance(item, InputError | Turn | ImportedStatement)
    ]
