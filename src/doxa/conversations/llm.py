"""Ask an LLM at an OpenAI-compatible address for one reply in JSON."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from doxa.core.settings import Settings

KEY = "DOXA_LLM_API_KEY"  # not a setting, since `doxa settings` prints those
MAX_REPLY = 1_000_000  # bytes
_ABOUT_THIS_REQUEST = 400, 413, 422
_ADVICE = {401: f" Check {KEY}.", 403: f" Check {KEY}.", 404: " Check llm_url and llm_model."}


class LlmError(Exception):
    """No usable reply came. If the server `answered`, it may do better with another message."""

    def __init__(self, message: str, answered: bool = False) -> None:
        super().__init__(message)
        self.answered = answered


class _Message(msgspec.Struct):
    content: str


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


def complete(
    settings: Settings, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any]
) -> str:
    """The text of the reply. An error never quotes the address, the key or the server."""
    body = {
        "model": settings.llm_model,
        "messages": messages,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "changes", "strict": True, "schema": schema},
        },
        **settings.llm_options,
    }
    try:
        completion = msgspec.json.decode(_post(settings, body), type=_Completion)
        return completion.choices[0].message.content
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, IndexError):
        raise LlmError("Its reply is not a chat completion with text.", answered=True) from None


def _post(settings: Settings, body: object) -> bytes:
    import httpx2  # slow to import

    key, timeout = os.environ.get(KEY, "").strip(), settings.llm_timeout
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    deadline, reply = time.monotonic() + timeout, bytearray()
    try:
        base = httpx2.URL(settings.llm_url)
        url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")
        local = url.host in ("localhost", "127.0.0.1", "::1")  # never through a proxy
        with httpx2.stream(
            "POST", url, json=body, headers=headers, timeout=timeout, trust_env=not local
        ) as response:
            if (status := response.status_code) != 200:
                told = f"It answered with the status {status}.{_ADVICE.get(status, '')}"
                raise LlmError(told, answered=status in _ABOUT_THIS_REQUEST)
            for chunk in response.iter_bytes():
                if len(reply := reply + chunk) > MAX_REPLY:
                    raise LlmError(f"Its reply is over {MAX_REPLY:,} bytes.", answered=True)
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("")
    except httpx2.TimeoutException:
        raise LlmError(f"It did not answer within llm_timeout, {timeout:g} s.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, OSError) as error:
        raise LlmError(f"It cannot be reached at llm_url ({type(error).__name__}).") from None
    return bytes(reply)
