"""A MkDocs hook that fills the API pages with every name that `doxa` exports."""

import inspect
import re
from typing import Any

import doxa
from doxa.api.awaited.layer import AsyncVerbs
from doxa.client.route import Remote
from doxa.engine.guards import Verbs


def on_page_markdown(markdown: str, **_: Any) -> str:
    return re.sub(r"<!-- api: (\w+) -->", lambda found: _entries(found[1]), markdown)


def _entries(page: str) -> str:
    exported = ((name, getattr(doxa, name)) for name in vars(doxa)["__all__"])
    return "\n".join(
        f"::: {thing.__module__}.{name}"
        for name, thing in exported
        if thing.__module__.startswith("doxa.") and _page(thing) == page
    )


def _page(thing: Any) -> str:
    if not inspect.isclass(thing) or issubclass(thing, doxa.DoxaError):
        return "functions"
    if issubclass(thing, AsyncVerbs):
        return "none"  # their methods are their namesakes'
    if issubclass(thing, Remote):
        return "clients"
    if thing is doxa.Doxa:
        return "doxa"
    return "groups" if issubclass(thing, Verbs | doxa.Observer) else "records"
