"""What the readers of conversations share."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from doxa.core.records.memory import Turn
from doxa.formats.fields import digest, fields, listed, string

ROLES = {"user": "user", "human": "user"} | dict.fromkeys(
    ("assistant", "ai", "gpt", "model", "bot"), "assistant"
)
UNSPOKEN = ("system", "developer", "tool", "function")

_TEXT_BLOCKS = ("", "text", "input_text", "output_text", "audio_transcription")
_RECENT = 50_000  # turns and conversations that are kept in mind, to count their repeats


def said(content: object, clean: Callable[[str], str] = str.strip) -> str:
    """The words in a string or in a list of blocks, without tools' traffic or thinking."""
    texts = []
    for block in listed(content):
        part = fields(block)
        if string(part, "type", "contenttype").lower() in _TEXT_BLOCKS and not part.get("thought"):
            texts.append(clean(block if isinstance(block, str) else string(part, "text")))
    return "\n\n".join(filter(None, texts))


class Namer:
    """Gives a turn the conversation and the ref that its file does not.

    They come from what was said, and not from a line or a file's name, so they stay the same when
    the file grows or is renamed, or a line of it is mended.
    """

    def __init__(self) -> None:
        self._counts: OrderedDict[str, int] = OrderedDict()
        self._conversation = self._previous = ""

    def begin(self) -> None:
        """The next turn opens another conversation."""
        self._conversation = self._previous = ""

    def named(self, turn: Turn) -> Turn:
        at = _instant(turn.at) if isinstance(turn.at, datetime) else turn.at
        # A forget leaves a digest of the ref, against which guesses at the words could be tested.
        words, shape = (digest(turn.speaker, said, at) for said in (turn.text, len(turn.text)))
        if not turn.conversation:
            self._conversation = self._conversation or self._counted(words)
            turn = replace(turn, conversation=self._conversation)
        if not turn.ref:
            # With no time to tell them apart, a "Yes." is known by what it answers.
            context = "" if at else self._previous
            turn = replace(turn, ref=self._counted(turn.conversation, context, shape))
        self._previous = shape
        return turn

    def _counted(self, *parts: object) -> str:
        name = digest(*parts)
        count = self._counts[name] = self._counts.pop(name, 0) + 1
        if len(self._counts) > _RECENT:
            self._counts.popitem(last=False)
        return name if count == 1 else f"{name}-{count}"


def _instant(at: datetime) -> object:
    """The same for every spelling of a time, and in whichever zone the file is imported."""
    return (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp()
