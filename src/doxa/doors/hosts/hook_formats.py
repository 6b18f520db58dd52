"""The hooks that Doxa adds to each host, and how that host wants them written."""

from dataclasses import dataclass, field

Fields = dict[str, object]

_SAVES = "(learn|amend|note|sleep)"
_CODEX_ROOM: Fields = {"additionalContextLimit": 10_000}  # tokens. Past 2,500 it spills to a file.


@dataclass(frozen=True)
class HookFormat:
    events: dict[str, Fields]
    """Each event, with what its handler holds besides the command."""
    matchers: dict[str, str] = field(default_factory=dict)
    grouped: bool = True
    """Whether handlers lie in groups. A file in which they do not has a `version`."""
    typed: bool = True
    """Whether a handler says that it is a command."""


CLAUDE_CODE = HookFormat(
    {
        "SessionStart": {},
        "UserPromptSubmit": {},
        "PreToolUse": {},
        "SubagentStart": {},
        "Stop": {},
        "SessionEnd": {"timeout": 10},  # its own 1.5 s are too few for Python on a busy machine
    },
    {"PreToolUse": f"^(Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|mcp__doxa__{_SAVES})$"},
)
CODEX = HookFormat(
    {
        "SessionStart": _CODEX_ROOM,
        "UserPromptSubmit": _CODEX_ROOM,
        "PreToolUse": {},
        "SubagentStart": _CODEX_ROOM,
        "PreCompact": {},
        "Stop": {},
        "SessionEnd": {"timeout": 3},  # the most that it allows
    },
    {"PreToolUse": f"^(Bash|apply_patch|mcp__doxa__{_SAVES})$"},
)
# Neither Gemini CLI nor Cursor is sure to take context before a tool has run.
GEMINI = HookFormat(
    {
        name: {"name": "doxa"}
        for name in (
            *("SessionStart", "BeforeAgent", "AfterTool"),
            *("PreCompress", "AfterAgent", "SessionEnd"),
        )
    },
    {
        "AfterTool": f"^(run_shell_command|replace|write_file|mcp_doxa_{_SAVES})$",
        "PreCompress": "manual",  # "auto" comes before every request, compressed or not
    },
)
CURSOR = HookFormat(
    {
        name: {}
        for name in (
            *("sessionStart", "beforeSubmitPrompt", "postToolUse", "preCompact"),
            *("afterAgentResponse", "stop", "sessionEnd"),
        )
    },
    grouped=False,
    typed=False,
)
_COPILOT = "SessionStart", "UserPromptSubmit", "PreToolUse", "SubagentStart", "PreCompact", "Stop"
VSCODE = HookFormat({name: {} for name in _COPILOT}, grouped=False)
COPILOT = HookFormat(
    {name: {} for name in (*_COPILOT, "SessionEnd")},
    {"PreToolUse": f"^(Bash|Edit|Write|doxa-{_SAVES})$"},
    grouped=False,
)
