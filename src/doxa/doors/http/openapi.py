"""The OpenAPI description of the catalog."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import msgspec

from doxa.doors.http import callers, catalog, repeats
from doxa.doors.http.operation import Operation
from doxa.doors.http.replies import ErrorCode, Refusal

Json = dict[str, Any]

_ABOUT = (
    "Memory for AI agents that knows what is still true. Each verb is a POST with one JSON "
    "object, and the passport decides what the caller may see and change. A 202 is no result: "
    "the call waits for the operator. MCP is served at /mcp."
)
_PASSPORT = {
    "type": "http",
    "scheme": "bearer",
    "description": "The token that `doxa passport issue NAME` prints.",
}
_KEY = {
    "name": repeats.HEADER,
    "in": "header",
    "description": "A repeat with the same key and body gets the first reply, and does nothing.",
    "schema": {"type": "string", "pattern": f"^{repeats.KEY}$"},
}
_WHOSE = {
    callers.PERSONA: "The persona, percent-encoded, whose own passport is sent. By default, the "
    "one that the server was started on.",
    callers.USER: "With an application's passport or the operator's: act in this user's own "
    "persona. Percent-encoded.",
}
_OK = {"type": "string", "const": "ok"}


def describe() -> Json:
    hosted = (each for ops in catalog.CAPABILITIES.values() for each in ops.values())
    operations = [*catalog.VERBS.values(), *hosted]
    types = [Refusal, *(kind for each in operations for kind in (each.request, each.reply))]
    refs, schemas = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schema = dict(zip(types, refs, strict=True))
    schemas["Refusal"]["properties"]["status"]["enum"] = [why.name for why in ErrorCode]

    paths = {
        catalog.HEALTH: _probe("health", "Say that the server is up.", []),
        catalog.READY: _probe("ready", "Say that it can read its ledger.", [503]),
        catalog.METRICS: _metrics(),
    }
    for path, each in catalog.VERBS.items():
        about = {"summary": each.summary, "tags": [catalog.TOPICS[path]]}
        paths[path] = _post(path, about, [each], schema[each.request], schema[each.reply])
        if not any(field.required for field in msgspec.structs.fields(each.request)):
            paths[path]["post"]["requestBody"]["required"] = False
    for path, ops in catalog.CAPABILITIES.items():
        about = {
            "summary": f"The capability {path.rpartition('/')[2]}.",
            "description": "\n".join(f"- `{op}`: {each.summary}" for op, each in ops.items()),
            "tags": ["Host capabilities"],
        }
        requests = [
            _object(op={"type": "string", "const": op}, request=schema[each.request])
            for op, each in ops.items()
        ]
        results = [schema[reply] for reply in dict.fromkeys(each.reply for each in ops.values())]
        reply = _object(status=_OK, result={"anyOf": results})
        paths[path] = _post(path, about, ops.values(), {"oneOf": requests}, reply)
    meanings = {why.code: [w for w in ErrorCode if w.code == why.code] for why in ErrorCode}
    refusals = {
        str(code): _json(" ".join(f"`{w.name}`: {w.meaning}" for w in whys), schema[Refusal])
        for code, whys in meanings.items()
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Doxa", "version": version("doxa"), "description": _ABOUT},
        "security": [{"passport": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": refusals,
            "parameters": {name: _header(name, about) for name, about in _WHOSE.items()},
            "securitySchemes": {"passport": _PASSPORT},
        },
    }


def _post(
    path: str, about: Json, operations: Iterable[Operation], request: Json, reply: Json
) -> Json:
    writes = any(each.writes for each in operations)
    codes = {why.code for why in ErrorCode} - (set() if writes else {202, 409})
    whose = [{"$ref": f"#/components/parameters/{name}"} for name in _WHOSE]
    name = path.removeprefix("/v1/").removeprefix("host/capabilities/")
    described = {
        "operationId": name.replace("/", "_").replace(".", "_"),
        "parameters": [*whose, _KEY] if writes else whose,
        "requestBody": _json("The arguments.", request) | {"required": True},
        "responses": {"200": _json("The result.", reply), **_refusals(codes)},
    }
    return {"post": about | described}


def _probe(name: str, summary: str, codes: Iterable[int]) -> Json:
    described = {
        "operationId": name,
        "summary": f"{summary} It takes no passport.",
        "security": [],
        "responses": {"200": _json("It is so.", _object(status=_OK)), **_refusals(codes)},
    }
    return {"get": described}


def _metrics() -> Json:
    text = {
        "description": "The metrics.",
        "content": {"text/plain": {"schema": {"type": "string"}}},
    }
    described = {
        "operationId": "metrics",
        "summary": "Give the server's metrics, for Prometheus.",
        "responses": {"200": text, **_refusals([401, 403, 421, 429, 500, 503])},
    }
    return {"get": described}


def _header(name: str, description: str) -> Json:
    schema = {"type": "string", "minLength": 1}
    return {"name": name, "in": "header", "description": description, "schema": schema}


def _refusals(codes: Iterable[int]) -> Json:
    return {str(code): {"$ref": f"#/components/responses/{code}"} for code in sorted(codes)}


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _object(**properties: Json) -> Json:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}
