"""The instruction files that each host puts before its model by itself."""

from pathlib import Path

_COPILOT = ".github/copilot-instructions.md"
# In each folder from the top of the checkout down to where the host was started.
_LOADED = {
    "claude-code": ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
    "codex": ("AGENTS.override.md", "AGENTS.md"),
    "copilot": ("AGENTS.md", "CLAUDE.md", "GEMINI.md", _COPILOT),
    "cursor": ("AGENTS.md", ".cursorrules"),
    "gemini": ("GEMINI.md",),
    "vscode": ("AGENTS.md", "CLAUDE.md", _COPILOT),
}


def loaded_files(host: str, checkout: Path, started_in: Path) -> list[str]:
    """Their paths from the top of the checkout."""
    below = started_in.relative_to(checkout) if started_in.is_relative_to(checkout) else Path()
    loaded = []
    for folder in (below, *below.parents):
        files = [folder / name for name in _LOADED[host] if (checkout / folder / name).is_file()]
        for file in files[:1] if host == "codex" else files:  # its override replaces AGENTS.md
            target = (checkout / file).resolve()  # CLAUDE.md is often a link to AGENTS.md
            loaded.append(file)
            if target.is_relative_to(checkout):
                loaded.append(target.relative_to(checkout))
    return sorted({file.as_posix() for file in loaded})
