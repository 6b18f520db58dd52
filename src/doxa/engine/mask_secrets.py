"""Take secrets out of content before it is embedded or stored."""

import hashlib
from typing import Any

from msgspec.structs import replace

from doxa.core.events import Content
from doxa.text import secrets


def masked(content: Content) -> tuple[Content, list[str]]:
    """The content without its secrets, and a notice if it had any."""
    kinds: list[str] = []

    def clean(text: str, name: str | None = None) -> str:
        text, found = secrets.mask(text) if name is None else secrets.mask_value(name, text)
        kinds.extend(found)
        return text

    cleaned = replace(
        content,
        text=clean(content.text, content.key if content.key and " " not in content.text else None),
        tags=tuple(map(clean, content.tags)),
        attributes={clean(name): clean(value, name) for name, value in content.attributes.items()},
        key=content.key and clean(content.key),
        reason=content.reason and clean(content.reason),
        page=content.page and clean(content.page),
        ref=content.ref and clean(content.ref),
        conversation=content.conversation and clean(content.conversation),
    )
    return cleaned, _notice(kinds)


def masked_document(document: Any) -> tuple[Any, list[str]]:
    """The same for JSON, in which a name can show that its value is a secret."""
    kinds: list[str] = []

    def clean(value: Any, name: str | None = None) -> Any:
        if isinstance(value, dict):
            return {clean(key): clean(each, key) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [clean(each, name) for each in value]
        if not isinstance(value, str):
            return value
        text, found = secrets.mask(value) if name is None else secrets.mask_value(name, value)
        kinds.extend(found)
        return text

    return clean(document), _notice(kinds)


def _notice(kinds: list[str]) -> list[str]:
    return [f"Masked before storing: {', '.join(dict.fromkeys(kinds))}."] if kinds else []


def as_ref(key: str) -> str:
    """Return a ref that stands for an idempotency key.

    A ref is masked, so keys that look like secrets would all be taken for one. Those are hashed.
    """
    return hashlib.sha256(key.encode()).hexdigest() if secrets.mask(key)[1] else key
