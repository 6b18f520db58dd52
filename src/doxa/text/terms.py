"""Cut text into search terms, the same way for a memory and for a query. No text is syntax."""

import hashlib
import sys
import unicodedata
from functools import lru_cache, partial
from itertools import chain

import regex

from doxa.text.english import IRREGULAR, STOP_WORDS
from doxa.text.word_cache import piecewise

if sys.version_info < (3, 15):
    import Stemmer

    EnglishStemmer = partial(Stemmer.Stemmer, "english", 0)
else:  # PyStemmer has no wheel. This is the same algorithm, in Python.
    from snowballstemmer.english_stemmer import EnglishStemmer

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
_TOKEN = regex.compile(
    rf"({UNSPACED}+)"
    rf"|({_LETTER}+(?:[-_.]+{_LETTER}+)*(?:\+\+|#(?!{_LETTER}))?)"
    r"(?:['’](?i:s|t|d|m|ll|re|ve)\b)?",
    regex.V1,
)
_JOINT = regex.compile(r"[-_.+#]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})", regex.V1)
_ORDINAL = regex.compile(r"(?<=^\d{1,2})(?:st|nd|rd|th)$")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}\b)")
_ACCENTS = {**dict.fromkeys(range(0x300, 0x370)), **str.maketrans("łøđı", "lodi")}
_LONGEST_WORD = 200  # a longer run is data, such as base64, and is matched whole


def terms(text: str) -> list[str]:
    """Stems in order, without stop words unless there is nothing else.

    An identifier gives its parts and itself. Unspaced scripts give characters and pairs.
    """
    plain = unicodedata.normalize("NFKC", text)
    found = list(chain.from_iterable(_cut(plain)))
    return found or [word.casefold() for _, word in _TOKEN.findall(plain)] or plain.split()


@lru_cache(maxsize=50_000)
def term_id(term: str) -> int:
    """The 64 bits that stand for a term, or a label, in the index."""
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), "little")


@piecewise
def _cut(piece: str) -> tuple[str, ...]:
    found: list[str] = []
    for run, word in _TOKEN.findall(_THOUSANDS.sub("", piece)):
        found += [*run, *(run[i : i + 2] for i in range(len(run) - 1))] or _word_terms(word)
    return tuple(found)


def _word_terms(word: str) -> tuple[str, ...]:
    if len(word) > _LONGEST_WORD:
        return (word,)
    parts = [part for part in _JOINT.split(word) if part]
    stems = [stem(part) for part in parts if not _is_stop_word(part)]
    if parts != [word]:
        # Joined up, so that retry_backoff, retry-backoff and retryBackoff are one name.
        stems.append(stem(word.replace("_", "").replace("-", "")))
    return tuple(stems)


def _is_stop_word(word: str) -> bool:
    acronym = len(word) > 1 and word.isupper()  # IT, US, WHO
    return word.casefold() in STOP_WORDS and not acronym


def fold(text: str) -> str:
    """In lower case, without accents, and with ligatures and wide letters spelled plainly."""
    return unicodedata.normalize("NFKD", text.casefold()).translate(_ACCENTS)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    folded = _ORDINAL.sub("", fold(word))
    # A stemmer must not be shared between threads, and costs next to nothing to make.
    return str(EnglishStemmer().stemWord(IRREGULAR.get(folded, folded)))
