"""One of the library's verbs, with the shapes of its request and its reply."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, get_type_hints

import msgspec

from doxa import Doxa
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.memory import Hit, Hits
from doxa.doors.http.fields import Given, fields_of, shape
from doxa.engine.get_and_list import page

PAGE = 50  # as in the library's own listings
_PAYLOAD = "encoding", "media_type", "body", "encryption"


@dataclass(frozen=True)
class Recalled:
    """The hits, best first. `omitted` did not fit the budget, and `expired` also match."""

    hits: list[Hit]
    omitted: int
    expired: int
    notices: list[str]


@dataclass(frozen=True)
class Operation:
    verb: str
    """Its path from a `Doxa`."""
    summary: str
    _: KW_ONLY
    writes: bool = False
    under: str | None = None
    """The reply's field for a result that is no record."""
    paged: bool = False
    """The library gives a whole list, which is cut here."""
    once_by_ref: bool = False
    free: tuple[str, ...] = ()
    payload: bool = False
    """The request groups the fields of an entry's payload, as the reply does."""
    store_wide: bool = False
    takes_lock: bool = False
    """It changes no memory, and yet takes its turn with the writes."""

    @cached_property
    def request(self) -> type[Given]:
        fields = fields_of(self.method)
        if self.paged:
            fields |= {"limit": (int, PAGE), "offset": (int, 0)}
        if self.payload:
            payload = shape("GivenPayload", {name: fields.pop(name) for name in _PAYLOAD})
            fields["payload"] = payload, msgspec.NODEFAULT
        return shape(f"{self._title}Request", fields, self.free)

    @cached_property
    def reply(self) -> Any:
        result = get_type_hints(self.method)["return"]
        if self.under is None:
            return Recalled if result is Hits else result
        total = [("total", int)] if self.paged else []
        return msgspec.defstruct(f"{self._title}Reply", [(self.under, result), *total])

    @property
    def may_wait(self) -> bool:
        """Whether a write can hold it up, so that it must keep off the reads' threads."""
        return self.writes or self.takes_lock

    @property
    def quotes(self) -> bool:
        """Whether its reply may hold a memory's words."""
        return self.reply is not Forgotten

    def call(self, memory: Doxa, arguments: dict[str, Any]) -> object:
        arguments, verb = dict(arguments), attrgetter(self.verb)(memory)
        arguments.update(arguments.pop("payload") if self.payload else {})
        if self.paged:
            part = page(arguments.pop("limit", PAGE), arguments.pop("offset", 0))
            whole = verb(**arguments)
            return self.reply(whole[part], len(whole))
        result = verb(**arguments)
        if isinstance(result, Hits):
            return Recalled(list(result), result.omitted, result.expired, result.notices)
        return self.reply(result) if self.under else result

    @property
    def method(self) -> Callable[..., Any]:
        """The library's function for the verb."""
        group, _, name = self.verb.rpartition(".")
        owner = get_type_hints(getattr(Doxa, group).fget)["return"] if group else Doxa
        method: Callable[..., Any] = getattr(owner, name)
        return method

    @property
    def _title(self) -> str:
        return self.verb.title().replace(".", "").replace("_", "")
