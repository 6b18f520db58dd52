"""Secrets that their name gives away: in assignments, headers, flags and sentences."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from doxa.text import secret_values as values
from doxa.text.secret_hints import Hint
from doxa.text.secret_shapes import Finder, Span

# The fewest characters in a value that only its looks show to be a secret.
_MIN_PASSWORD = 6
_MIN_TOKEN = 8
_MIN_KEY = 20
_LONGEST_STEM = 32  # characters before "password" or "key" that are read as part of the name


class Trust(Enum):
    """How far a name alone shows that its value is a secret."""

    SURE = auto()
    VAGUE = auto()
    FAINT = auto()


class Name(NamedTuple):
    kind: str
    trust: Trust


_ENDING = (
    r"(?:pass(?:[_ -]?(?:word|phrase|code)|wd|wort)?|pwd?|secret|token|key|credentials?|auth)"
    r"(?:[_-]?(?:base|value|prod|dev|test|live|old|new|confirmation|\d{1,2}))?"
)
# By the words of a name, joined with spaces. The first that matches its end decides.
_NAMES = [
    (re.compile(rf"(?:{ending})(?: ?(?:base|value|prod|dev|test|live|old|new|conf\w+))?$"), name)
    for ending, name in (
        (r"\b(?:public|pub|primary|foreign|cache|sort|partition|idempotency|s3) key", None),
        (r"\b(?:page|next|continuation|sync|eos|bos|pad|unk|stop|max|per) token", None),
        (r"pass ?(?:word|phrase|code)|passwd|passwort", Name("password", Trust.SURE)),
        (
            r"\b(?:db|user|admin|root|smtp|mail|ftp|ssh|redis|mysql|pg) ?(?:pass|pwd?)",
            Name("password", Trust.SURE),
        ),
        (r"\b(?:pass|pwd?)", Name("password", Trust.VAGUE)),
        (r"(?:api|access|auth|subscription) ?key", Name("API key", Trust.SURE)),
        (r"(?:private|signing|encryption|master|doxa) ?key", Name("private key", Trust.SURE)),
        (
            r"secret ?key|(?:client|app|api|jwt|session|webhook|signing|auth) ?secret",
            Name("secret", Trust.SURE),
        ),
        (r"(?:access|auth|api|refresh|bearer|bot|session) ?token", Name("token", Trust.SURE)),
        (r"secret|credentials?|\bauth", Name("secret", Trust.VAGUE)),
        (r"token", Name("token", Trust.VAGUE)),
        (r"\bkey", Name("API key", Trust.FAINT)),
    )
]
_STEM = re.compile(r" [A-Za-z]+|[\w.-]*", re.ASCII)  # matched backwards from a name's ending
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+(?:(?<=s)3)?")

_OWNER = r"(?: (?:for|of|to|on|at)(?: [\w.@'’-]{1,40}){1,4}?)?"
_HEAD = re.compile(
    rf"""(?P<name>{_ENDING})(?![a-z0-9_])(?:
      (?P<sign>(?:\\?["'`]\]?|\*\*)?(?::[ ]?(?:str|string)[ ]?(?==))?
               [ \t]{{0,20}}(?::=|=>|=(?!=)|[:：](?!:))(?:\*\*(?=[ ]))?[ \t]{{0,20}})
    | (?P<tag>>(?=[^<>\n]{{1,200}}</))
    | (?P<said>{_OWNER.replace(" ", "[ ]")}
               (?::|(?:['’]s|[ ](?:is|was|has[ ]been|will[ ]be|to))
                    (?:[ ](?:now|still|just|currently|set[ ]to|(?:changed|reset)[ ]to)){{0,2}}:?)
               [ ]{{1,3}})
    | (?P<space>[ ]{{1,3}})
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_VALUE = re.compile(
    r"""[bru]?(?:\"{3}(?P<a>[^"]+)\"{3} | "(?P<b>(?:\\.|[^"\\\n])*+)" | '(?P<c>(?:\\.|[^'\\\n])*+)')
    | `(?P<d>[^`\n]*+)` | \\"(?P<e>(?:(?!\\").)*+)\\" | [“‘](?P<f>[^“”‘’\n]*+)[”’]
    | \*\*(?P<g>[^\s*]++)\*\*
    | ["']?(?P<bare>(?:(?![&;,][\w.-]{1,40}=|</|\\[n"]|["'`](?!\w)|[,;]["'])[^\s。，])++)""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[ \t]*(?:$|[\r\n,;.)}\"'`#]|\\n|(?:and|but|for|on|now|so)\b)")
_PHRASE = re.compile(r"\w[\w-]{0,40}+(?: [\w-]{1,40}+){1,24}+(?=$|[\r\n,;.])")
_YAML_PHRASE = re.compile(
    r"(?:\w[\w!-]{0,40}+(?: [\w!-]{1,40}+){1,24}+|[a-z]{1,40}+(?:_[a-z]{1,40}+){1,8}+)(?=$|[\r\n])"
)

_SCHEME = re.compile(
    r"""(?i:(?P<header>authorization\\?["']?\]?[ ]?[:=,][ ]{0,3}(?:f?\\?["'])?)
            (?:(?:bearer|basic|token|bot|apikey|negotiate)[ ]{1,3})?
         |\bbearer[ ]{1,3})
        (?P<value>[\w.+/~:|-]*[\w+/~-]=*)""",
    re.VERBOSE | re.ASCII,
)
_COMMAND = re.compile(
    r"""(?:\bcurl\b[^\n]{0,200}?[ ](?:-u[ ]?|--user[ =])["']?[^\s:]{1,64}:
         |\b(?:mysql|mariadb)\w{0,5}[ ](?:[^\n]{0,200}?[ ])??-p["']?
         |\bsshpass[ ]-p[ ]?["']?
         |(?i:\bidentified[ ]by[ ]')
    )((?<=')[^'\n]+|(?<=")[^"\n]+|[^\s"'`]+)""",
    re.VERBOSE,
)


def kind_of_attribute(name: str, value: str) -> str | None:
    value = value.strip()
    if name.lower().endswith("authorization") and " " in value:
        name, value = "token", value.rpartition(" ")[2]
    named = _classify(name)
    if named is None or values.is_placeholder(value):
        return None
    if named.trust is Trust.VAGUE and name.lower() in ("secret", "token", "pwd"):
        return None if value.isdigit() or value.startswith("/") else named.kind
    return named.kind if named.trust is Trust.SURE or _is_generated(named, value) else None


@lru_cache(maxsize=256)
def _classify(name: str) -> Name | None:
    words = " ".join(_NAME_WORD.findall(name)).lower()
    named = next((named for ending, named in _NAMES if ending.search(words)), None)
    if named and name.isupper() and "_" in name:  # an environment variable says more
        faint = named.trust is Trust.FAINT
        return Name(named.kind, Trust.VAGUE if faint else Trust.SURE)
    return named


def _named(text: str) -> Iterator[Span]:
    position = 0
    while head := _HEAD.search(text, position):
        position = head.end()
        stem = _STEM.match(text[max(0, head.start() - _LONGEST_STEM) : head.start()][::-1])
        spelt = (stem[0][::-1] if stem else "") + head["name"]
        named = _classify(spelt)
        if named is None or not _can_introduce(text, head, spelt, named):
            continue
        if phrase := _phrase(text, head, spelt, named):
            yield *phrase.span(), named.kind
            position = phrase.end()
        elif found := _VALUE.match(text, position):
            start, end = _extent(text, head, found)
            if _is_secret(text, head, spelt, named, (start, end), found.lastgroup != "bare"):
                yield start, end, named.kind
                position = end
            if found.end() - start > values.LONGEST_DOUBT:
                position = found.end()


def _phrase(text: str, head: re.Match[str], spelt: str, named: Name) -> re.Match[str] | None:
    """A password of several words without quotes: a passphrase, or a line of YAML."""
    if named != Name("password", Trust.SURE) or head["space"]:
        return None
    start = head.end("name") - len(spelt)
    margin = text[max(0, start - _LONGEST_STEM) : start].rpartition("\n")[2]
    is_yaml = head["sign"] == ": " and spelt.islower() and not margin.strip(" \t-")
    if not (is_yaml or "phrase" in spelt.lower()):
        return None
    found = (_YAML_PHRASE if is_yaml else _PHRASE).match(text, head.end())
    if found is None or values.is_placeholder(found[0]):
        return None
    words = found[0].split()
    plain = sum(values.is_ordinary(word) or values.is_name(word) for word in words)
    return found if plain * 3 < len(words) else None


def _can_introduce(text: str, head: re.Match[str], spelt: str, named: Name) -> bool:
    """After a mere space, only a flag or an unmistakable name is followed by its value."""
    if head["space"]:
        flag = spelt.startswith("-") and not spelt.startswith("--no-")
        return (flag or named.trust is Trust.SURE) and not text.startswith("-", head.end())
    return True


def _extent(text: str, head: re.Match[str], found: re.Match[str]) -> tuple[int, int]:
    """Where the value lies, without its quotes or the punctuation of the sentence around it."""
    start, end = found.span(found.lastgroup or 0)
    if found.lastgroup == "bare":
        value = text[start:end].rstrip(".,;:)]}" if head["sign"] else ".,;:)]}?")
        if text.startswith("...", start + len(value)):
            value += "..."
        end = start + len(value)
    return start, end


def _is_secret(
    text: str, head: re.Match[str], spelt: str, named: Name, span: tuple[int, int], quoted: bool
) -> bool:
    value = text[span[0] : span[1]]
    assigned = bool(head["sign"] or head["tag"] or (head["space"] and spelt.startswith("-")))
    if values.is_placeholder(value):
        return False
    if len(value) > values.LONGEST_DOUBT:
        return named.trust is Trust.SURE or _is_generated(named, value)
    in_shell = head["sign"] == "=" and (spelt.isupper() or spelt.startswith("-"))
    if in_shell and named.trust is Trust.SURE and re.fullmatch(r"[\w-]+", value):
        return True  # nothing else can be meant
    may_be_code = not quoted or text[span[0] - 1] == "`"
    if may_be_code and (values.is_name(value) or values.is_code(value)):
        return False
    if named.trust is not Trust.SURE:
        return _is_generated(named, value) and not values.is_ordinary(value)
    if quoted:
        return _is_quoted_secret(value, assigned, bool(head["space"]))
    if values.is_ordinary(value):
        return False
    if in_shell or (assigned and spelt.startswith("-")):
        return True
    return _is_bare_secret(text, head, named, value, span[1])


def _is_quoted_secret(value: str, assigned: bool, after_space: bool) -> bool:
    # A message about a password, or the text between two other strings.
    if value != value.strip() or (" " in value and re.search(r"(?i)\b(?:password|key)\b", value)):
        return False
    if assigned:
        return value.lower() not in ("string", "required", "str")
    return not values.is_ordinary(value) and not (after_space and value.startswith((",", ")")))


def _is_bare_secret(text: str, head: re.Match[str], named: Name, value: str, end: int) -> bool:
    sign = head["sign"] or head["tag"] or ""
    if head["space"]:
        return values.is_generated(value, _MIN_PASSWORD if named.kind == "password" else _MIN_KEY)
    if values.is_reference(value):
        return False
    if not values.is_word(value):
        return bool(sign) or len(value) >= 4
    if sign in ("=", ">"):
        return True
    if not sign and (named.kind != "password" or head["said"].endswith(" to ")):
        return False
    return len(value) >= 4 and bool(_CLAUSE_END.match(text, end))


def _is_generated(named: Name, value: str) -> bool:
    if named.trust is Trust.FAINT:
        return values.is_generated(value, _MIN_KEY) and not values.is_id(value)
    return values.is_generated(value, _MIN_PASSWORD)


def _headers(text: str) -> Iterator[Span]:
    for found in _SCHEME.finditer(text):
        value = found["value"]
        if values.is_placeholder(value) or values.is_ordinary(value) or values.is_code(value):
            continue
        schemed = found["header"] and found.end("header") < found.start("value")
        alone = len(value) >= _MIN_TOKEN and _CLAUSE_END.match(text, found.end())
        if values.is_generated(value, _MIN_TOKEN) or (schemed and (alone or not value.isalpha())):
            yield *found.span("value"), "token"


def _commands(text: str) -> Iterator[Span]:
    for found in _COMMAND.finditer(text):
        if not values.is_placeholder(found[1]):
            yield *found.span(1), "password"


FINDERS: tuple[Finder, ...] = (
    (Hint.NAME, _named),
    (Hint.HEADER, _headers),
    (Hint.COMMAND, _commands),
)
