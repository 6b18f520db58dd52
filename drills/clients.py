"""One client of the load drill. It knows which code each of its requests should get."""

import json
import socket
import threading
import time
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from random import Random
from typing import Any

from drills.writer import Fate, Receipt, new_word, words_in

USERS = 100  # more than a server keeps open
IDLE = 3  # seconds. After 5 the server closes a connection, perhaps just as a request is sent.
THINGS = "API", "cache", "queue", "gateway", "mailer", "scheduler", "indexer", "dashboard"
MIX = {
    "recall": 30,
    "ask": 8,
    "look": 10,
    "learn": 8,
    "update": 3,
    "ingest": 3,
    "forget": 4,
    "session": 2,
    "repeat": 2,
    "mcp": 5,
    "user": 5,
    "mistake": 4,
    "hang_up": 1,
    "monitor": 2,
}
READS = {name: MIX[name] for name in ("recall", "ask", "look", "mcp", "mistake", "hang_up")}


class Client:
    """Each of `MIX` is a method. `operator` is the token that reaches users."""

    def __init__(self, port: int, token: str, operator: str, chance: Random) -> None:
        self.mix = MIX
        self.receipts: list[Receipt] = []
        self.codes, self.waits = Counter[int](), list[float]()
        self._port, self._token, self._operator, self._chance = port, token, operator, chance
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self._own: list[Receipt] = []
        self._last_began = 0.0

    def work(self, stop: threading.Event) -> None:
        """Until told to stop. If it fails, it stops the others."""
        try:
            with closing(self._connection):
                self.learn()
                while not stop.is_set():
                    names, weights = zip(*self.mix.items(), strict=True)
                    getattr(self, self._chance.choices(names, weights)[0])()
        finally:
            stop.set()

    def recall(self) -> Any:
        return self._post("recall", query=f"the {self._thing()} port", all_projects=True)

    def ask(self) -> None:
        self._post("ask", question=f"Where does the {self._thing()} run?", all_projects=True)

    def look(self) -> None:
        word, fate, memory_id = self._chance.choice(self._own)
        found = self._post(self._chance.choice(["get", "why"]), memory_id=memory_id)
        assert (word in str(found)) == (fate == "stored"), f"{word} is {fate}, yet: {found}"
        self._post("list", limit=10)

    def learn(self, **headers: str) -> dict[str, str]:
        body = {"text": f"Parcel {(word := new_word(self._chance))} has arrived"}
        learned = self._send("/v1/learn", body, headers)
        self._own.append(Receipt(word, "stored", learned["id"]))
        self.receipts.append(self._own[-1])
        return body

    def update(self) -> None:
        port, project = self._chance.randrange(1024, 9999), f"p{self._chance.randrange(8)}"
        self._post("learn", text=f"The {self._thing()} now runs on port {port}", project=project)

    def ingest(self) -> None:
        words = [new_word(self._chance) for _ in range(3)]
        turns = [{"speaker": "Ana", "text": f"I saw {word} today"} for word in words]
        self._post("ingest", turns=turns)
        self.receipts += [Receipt(word, "stored") for word in words]

    def forget(self) -> None:
        place = self._chance.randrange(len(self._own))
        done = self._post("forget", memory_id=self._own[place].id)
        fate: Fate = "forgotten" if done["scrub_pending"] else "scrubbed"
        self._own[place] = self._own[place]._replace(fate=fate)
        self.receipts.append(self._own[place])

    def session(self) -> None:
        session = self._post("wake", project="shop")["session"]
        self._post("note", text=f"We decided to rewrite the {self._thing()}", session=session)
        self._post("sleep", handover="Next: the refunds", session=session)

    def repeat(self) -> None:
        """It is `already_done` if another client forgets anything in between."""
        key = {"Idempotency-Key": str(self._chance.random())}
        self._send("/v1/learn", self.learn(**key), key, (200, 409))

    def mcp(self) -> None:
        call = {"name": "recall", "arguments": {"query": self._thing()}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        result = self._send("/mcp", body, {"Accept": "application/json, text/event-stream"})
        assert not result["result"]["isError"], f"An MCP call failed: {result}"

    def user(self, number: int | None = None) -> None:
        user = str(self._chance.randrange(USERS) if number is None else number)
        headers = {"Authorization": f"Bearer {self._operator}", "Doxa-User": user}
        self._send("/v1/learn", {"text": f"I look after the {self._thing()}"}, headers)
        hits = self._send("/v1/recall", {"query": "parcel"}, headers)
        assert not words_in(str(hits)), "A user was shown another persona's memory."

    def mistake(self) -> None:
        word = new_word(self._chance)
        mistakes: list[tuple[str, object, dict[str, str], tuple[int, ...]]] = [
            ("/v1/learn", {"txet": word}, {}, (422,)),
            ("/v1/learn", {"text": word}, {"Content-Type": "text/plain"}, (415,)),
            ("/v1/learn", {"text": word}, {"Authorization": f"Bearer {word}"}, (401, 429)),
            ("/v1/get", {"memory_id": word}, {}, (404,)),
            (f"/v1/{word}", {}, {}, (404,)),
            ("/mcp", {"method": [word]}, {"Accept": "application/json, text/event-stream"}, (400,)),
        ]
        self._send(*self._chance.choice(mistakes))

    def hang_up(self) -> None:
        """In the middle of the body, or before the reply."""
        body = b'{"query": "parcel"}'
        head = (
            f"POST /v1/recall HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
            f"Authorization: Bearer {self._token}\r\nContent-Type: application/json\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", self._port)) as leaving:
            leaving.sendall(head.encode() + self._chance.choice([body, body[:5]]))

    def monitor(self) -> None:
        self._send("/ready", None)
        assert 'code="5' not in self._send("/metrics", None), "The server has counted a 5xx."

    def _thing(self) -> str:
        return self._chance.choice(THINGS)

    def _post(self, verb: str, **fields: object) -> Any:
        return self._send(f"/v1/{verb}", fields)

    def _send(
        self,
        path: str,
        body: object,
        headers: dict[str, str] | None = None,
        expected: tuple[int, ...] = (200,),
    ) -> Any:
        usual = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
        began = time.monotonic()
        if began - self._last_began > IDLE:
            self._connection.close()
        self._last_began = began
        self._connection.request(method, path, data, usual | (headers or {}))
        reply = self._connection.getresponse()
        text = reply.read().decode()
        self.waits.append(time.monotonic() - began)
        self.codes[reply.status] += 1
        assert reply.status in expected, f"{path} answered {reply.status}: {text}"
        return text if body is None else json.loads(text)
