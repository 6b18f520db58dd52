"""The notes about a file or a command, as a block of text for a prompt."""

from collections.abc import Sequence

from doxa.core.checks import MAX_TEXT
from doxa.core.records.memory import Memory
from doxa.engine.rules import prompt_block


def anchored_block(notes: Sequence[Memory], size: int) -> str:
    """One line for each note, with at most `size` characters of its text."""
    lines = [prompt_block.entry(note, size) for note in notes]
    section = prompt_block.Section("About this file or command", lines, len(lines), len(lines))
    return prompt_block.compose("`why` gives any [id] in full.", [section], MAX_TEXT)[0]
