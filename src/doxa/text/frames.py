"""Tell what a host or Doxa put into a message from what its speaker wrote."""

import re
from collections.abc import Iterator

from doxa.text.english import ASSISTANTS

OWN_FRAME = "doxa-memory"
REQUEST_FRAME = "doxa-request"  # around what a hook asks of the model, which may return as a prompt

HOST_FRAMES = f"""
    system system-reminder system_prompt instructions user_instructions environment_context
    environment_details additional_data attached_files user_info user_rules turn_aborted
    user_shell_command user-prompt-submit-hook session-start-hook task-notification
    command-name command-message command-args command-contents local-command-caveat
    local-command-stdout local-command-stderr bash-input bash-stdout bash-stderr
    ide_opened_file ide_selection ide_diagnostics tool_result tool_use_error function_results
    permissions collaboration_mode hook_context hook_prompt system_reminder {REQUEST_FRAME}
"""
# A bare tag between backticks is being talked about, and opens nothing.
_OPENING = re.compile(
    rf"(?!(?<=`)<[\w-]+>`)<({'|'.join([OWN_FRAME, *HOST_FRAMES.split()])})(?=[\s>]|\Z)",
    re.IGNORECASE,
)
_HOST_NOTICE = re.compile(
    r"\s*(?:Caveat: The messages below|\[Request interrupted|# AGENTS\.md instructions"
    r"|This session is being continued from a previous|Base directory for this skill:)"
)
_COMMAND_PART = re.compile(r"<command-(?:name|args)>(.*)</[^<>]*>", re.DOTALL)

_MODEL = re.compile(r"(?:chatgpt|gpt|claude|codex|copilot|gemini|deepseek|qwen|llama|llm)(?![a-z])")
_CODE_OR_THINKING = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|(?<!`)`++[^`\n]*+`++"
    r"|<(?P<opens>think|thinking)(?:\s[^<>]{0,100})?>"
    r"|(?<![ \"'“(])(?P<closes></(?:think|thinking)>)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_BETWEEN_NAMED_TAGS = re.compile(r" ?(?:and|or|to|/|…|\.\.\.) ?")  # "in <think> and </think>"


def frames(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch, after the name of the tag around it, if any. An unclosed tag takes the rest."""
    if _HOST_NOTICE.match(text):
        yield "system", text
        return
    place = 0
    while opening := _OPENING.search(text, place):
        name = opening[1].lower()
        closing = re.compile(rf"</{name}[^<>]{{,40}}>", re.IGNORECASE).search(text, opening.end())
        yield "", text[place : opening.start()]
        place = closing.end() if closing else len(text)
        yield name, text[opening.start() : place]
    yield "", text[place:]


def unframed(text: str) -> str:
    """Only what the speaker wrote."""
    return "\n".join(filter(None, (part.strip() for name, part in frames(text) if not name)))


def own_words(speaker: str, text: str) -> str:
    """What `speaker` said: no frames and no thinking, and a slash command as it was typed."""
    parts = list(frames(without_thinking(speaker, text)))
    typed = {name: found[1].strip() for name, part in parts if (found := _COMMAND_PART.match(part))}
    words = [part.strip() for name, part in parts if not name]
    if arguments := typed.get("command-args"):
        words.insert(0, f"{typed.get('command-name', '')} {arguments}".strip())
    return "\n".join(filter(None, words))


def is_assistant(speaker: str | None) -> bool:
    who = (speaker or "").strip().casefold()
    return who in ASSISTANTS or bool(_MODEL.match(who))


def without_thinking(speaker: str | None, text: str) -> str:
    """An assistant's text without its `<think>` and `<thinking>` blocks. Anyone else's is kept.

    A tag in code stays. So does one that is never closed, unless it starts a line: that reply was
    cut short. A closing tag with no opening ends thinking that the model's prompt had opened.
    """
    if not is_assistant(speaker):
        return text
    kept: list[str] = []
    unclosed: set[str] = set()
    start = place = 0
    while found := _CODE_OR_THINKING.search(text, place):
        place = found.end()
        if found["closes"] and not start:
            start = place
        elif name := (found["opens"] or "").lower():
            closer = re.compile(rf"(?!(?<=`)</\w+>`)</{name}\s*>", re.IGNORECASE)
            closing = None if name in unclosed else closer.search(text, place)
            if closing and _BETWEEN_NAMED_TAGS.fullmatch(text, place, closing.start()):
                place = closing.end()
            elif closing or _starts_line(text, found.start(), start):
                kept.append(text[start : found.start()])
                start = place = closing.end() if closing else len(text)
            else:
                unclosed.add(name)
    return "\n".join(filter(None, map(str.strip, [*kept, text[start:]]))) if start else text


def _starts_line(text: str, place: int, start: int) -> bool:
    while place > start and text[place - 1] in " \t":
        place -= 1
    return place == start or text[place - 1] == "\n"
