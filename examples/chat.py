"""A chat in the terminal that remembers each user from one run to the next.

    python examples/chat.py ana
    python examples/chat.py ana --llm-url http://localhost:11434/v1 --model llama3.2

Without an LLM it answers questions from memory alone. Memory lies in your own store, or with
DOXA_URL and DOXA_PASSPORT on a server. An LLM's key goes in CHAT_API_KEY.
"""

from __future__ import annotations

import argparse
import os
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import httpx2

import doxa

Message = dict[str, str]
Llm = Callable[[list[Message]], str]
Result = TypeVar("Result")

SYSTEM = {"role": "system", "content": "You are a helpful assistant with a good memory."}
WINDOW = 20  # earlier messages that the LLM is shown. Memory holds the rest.
HELP = "Say something, or type /profile, /export or /erase. Ctrl-D leaves."


class Chat:
    """One conversation with one user. A `Doxa` and a `DoxaClient` are used alike."""

    def __init__(self, memory: doxa.Doxa | doxa.DoxaClient, user_id: str, llm: Llm | None) -> None:
        self.memory, self.user_id, self.llm = memory, user_id, llm
        self.user = memory.for_user(user_id)
        self.conversation, self.history = uuid.uuid4().hex, list[Message]()

    def command(self, line: str) -> str:
        match line:
            case "/profile":
                return self.user.profile().text or "I know nothing about you."
            case "/export":
                return self.memory.export_user(self.user_id, format="markdown").text
            case "/erase":
                self.memory.erase_user(self.user_id)
                self.conversation, self.history = uuid.uuid4().hex, []
                return "I have forgotten all about you."
        return HELP

    def reply(self, line: str) -> str:
        message = {"role": "user", "content": line}
        if self.llm is None:
            return self._from_memory(message)
        # Search before the message is stored, or its best hit would be itself.
        known = unless_it_fails(self.user.context, line, profile=True)
        shown = {"role": "user", "content": f"{known.text}\n{line}".lstrip() if known else line}
        reply = self.llm([SYSTEM, *self.history[-WINDOW:], shown])
        self._store(message, {"role": "assistant", "content": reply})
        return reply

    def _from_memory(self, message: Message) -> str:
        if not message["content"].endswith("?"):
            return "Noted." if self._store(message) else "I could not note that yet."
        answer = self.user.ask(message["content"])
        return "I don't know." if answer.abstained else answer.text or answer.citations[0].text

    def _store(self, *messages: Message) -> doxa.Added | None:
        """Doxa stores each turn once, so resending the history makes up for a failed call."""
        self.history += messages
        latest = self.history[-WINDOW:]
        return unless_it_fails(self.user.add, latest, conversation=self.conversation)


def unless_it_fails(
    verb: Callable[..., Result], *arguments: object, **options: object
) -> Result | None:
    """A reply without memory is better than none."""
    try:
        return verb(*arguments, **options)
    except doxa.DoxaError as error:
        print(f"Memory failed: {error}", file=sys.stderr)
        return None


def llm_at(url: str, model: str) -> Llm:
    """Return a function from messages to the reply of any OpenAI-compatible server."""
    key = os.environ.get("CHAT_API_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {}

    def complete(messages: list[Message]) -> str:
        request = {"model": model, "messages": messages}
        address = f"{url.rstrip('/')}/chat/completions"
        response = httpx2.post(address, json=request, headers=headers, timeout=120)
        return str(response.raise_for_status().json()["choices"][0]["message"]["content"] or "")

    return complete


def talk(chat: Chat) -> None:
    print(HELP)
    for line in filter(None, map(str.strip, sys.stdin)):
        try:
            print(">", chat.command(line) if line.startswith("/") else chat.reply(line))
        except doxa.DoxaError as error:
            print(f"Memory failed: {error}", file=sys.stderr)
        except httpx2.HTTPError as error:
            print(f"The LLM failed: {error}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("user", help="whose memory to use")
    parser.add_argument("--llm-url", help="an OpenAI-compatible address")
    parser.add_argument("--model", help="the model to ask for there")
    options = parser.parse_args()
    if bool(options.llm_url) != bool(options.model):
        parser.error("give --llm-url and --model together")
    llm = llm_at(options.llm_url, options.model) if options.llm_url else None
    try:
        memory = doxa.DoxaClient() if os.environ.get("DOXA_URL") else doxa.Doxa()
        with memory, suppress(KeyboardInterrupt):
            talk(Chat(memory, options.user, llm))
    except doxa.DoxaError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
