"""Claude Code's hooks: `python -m doxa.doors.hooks [NAME=VALUE ...]`, with the event on stdin.

Whatever goes wrong, a hook gives the model nothing and exits 0: status 2 would block the
user's prompt. It never downloads, rebuilds a view or loads the stance model.
"""

import gc
import json
import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from doxa.core.checks import MAX_QUERY
from doxa.core.enums import UNLISTED, VERBATIM, Kind
from doxa.core.errors import DoxaError, StorageError

if TYPE_CHECKING:
    from doxa import Doxa

AUTHOR = "claude-code"  # also the name that its MCP client gives
DEADLINE = 15.0  # seconds; the host allows a prompt's hook 30
MAX_INPUT = 20_000_000  # bytes
MAX_CONTEXT = 9000  # characters; the host takes 10,000
OBSERVER_PATIENCE = 10.0  # seconds for a lock: the host does not wait for these hooks
PROMPT_HITS, PROMPT_BUDGET = 4, 1500
SETTINGS = {
    "download_models": False,
    "stance": "none",
    "rerank": False,
    "judge_model_pairs": 0,
    "replay_limit": 1000,
    "embed_backlog": 40,
    "lock_timeout": 1.0,
}


def main() -> None:
    gc.disable()  # it ends soon, and its imports make no garbage
    watchdog = threading.Timer(DEADLINE, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    try:
        for name, _, value in (each.partition("=") for each in sys.argv[1:]):
            os.environ.update({name: value} if name.startswith("DOXA_") else {})
        if reply := _respond_or_warn(json.loads(sys.stdin.buffer.read(MAX_INPUT))):
            print(json.dumps(reply), flush=True)
    except BaseException as error:  # noqa: BLE001 - nothing may reach the host
        print(f"doxa: {type(error).__name__}", file=sys.stderr)  # its message may quote a prompt
    gc.freeze()  # or Python would look for garbage as it ends


def _respond_or_warn(event: dict[str, Any]) -> dict[str, Any] | None:
    """The user hears once a session that memory is not working, and why."""
    from doxa.upkeep.models import preloading

    try:
        with preloading() if event["hook_event_name"] == "UserPromptSubmit" else nullcontext():
            return _respond(event)
    except DoxaError as error:
        print(f"doxa: {error}", file=sys.stderr)
        return (
            {"systemMessage": f"Doxa: {error}"}
            if event["hook_event_name"] == "SessionStart"
            else None
        )


def _respond(event: dict[str, Any]) -> dict[str, Any] | None:
    name = event["hook_event_name"]
    from doxa import Doxa
    from doxa.engine.git_project import Workspace

    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event["cwd"])
    persona, hosted = os.environ.get("DOXA_PERSONA") or "default", event["session_id"]
    observed = name not in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
    settings = SETTINGS | ({"lock_timeout": OBSERVER_PATIENCE} if observed else {})
    with Doxa(persona=persona, author=AUTHOR, settings=settings) as memory:
        session = memory.sessions.of_host(hosted)
        if observed:
            project = (session or Workspace.find(folder, writing=True)).project
            with memory.observer(project=project) as observer:
                observer.observe_dispatch(name, hosted, event)
            return None
        if name == "SessionEnd":
            if session:
                memory.sessions.end(session.id)
            return None
        if session and name != "SessionStart":
            return _turn(memory.in_session(session.id), session.project, event)
        project = Workspace.find(folder, writing=True).project
        if not memory.stale:  # without the database, there is only reading
            session = memory.sessions.for_host(hosted, project, _processes())
        if session:
            memory, project = memory.in_session(session.id), session.project
        return _start(memory, project) if name == "SessionStart" else _turn(memory, project, event)


def _turn(memory: "Doxa", project: str | None, event: dict[str, Any]) -> dict[str, Any] | None:
    stops = event["hook_event_name"] == "Stop"
    speaker, field = ("assistant", "last_assistant_message") if stops else ("user", "prompt")
    text = str(event.get(field) or "")
    if not text.strip():
        return None
    reply = None if stops else _enrich(memory, project, text)
    if not memory.stale:
        _capture(memory, speaker, text, event["session_id"])
    return reply


def _start(memory: "Doxa", project: str | None) -> dict[str, Any]:
    budget = min(memory.settings.wake_budget, MAX_CONTEXT)
    woken = memory.wake(project, session=memory.session, budget=budget)
    notices = [*memory.notices, *woken.notices]
    if project is None:
        notices.append("This is no git repository, so what is learned here is global memory.")
    told = {"systemMessage": f"Doxa: {' '.join(notices)}"} if notices else {}
    return _adding("SessionStart", woken.text) | told


def _enrich(memory: "Doxa", project: str | None, prompt: str) -> dict[str, Any] | None:
    """Beliefs only: turns would mostly be this very conversation."""
    kinds = [kind for kind in Kind if kind not in VERBATIM | UNLISTED]
    block = memory.context(
        prompt[:MAX_QUERY],
        PROMPT_BUDGET,
        limit=PROMPT_HITS,
        counted=False,
        project=project,
        kind=kinds,
    )
    return _adding("UserPromptSubmit", block.text) if block.text else None


def _capture(memory: "Doxa", speaker: str, text: str, conversation: str) -> None:
    try:
        memory.capture.turn(speaker, text, conversation=conversation)
    except StorageError as error:  # a busy or read-only store must not cost the prompt its context
        print(f"doxa: The turn was not captured. {error}", file=sys.stderr)


def _adding(event: str, text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _processes() -> tuple[int, ...]:
    """This hook's parent, and since that is usually a shell, the parent's parent."""
    parent = os.getppid()
    try:
        if sys.platform == "linux":
            above = Path(f"/proc/{parent}/stat").read_text().rpartition(")")[2].split()[1]
        else:
            above = subprocess.check_output(["ps", "-o", "ppid=", "-p", str(parent)], text=True)
        return (parent, int(above)) if int(above) > 1 else (parent,)
    except (OSError, ValueError, subprocess.SubprocessError):
        return (parent,)


if __name__ == "__main__":
    main()
