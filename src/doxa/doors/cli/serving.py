"""The command that serves HTTP."""

import json
import logging
import sys
from functools import partial
from typing import Annotated

from typer import Option

from doxa.doors.cli.frame import Reply, StoreOptions, command, group, show

log = logging.getLogger("doxa")
app = group()

MOST_WORKERS = 256
NO_PASSPORT = (
    "No passport is valid, so every call will be refused. Make one with "
    "`doxa passport issue NAME`, or your own with `doxa passport issue operator`."
)


@command(app)
def serve(
    store: StoreOptions,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(help="The port, or 0 for any that is free.")] = 3692,
    allow_host: Annotated[
        list[str] | None, Option(help="Another name by which clients reach it. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(help="An origin whose pages may call it. Repeatable.")
    ] = None,
    rate: Annotated[int, Option(min=1, help="Requests a minute, for each passport.")] = 3000,
    max_body: Annotated[int, Option(min=1, help="The most bytes in a request.")] = 8 * 2**20,
    workers: Annotated[
        int, Option(min=1, max=MOST_WORKERS, help="Processes. Each loads the models.")
    ] = 1,
    openapi: Annotated[
        bool, Option("--openapi", help="Print the OpenAPI description, and serve nothing.")
    ] = False,
) -> Reply | None:
    """Serve the verbs, the host capabilities and MCP over HTTP, to callers with a passport."""
    if openapi:
        from doxa.doors.http.openapi import describe

        description = describe()
        return Reply(description, json.dumps(description, indent=2).splitlines())
    store.check_operator()
    from doxa.doors.http import guards, server

    hosts = [guards.host_name(each) for each in (host, *(allow_host or ()))]
    origins = [guards.origin(each) for each in allow_origin or ()]
    with server.listen(host, port) as listener:
        from doxa.doors.http.app import application  # slow, so a taken port is told first

        # Its callers work elsewhere than in the folder where it was started.
        memory, address, url = (
            store.open(checkout=None),
            listener.getsockname()[0],
            server.url(listener),
        )
        if warning := server.warning(address):
            log.warning("%s", warning)
        if all(each.state != "valid" for each in memory.passports.all()):
            log.warning(NO_PASSPORT)
        limits = guards.Limits(max_body, rate)
        hosts.append(guards.host_name(address))
        make = partial(application, limits=limits, hosts=hosts, origins=origins)
        ready = Reply({"url": url}, [f"Serving at {url}"])
        announce = partial(show, ready, as_json="--json" in sys.argv)
        if workers == 1:
            server.run(make(memory), listener, announce)
        else:
            from doxa.doors.http.workers import Recipe, run

            memory.close()
            reopen = partial(type(memory), memory.home, memory.persona, create=False)
            run(Recipe(reopen, make), workers, listener, announce)
    return None
