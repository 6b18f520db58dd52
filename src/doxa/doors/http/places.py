"""Where each MCP client stands, so that its next call may reach any of a server's workers."""

import threading

import msgspec

from doxa.doors.http.shared_state import SharedState
from doxa.doors.mcp.connection import Place

MOST = 100_000  # clients: those that moved last

SCHEMA = """
CREATE TABLE places (serial INTEGER PRIMARY KEY AUTOINCREMENT, client BLOB UNIQUE, place BLOB)
"""


class Places:
    """One worker has nobody to tell, so then it keeps nothing."""

    def __init__(self, shared: SharedState) -> None:
        self._db = shared.database("places", SCHEMA) if shared.folder else None
        self._lock = threading.Lock()

    def get(self, client: object) -> Place | None:
        if self._db is None:
            return None
        with self._lock:
            query = "SELECT place FROM places WHERE client = ?"
            found = self._db.value(query, msgspec.json.encode(client))
        return msgspec.json.decode(found, type=Place) if found else None

    def put(self, client: object, place: Place) -> None:
        if self._db is None:
            return
        with self._lock:
            change = "REPLACE INTO places VALUES (NULL, ?, ?) RETURNING serial"
            serial = self._db.value(change, *map(msgspec.json.encode, (client, place)))
            self._db.run("DELETE FROM places WHERE serial <= ?", serial - MOST)
