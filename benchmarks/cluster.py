"""A PostgreSQL server of our own on loopback, for tests, drills and benchmarks."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg
from psycopg.pq import PGconn, Ping

from doxa import Doxa, Embedder, Settings

PASSWORD = "plum-trellis-4711"


def program(name: str) -> str | None:
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda p: float(p.parent.name))
    folders = [*map(str, debian[-1:]), os.environ.get("PATH", ""), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders))


def machine(
    home: Path, url: str, embedder: Embedder | str = "none", persona: str = "default"
) -> Doxa:
    """One of a person's machines, which reads none of this user's own files."""
    places: dict[str, Any] = {"key": "ab" * 32, "checkpoints": home / "checkpoints"}
    models: dict[str, Any] = {"settings": Settings(), "embedder": embedder, "stance": "none"}
    return Doxa(home, persona, database_url=url, **places, **models)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Cluster:
    """Doxa's role in it is no superuser. With a `primary` it starts as that one's standby."""

    def __init__(self, primary: "Cluster | None" = None, **settings: str) -> None:
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="doxa-pg-")), free_port()
        self.data = self.folder / "data"
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        if primary:
            self.run("pg_basebackup", "-D", self.data, "-R", "-c", "fast", "-d", primary.admin_url)
        else:
            (self.folder / "password").write_text(PASSWORD)
            options = "-U", "admin", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-locale"
            self.run("initdb", "-D", self.data, "--no-sync", *options)
        settings |= {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{k} = '{v}'\n" for k, v in {**settings, "port": self.port}.items())
        self.start()
        if not primary:
            self.sql(f"CREATE ROLE doxa LOGIN PASSWORD '{PASSWORD}'")

    @property
    def admin_url(self) -> str:
        return f"postgresql://admin:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def database(self) -> str:
        """The URL of a new, empty one."""
        name = f"memory_{secrets.token_hex(4)}"
        self.sql(f"CREATE DATABASE {name} OWNER doxa")
        return f"postgresql://doxa:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def sql(self, statement: str, url: str | None = None) -> list[Any]:
        with psycopg.connect(url or self.admin_url, autocommit=True) as connection:
            cursor = connection.execute(statement.encode())
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        """As a child, so that it ends with this process's group."""
        with (self.folder / "log").open("ab") as log:
            command = [program("postgres") or "postgres", "-D", str(self.data)]
            self._process = subprocess.Popen(
                command, cwd=self.folder, user=self._user, stdout=log, stderr=log
            )
        while PGconn.ping(self.admin_url.encode()) != Ping.OK:
            if self._process.poll() is not None:
                raise RuntimeError((self.folder / "log").read_text())
            time.sleep(0.05)

    def stop(self, *, crash: bool = False) -> None:
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait()

    def promote(self) -> None:
        self.run("pg_ctl", "promote", "-D", self.data, "-w")

    def run(self, name: str, *arguments: object) -> bytes:
        command = [program(name) or name, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, user=self._user, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{name} failed: {done.stderr.decode(errors='replace')}")
        return done.stdout

    @contextmanager
    def pooler(self, url: str, size: int) -> Iterator[str]:
        """The same database behind PgBouncer, which lends `size` connections by the transaction."""
        port = free_port()
        (self.folder / "users").write_text(f'"doxa" "{PASSWORD}"\n')
        (self.folder / "pooler.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            f"default_pool_size = {size}\nserver_round_robin = 1\n"
            "server_reset_query_always = 1\n"
        )
        command = [program("pgbouncer") or "pgbouncer", "--quiet", "pooler.ini"]
        with subprocess.Popen(command, cwd=self.folder, user=self._user) as process:
            try:
                while process.poll() is None and not _listens(port):
                    time.sleep(0.05)
                yield url.replace(f":{self.port}/", f":{port}/")
            finally:
                process.terminate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop(crash=True)
        shutil.rmtree(self.folder)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
