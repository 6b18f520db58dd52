"""Masking secrets, before a text is stored, embedded or logged."""

import re
from collections.abc import Iterable

from doxa.text import secret_names, secret_shapes
from doxa.text.secret_shapes import Span

MASK = "[secret]"

# Masking one secret can uncover the edge of the next. A fixed number keeps the time linear.
_PASSES = 4
_FINDERS = (*secret_shapes.FINDERS, *secret_names.FINDERS)
# Most texts hold no finder's hint, and cost one search.
_ANY_HINT = re.compile("|".join(hint.pattern for hint, _ in _FINDERS))


def mask(text: str) -> tuple[str, list[str]]:
    """The text with each secret replaced whole, and the kinds found, once each and in order."""
    kinds: list[str] = []
    for _ in range(_PASSES):
        lowered = text.lower()
        if not _ANY_HINT.search(lowered):
            break
        spans = [span for hint, find in _FINDERS if hint.search(lowered) for span in find(text)]
        if not spans:
            break
        text = _replace(text, spans, kinds)
    return text, kinds


def mask_value(name: str, value: str) -> tuple[str, list[str]]:
    """An attribute's value: masked whole if its name says that it is a secret, else as a text."""
    kind = secret_names.kind_of_attribute(name, value)
    return (MASK, [kind]) if kind else mask(value)


def _replace(text: str, spans: Iterable[Span], kinds: list[str]) -> str:
    pieces, position = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [text[position:start], MASK]
            if kind not in kinds:
                kinds.append(kind)
        position = max(position, end)
    return "".join([*pieces, text[position:]])
