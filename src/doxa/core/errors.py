"""Every error that a user can cause. A message names the cause and the way out."""


class DoxaError(Exception):
    """The base of all of Doxa's errors."""


class InputError(DoxaError):
    """An argument, a file or a setting is wrong. Nothing was written."""


class ChangedError(InputError):
    """The memories no longer stand as the caller saw them. Nothing was written."""


class NotFoundError(DoxaError):
    """No memory has that id."""


class AccessError(DoxaError):
    """The caller's passport, or a space's policy, does not allow it. Nothing was written."""


class PendingError(AccessError):
    """The call needs the operator's approval, and waits in the queue. `request` is its id."""

    def __init__(self, message: str, request: str) -> None:
        super().__init__(message, request)
        self.request = request

    def __str__(self) -> str:
        return str(self.args[0])


class PassportError(AccessError):
    """The passport is unknown, revoked or out of date."""


class BudgetError(AccessError):
    """The passport's calls for this hour are spent, or the rate that a server allows it."""


class KeyringError(DoxaError):
    """The key is missing, malformed, or not this store's."""


class IntegrityError(DoxaError):
    """The ledger was changed, damaged or cut short."""


class VersionError(DoxaError):
    """A newer Doxa wrote the store, which is left untouched."""


class StorageError(DoxaError):
    """The disk or the database refused: it is full, read-only, or locked for too long."""


class UnreachableError(StorageError):
    """The database, or a client's server, does not answer. Nothing was written."""


class ConnectionLostError(UnreachableError):
    """It went in the middle of a write, which is known not to have been stored."""


class UnconfirmedError(StorageError):
    """The database, or a client's server, went during a write. The write may be stored."""


class ExtractionError(DoxaError):
    """The caller's extractor failed. Its sources are stored, and it can be run again."""


class ModelError(DoxaError):
    """A model could not be fetched or loaded."""
