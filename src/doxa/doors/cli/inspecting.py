"""The command that opens the inspector."""

import sys
from typing import Annotated

from typer import Option

from doxa.doors.cli import options
from doxa.doors.cli.frame import Reply, StoreOptions, command, group, show

app = group()


@command(app)
def ui(
    store: StoreOptions,
    port: Annotated[int, Option(help="The port on loopback, or 0 for any that is free.")] = 0,
    browse: Annotated[bool, Option("--open/--no-open", help="Open it in the browser.")] = True,
    project: options.Project = None,
    is_global: options.Global = False,
    all_projects: options.AllProjects = False,
) -> None:
    """See what your agents believe in a local web page, and put it right."""
    from doxa.doors.http import server
    from doxa.doors.inspector.app import application
    from doxa.doors.inspector.launch import LoginLinks, open_in_browser

    start = options.scope(project, is_global, all_projects)
    start["all_projects"] = start["project"] is None and not is_global
    with server.listen("127.0.0.1", port) as listener:
        links = LoginLinks(server.url(listener), renewed=_offer)

        def announce() -> None:
            lines = [f"The inspector is at {links.link}", "The link works once. Ctrl-C stops it."]
            show(Reply({"url": links.link}, lines), as_json="--json" in sys.argv)
            if browse:
                open_in_browser(links.link)

        server.run(application(store.open(), links, start), listener, announce)


def _offer(link: str) -> None:
    print(f"A browser has come in. For another: {link}", file=sys.stderr, flush=True)
