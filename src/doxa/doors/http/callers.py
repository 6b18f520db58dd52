"""Whose request it is, by its passport and the headers that name a persona or a user."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers

from doxa import Doxa
from doxa.core import checks
from doxa.core.errors import AccessError, InputError, PassportError

PERSONA, USER = "Doxa-Persona", "Doxa-User"


@dataclass(frozen=True)
class Client:
    memory: Doxa
    """The handle through which it acts."""
    keeper: Doxa
    """The operator's handle on the same persona, for the server's own bookkeeping."""
    passport: tuple[str, str | None]
    """The persona that issued it, and its id."""
    at_home: bool
    """Whether that is the persona that the server was started on."""

    @classmethod
    def of(cls, served: Doxa, headers: Headers) -> Self:
        name = _header(headers, PERSONA)
        name = served.persona if name is None else checks.name(name, f"header {PERSONA}")
        user = _header(headers, USER)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise PassportError(
                "Send a passport, as `Authorization: Bearer TOKEN`. "
                "`doxa passport issue NAME` makes one."
            )
        if at_home := name == served.persona:
            keeper = served
        elif served.has_persona(name):
            keeper = served.for_persona(name)
        else:
            keeper, token = served, ""  # refused as any bad token is, so no name can be tested
        holder = keeper.with_passport(token)
        client = cls(holder, keeper, (name, holder.caller.passport), at_home)
        if user is None:
            return client
        client.check_at_home()
        return cls(memory := holder.for_user(user), memory, client.passport, at_home)

    @property
    def scope(self) -> tuple[str | None, ...]:
        """What the server keeps for a client, it keeps under this."""
        return *self.passport, self.memory.persona

    def check_at_home(self) -> None:
        """Users are the whole store's, and one persona's operator may be a stranger to the rest."""
        if not self.at_home:
            raise AccessError(
                f"Only passports of the served persona reach users. Leave {PERSONA} out."
            )


def _header(headers: Headers, name: str) -> str | None:
    """An empty one is most likely a variable that was never set, so it never means the default."""
    given = headers.getlist(name)
    if not given:
        return None
    if len(given) > 1:
        raise InputError(f"Send the header {name} only once.")
    try:
        decoded = unquote_to_bytes(given[0].encode("latin-1")).decode()
    except UnicodeError:
        raise InputError(f"The header {name} must be UTF-8, percent-encoded.") from None
    checks.text(decoded, f"header {name}", checks.MAX_VALUE)
    return decoded
