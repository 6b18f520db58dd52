"""What a lowered text must hold before a finder of secrets reads it.

Most texts hold no hint, so most processes never compile the finders' own patterns.
"""

import re
import unicodedata
from enum import Enum
from functools import cached_property
from itertools import groupby

from doxa.text import secret_words as words

NAMES = {
    "password": words.PASSWORD,
    "compound": words.COMPOUND_PASSWORD,
    "english": words.ENGLISH_PASSWORD,
    "vague": words.VAGUE_PASSWORD,
    "pin": words.PIN,
    "code": words.SECURITY_CODE,
}


def spellings(listed: str, *, unaccented: bool = False) -> list[str]:
    """Each word, composed and decomposed, and if asked as typed without accents. Longest first."""
    forms = {unicodedata.normalize(f, word) for word in listed.split() for f in ("NFC", "NFD")}
    if unaccented:
        forms |= {re.sub("[\u0300-\u036f]", "", form) for form in forms}
    return sorted(forms, key=lambda form: (-len(form), form))


def spaced(phrase: str) -> str:
    return phrase.replace("-", "[ _-]?")


def _any_name() -> str:
    """Match any name in lowered text, where a Turkish İ has become two characters."""
    names = spellings(" ".join([*NAMES.values(), "şi̇fre pi̇n"]), unaccented=True)
    # Every text meets this, and `re` is quick only if few branches each start with a literal.
    branches = []
    for first, group in groupby(sorted(names), lambda name: name[0]):
        branches.append(f"{first}(?:{'|'.join(_whole(name)[1:] for name in group)})")
    return "|".join(branches)


def _whole(name: str) -> str:
    """A short name, such as "pin", is part of many words."""
    short = name.isascii() and len(name) <= 3
    return f"{name}(?<![a-z]{name})(?![a-z])" if short else spaced(name)


class Hint(Enum):
    ISSUED = (
        r"sk[-_]|rk_|akia|asia\w{16}|aiza|xai-|pplx-|r8_|_api_|sg\.|age-secret|gh[pousr]_|pat[-_]"
        r"|xox|xapp-|ya29|pypi-|hf_|npm_|whsec_|dop_v1|hvs\.|gocspx|eyj|hooks[./]"
    )
    PRIVATE_KEY = "private key"
    URL = "://"
    # Spelt out, because `re` skips ahead only when every branch starts with a literal.
    CARD = "|".join(rf"{digit}\d{{3}}[\d -]{{9}}" for digit in "23456")
    NAME = "pass|pw|secret|token|key|credential|auth"
    HEADER = "authorization|bearer"
    COMMAND = "curl|mysql|mariadb|sshpass|identified by"
    PHRASE = _any_name()

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.value)


ANY_HINT = re.compile("|".join(hint.value for hint in Hint))
