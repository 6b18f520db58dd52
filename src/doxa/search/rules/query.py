"""A query, read once."""

from dataclasses import dataclass
from datetime import datetime

from doxa.text import cues
from doxa.text.answering import asks_about_now, asks_about_the_past
from doxa.text.dates import Period, periods, without_periods
from doxa.text.terms import terms
from doxa.view.table import Array

MAX_PERIODS = 8


@dataclass(frozen=True)
class Query:
    terms: list[str]
    vector: Array | None
    now: datetime
    """The caller's time, with the caller's offset."""
    periods: list[Period]
    asks_when: bool
    asks_who: bool
    about_self: bool
    asks_past: bool = False
    asks_now: bool = False

    @classmethod
    def read(cls, text: str, vector: Array | None, now: datetime) -> "Query":
        # A date is matched as a date. As words, 9 February would match 29 February.
        words = cues.without_frame(without_periods(text, now.date()))
        return cls(
            terms=list(dict.fromkeys(terms(words))),
            vector=vector,
            now=now,
            periods=periods(text, now.date())[:MAX_PERIODS],
            asks_when=cues.asks_when(text),
            asks_who=cues.asks_who(text),
            about_self=cues.is_about_self(text),
            asks_past=asks_about_the_past(text),
            asks_now=asks_about_now(text),
        )
