"""What a statement is about, where that lies outside its text: heading, attributes, file name."""

import re
from collections.abc import Mapping
from functools import lru_cache

from doxa.core.events import Content
from doxa.text.english import STOP_WORDS
from doxa.text.terms import fold, terms

PAGE = "\0page"  # stands for the name of a statement's file. No attribute can be called so.
LONGEST = 60  # characters in a value that names something. A longer one is a remark.
SHOWN = 240  # characters of attributes that go before a text

# Attributes that say how or when a statement was recorded, and not what it is about.
_PROVENANCE = re.compile(
    r"(?:.*_)?(?:source|origin|via|ref|url|link|agent|run|session|conversation|thread|status|state"
    r"|priority|confidence|importance|score|hash|by|at|date|time|timestamp|created|updated|modified)"
    r"|(?:agent|run|session|conversation|thread|message|request|trace)_?id"
    r"|app|tool|type|kind|category|tags?|labels?|commit|branch|space|classification"
)
# Words in the names of files and folders that say nothing of what is in them.
_GENERIC = STOP_WORDS | frozenset(
    terms(
        """note memory fact file doc document page text data export import input output dump backup
        readme index todo inbox journal log diary daily weekly misc untitled scratch tmp temp test
        sample example copy draft final old new later latest earlier first second third one two
        three update edit list table sheet row statement knowledge context info standard version
        january february march april may june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec"""
    )
)


def subject_attributes(content: Content) -> dict[str, str]:
    """Those that say what it is about, and its page, with their values in one spelling."""
    return {
        name.casefold(): " ".join(fold(value).split())
        for name, value in _labels(content).items()
        if len(value) <= LONGEST and _names_subject(name)
    }


def row_cells(content: Content) -> dict[str, str]:
    """Those of its subject attributes that stay with it when it moves to another file."""
    about = subject_attributes(content)
    return {name: value for name, value in about.items() if name not in (PAGE, "section")}


def lead(content: Content, heading: str | None) -> str | None:
    """What goes before a text wherever it is searched, judged or shown."""
    said, parts = f"{heading or ''} {content.text[: 10 * SHOWN]}".casefold(), []
    for name, value in _labels(content).items():
        if _names_subject(name) and not _holds(said, value.casefold()):
            parts.append(value if name in (PAGE, "section") else f"{name}: {value[: 2 * LONGEST]}")
    return "; ".join(filter(None, [heading, "; ".join(parts)[:SHOWN]])) or None


def differ(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    """Whether two sets of subject attributes are about different things."""
    return any(
        one[name] != other[name] and not (name == PAGE and _is_same_page(one[name], other[name]))
        for name in one.keys() & other.keys()
    )


def on_other_pages(one: Content, other: Content) -> bool:
    """Whether both come from files whose names say that they are about different things."""
    return bool(one.page and other.page and not _is_same_page(one.page, other.page))


def is_named(value: str, text: str) -> bool:
    """Whether a text speaks of this subject."""
    return set(terms(value)) <= set(terms(text))


def telling_words(name: str) -> set[str]:
    """The terms of a file's or a folder's name that could be a subject."""
    words = terms(re.sub(r"[-_.]+", " ", re.sub(r"\d{4}(?:[-_.]?\d\d){1,2}|\(\d+\)", " ", name)))
    telling = {
        word
        for word in words
        if word not in _GENERIC and not re.fullmatch(r"(?:v|sheet|book)\d+|[a-z]", word)
    }
    return telling if any(not word.isdigit() for word in telling) else set()


def _labels(content: Content) -> Mapping[str, str]:
    return {PAGE: content.page, **content.attributes} if content.page else content.attributes


def _is_same_page(one: str, other: str) -> bool:
    """As "deploy" and "deploy copy" are."""
    return telling_words(one) == telling_words(other)


def _holds(text: str, value: str) -> bool:
    return value in text and bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text))


@lru_cache(maxsize=1024)
def _names_subject(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower()
    return name == PAGE or not _PROVENANCE.fullmatch(words)
