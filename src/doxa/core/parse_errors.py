"""What the parsers that Doxa borrows raise for bad input, and what they fail to say of it."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

# msgspec also fails on bytes that are not UTF-8, and on deep nesting even in a field that it skips.
BAD_JSON = msgspec.DecodeError, UnicodeError, RecursionError

_NO_BREAK = re.compile(r"^[ \t]*(?:- ?)?(?:[\w.\"'-]+ ?[:=]? ?)?\xa0")
# tomllib's time and memory grow with the square of the parts in a dotted key.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){100}""")


def load_toml(document: str, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """Any fault is a ValueError, as tomllib's own are, and `int`'s for thousands of digits."""
    with suppress(RecursionError):
        if not _LONG_KEY.search(document):
            return tomllib.loads(document, parse_float=parse_float)
    raise ValueError("it is nested too deeply")


def unseen_cause(document: str) -> str:
    """Text from a web page may hold no-break spaces. TOML and YAML then blame something else."""
    for number, line in enumerate(document.split("\n"), 1):
        if _NO_BREAK.match(line):
            return f" Line {number} holds a no-break space: make it a plain one."
    return ""
