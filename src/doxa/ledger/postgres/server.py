"""The database as a whole: which store it holds, and which personas."""

from functools import partial

import msgspec

from doxa.core.errors import UnreachableError
from doxa.ledger.contact import Contact
from doxa.ledger.postgres import migrations
from doxa.ledger.postgres.address import DatabaseAddress
from doxa.ledger.postgres.backend import PostgresBackend
from doxa.ledger.postgres.pool import Pool, TimedConnection


class Server:
    """With a `store_id`, it uses no connection that leads to another store, or to none."""

    def __init__(
        self, address: DatabaseAddress, timeout: float, store_id: str | None = None
    ) -> None:
        self.address = address
        self.pool = Pool(address, timeout, partial(_greet, address, store_id))

    def manifest(self) -> bytes | None:
        return self.pool.call(_manifest, self.pool.timeout)

    def create(self, manifest: bytes) -> bytes:
        """The manifest that holds: this one, unless another machine was first."""

        def insert(connection: TimedConnection) -> bytes:
            migrations.migrate(connection)
            connection.execute(
                "INSERT INTO doxa_store (manifest) VALUES (%s) ON CONFLICT DO NOTHING",
                [manifest.decode()],
            )
            return _manifest(connection) or manifest

        return self.pool.call(insert, self.pool.timeout)

    def ledger(self, persona: str, patience: float, contact: Contact) -> PostgresBackend:
        return PostgresBackend(self.pool, persona, patience, contact)

    def personas(self) -> list[str]:
        query = "SELECT persona FROM doxa_ledgers WHERE persona ~ '^[0-9a-f]{32}$' ORDER BY 1"
        rows = self.pool.call(lambda each: each.execute(query).fetchall(), migrations.PATIENCE)
        return [name for (name,) in rows]


def _manifest(connection: TimedConnection) -> bytes | None:
    if not (done := migrations.applied(connection)):
        return None
    if done != migrations.MIGRATIONS.keys():
        migrations.migrate(connection)
    row = connection.execute("SELECT manifest FROM doxa_store").fetchone()
    return row[0].encode() if row else None


def _greet(address: DatabaseAddress, store_id: str | None, connection: TimedConnection) -> None:
    if store_id is None:
        return
    manifest = _manifest(connection)
    if manifest is None or msgspec.json.encode(store_id) not in manifest:
        raise UnreachableError(
            f"The database {address} holds {'another' if manifest else 'no'} store, and this data "
            f"folder belongs to store {store_id}. Check DOXA_DATABASE_URL, or restore the "
            "database. For another store, use another DOXA_HOME."
        )
