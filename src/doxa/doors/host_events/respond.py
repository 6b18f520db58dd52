"""Open the store for a host's event, find its session, and serve the event."""

import os
from typing import TYPE_CHECKING

from doxa.core import paths
from doxa.doors.checkouts import working_checkout
from doxa.doors.host_events import state
from doxa.doors.host_events.events import Event, Moment
from doxa.doors.host_events.moments import HookCall
from doxa.doors.host_events.processes import host_processes
from doxa.doors.host_events.replies import Reply
from doxa.engine.git_project import Workspace

if TYPE_CHECKING:
    from doxa import Session

OBSERVER_PATIENCE = 10.0  # seconds for a lock: the host does not wait for these hooks
DELIVERIES = 50  # events that a session remembers having served
SETTINGS = {
    "download_models": False,
    "stance": "none",
    "rerank": False,
    "judge_model_pairs": 0,
    "replay_limit": 1000,
    "embed_backlog": 40,
    "lock_timeout": 1.0,
}


def respond(event: Event) -> Reply:
    from doxa import Doxa

    checkout = working_checkout(event.project_folder, event.cwd)
    persona = os.environ.get("DOXA_PERSONA") or "default"
    observed = event.moment is Moment.OTHER
    settings = SETTINGS | ({"lock_timeout": OBSERVER_PATIENCE} if observed else {})
    with Doxa(persona=persona, author=event.host, settings=settings, checkout=checkout) as memory:
        session = memory.sessions.of_host(event.session)
        if event.moment is Moment.END:
            if session:
                memory.sessions.end(session.id)
            return {}
        project = (session or Workspace.find(checkout, writing=True)).project
        if observed:
            with memory.observer(project=project) as observer:
                observer.observe_dispatch(event.name, event.session, event.payload)
            return {}
        if _opens_session(event, session) and not memory.stale:  # if stale, there is only reading
            session = memory.sessions.for_host(event.session, project, host_processes())
        with state.updating(paths.home(), session.id if session else "") as known:
            if delivery := event.delivery:
                if delivery in known.deliveries:
                    return {}
                known.deliveries = [*known.deliveries[1 - DELIVERIES :], delivery]
            if not event.subagent:  # it may have a worktree of its own
                known.checkout = os.fsencode(checkout)
            handle = memory.in_session(session.id) if session else memory
            return HookCall(event, handle, project, checkout, known).serve()


def _opens_session(event: Event, session: "Session | None") -> bool:
    """Hooks may have been installed, or trusted, after the session's start."""
    return not event.subagent and (session is None or event.moment is Moment.START)
