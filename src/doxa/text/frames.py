"""Tell what a host or Doxa put into a message from what its speaker wrote."""

import re
from collections.abc import Iterator

OWN_FRAME = "doxa-memory"

HOST_FRAMES = """
    system system-reminder system_prompt instructions user_instructions environment_context
    environment_details additional_data attached_files user_info user_rules turn_aborted
    user_shell_command user-prompt-submit-hook session-start-hook task-notification
    command-name command-message command-args command-contents local-command-caveat
    local-command-stdout local-command-stderr bash-input bash-stdout bash-stderr
    ide_opened_file ide_selection ide_diagnostics tool_result tool_use_error function_results
    permissions collaboration_mode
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
