"""What other memories hold: the MCP reference server, mem0 and Perdura."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from doxa.core.checks import MAX_NAME, shown
from doxa.core.enums import Kind, Relation
from doxa.core.errors import InputError
from doxa.core.progress import Report, silent
from doxa.core.records.memory import Statement
from doxa.formats.base import Format, Found, ImportedStatement, Item, Source, Tie
from doxa.formats.fields import (
    Fields,
    attributes,
    confidence,
    digest,
    first,
    listed,
    plain,
    required,
    sentence,
    string,
    tags,
    wording,
)
from doxa.formats.files.json_stream import JsonRecord, each, holds, read_records
from doxa.formats.times import When, dated

_RETIRED = (
    *("superseded", "retired", "withdrawn", "deleted", "removed", "obsolete", "outdated"),
    *("deprecated", "expired", "replaced", "revoked", "invalid", "stale", "archived"),
)
FATES: dict[str, Literal["retired", "refuted"]] = {
    "refuted": "refuted",
    "retracted": "refuted",
    **dict.fromkeys(_RETIRED, "retired"),
}

_MEM0_TEXTS = ("memory", "text", "content")
_NOT_MEM0 = ("role", "speaker", "sender", "kind", "rating")
_MEM0_OWNERS = {"userid": "user", "agentid": "agent", "appid": "app", "runid": "run"}
_KINDS = {"claim": Kind.FACT} | {
    kind.value: kind for kind in (Kind.QUESTION, Kind.EVIDENCE, Kind.DECISION, Kind.REJECTED)
}
_RELATIONS = {
    plain(name): Relation(name)
    for name in ("supports", "contradicts", "refines", "answers", "depends_on", "supersedes")
}


def _read_mcp(source: Source, report: Report, when: When) -> Found:
    return each(read_records(source, report), partial(_mcp, when))


def _mcp(when: When, record: JsonRecord) -> Iterator[Item]:
    given = required(record.value)
    kind, at = string(given, "type").lower(), when(given.get("createdat"))

    def claim(text: str, entity: str, *labels: str) -> ImportedStatement:
        ref = f"mcp-memory {entity[:MAX_NAME]}"
        about = attributes({"entity": entity})
        statement = Statement(text, tags=labels, attributes=about, at=at, ref=ref)
        return ImportedStatement(statement, f"{ref} {digest(text)}")

    if kind == "relation" or "relationtype" in given:
        subject, verb = wording(given, "from"), wording(given, "relationtype")
        yield claim(sentence(subject, verb, wording(given, "to")), subject)
    elif kind == "entity" or given.keys() & {"observations", "entitytype"}:
        name, sort = wording(given, "name"), string(given, "entitytype")
        labels = [sort[:MAX_NAME]] if sort else []
        if sort:
            article = "an" if sort[0].lower() in "aeio" else "a"
            yield claim(f"{name} is {article} {sort.replace('_', ' ')}", name, *labels)
        for observation in listed(given.get("observations")):
            if not isinstance(observation, str):
                yield InputError(f"An observation of {shown(name)} is not text.")
            elif text := observation.strip():
                # After a colon, the judge would take each observation for the name's one value.
                said = text if text.startswith(f"{name} ") else f"{name} — {text}"
                yield claim(said, name, *labels)


def _read_mem0(source: Source, report: Report, when: When) -> Found:
    return each(read_records(source, report), partial(_mem0, when))


def _mem0(when: When, record: JsonRecord) -> Iterator[ImportedStatement]:
    given = required(record.value)
    if record.within == "relations":
        subject, verb = wording(given, "source"), wording(given, "relationship", "relation")
        text = sentence(subject, verb, wording(given, "target", "destination"))
    else:
        text = wording(given, *_MEM0_TEXTS)
    owners = attributes({name: string(given, field) for field, name in _MEM0_OWNERS.items()})
    place = f"mem0 {string(given, 'id') or digest(text, owners)}"
    statement = Statement(
        text,
        tags=tags(given.get("categories")),
        attributes=attributes(given.get("metadata")) | owners,
        at=when(given.get("updatedat")) or when(given.get("createdat")),  # an update rewrites it
        expires=when(first(given, "expirationdate", "expiresat")),
        ref=place,
    )
    # mem0 leaves the subject out: "Likes tea".
    yield ImportedStatement(statement, place, heading=owners.get("user"))


def _read_perdura(source: Source, report: Report, when: When) -> Found:
    nodes = (r for r in read_records(source, report) if r.within not in ("edges", "log"))
    yield from each(nodes, partial(_node, when))
    yield from each((r for r in read_records(source, silent) if r.within == "edges"), _edge)
    for record in read_records(source, silent):
        node = required(record.value) if isinstance(record.value, dict) else {}
        if record.within == "nodes" and string(node, "id") and string(node, "supersededby"):
            newer, older = _place(node, "supersededby"), _place(node, "id")
            yield record.number, Tie(newer, Relation.SUPERSEDES, older)


def _node(when: When, record: JsonRecord) -> Iterator[ImportedStatement]:
    node = required(record.value)
    text, place, sort = wording(node, "text"), _place(node, "id"), string(node, "type").lower()
    kind, status = _KINDS.get(sort, Kind.FACT), string(node, "status").lower()
    statement = Statement(
        text,
        kind=kind,
        tags=tags(node.get("domaintags")),
        attributes={} if sort in _KINDS else attributes({"type": sort}),
        at=when(node.get("createdat")),
        reason=string(node, "reason") or None,
        ref=place,
        **confidence(node.get("confidence")),
    )
    fate = "refuted" if status == "rejected" and kind != Kind.REJECTED else FATES.get(status)
    if fate == "retired" and string(node, "supersededby"):
        fate = None  # the tie to its successor says more
    yield ImportedStatement(statement, place, author=string(node, "createdby") or None, fate=fate)


def _edge(record: JsonRecord) -> Iterator[Tie]:
    edge = required(record.value)
    name = wording(edge, "type")
    if plain(name) not in _RELATIONS:
        known = ", ".join(_RELATIONS.values())
        raise InputError(f"{shown(name)} is not a type of edge. The types are: {known}.")
    yield Tie(_place(edge, "src"), _RELATIONS[plain(name)], _place(edge, "dst"))


def _place(given: Fields, field: str) -> str:
    return f"perdura {wording(given, field)}"


def _is_mcp(given: Fields, _within: str) -> bool:
    if given.keys() >= {"from", "to", "relationtype"}:
        return True
    return "name" in given and (
        "entitytype" in given or isinstance(given.get("observations"), list)
    )


def _is_mem0(given: Fields, within: str) -> bool:
    if not given.keys() & _MEM0_TEXTS or given.keys() & _NOT_MEM0:
        return False
    marks = given.keys() & {"hash", "categories", "expirationdate", *_MEM0_OWNERS}
    identified = "id" in given and (within == "results" or "memory" in given)
    return bool(marks or identified) and within != "messages"


def _is_perdura(given: Fields, within: str) -> bool:
    if within == "edges":
        return given.keys() >= {"src", "dst"}
    return within == "nodes" and given.keys() >= {"id", "text"}


MCP_MEMORY = Format("mcp-memory", "the MCP memory server's file", holds(_is_mcp), dated(_read_mcp))
MEM0 = Format("mem0", "memories from mem0", holds(_is_mem0), dated(_read_mem0))
PERDURA = Format("perdura", "a Perdura graph", holds(_is_perdura), dated(_read_perdura))
