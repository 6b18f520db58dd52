"""The TypeScript client's types and verbs, from the OpenAPI document alone."""

import json
import re
from typing import Any

Json = dict[str, Any]

_SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}
_REMARKS = {"title", "description", "default", "format"}


def source(document: Json, notice: str) -> str:
    """Return the module `api.ts`."""
    schemas = document["components"]["schemas"]
    verbs = [
        _method(path, methods["post"], schemas)
        for path, methods in document["paths"].items()
        if "post" in methods and not path.startswith("/v1/host/")
    ]
    parts = [
        f"// The types and verbs of Doxa's OpenAPI document.\n// {notice}",
        'import { Sender, type CallOptions } from "./sender.js";',
        *(_declaration(name, schema) for name, schema in schemas.items()),
        "/** The verbs that `doxa serve` offers. Required fields come first, then the rest. */\n"
        "export class Verbs extends Sender {\n" + "\n\n".join(verbs) + "\n}",
    ]
    return "\n\n".join(parts) + "\n"


def _declaration(name: str, schema: Json) -> str:
    if "properties" not in schema:
        return f"{_comment(schema)}export type {name} = {_type(schema)};"
    # A record's fields are all sent, even those with a default. A request is a closed object.
    is_record = "additionalProperties" not in schema and name != "Refusal"
    lines = [f"{_comment(schema)}export interface {name} {{"]
    for field, inner in schema["properties"].items():
        optional = not is_record and field not in schema["required"]
        comment = _comment(inner, "  ", with_default=optional)
        lines.append(f"{comment}  {field}{'?' * optional}: {_type(inner)};")
    return "\n".join([*lines, "}"])


def _type(schema: Json) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"enum": list(members)}:
            return " | ".join(map(json.dumps, members))
        case {"anyOf": list(options)}:
            return " | ".join(dict.fromkeys(map(_type, options)))
        case {"type": "array"} if "prefixItems" not in schema:
            item = _type(schema.get("items", {}))
            return f"({item})[]" if "|" in item else f"{item}[]"
        case {"type": "object"} if "properties" not in schema:
            values = _type(schema.get("additionalProperties", {}))
            keys = schema.get("propertyNames")
            return (
                f"Partial<Record<{_type(keys)}, {values}>>" if keys else f"Record<string, {values}>"
            )
        case {"type": str(kind)} if kind in (*_SCALARS, "null"):
            return _SCALARS.get(kind, kind)
    if schema.keys() - _REMARKS:
        raise ValueError(f"{__name__} has no TypeScript type for the schema {schema}.")
    return "unknown"


def _method(path: str, operation: Json, schemas: Json) -> str:
    request, reply = (
        _type(body["content"]["application/json"]["schema"])
        for body in (operation["requestBody"], operation["responses"]["200"])
    )
    needed, fields = schemas[request]["required"], schemas[request]["properties"]
    options = ["CallOptions"]
    if len(fields) > len(needed):
        named = " | ".join(map(json.dumps, needed))
        options.insert(0, f"Omit<{request}, {named}>" if needed else request)
    parameters = [f"{_parameter(name)}: {_type(fields[name])}" for name in needed]
    parameters.append(f"options: {' & '.join(options)} = {{}}")
    given = [name if _parameter(name) == name else f"{name}: {_parameter(name)}" for name in needed]
    writes = any(each.get("name") == "Idempotency-Key" for each in operation["parameters"])
    return (
        f"  /** {operation['summary']} */\n"
        f"  {_camel(operation['operationId'])}({', '.join(parameters)}): Promise<{reply}> {{\n"
        f"    return this.{'write' if writes else 'read'}"
        f'("{path}", {{ {", ".join(["...options", *given])} }});\n'
        "  }"
    )


def _comment(schema: Json, indent: str = "", *, with_default: bool = False) -> str:
    words = schema.get("description", "").replace("*/", "* /").split()
    if with_default and schema.get("default") is not None:
        words += ["@default", json.dumps(schema["default"])]
    return f"{indent}/** {' '.join(words)} */\n" if words else ""


def _parameter(field: str) -> str:
    return "replacement" if field == "new" else _camel(field)  # `new` is a reserved word


def _camel(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)
