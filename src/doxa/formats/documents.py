"""The formats that are whole documents, in the order in which they must be tried."""

from functools import partial
from typing import Literal

from doxa.formats import decisions, markdown, tur
from doxa.formats.base import Document, Format, Found, Hints, Source
from doxa.formats.front_matter import whole


def _hand_over(kind: Literal["persona", "session"], source: Source, hints: Hints) -> Found:
    yield 1, Document(kind, "\n".join(whole(source, hints.report, tur.MAX_SIZE)) + "\n")


FORMATS: tuple[Format, ...] = (
    Format(
        "tur-persona",
        "a Tur persona.yaml",
        lambda head, _: tur.is_persona(head),
        partial(_hand_over, "persona"),
    ),
    Format(
        "tur-session",
        "a Tur session's YAML file",
        lambda head, _: tur.is_session(head),
        partial(_hand_over, "session"),
    ),
    Format("adr", "a decision record", decisions.recognises, decisions.read, edited=True),
    Format(
        "markdown",
        "an instruction file, a memory file or notes in Markdown",
        markdown.recognises,
        markdown.read,
        edited=True,
        paged=True,
    ),
)
