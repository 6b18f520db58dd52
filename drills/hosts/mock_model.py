"""A model on loopback that follows a script, in the APIs of OpenAI, Google and Anthropic."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A step that calls a tool. Any other step is the text of an answer."""

    tool: str
    arguments: Json
    namespace: str | None = None


Step = Call | str


@dataclass
class MockModel:
    url: str = ""
    script: list[Step] = field(default_factory=list)
    requests: list[Json] = field(default_factory=list)
    """Those that offered tools. Hosts also ask for titles and the like."""
    before_answering: Callable[[], object] | None = None
    """Called once, at the next of those."""

    def next_step(self, request: Json) -> Step:
        if not request.get("tools"):
            return "{}"
        self.requests.append(request)
        if action := self.before_answering:
            self.before_answering = None
            action()
        return self.script.pop(0) if self.script else "Done."


@contextmanager
def serving() -> Iterator[MockModel]:
    model = MockModel()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            kind, body = _reply(model, self.path, request)
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()


def _reply(model: MockModel, path: str, request: Json) -> tuple[str, str]:
    if "count" in path:
        return "application/json", json.dumps({"totalTokens": 1, "input_tokens": 1})
    step, name = model.next_step(request), f"step_{len(model.requests)}"
    if ":generateContent" in path:
        return "application/json", json.dumps(_google(step))
    if ":streamGenerateContent" in path:
        return "text/event-stream", f"data: {json.dumps(_google(step))}\n\n"
    events = _openai(step, name) if "/responses" in path else _anthropic(step, name)
    lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return "text/event-stream", "".join(lines)


def _google(step: Step) -> Json:
    part: Json = {"text": step}
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": {"totalTokenCount": 1}}


def _openai(step: Step, name: str) -> list[Json]:
    item: Json
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": name, "role": "assistant", "content": content}
    elif step.tool == "apply_patch":  # it takes text, not JSON
        item = {"type": "custom_tool_call", "call_id": name, "name": step.tool, **step.arguments}
    else:
        item = {"type": "function_call", "call_id": name, "name": step.tool}
        item |= {"namespace": step.namespace, "arguments": json.dumps(step.arguments)}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name}},
    ]


def _anthropic(step: Step, name: str) -> list[Json]:
    block: Json
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": name, "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": "mock", "content": []}
    ending = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]
