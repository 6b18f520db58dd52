"""The words of a text that could be a repository's paths and identifiers."""

import re
from enum import Enum, auto
from typing import NamedTuple

MOST = 60  # names in one text
SCANNED = 20_000  # characters of it


class Shape(Enum):
    PATH = auto()
    IDENTIFIER = auto()
    WORD = auto()
    """Such as "Learner". It is an identifier only where the code defines it."""


class Name(NamedTuple):
    text: str
    shape: Shape


_URL = re.compile(r"\b\w{2,12}://\S+")
_QUOTED = re.compile(r"`+([^`\n]{1,200})`+")
_TOKEN = re.compile(r"[\w.@+\[\]/\\-]+")
_IDENTIFIER = re.compile(r"(?<![\w-])--[a-z][a-z\d-]{2,60}|(?<!\w)[A-Za-z_]\w{2,80}(?!\w)", re.A)
_CODE_LIKE = re.compile(r"--.*|.*_.*|.*[a-z\d][A-Z].*|[A-Z]{2,}[a-z]{2,}.*")
_FILE = re.compile(r".*[^.]/.*|.*\w\.[A-Za-z]\w{0,11}|\.\w.*|\w+file")
_ENDING = re.compile(
    r".*\.(?:py|pyi|[cm]?[jt]sx?|md|rst|txt|json[lc]?|ya?ml|toml|go|rs|java|kt|rb|php|[ch]|cpp|cs|sh|sql|css|html|swift)"
)
_REMOVAL = r"(?:remov|delet|dropp|renam|replac|retir|inlin|deprecat|mov)(?:ed|ing)"
_BEFORE = re.compile(
    rf"(?:\b(?:{_REMOVAL}|remove|delete|rename|rid of|no more|formerly|used to be|instead of)"
    r"(?:\s+(?!(?:from|in|into|to|with|by|for|inside|under|of|so|because)\b)\S+){0,4}"
    r"|\b(?:moved|renamed|migrated|switched)\b[^.;]{0,60}\bfrom|\bold)\s+\W{0,2}\Z",
    re.IGNORECASE,
)
_AFTER = re.compile(
    rf"\W{{0,4}}\s(?:\w+\s)?(?:(?:is|are|was|were|has|have|been|got|now|being|will|be)\s)*"
    rf"(?:{_REMOVAL}\s(?:to|into|as)\b|no longer exists?|does(?: not|n.t) exist)"
    rf"|\W{{0,4}}\s(?:\w+\s)?(?:(?:is|are|was|were|has|have|been|got|now|being|will|be)\s)+"
    rf"(?:{_REMOVAL}|gone)\b",
    re.IGNORECASE,
)


def names_in(text: str) -> list[Name]:
    """With or without backticks. Most are no anchors: only the repository can tell."""
    text = _URL.sub(" ", text[:SCANNED])
    quoted = _QUOTED.findall(text)
    found = [Name(each, Shape.PATH) for each in quoted if " " in each and _FILE.fullmatch(each)]
    in_code = {word for each in quoted for word in _IDENTIFIER.findall(each)}
    for match in _TOKEN.finditer(text):
        token = match[0].rstrip(".-")
        token = (
            token.strip("[]") if token.count("[") != token.count("]") or token[:1] == "[" else token
        )
        is_path = len(token) <= 300 and bool(_FILE.fullmatch(token.replace("\\", "/")))
        found += [Name(token, Shape.PATH)] if is_path else []
        if not (is_path and (_ENDING.fullmatch(token) or re.search(r"[/\\]", token))):
            called = text.startswith("(", match.end()) or "." in token
            found += _identifiers(token, in_code, called)
    return list(dict.fromkeys(found))[:MOST]


def _identifiers(token: str, in_code: set[str], called: bool) -> list[Name]:
    return [
        Name(word, Shape.IDENTIFIER if is_code else Shape.WORD)
        for word in _IDENTIFIER.findall(token)
        if (is_code := called or word in in_code or bool(_CODE_LIKE.fullmatch(word)))
        or word[0].isupper()
    ]


def mentions(name: str, text: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text)) if name in text else []


def reports_removal(name: str, text: str) -> bool:
    """Whether the text itself says that this is gone, or is to go. It knows English wordings."""
    return any(
        _BEFORE.search(text[max(each.start() - 150, 0) : each.start()])
        or _AFTER.match(text, each.end())
        for each in mentions(name, text)
    )
