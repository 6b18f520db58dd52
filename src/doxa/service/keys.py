"""The verbs for keys."""

from dataclasses import dataclass
from pathlib import Path

from doxa.core import checks, places
from doxa.ledger import keys
from doxa.service.context import Context


@dataclass(frozen=True)
class KeyInfo:
    """Nothing here is secret. `file` is None when the keys were given outright."""

    file: Path | None
    current: str
    generations: list[str]


class Keys:
    """`Doxa.keys`: the keys of this store."""

    def __init__(self, context: Context) -> None:
        self._store = context.store
        self._persona = context.persona

    def info(self) -> KeyInfo:
        ids = [key.id for key in self._family()]
        return KeyInfo(self._store.keyring.file, ids[-1], ids)

    def export(self) -> str:
        """Every generation, as text for a key file, `import_keys` or `DOXA_KEY`."""
        return keys.export(self._family())

    def rotate(self) -> KeyInfo:
        """Seal new events under a new key. Older events keep theirs: back the key file up again."""
        self._persona.read(lambda view: None)  # refuses a keyring that lacks a later generation
        self._store.keyring.add([self._family()[-1].successor()])
        self._persona.read(lambda view: None)  # replaces the view that the old key opens
        return self.info()

    def _family(self) -> list[keys.Key]:
        return self._store.keyring.family(self._store.founding_key())


def import_keys(exported: str, key_file: places.Place | None = None) -> list[str]:
    """Add exported keys to the key file, and return the ids of those that were new."""
    given = keys.parse(checks.text(exported, "export", keys.MAX_FILE), "the export")
    keyring = keys.Keyring(places.key_file(key_file), None, from_environment=False)
    return [key.id for key in keyring.add(given)]
