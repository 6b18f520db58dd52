"""What the tests of importing share."""

from pathlib import Path

from tests.support import texts


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def current(memory, **filters):
    return set(texts(memory.memories(1000, **filters).memories))


def counts(done):
    names = "added", "known", "superseded", "contested", "retired", "forgotten", "skipped"
    return {name: getattr(done, name) for name in names if getattr(done, name)}


def unmarked(memory, **filters):
    """The texts that stand with no dispute and no outdated claim."""
    found = memory.memories(1000, **filters).memories
    return sorted(each.text for each in found if each.status == "active" and not each.outdated)
