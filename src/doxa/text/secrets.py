"""Masking secrets, before a text is stored, embedded or logged."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doxa.text.secret_shapes import Finder, Span

MASK = "[secret]"

# Masking one secret can uncover the edge of the next. A fixed number keeps the time linear.
_PASSES = 4


def mask(text: str) -> tuple[str, list[str]]:
    """The text with each secret replaced whole, and the kinds found, once each and in order."""
    from doxa.text.secret_hints import ANY_HINT  # a process that only reads never compiles it

    kinds = list[str]()
    for _ in range(_PASSES):
        lowered = text.lower()
        if not ANY_HINT.search(lowered):
            break
        hinted = (find for hint, find in _finders() if hint.pattern.search(lowered))
        spans = [span for find in hinted for span in find(text)]
        if not spans:
            break
        text = _replace(text, spans, kinds)
    return text, kinds


def mask_value(name: str, value: str) -> tuple[str, list[str]]:
    """An attribute's value: masked whole if its name says that it is a secret, else as a text."""
    from doxa.text import secret_names, secret_phrases

    kind = secret_names.kind_of_attribute(name, value)
    kind = kind or secret_phrases.kind_of_attribute(name, value)
    return (MASK, [kind]) if kind else mask(value)


@cache
def _finders() -> list["Finder"]:
    from doxa.text import secret_names, secret_phrases, secret_shapes

    return [*secret_shapes.FINDERS, *secret_names.FINDERS, *secret_phrases.FINDERS]


def _replace(text: str, spans: Iterable["Span"], kinds: list[str]) -> str:
    pieces, position = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [text[position:start], MASK]
            if kind not in kinds:
                kinds.append(kind)
        position = max(position, end)
    return "".join([*pieces, text[position:]])
