"""Find what a user states about their health or safety, even inside a request or a question."""

import re
from collections.abc import Iterator

from doxa.conversations.rules.topics import bears_on_safety
from doxa.sessions.rules.gate.sentences import pieces
from doxa.text.speakers import attribute

LONGEST = 400  # characters: anything longer is a paste

_ASKS = re.compile(
    r"""(?:what|how|why|when|where|which|who|is|are|am|do|does|can|could|should|would|will|if|tell
    |give|show|help|explain|write|find|list|remind|i\ want|i\ need|i['’]d\ like)\b|.*\?$""",
    re.IGNORECASE | re.VERBOSE,
)
_UNMARKED = re.compile(r"(?:^|(?<=, )|(?<=and )|(?<=but ))i(m|ve)\b")  # typed with no apostrophe
_GROUNDS = re.compile(
    r"(?:,|\b(?:because|since|as|but|given(?: that)?)) (?=(?:i|my)\b)", re.IGNORECASE
)


def safety_statements(own: str) -> Iterator[str]:
    """Each as a fact about "the user". The gate would rather miss one than keep junk."""
    for piece in pieces(own):
        if piece.unfit or len(piece.text) > LONGEST:
            continue
        stated = [said := _UNMARKED.sub(r"I'\1", piece.text)]
        if _ASKS.match(said):  # "What can I bake, given that I am coeliac?"
            stated = [re.split("[,?]", each)[0] for each in _GROUNDS.split(said)[1:]]
        for text in filter(bears_on_safety, stated):
            if (fact := attribute(text, "the user")) != text and not _ASKS.match(text):
                yield fact
