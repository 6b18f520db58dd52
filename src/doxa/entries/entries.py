"""`Doxa.entries`: memories as artifacts, each with an open kind and a payload."""

import base64
import binascii
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import msgspec
import numpy as np

from doxa.beliefs import admit_external
from doxa.beliefs.draft import Draft, optional_tier
from doxa.core import checks
from doxa.core.enums import Capability, Encoding, Kind
from doxa.core.errors import InputError
from doxa.core.events import Content, Payload
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.items import Item, Namespace
from doxa.core.records.memory import Moment
from doxa.core.records.spaces import Entry, EntryPage
from doxa.engine import get_and_list
from doxa.engine.get_and_list import Filters
from doxa.engine.guards import Verbs, needs
from doxa.engine.mask_secrets import masked, masked_document
from doxa.engine.rules.filters import marked, wanted
from doxa.entries import payload_text
from doxa.entries.key_value import Keyed, address
from doxa.entries.rules.key_value import ARTIFACT
from doxa.forget import forget
from doxa.view.index_entry import code, label
from doxa.view.view import View


class Scope(TypedDict):
    """Where keyed items lie. A project does not see the global ones."""

    project: str | None
    space: str


class Entries(Verbs):
    """`Doxa.entries`: memories with a payload, and key-value items."""

    @needs(Capability.WRITE, "entries.write")
    def write(
        self,
        artifact_kind: str,
        body: Any,
        *,
        space: str = "personal",
        classification: str | None = None,
        encoding: str = "plaintext-json",
        media_type: str | None = None,
        encryption: Any = None,
        tags: Sequence[str] | None = None,
        attributes: Mapping[str, str] | None = None,
        at: Moment | None = None,
        ref: str | None = None,
        project: str | None = None,
    ) -> Entry:
        """Store JSON, or what the caller has sealed. With no classification it is quarantined.

        Recall finds the text in plain JSON. One writer's `ref` is stored once.
        """
        artifact = checks.name(artifact_kind, "artifact kind")
        if artifact == ARTIFACT:
            raise InputError(f"The artifact kind {ARTIFACT} is written by `entries.put`.")
        payload, notices = _payload(body, checks.word(encoding, Encoding), media_type, encryption)
        labelled, more = masked(
            Content(
                "",
                checks.tags(tags),
                checks.attributes(attributes),
                ref=checks.optional(ref, "ref"),
            )
        )
        words = (
            "\n".join(payload_text.words(payload.body)) if payload.encoding is Encoding.JSON else ""
        )
        text = words[: checks.MAX_TEXT] if any(map(str.isalnum, words)) else artifact
        content = msgspec.structs.replace(labelled, text=text, artifact=artifact, payload=payload)
        when = None if at is None else checks.moment(at, "at")
        draft = Draft(
            content,
            Kind.ENTRY,
            1.0,
            when,
            {},
            None,
            [],
            classification=optional_tier(classification),
        )
        entry = admit_external.admit(self._context, draft, space, project, as_entry)
        return replace(entry, notices=notices + more)

    @needs(Capability.READ)
    def get(self, memory_id: str) -> Entry:
        """Return any memory as an entry."""
        return self._get(memory_id)

    @needs(Capability.READ)
    def find(
        self,
        artifact_kind: str | None = None,
        limit: int = 50,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> EntryPage:
        """List the current entries, the last stored first."""
        return self._find(artifact_kind, limit, offset, filters)

    @needs(Capability.CACHE)
    def cached(
        self,
        memory_id: str | None = None,
        artifact_kind: str | None = None,
        limit: int = 50,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> EntryPage:
        """Do what `get` or `find` does, with the cache capability in place of read."""
        if memory_id is None:
            return self._find(artifact_kind, limit, offset, filters)
        return EntryPage([self._get(memory_id)], 1)

    @needs(Capability.WRITE, "entries.put")
    def put(
        self,
        namespace: Sequence[str],
        key: str,
        value: Mapping[str, Any],
        texts: Sequence[str] | None = None,
        *,
        mask: bool = True,
        project: str | None = None,
        space: str = "personal",
    ) -> Entry:
        """Make `value` what the key holds. What it held before is kept, as superseded.

        `texts` are what a query finds it by, each matched apart: by default, the whole value.
        """
        keyed = Keyed(self._context, project, space)
        memory_id, notices = keyed.put(address(namespace, key), value, texts, mask)
        return replace(self._get(memory_id), notices=notices)

    @needs(Capability.READ)
    def item(
        self,
        namespace: Sequence[str],
        key: str,
        *,
        project: str | None = None,
        space: str = "personal",
    ) -> Item | None:
        """Return the value that a key holds, or None."""
        return Keyed(self._context, project, space).get(address(namespace, key))

    @needs(Capability.FORGET, "entries.delete")
    def delete(
        self,
        namespace: Sequence[str],
        key: str,
        *,
        project: str | None = None,
        space: str = "personal",
        **options: Unpack[forget.ForgetOptions],
    ) -> Forgotten:
        """Forget every value that the key has held."""
        return Keyed(self._context, project, space).delete(address(namespace, key), options)

    @needs(Capability.READ)
    def search(
        self,
        prefix: Sequence[str] = (),
        query: str | None = None,
        where: Mapping[str, Any] | None = None,
        limit: int = 10,
        offset: int = 0,
        *,
        project: str | None = None,
        space: str = "personal",
    ) -> list[Item]:
        """List the items under a namespace that pass `where`, ranked if there is a query."""
        return Keyed(self._context, project, space).search(prefix, query, where, limit, offset)

    @needs(Capability.READ)
    def namespaces(
        self,
        prefixes: Sequence[Sequence[str]] = (),
        suffixes: Sequence[Sequence[str]] = (),
        depth: int | None = None,
        limit: int = 100,
        offset: int = 0,
        *,
        project: str | None = None,
        space: str = "personal",
    ) -> list[Namespace]:
        """List the namespaces that hold an item and fit every pattern. "*" is any one label."""
        keyed = Keyed(self._context, project, space)
        return keyed.namespaces(prefixes, suffixes, depth, limit, offset)

    def _get(self, memory_id: str) -> Entry:
        context = self._context
        return context.read(
            lambda view: as_entry(view, get_and_list.find(view, memory_id, context.caller))
        )

    def _find(
        self, artifact_kind: str | None, limit: int, offset: int, filters: Filters
    ) -> EntryPage:
        context = self._context
        selection = get_and_list.select(filters)
        artifact = None if artifact_kind is None else checks.name(artifact_kind, "artifact kind")
        page = get_and_list.page(limit, offset)

        def look(view: View) -> EntryPage:
            get_and_list.check_place(context, view, selection)
            mask, kinds = wanted(view, selection), view.index.memories.kind
            if artifact is not None:
                named = marked(view.index.holders([label("artifact", artifact)])[0], len(mask))
                learned = [code(kind) for kind in Kind if kind == artifact != Kind.ENTRY]
                mask &= named | np.isin(kinds, learned)
            rows = np.flatnonzero(mask)[::-1].tolist()
            return EntryPage([as_entry(view, row) for row in rows[page]], len(rows))

        return context.read(look)


def as_entry(view: View, row: int) -> Entry:
    memory, content = view.memory(row), view.content(row)
    told = Payload(Encoding.JSON, "application/json", {"text": memory.text})
    return Entry(
        id=memory.id,
        space=memory.space,
        artifact_kind=(content and content.artifact) or memory.kind.value,
        classification=memory.classification,
        status=memory.status,
        reason=memory.reason,
        project=memory.project,
        author=memory.author,
        tags=memory.tags,
        attributes=memory.attributes,
        payload=(content.payload or told) if content else None,
        occurred_at=memory.at,
        recorded_at=memory.recorded_at,
    )


def _payload(
    body: Any, encoding: Encoding, media_type: str | None, encryption: Any
) -> tuple[Payload, list[str]]:
    sealed_bytes, notices = encoding is Encoding.SEALED_BYTES, list[str]()
    if sealed_bytes and isinstance(body, bytes):
        body = base64.b64encode(body).decode()
    elif isinstance(body, bytes):
        raise InputError(f"Bytes need the encoding {Encoding.SEALED_BYTES}.")
    body = checks.document(body, "payload")
    if sealed_bytes:
        try:
            base64.b64decode(body, validate=True)
        except (binascii.Error, TypeError, ValueError):
            raise InputError("The body of sealed bytes must be bytes, or base64.") from None
    elif encoding is Encoding.JSON:
        body, notices = masked_document(body)
    usual = "application/octet-stream" if sealed_bytes else "application/json"
    media = checks.optional(media_type, "media type", checks.MAX_NAME) or usual
    return Payload(encoding, media, body, checks.document(encryption, "encryption")), notices
