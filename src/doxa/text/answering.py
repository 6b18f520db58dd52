"""Which sentences could be an answer: no question, and nothing that an assistant says of itself."""

import re

_OPENS_QUESTION = re.compile(
    r"\W*(?:(?:and|but|so|ok|okay|hey|hi|also|btw)\W+)?"
    r"(?:(?:what|when|where|which|who|whose|why|how)(?:['\u2019]s|\b)"
    r"|(?:is|are|was|were|do|does|did|can|could|should|would|will|have|has)(?:n['\u2019]t)?\s)",
    re.IGNORECASE,
)
_UNMARKED_QUESTION = re.compile(
    r"\W*(?:what|when|where|which|who|why|how)(?:['\u2019]s|\s+(?:is|are|was|were|do|does|did))\s[^.!:]*",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"[,;(\u2014]|\b(?:since|because|given|now that|considering|after)\b", re.IGNORECASE
)
_SELF = re.compile(r"\b(?:I|[Mm]y|[Mm]yself)\b")
_LISTENER = re.compile(r"\byour?\b", re.IGNORECASE)
_PAST = re.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|used to|did \w+ use to|originally|at first"
    r"|my (?:old|last|ex)|before(?=\W*$| that\b))\b",
    re.IGNORECASE,
)
_WAS = re.compile(r"\b(?:was|were|did|had) (?:I|we|my|our)\b", re.IGNORECASE)
_BACK_THEN = re.compile(
    r"\b(?:before|earlier|initially|at the start|when (?:I|we) (?:first|started))\b", re.IGNORECASE
)
_FORMER = re.compile(
    r" (?:previous(?:ly)?|former(?:ly)?|originally|at first|earlier|initially)\b"
    r"|(?<=\bmy) (?:old|last)\b"
    r"|(?<=\w) (?:before|at the start|when (?:I|we) (?:first|started))\b[^?,]*",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|our|we|me)\b", re.IGNORECASE)
_LONG_AGO = re.compile(
    r"\b(?:(?:when|while) (?:i|we) (?:was|were) (?:a (?:kid|child|teen\w*|student|boy|girl)"
    r"|kids|children|little|young(?:er)?)|as a (?:kid|child|teenager)|gr(?:ew|owing) up"
    r"|(?:was|were) born)\b",
    re.IGNORECASE,
)
_STILL = re.compile(
    r"\b(?:but|now|still|since|these days|live|and (?:i|we)(?:.m|.re| am| are| have))\b",
    re.IGNORECASE,
)
_ASKS_NOW = re.compile(r"\b(?:do|am|are) (?:i|we)\b", re.IGNORECASE)
_NEGATED = re.compile(
    r"\b(?:(?:(?:do|does|did|must|should) )?(?:not|never)|no(?: longer)?|[a-z]+n['\u2019]t|dont)"
    r"(?: (?!(?:but|and|so|because|until|unless|since)\b)[\w-]+){,2} $",
    re.IGNORECASE,
)
LONG_QUESTION = 20  # words, from which a question usually tells something on its way


def only_asks(sentence: str) -> bool:
    if not sentence.rstrip(" )\"'\u201d").endswith(("?", "\uff1f")):
        return bool(_UNMARKED_QUESTION.fullmatch(sentence)) and not _ASIDE.search(sentence)
    opening = _OPENS_QUESTION.match(sentence)
    tells = _ASIDE.search(sentence, opening.end() if opening else 0)
    return not tells and len(sentence.split()) < LONG_QUESTION


def is_about_its_speaker(sentence: str) -> bool:
    return bool(_SELF.search(sentence)) and not _LISTENER.search(sentence)


def asks_about_the_past(question: str) -> bool:
    """Such as "What was my previous job?", which a fact that has changed since may answer."""
    return bool(_PAST.search(question) or (_WAS.search(question) and _BACK_THEN.search(question)))


def asks_about_now(question: str) -> bool:
    return bool(_ASKS_NOW.search(question)) and not _LONG_AGO.search(question)


def is_of_long_ago(sentence: str) -> bool:
    """It tells only of somebody's youth, which no later change makes untrue."""
    return bool(_LONG_AGO.search(sentence)) and not _STILL.search(sentence)


def without_the_past(question: str) -> str:
    """Without words such as "previous" or "before", since no text says that of itself."""
    return (
        " ".join(_FORMER.sub("", question).split()) if asks_about_the_past(question) else question
    )


def is_in_the_first_person(sentence: str) -> bool:
    return bool(_FIRST_PERSON.search(sentence))


def with_its_negation(text: str, start: int, end: int) -> str:
    """These words of the text, from a "not" just before them. Without it they say the opposite."""
    start += len(text[start:end]) - len(text[start:end].lstrip())
    negated = _NEGATED.search(text, max(start - 80, 0), start) if start < end else None
    return text[negated.start() if negated else start : end].strip()


def as_read(text: str, about: str | None, after: str | None = None) -> str:
    """A passage as the reader is shown it, `after` the question that it answers.

    `about` is its speaker or its heading. The reader's training depends on this form.
    """
    named = f"{about}: {text}" if about else text
    return f"{after}\n{named}" if after else named
