"""Put back the apostrophes that people leave out when they text."""

import re

_TYPED = re.compile(
    r"""`[^`]{,2000}`
    |(?<![\w/.'’-])(?:(?P<i>[Ii])(?P<short>m|ve)(?=\ [^\W_])
        |(?P<verb>do|does|did|is|are|was|were|ca|could|should|would|have|has)nt(?=[\ ,.!]|$))""",
    re.VERBOSE,
)
_GERMAN = re.compile(r"\b(?:ich|und|ist|der|das|wir|nicht|mein\w*)\b", re.IGNORECASE)  # "im Mai"


def with_apostrophes(text: str) -> str:
    """So "im" becomes "I'm", and "dont" becomes "don't". Code in backticks stays as it is."""

    def mended(found: re.Match[str]) -> str:
        if found["verb"]:
            return f"{found['verb']}n't"
        return f"I'{found['short']}" if found["i"] else found[0]

    return text if _GERMAN.search(text) else _TYPED.sub(mended, text)
