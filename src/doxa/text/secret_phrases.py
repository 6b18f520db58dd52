"""Secrets told in a sentence: a password in a language other than English, a PIN or a CVV.

A phrase is a name, perhaps whose it is, a link such as "es" or a colon, and the value. Every part
before the value is bounded, and a long value is read once, so the time is linear.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import regex

from doxa.text import secret_values as values
from doxa.text import secret_words as words
from doxa.text.secret_hints import NAMES, Hint, spaced, spellings
from doxa.text.secret_shapes import Finder, Span

_SHORTEST = 4  # characters of a password
_SHORTEST_SURE = 6  # of one that only its looks give away
_NEARBY = 60  # characters before a name that are searched for "my", or for an address

# Thai, Chinese, Japanese and Korean, in which no space need part a word from a value.
_UNSPACED = "\u0e00-\u0e7f\u1100-\u11ff\u3000-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_KINDS = {"pin": "PIN", "code": "security code"}
_DIGITS = {"pin": r"\d{4,8}", "code": r"\d{3,8}"}


class _Patterns(NamedTuple):
    name: regex.Pattern[str]
    links: tuple[regex.Pattern[str], ...]
    value: regex.Pattern[str]
    mine: regex.Pattern[str]
    clause_end: regex.Pattern[str]
    description: regex.Pattern[str]


def _any_of(listed: str, *, unaccented: bool = False) -> str:
    forms = spellings(listed, unaccented=unaccented)
    return f"(?:{'|'.join(map(spaced, forms))})"


@cache
def _patterns() -> _Patterns:
    """Compiled only once a text holds one of the names."""
    names = "|".join(
        f"{'' if sort == 'compound' else _EDGE}(?P<{sort}>{_any_of(listed, unaccented=True)})"
        for sort, listed in NAMES.items()
    )
    word, now = r"[ ][^\s,;:!?=。，]{1,40}(?<![.])", rf"(?:[ ]?{_any_of(words.NOW)}{_EDGE})?"
    verb = (
        rf"(?:,(?=[ ]c.est))?{now}[ ]?{_EDGE}(?P<verb>{_any_of(words.IS)}){_EDGE}"
        rf"{now}(?:[ ]?[:：、—–])?"
    )
    sign = r"""(?:["'`]|\*\*)?[ ]{0,3}(?P<sign>[:：=](?![:=])|[—–]|(?<=[ ])-(?=[ ]))(?:\*\*[ ])?"""
    owner = rf"(?P<of>[ ]{_any_of(words.OF)}(?:{word}){{1,5}}?)|(?P<other>(?:{word}){{1,3}}?)"
    links = (
        rf"(?:|{owner})(?:{verb}|{sign})[ \t]{{0,3}}",
        rf"(?:(?:{word})??[ ]{_any_of(words.MY)}(?=[ ])|[ ]e(?=[ ]))?{now}[ ]{{0,3}}",
        rf"[ ](?P<loose>{_any_of(words.CHANGED_TO)}|{_any_of(words.OF)}(?:{word}){{1,2}})[ ]",
    )
    value = rf"""["“„«「『'‘`][ ]?(?P<quoted>[^\n"“”«»「」『』'‘’`]{{1,200}}?)[ ]?["“”»」』'’`]
        | (?P<bare>[^\s{_UNSPACED}，；！？（）،؟।]++)"""
    endings, after = _any_of(words.DESCRIPTION_ENDINGS), _any_of(words.AFTER_VALUE)
    return _Patterns(
        regex.compile(rf"(?:{names})(?!_){_EDGE}", regex.IGNORECASE),
        tuple(regex.compile(link, regex.IGNORECASE) for link in links),
        regex.compile(value, regex.VERBOSE),
        regex.compile(rf"{_EDGE}{_any_of(words.MY)}{_EDGE}", regex.IGNORECASE),
        regex.compile(rf"""[ \t]{{0,3}}(?:$|[\r\n,;.!)}}"'’`。，、；！）،।]|{after}{_EDGE})"""),
        regex.compile(
            rf"(?i:{_any_of(words.DESCRIPTIONS, unaccented=True)})"
            rf"|(?![A-Z])(?:\p{{L}}+{endings}|{words.PARTICIPLE})"
        ),
    )


def kind_of_attribute(name: str, value: str) -> str | None:
    """The kind of secret that an attribute such as `contraseña` or `card_pin` holds, if any."""
    if not Hint.PHRASE.pattern.search(name.lower()) or values.is_placeholder(
        value := value.strip()
    ):
        return None
    named = next((n for n in _patterns().name.finditer(name) if n.end() == len(name)), None)
    if named is None or named.lastgroup in ("english", "vague"):
        return None
    if named.lastgroup in _DIGITS:
        return _KINDS[named.lastgroup] if re.fullmatch(_DIGITS[named.lastgroup], value) else None
    return "password"


def _told(text: str) -> Iterator[Span]:
    patterns, position = _patterns(), 0
    while name := patterns.name.search(text, position):
        position, sort = name.end(), name.lastgroup or ""
        for link in filter(None, (each.match(text, name.end()) for each in patterns.links)):
            if span := (_number if sort in _DIGITS else _password)(text, name, link):
                yield *span, _KINDS.get(sort, "password")
                position = span[1]
                break
            unread = patterns.value.match(text, link.end())
            if unread and len(unread[0]) > values.LONGEST_DOUBT:
                position = max(position, unread.end())


def _number(text: str, name: regex.Match[str], link: regex.Match[str]) -> tuple[int, int] | None:
    digits = rf"""["'“«「`]?({_DIGITS[name.lastgroup or ""]})(?![\dA-Za-z_%]|[.,:/-]\d|[年년])"""
    found = regex.compile(digits).match(text, link.end())
    if found is None or _is_postcode(text, name, found[1]):
        return None
    parts, mine = link.groupdict(), _is_mine(text, name, link)
    if parts.get("loose") and not mine:
        return None
    if name[0] in ("pin", "Pin", "nip") and not mine:  # perhaps the verb
        if parts.get("other") or parts.get("verb") == "to":
            return None
        if not (parts.get("verb") or _ends(text, found.end())):
            return None
    return found.span(1)


def _is_postcode(text: str, name: regex.Match[str], digits: str) -> bool:
    """India's postcodes have six digits, and are called PINs too."""
    around = text[max(0, name.start() - _NEARBY) : name.end() + _NEARBY]
    address = r"(?i)\b(?:address|postal|road|street|nagar|india|deliver\w*)\b|पता"
    return len(digits) == 6 and bool(re.search(address, around))


def _password(text: str, name: regex.Match[str], link: regex.Match[str]) -> tuple[int, int] | None:
    parts, found = link.groupdict(), _patterns().value.match(text, link.end())
    if found is None or (name["english"] and _is_english(text, name, link)):
        return None
    value = found["quoted"] or found["bare"].rstrip(""".,;:)]}?"'»”""")
    start = found.start(found.lastgroup or 0)
    span, linked = (start, start + len(value)), bool(parts.get("verb") or parts.get("sign"))
    if len(value) < _SHORTEST or _is_no_secret(value.rstrip("!"), bare=not found["quoted"]):
        return None
    if name["vague"]:
        told = linked and not parts["other"] and values.is_generated(value, _SHORTEST_SURE)
        return span if told and not values.is_id(value) else None
    if parts.get("loose"):  # "cambié mi contraseña a …", "мой пароль от почты …"
        told = values.is_generated(value, _SHORTEST_SURE) and _ends(text, span[1])
        told = told and _is_mine(text, name, link)
    elif found["quoted"]:
        told = linked and not (parts["sign"] and parts["other"])
    elif re.search(r"\d|\w[!@#$%&*+^~]+\w", value):
        told = len(value) >= _SHORTEST_SURE or _ends(text, span[1])
        told = told and (linked or "%" not in value)  # that would be a template's field
    else:
        told = _ends(text, span[1]) and _is_word_a_password(text, name, link, value)
    return span if told else None


def _is_english(text: str, name: regex.Match[str], link: regex.Match[str]) -> bool:
    """Whether "password" stands in English or in code, which `secret_names` reads."""
    verb = (link.groupdict().get("verb") or "").lower()
    if verb:
        return verb in ("is", "was", "to", "'s", "’s", "war", "era")
    return not re.search(r"(?i)\b(?:saya|aku|kami|tôi|mình)\b", link[0])


def _is_no_secret(value: str, *, bare: bool) -> bool:
    if len(value) > values.LONGEST_DOUBT:
        return False
    if values.is_placeholder(value) or values.is_ordinary(value) or values.is_name(value):
        return True
    if _patterns().description.fullmatch(value):
        return True
    date_or_range = r"\d{1,4}(?:[./~–-]\d{1,4}){1,2}|\d{1,3}-[^\W\d]+"
    return bare and (values.is_code(value) or bool(re.fullmatch(date_or_range, value)))


def _is_word_a_password(
    text: str, name: regex.Match[str], link: regex.Match[str], word: str
) -> bool:
    """A plain word may be an adjective, so something else must set it apart."""
    parts = link.groupdict()
    if parts.get("sign"):
        return not parts["other"] and (parts["sign"] in ":：=" or _is_mine(text, name, link))
    other_script = word.isascii() and not unicodedata.name(name[0][0]).startswith("LATIN")
    if not parts.get("verb"):  # मेरा पासवर्ड sunshine है
        return other_script and word.islower() and _is_mine(text, name, link)
    if other_script or not word.islower():
        return word.lower() != word.upper()  # a script without capitals shows nothing
    return _is_mine(text, name, link)


def _is_mine(text: str, name: regex.Match[str], link: regex.Match[str]) -> bool:
    before = text[max(0, name.start() - _NEARBY) : name.start()].split()[-2:]
    return bool(_patterns().mine.search(" ".join([*before, name[0], link[0]])))


def _ends(text: str, end: int) -> bool:
    return bool(_patterns().clause_end.match(text, end))


FINDERS: tuple[Finder, ...] = ((Hint.PHRASE, _told),)
