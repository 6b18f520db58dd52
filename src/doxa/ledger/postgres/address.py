"""Where a database is. Its password reaches the driver, and no message or file."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from doxa.core.checks import shown
from doxa.core.errors import InputError

# With a raw @ or / in a password, the driver would take part of it for a host, and quote that.
_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?(://(?:[^@/]*@)?[^@\0]*)", re.IGNORECASE)
_SECRET = "password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"


@dataclass(frozen=True)
class DatabaseAddress:
    options: dict[str, str] = field(repr=False)

    @classmethod
    def of_url(cls, url: object) -> "DatabaseAddress":
        found = _URL.fullmatch(url.strip().strip("\"'")) if isinstance(url, str) else None
        return cls.parse(f"postgresql{found[1]}" if found else "")

    @classmethod
    def parse(cls, conninfo: str) -> "DatabaseAddress":
        try:
            options = {name: str(value) for name, value in conninfo_to_dict(conninfo).items()}
        except (psycopg.Error, UnicodeError):  # its message quotes the URL
            options = {}
        if not options and (unknown := _unknown_options(conninfo)):
            raise InputError(
                f"The database's URL has an option that PostgreSQL's client does not know: "
                f"{', '.join(map(shown, unknown))}. Remove it from the URL."
            )
        if not (options and re.fullmatch(r"[\d,]*", options.get("port", ""))):
            raise InputError(
                "The database's URL cannot be read. Write it as "
                "postgresql://USER:PASSWORD@HOST:PORT/NAME, with any @, / or % in the user or "
                "the password as %40, %2F or %25, and check the names of its options."
            )
        return cls(options)

    @property
    def without_secrets(self) -> str:
        """For `parse`."""
        return make_conninfo("", **{k: v for k, v in self.options.items() if k not in _SECRET})

    def __str__(self) -> str:
        host, port = self.options.get("host", "localhost"), self.options.get("port")
        return f"{host}{f':{port}' if port else ''}/{self.options.get('dbname', '')}"


def _unknown_options(url: str) -> list[str]:
    """The names in a URL's query that libpq does not take."""
    known = {option.keyword.decode() for option in psycopg.pq.Conninfo.parse(b"")}
    query = url.rpartition("@")[2].partition("?")[2]
    # After a secret with a raw &, a name without a value would be the rest of that secret.
    pairs = parse_qsl(query, keep_blank_values=not any(name in query for name in _SECRET))
    return [name for name, _ in pairs if name not in known]
