"""The hosts' hooks: `python -m doxa.doors.hooks [--host=NAME] [NAME=VALUE ...]`, event on stdin.

Whatever goes wrong, a hook gives the model nothing and exits 0: status 2 would block the
user's prompt. It never downloads, rebuilds a view or loads the stance model.
"""

import gc
import json
import os
import sys
import threading
from contextlib import nullcontext

from doxa.core.errors import DoxaError
from doxa.doors.host_events.events import Event, Moment
from doxa.doors.host_events.replies import Reply, tell_user
from doxa.doors.host_events.tool_calls import tool_call

DEADLINE = 15.0  # seconds; hosts allow a prompt's hook 30 or more
MAX_INPUT = 20_000_000  # bytes


def main() -> None:
    gc.disable()  # it ends soon, and its imports make no garbage
    watchdog = threading.Timer(DEADLINE, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    try:
        given = dict(each.partition("=")[::2] for each in sys.argv[1:])
        os.environ.update({name: given[name] for name in given if name.startswith("DOXA_")})
        event = Event.read(json.loads(sys.stdin.buffer.read(MAX_INPUT)), given.get("--host"))
        if reply := _respond_or_warn(event):
            print(json.dumps(reply), flush=True)
    except DoxaError as error:
        print(f"doxa: {error}", file=sys.stderr)
    except BaseException as error:  # noqa: BLE001 - nothing may reach the host
        print(f"doxa: {type(error).__name__}", file=sys.stderr)  # its message may quote a prompt
    gc.freeze()  # or Python would look for garbage as it ends


def _respond_or_warn(event: Event) -> Reply:
    """The user hears once a session that memory is not working, and why."""
    if event.moment is Moment.TOOL and tool_call(event) is None:
        return {}  # before the slow imports
    from doxa.upkeep.models import preloading

    try:
        with preloading() if event.moment is Moment.PROMPT else nullcontext():
            from doxa.doors.host_events.respond import respond

            return respond(event)
    except DoxaError as error:
        print(f"doxa: {error}", file=sys.stderr)
        return tell_user(event, [str(error)] if event.moment is Moment.START else [])


if __name__ == "__main__":
    main()
    os._exit(0)  # all is written and closed, and the host would wait while Python frees the rest
