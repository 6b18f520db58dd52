"""Several machines, and a network between them and the database that can fail."""

import select
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from doxa import Doxa, create_key, import_keys


class Machine:
    """A data folder, a key file and checkpoints of its own."""

    def __init__(self, folder, url):
        self.home, self.key_file = folder / "home", folder / "keyring"
        self.places = {"key_file": self.key_file, "checkpoints": folder / "checkpoints"}
        self.url = url

    @property
    def environment(self):
        named = {"home": self.home, "database_url": self.url, **self.places}
        return {f"DOXA_{name.upper()}": str(value) for name, value in named.items()}

    def with_new_key(self):
        create_key(self.key_file)
        return self

    def given(self, exported):
        import_keys(exported, self.key_file)
        return self

    def open(self, **options):
        return Doxa(self.home, **{"database_url": self.url, **self.places, **options})


class Network:
    """Relays to the test's own server. `fault` is None, or the way in which it now fails."""

    def __init__(self, url):
        self._server = "127.0.0.1", urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        self.url = url.replace(f":{self._server[1]}/", f":{port}/") + "?sslmode=disable"
        self.fault = self.after = None
        self._open, self._threads = True, [threading.Thread(target=self._accept)]
        self._threads[0].start()

    def close(self):
        self._open = False
        for thread in self._threads:
            thread.join()

    def _accept(self):
        with self._listener:
            while self._open:
                if select.select([self._listener], [], [], 0.02)[0]:
                    relay = threading.Thread(target=self._relay, args=self._listener.accept()[:1])
                    self._threads.append(relay)
                    relay.start()

    def _relay(self, client):
        with client, socket.create_connection(self._server) as server, suppress(OSError):
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self._open:
                for end in select.select([client, server], [], [], 0.02)[0]:
                    data = end.recv(65536)
                    if not data or self.fault == "down" or self._cuts(data, server):
                        return
                    if self.fault != "silent":
                        (server if end is client else client).sendall(data)

    def _cuts(self, data, server):
        trigger = {"lose insert": b"INSERT INTO doxa_events"}.get(self.fault, b"COMMIT\0")
        if not (self.fault or "").startswith("lose") or trigger not in data:
            return False
        if self.fault == "lose reply":
            server.sendall(data)
            server.recv(65536)
        self.fault = self.after
        return True
