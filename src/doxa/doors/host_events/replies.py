"""What a hook prints, in the format of the host that called it."""

from typing import Any

from doxa.doors.host_events.events import Event, Moment

Reply = dict[str, Any]


def add_context(event: Event, text: str) -> Reply:
    """Put text before the model."""
    if not text:
        return {}
    if event.host == "cursor":
        goes_on = {"continue": True} if event.moment is Moment.PROMPT else {}
        return {"additional_context": text, **goes_on}
    reply: Reply = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    if event.host in ("copilot", "vscode"):  # Copilot CLI reads one or the other, by the event
        reply["additionalContext"] = text
    return reply


def keep_going(event: Event, request: str) -> Reply:
    """Give the model one more request, where it would have stopped."""
    if event.host == "cursor":
        return {"followup_message": request}
    reply: Reply = {"decision": "block", "reason": request}
    if event.host == "vscode":
        return reply | {"hookSpecificOutput": {"hookEventName": event.name, **reply}}
    return reply


def tell_user(event: Event, notices: list[str]) -> Reply:
    """Cursor has no field for this."""
    if not notices or event.host == "cursor":
        return {}
    return {"systemMessage": f"Doxa: {' '.join(notices)}"}
