"""The verbs for keys."""

from dataclasses import dataclass
from pathlib import Path

from doxa.core import checks, places
from doxa.core.errors import InputError
from doxa.core.words import Classification, Space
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

    def info(self, space: str = "personal") -> KeyInfo:
        ids = [key.id for key in self._family(space)]
        return KeyInfo(self._store.keyring.file, ids[-1], ids)

    def export(self, space: str | None = None) -> str:
        """Every generation, as text for a key file, `import_keys` or `DOXA_KEY`.

        With `space="community"` it is the group's key alone, to give to a member.
        """
        if space is not None:
            return keys.export(self._family(space))
        return keys.export([*self._family("personal"), *self._store.keyring.of("community")])

    def rotate(self, space: str = "personal") -> KeyInfo:
        """Seal new events under a new key. Older events keep theirs: back the key file up again."""
        self._persona.read(lambda view: None)  # refuses a keyring that lacks a later generation
        family = self._family(space)
        self._store.keyring.add([*family, family[-1].successor()])
        self._persona.read(lambda view: None)  # replaces the view that the old key opens
        return self.info(space)

    def _family(self, space: str) -> list[keys.Key]:
        tier = checks.word(space, Space).classification
        if tier is Classification.PUBLIC:
            raise InputError("The public space's key is no secret. Name personal or community.")
        keyring, founding = self._store.keyring, self._store.founding_key()
        return (
            keyring.family(founding)
            if tier is Classification.PERSONAL
            else keyring.community(founding)
        )


def import_keys(exported: str, key_file: places.Place | None = None) -> list[str]:
    """Add exported keys to the key file, and return the ids of those that were new."""
    given = keys.parse(checks.text(exported, "export", keys.MAX_FILE), "the export")
    keyring = keys.Keyring(places.key_file(key_file), None, from_environment=False)
    return [key.id for key in keyring.add(given)]
