"""Each host's hook input, read into one shape."""

import os
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from doxa.core.errors import InputError

HOSTS = "claude-code", "codex", "copilot", "cursor", "gemini", "vscode"


class Moment(Enum):
    START = auto()
    PROMPT = auto()
    TOOL = auto()
    SUBAGENT = auto()
    ANSWER = auto()
    """Cursor gives the answer in an event of its own. The others give it with `STOP`."""
    STOP = auto()
    COMPACTION = auto()
    END = auto()
    OTHER = auto()
    """It goes to the observe rules."""


# A line without --host serves only these, so that the other events can feed observe rules.
_BASIC = {
    Moment.START: ("SessionStart", "sessionStart"),
    Moment.PROMPT: ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt"),
    Moment.ANSWER: ("afterAgentResponse",),
    Moment.STOP: ("Stop", "AfterAgent", "stop"),
    Moment.END: ("SessionEnd", "sessionEnd"),
}
_ALL = _BASIC | {
    Moment.TOOL: ("PreToolUse", "AfterTool", "postToolUse"),
    Moment.SUBAGENT: ("SubagentStart",),
    Moment.COMPACTION: ("PreCompact", "PreCompress", "preCompact"),
}


@dataclass(frozen=True)
class Event:
    host: str
    """The host that sent it, which is also the author of what it writes."""
    name: str
    moment: Moment
    session: str
    """The host's id for the session. For a subagent, its parent's."""
    subagent: str
    """Empty for the main agent."""
    payload: dict[str, Any]

    @classmethod
    def read(cls, payload: dict[str, Any], installed_for: str | None) -> "Event":
        if installed_for not in (None, *HOSTS):
            raise InputError(f"A hook's --host must be one of: {', '.join(HOSTS)}.")
        # Copilot CLI leaves the name out of this one event.
        name = "SubagentStart" if "agentName" in payload else ""
        name = _text(payload, "hook_event_name", "hookEventName") or name
        session = _text(payload, "parent_agent_id", "conversation_id", "session_id", "sessionId")
        if not (name and session):
            raise InputError("A hook's input must name its event and its session.")
        moments = (_ALL if installed_for else _BASIC).items()
        moment = next((moment for moment, names in moments if name in names), Moment.OTHER)
        host = _sender(payload, session, installed_for)
        return cls(host, name, moment, session, _text(payload, "agent_id"), payload)

    def text(self, *fields: str) -> str:
        """The first of these fields that holds any text."""
        return _text(self.payload, *fields)

    @property
    def cwd(self) -> Path:
        """Where the agent is now."""
        return Path(self.text("cwd") or self.project_folder)

    @property
    def project_folder(self) -> Path:
        """Where the host was started. Claude Code's agent may since have gone elsewhere."""
        if roots := self.payload.get("workspace_roots"):
            return Path(roots[0].removeprefix("/") if os.name == "nt" else roots[0])
        started = os.environ.get("CLAUDE_PROJECT_DIR") if self.host == "claude-code" else None
        return Path(started or self.text("cwd"))

    @property
    def delivery(self) -> str | None:
        """What is the same if two of Doxa's hooks get this event, as from two settings files."""
        if self.host == "claude-code":  # it runs equal hooks only once
            return None
        # Tools that run side by side may share a time.
        stamp = self.text("tool_use_id" if self.moment is Moment.TOOL else "timestamp")
        if not stamp and self.text("source") in ("", "startup") and self.moment is Moment.START:
            stamp = "first"
        return f"{self.name} {self.subagent} {stamp}" if stamp else None

    @property
    def may_continue(self) -> bool:
        """Whether the agent has just finished by itself, with no hook having kept it going."""
        kept_going = self.payload.get("stop_hook_active") or self.payload.get("loop_count")
        planning = self.text("permission_mode") == "plan"
        return not (kept_going or planning) and self.text("status") in ("", "completed")


def _sender(payload: dict[str, Any], session: str, installed_for: str | None) -> str:
    """Cursor, Copilot CLI and VS Code also run the hooks that were installed for other hosts."""
    if installed_for in ("codex", "gemini"):
        return installed_for
    if "cursor_version" in payload:
        return "cursor"
    if os.environ.get("GEMINI_SESSION_ID") == session:
        return "gemini"
    if "timestamp" in payload and os.environ.get("CLAUDE_CODE_SESSION_ID") != session:
        return "copilot" if os.environ.get("COPILOT_CLI") else "vscode"
    if Path(_text(payload, "transcript_path")).name.startswith("rollout-"):
        return "codex"
    return installed_for or "claude-code"


def _text(payload: dict[str, Any], *fields: str) -> str:
    values = (payload.get(field) for field in fields)
    return next((value for value in values if value and isinstance(value, str)), "")
