"""The verbs for keys."""

from dataclasses import dataclass
from pathlib import Path

from doxa.core import checks, paths
from doxa.core.enums import Classification, Space
from doxa.core.errors import AccessError, InputError
from doxa.core.events import Event, KeyRotated
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.sync_setup import read_setup
from doxa.ledger import keys
from doxa.ledger.team import Roster


@dataclass(frozen=True)
class KeyInfo:
    """Which keys a space has. Nothing here is secret."""

    file: Path | None
    """The key file, or None if the keys were passed in directly."""
    current: str
    """The id of the key that seals new events."""
    generations: list[str]
    """The ids of all its keys, including those from before a rotation."""


class Keys:
    """`Doxa.keys`: the keys of this store."""

    def __init__(self, context: Context) -> None:
        self._store = context.store
        self._context = context

    def info(self, space: str = "personal") -> KeyInfo:
        """Return the ids of a space's keys, and where they are kept."""
        ids = [key.id for key in self._family(space)]
        return KeyInfo(self._store.keyring.file, ids[-1], ids)

    def export(self, space: str | None = None) -> str:
        """Return the secret keys as text, for a key file, `import_keys` or `DOXA_KEY`.

        With `space="community"` it is the group's key alone, to give to a member.
        """
        if space is not None:
            return keys.export(self._family(space))
        synced = setup.keys(self._store) if (setup := read_setup(self._store)) else []
        held = *self._family("personal"), *synced, *self._store.keyring.of("community")
        return keys.export(dict.fromkeys(held))

    def rotate(self, space: str = "personal") -> KeyInfo:
        """Seal new events under a new key. Older events keep theirs: back the key file up again."""
        context, tier = self._context, _tier(space)
        self.add_generation(tier)
        if tier is Classification.COMMUNITY and self._roster().key:  # so that members hear of it
            context.write(lambda view: Change([Event(KeyRotated(context.stamp_in(None)))]))
        self._roster()  # replaces the view that the old key opens
        return self.info(space)

    def add_generation(self, tier: Classification) -> None:
        """Add a new key for a tier to the key file. `rotate` also records that in the ledger."""
        roster = self._roster()  # refuses a keyring that lacks a later generation
        leads = roster.founder == self._store.founding_key().signer
        if tier is Classification.COMMUNITY and roster.key and not leads:
            raise AccessError("Only the team's founder can rotate the group's key.")
        family = self._family(tier)
        self._store.keyring.add([*family, family[-1].successor()])

    def _family(self, space: str) -> list[keys.Key]:
        keyring, founding = self._store.keyring, self._store.founding_key()
        if _tier(space) is Classification.PERSONAL:
            return keyring.family(founding)
        roster = self._roster()
        with self._context.persona.ledger() as ledger:
            return keyring.family(ledger.current_key(Classification.COMMUNITY, roster))

    def _roster(self) -> Roster:
        return self._context.read(lambda view: view.team.roster)


def _tier(space: str) -> Classification:
    tier = checks.word(space, Space).classification
    if tier is Classification.PUBLIC:
        raise InputError("The public space's key is no secret. Name personal or community.")
    return tier


def create_key(key_file: paths.Place | None = None) -> KeyInfo:
    """Create a personal key in a key file that has none. A store on PostgreSQL needs this first."""
    keyring = keys.Keyring(paths.key_file(key_file), None, from_environment=False)
    if not keyring.start():
        raise InputError(f"{keyring.file} has a personal key already, and is left as it is.")
    [key] = keyring.of("personal")
    return KeyInfo(keyring.file, key.id, [key.id])


def import_keys(exported: str, key_file: paths.Place | None = None) -> list[str]:
    """Add exported keys to the key file, and return the ids of those that were new."""
    given = keys.parse(checks.text(exported, "export", keys.MAX_FILE), "the export")
    keyring = keys.Keyring(paths.key_file(key_file), None, from_environment=False)
    return [key.id for key in keyring.add(given)]
