"""The agent's last answer, from the event or from Copilot's transcript."""

import json
import os
from contextlib import suppress
from pathlib import Path

from doxa.doors.host_events.events import Event

TAIL = 1_000_000  # bytes read from the end of a transcript


def last_answer(event: Event) -> str:
    given = event.text("last_assistant_message", "prompt_response", "text")
    if given or event.host not in ("copilot", "vscode"):
        return given
    for line in reversed(_tail(Path(event.text("transcript_path")))):
        with suppress(ValueError, LookupError, TypeError):
            record = json.loads(line)
            if record["type"] == "user.message":  # this turn has no answer
                break
            if record["type"] == "assistant.message" and (text := record["data"]["content"]):
                return text if isinstance(text, str) else ""
    return ""


def _tail(transcript: Path) -> list[bytes]:
    with suppress(OSError, ValueError):
        if transcript.is_file():
            with transcript.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - TAIL, 0))
                return file.read().splitlines()
    return []
