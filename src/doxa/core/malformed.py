"""What the parsers that Doxa borrows raise for bad input, and what they fail to say of it."""

import re

import msgspec

# msgspec also fails on bytes that are not UTF-8, and on deep nesting even in a field that it skips.
BAD_JSON = msgspec.DecodeError, UnicodeError, RecursionError

_NO_BREAK = re.compile(r"^[ \t]*(?:- ?)?(?:[\w.\"'-]+ ?[:=]? ?)?\xa0")


def unseen_cause(document: str) -> str:
    """Text from a web page may hold no-break spaces. TOML and YAML then blame something else."""
    for number, line in enumerate(document.split("\n"), 1):
        if _NO_BREAK.match(line):
            return f" Line {number} holds a no-break space: make it a plain one."
    return ""
