"""Cut a statement into tokens for the judge. Unlike search terms, these keep every small word."""

import unicodedata
from dataclasses import dataclass

import regex

from doxa.text import values
from doxa.text.lexicon import sense
from doxa.text.terms import UNSPACED

_SPELLINGS = [
    (regex.compile(pattern, regex.IGNORECASE), plain)  # twice as quick here as `re`
    for pattern, plain in {
        r"\bcan't\b|\bcannot\b|\b(?:is|are|am) unable to\b": "can not",
        r"\b(?:is|are|am) able to\b": "can",
        r"\bwon't\b": "will not",
        r"n't\b": " not",
        r"'re\b": " are",
        r"'m\b": " am",
        r"'ve\b": " have",
        r"'ll\b": " will",
        r"\b(it|he|she|that|there)'s\b": r"\1 is",
        r"\b(?:has|have|needs?|ought|(?:is|are) required) to\b": "must",
        r"\bno longer\b|\bused to(?= be\b| live\b| work\b| have\b| use\b)": "now not",
        r"\bagain\W*$": "now",
        r"\bany (?:more|longer)\b": "anymore",
        r"\bno[ -]one\b": "nobody",
        r"\bfrom now on\b|\bthese days\b|\bgoing forward\b|\bas of (?:now|today)\b": "now",
        r"\binstead of\b|\brather than\b|\bin place of\b|\bin favou?r of\b": "instead-of",
        r"\bas well(?! as)\b|\bin addition\b": "also",
        r"\b(?:went|gone) (?:up|down)(?= to\b| from\b)": "changed",
        r"\b(?:brought|put) (?:forward|back)\b": "changed",
        r"\b(?:took|taken) over from\b": "replaced",
        r"\b(?:has |have )?(?:took|taken) over as\b": "is now",
        r"\b(?:took|taken) over\b": "now owns",
        r"\b(?:passed|gone|handed|handed over) to\b": "transferred to",
        r"\bover to\b": "to",
        r"^\W*(?:update|correction|edit)\s*:": "now",
        r"\b(?:gave|given) up\b": "quit",
        r"(?<!the )(?<!is )\bleft(?= (?:the|his|her|my|our)\b| (?-i:[A-Z]))": "abandoned",
        r"\bfor good\b": "now",
        r"\bup to\b|\bat most\b|\b(?:no|not) more than\b": "maximum",
        r"\bat least\b|\b(?:no|not) (?:less|fewer) than\b": "minimum",
        r"\bfar (?:away )?from\b": "far",
        r"\bclose to\b|\bnext to\b": "near",
        r"\bhalf of\b": "50% of",
        r"\ba quarter of an hour\b": "15 minutes",
        r"\ba quarter of\b": "25% of",
        r"\ba third of\b": "33.3% of",
        r"\b(has|have) got\b": r"\1",
        r"\bout of(?= (?:stock|service|use|scope|production)\b)": "not in",
        r"\bsold out\b": "not in stock",
        r"\b(was|were|been) (?:shut down|turned off|sunset)\b": r"\1 decommissioned",
        r"\bcalled off\b": "cancelled",
        r"\b(?:got|brought)( .{1,40}?) down to\b": r"reduced\1 to",
        r"\bhalf an? (?=second|minute|hour|day|year)": "0.5 ",
        r"\babout (?=\d|an? (?:second|minute|hour|day|week|month|year))": "roughly ",
        r"\bper cent\b": "percent",
    }.items()
]
_PIECE = regex.compile(rf"现在|{UNSPACED}|[,;:=](?=\s|$)|=|(?:(?!{UNSPACED}|[,;:](?:\s|$)|=)\S)+")
_EDGES = "\"'`“”‘’«»()[]{}!?¿¡。，、；：！？"
_PLAIN = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}']+|\p{Lu}")
_DECORATION = regex.compile(r"[\p{So}\p{Sk}\p{Pd}\p{Cf}\p{M}]+")  # emoji and dashes
_COMPOUND = regex.compile(r"(?:\p{L}+|\d+(?=-\p{Ll}{3}))(?:-\p{L}+)+")


@dataclass(frozen=True)
class Token:
    text: str
    word: str
    """In lower case. Empty for a value, a name or part of a compound: those are never grammar."""
    key: str
    """Equal for tokens that mean the same."""
    dimension: str = ""
    """What a value measures."""
    named: bool = False


def tokens(text: str) -> list[Token]:
    pieces, compounded = _pieces(text)
    # In a statement that is shouted, or titled, capitals mark nothing.
    cased = sum(piece[0].islower() for piece in pieces) > 0 or len(pieces) < 3
    found, place = [], 0
    while place < len(pieces):
        if value := values.read(pieces, place):
            spelled = " ".join(pieces[place : place + value.width])
            found.append(Token(spelled, "", f"{value.amount} {value.dimension}", value.dimension))
        else:
            piece = pieces[place]
            plain = piece.lower() if piece.isalpha() and not cased else piece
            found.append(_word(plain, first=not place, bound=place in compounded))
        place += value.width if value else 1
    return found


def _pieces(text: str) -> tuple[list[str], set[int]]:
    """The pieces, and the places of those that were joined by hyphens."""
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    pieces: list[str] = []
    compounded: set[int] = set()
    for raw in _PIECE.findall(values.spelled_out(text)):
        piece = raw.rstrip(_EDGES + ".").lstrip(_EDGES)
        if piece.lower().endswith("'s"):
            pieces += [piece[:-2], "'s"] if piece[:-2] else ["'s"]
        elif _COMPOUND.fullmatch(piece) and not piece.lower().startswith(("non-", "instead-")):
            parts = piece.split("-")
            compounded.update(range(len(pieces), len(pieces) + len(parts)))
            pieces += parts
        elif piece and not _DECORATION.fullmatch(piece):
            pieces.append(piece)
        if raw.endswith((".", "!")) and len(piece) > 3 and piece.islower():
            pieces.append(";")
    return pieces[:-1] if pieces[-1:] == [";"] else pieces, compounded


def _word(piece: str, *, first: bool, bound: bool) -> Token:
    lower = piece.casefold()
    if lower in (",", ";", ":", "=", "'s", "instead-of"):
        return Token(piece, lower, lower)
    if lower.startswith("non-"):
        return Token(piece, "", sense(lower.replace("-", "")))
    if lower in ("not", "never", "no", "only", "always"):  # often in capitals, for stress
        return Token(piece, "" if bound else lower, lower)
    if not _PLAIN.fullmatch(piece):
        return Token(piece, "", sense(lower) if piece.isalpha() else lower, named=True)
    named = piece[0].isupper() and not first and piece != "I"
    return Token(piece, "" if bound or named else lower, sense(lower), named=named)
