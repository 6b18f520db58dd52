"""Find what a user states about their health or safety, even inside a request or a question."""

import re
from collections.abc import Iterator

from doxa.conversations.rules.topics import bears_on_safety
from doxa.sessions.rules.gate.sentences import pieces
from doxa.text.speakers import attribute
from doxa.text.spelling import with_apostrophes

LONGEST = 400  # characters: anything longer is a paste

_ASKS = re.compile(
    r"""(?:what|how|why|when|where|which|who|is|are|am|do|does|can|could|should|would|will|if|tell
    |give|show|help|explain|write|find|list|remind|i\ want|i\ need|i['’]d\ like)\b|.*\?$""",
    re.IGNORECASE | re.VERBOSE,
)
_UNSAID = re.compile(  # where "I'm" is left out, as in "allergic to nuts btw" or "coeliac here"
    r"""(?:(?:very|severely|highly|also|type\ [12]|\d+\ (?:weeks|months))\ )?
    (?:allergic|(?:\w+\ )intolerant|co?eliac|diabetic|asthmatic|epileptic|pregnant)
    (?:\ (?:to|here|btw|so|since|with)\b|[,.!]|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_GROUNDS = re.compile(
    r"(?:,|\b(?:because|since|as|but|given(?: that)?)) (?=(?:i|my)\b)", re.IGNORECASE
)


def safety_statements(own: str) -> Iterator[str]:
    """Each as a fact about "the user". The gate would rather miss one than keep junk."""
    for piece in pieces(with_apostrophes(own)):
        if piece.unfit or len(piece.text) > LONGEST:
            continue
        said = piece.text
        stated = [f"I'm {said[0].lower()}{said[1:]}" if _UNSAID.match(said) else said]
        if _ASKS.match(said):  # "What can I bake, given that I am coeliac?"
            stated = [re.split("[,?]", each)[0] for each in _GROUNDS.split(said)[1:]]
        for text in filter(bears_on_safety, stated):
            if (fact := attribute(text, "the user")) != text and not _ASKS.match(text):
                yield fact
