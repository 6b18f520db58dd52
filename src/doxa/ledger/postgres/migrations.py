"""The tables, as named steps. Add a step at the end, and never change one."""

from doxa.ledger.chain import newer
from doxa.ledger.postgres.pool import TimedConnection

PARTITIONS = 32
LOCK = 0x646F7861  # "doxa"
PATIENCE = 600  # seconds for a step, another machine's included


def _partitioned(table: str, columns: str) -> str:
    parts = (
        f"CREATE TABLE {table}_{part:02} PARTITION OF {table}"
        f" FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {part})"
        for part in range(PARTITIONS)
    )
    return ";".join([f"CREATE TABLE {table} ({columns}) PARTITION BY HASH (persona)", *parts])


MIGRATIONS = {
    "store": """
        CREATE TABLE doxa_store (
            one boolean PRIMARY KEY DEFAULT true CHECK (one), manifest text NOT NULL
        );
        CREATE TABLE doxa_ledgers (
            persona text COLLATE "C" PRIMARY KEY, last_erasure bigint NOT NULL DEFAULT 0
        )""",
    "events": _partitioned(
        "doxa_events",
        """persona text COLLATE "C", position bigint, header bytea NOT NULL, hash text NOT NULL,
        structure bytea NOT NULL, content bytea, PRIMARY KEY (persona, position)""",
    ),
    "vectors": _partitioned(
        "doxa_vectors",
        """persona text COLLATE "C", serial bigint, position bigint NOT NULL, model text NOT NULL,
        sealed bytea, PRIMARY KEY (persona, serial)""",
    )
    + "; CREATE INDEX doxa_vectors_by_position ON doxa_vectors (persona, position)",
}


def applied(connection: TimedConnection) -> set[str]:
    # Not to_regclass, whose cache may be older than the lock that was just waited for.
    [(exists,)] = connection.execute(
        "SELECT EXISTS (SELECT FROM pg_tables"
        " WHERE tablename = 'doxa_migrations' AND schemaname = ANY (current_schemas(false)))"
    )
    rows = connection.execute("SELECT name FROM doxa_migrations") if exists else ()
    names = {name for (name,) in rows}
    for name in sorted(names - MIGRATIONS.keys()):
        raise newer(f"The database has the unknown migration {name!r}")
    return names


def migrate(connection: TimedConnection) -> None:
    """All that is due, in one transaction. Machines that start together take turns."""
    connection.deadline = PATIENCE
    connection.execute(
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({LOCK})"
    )
    if not (done := applied(connection)):
        connection.execute(
            "CREATE TABLE doxa_migrations (name text PRIMARY KEY, at timestamptz DEFAULT now())"
        )
    for name in (each for each in MIGRATIONS if each not in done):
        connection.execute(MIGRATIONS[name])
        connection.execute("INSERT INTO doxa_migrations (name) VALUES (%s)", [name])
    connection.execute("COMMIT")
