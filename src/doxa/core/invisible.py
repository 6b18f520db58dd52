"""Take out of shown text the characters that a model reads and a person cannot see."""

import re

# The only standard use of tag characters: the flags of England, Scotland and Wales.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)
# Tags, direction controls, zero-width spaces, soft hyphens, fillers and invisible operators.
_INVISIBLE = re.compile(
    f"({_FLAGS})|[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e00ff\U000e01f0-\U000e0fff]"
)
# Joiners and variation selectors, which Persian, Indic scripts, ideographs and emoji need.
_SHAPING = re.compile("[\u180b-\u180d\u180f\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]+")
_LONGEST_SHAPING = 2  # an emoji's selector, then a joiner. A longer run can only hide data.


def strip_invisible(text: str) -> str:
    """Return the text without invisible characters, but for those that shape their neighbours."""
    if text.isascii():
        return text
    return _SHAPING.sub(_if_it_shapes, _INVISIBLE.sub(r"\1", text))


def _if_it_shapes(run: re.Match[str]) -> str:
    text, start, end = run.string, run.start(), run.end()
    neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
    return run[0] if len(run[0]) <= _LONGEST_SHAPING and not neighbours.isascii() else ""
