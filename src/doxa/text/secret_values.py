"""Telling a secret from what else can follow its name: a placeholder, code, or a plain word."""

import re

LONGEST_DOUBT = 200  # characters. A longer value is not examined, which keeps the time linear.

_NAMES = r"(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|credentials?)"
_PLACEHOLDER = re.compile(
    rf"""\[secret\].* | \$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+|\d) | \$[{{(].*
    | \{{\{{.* | \{{[\w.\[\]'"]*\}}?
    | <[^<>]*> | <[A-Za-z_-]+ | %\w+% | %\(?\w*\)?s | \[[A-Za-z_ -]*\]? | [\W_]* | (?i:xxx+)
    | [\w-]{{0,12}}(?:\.\.\.|…|\*\*\*+)
    | (?i:(?:your|insert|enter|replace)[a-z_ -]{{0,40}}{_NAMES}[a-z_ -]{{0,40}}|your[_ -][a-z_ -]+
         |none|null|nil|true|false|yes|no|on|off|undefined|redacted|n/a|todo|tbd)""",
    re.VERBOSE,
)
_CODE = re.compile(
    rf"""(?:[a-z_]+|[A-Z]?[a-z]+(?:[A-Z][a-z]*)*|[A-Za-z_]++(?:\d*\.[\w.]++)?)
      (?:[(\[]|<[A-Za-z]|::|->).*
    | (?:os|process|self|this|req|request|config|settings|env|args|var|secrets|data|form)
      \??\.[\w.?!]+
    | (?:[A-Za-z_.?]*[_.]|[a-z.]*(?=[A-Z]))(?i:{_NAMES})(?:[_.A-Z][A-Za-z_.]*)?!?
    | (?i:{_NAMES})[_.A-Z][A-Za-z_.]*
    | [A-Z]+(?:_[A-Z]+)+ | [(\[{{](?:\D*|["'].*)
    | (?:~|\.\.?)?/[a-z_.-]+(?:/[\w.-]*)+ | https?://.*""",
    re.VERBOSE,
)
_NAME = re.compile(rf"{_NAMES}|api[_ -]?key", re.IGNORECASE)
_REFERENCE = re.compile(r"[A-Za-z_]+(?:(?:\??\.|_)[A-Za-z_]+)+|[a-z]+(?:[A-Z][a-z]+)+")
_DESCRIPTION = re.compile(
    r"""per-[a-z]+ | (?:[a-z0-9]+-)*[a-z]{2,}(?:ed|ing|ly|ble|ive|tion|less|ful|ent|ous)
    | \d{1,2}\+? | \d{1,3}-[a-z]{3,}
    | (?:sha|md|aes|rsa|hs|rs|base|utf|argon|pbkdf|oauth)-?\d+[a-z]{0,2}""",
    re.VERBOSE | re.IGNORECASE,
)
_WORDS = """a about above absent again already also always an and any argument as async at await bad
    bcrypt bearer been below blank bool boolean broken bytes case char complex const correct default
    different done easy eight either else empty enough fake field fine flag for forgotten from
    function gone good hard hash here hidden if important in incorrect input insecure int integer
    invalid is it just kept key known lambda later let long lost mandatory match me mine must my
    necessary never new not nothing now number object of ok okay old one option optional or our out
    over parameter plain plaintext present private public random ready reset right safe same scrypt
    secretstr secure see set short should shown simple something stale still stolen str strict
    string strong text that the their there these this to too twelve unique unknown unsafe unset use
    valid value varchar very weak what where which with within written wrong you your yours"""
_ORDINARY = frozenset(_WORDS.split())
_TOKEN = re.compile(r"[\w.+/=~:|%-]+", re.ASCII)
_ID = re.compile(r"[0-9a-fA-F-]+|[a-z0-9]+(?:[_.:/-][a-z0-9]+)+")


def is_placeholder(value: str) -> bool:
    """Whether it only stands for a secret: `$TOKEN`, `<key>`, `****`, or Doxa's own mask."""
    return bool(_PLACEHOLDER.fullmatch(value))


def is_code(value: str) -> bool:
    """Whether it says where a secret comes from: a call, a lookup, a variable or a path."""
    return len(value) <= LONGEST_DOUBT and bool(_CODE.fullmatch(value))


def is_name(value: str) -> bool:
    """Whether it is only the word for a secret, as in `password=password`."""
    return bool(_NAME.fullmatch(value))


def is_reference(value: str) -> bool:
    """Whether it could be the name of a variable of several words."""
    return bool(_REFERENCE.fullmatch(value))


def is_ordinary(value: str) -> bool:
    """Whether it is a word that describes a secret: "wrong", "hashed", "string"."""
    if len(value) > LONGEST_DOUBT:
        return False
    return value.lower() in _ORDINARY or bool(_DESCRIPTION.fullmatch(value))


def is_word(value: str) -> bool:
    """Whether it is spelt like a word of some language, or a few joined by hyphens."""
    letters = re.sub("[-'’/]", "", value.rstrip("!?:"))
    return letters.isalpha() and (letters[1:] == letters[1:].lower() or letters.isupper())


def is_generated(value: str, least: int) -> bool:
    """Whether it looks made by a machine: long, with letters and digits or many capitals."""
    if len(value) < least or not _TOKEN.fullmatch(value) or not re.search("[A-Za-z]", value):
        return False
    return bool(re.search(r"\d", value)) or len(re.findall("[a-z][A-Z]", value)) * 6 > len(value)


def is_id(value: str) -> bool:
    """Whether it is a hash, a UUID, or a key in the sense of a slot: `user:42:cart`."""
    return bool(_ID.fullmatch(value))
