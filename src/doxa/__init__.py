"""Memory for AI agents that knows what is still true."""

from importlib import import_module
from typing import TYPE_CHECKING

from doxa.core.errors import (
    AccessError,
    BudgetError,
    DoxaError,
    ExtractionError,
    InputError,
    IntegrityError,
    KeyringError,
    ModelError,
    NotFoundError,
    PassportError,
    PendingError,
    StorageError,
    UnconfirmedError,
    UnreachableError,
    VersionError,
)
from doxa.core.words import Kind, Outcome, Space, Status

if TYPE_CHECKING:
    from doxa.core.records import (
        Answer,
        Dispute,
        Hit,
        Hits,
        Learned,
        Memory,
        Outdated,
        Revision,
        Statement,
        Turn,
        Verification,
        Why,
    )
    from doxa.core.settings import Settings
    from doxa.domain.memoric import MemoricCode, MemoricCodes
    from doxa.models.embedder import Embedder, load_embedder
    from doxa.models.reranker import Reranker, load_reranker
    from doxa.models.stance import StanceModel, load_stance
    from doxa.service.backups import create_backup
    from doxa.service.doxa import Doxa
    from doxa.service.emergency import crisis_status, read_crisis, resolve_finding
    from doxa.service.integrity import Proof, check_proof, verify_without_key
    from doxa.service.keys import create_key, import_keys
    from doxa.service.migrating import migrate
    from doxa.service.restoring import restore_backup

__all__ = [
    "AccessError",
    "Answer",
    "BudgetError",
    "Dispute",
    "Doxa",
    "DoxaError",
    "Embedder",
    "ExtractionError",
    "Hit",
    "Hits",
    "InputError",
    "IntegrityError",
    "KeyringError",
    "Kind",
    "Learned",
    "MemoricCode",
    "MemoricCodes",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Outcome",
    "Outdated",
    "PassportError",
    "PendingError",
    "Proof",
    "Reranker",
    "Revision",
    "Settings",
    "Space",
    "StanceModel",
    "Statement",
    "Status",
    "StorageError",
    "Turn",
    "UnconfirmedError",
    "UnreachableError",
    "Verification",
    "VersionError",
    "Why",
    "check_proof",
    "create_backup",
    "create_key",
    "crisis_status",
    "import_keys",
    "load_embedder",
    "load_reranker",
    "load_stance",
    "migrate",
    "read_crisis",
    "resolve_finding",
    "restore_backup",
    "verify_without_key",
]

# Imported on first use, so that `doxa --help` and the MCP handshake do not wait for NumPy.
_LAZY = {
    "Answer": "core.records",
    "Dispute": "core.records",
    "Hit": "core.records",
    "Hits": "core.records",
    "Learned": "core.records",
    "Memory": "core.records",
    "Outdated": "core.records",
    "Revision": "core.records",
    "Statement": "core.records",
    "Turn": "core.records",
    "Verification": "core.records",
    "Why": "core.records",
    "Doxa": "service.doxa",
    "Embedder": "models.embedder",
    "MemoricCode": "domain.memoric",
    "MemoricCodes": "domain.memoric",
    "Proof": "service.integrity",
    "Reranker": "models.reranker",
    "Settings": "core.settings",
    "StanceModel": "models.stance",
    "check_proof": "service.integrity",
    "create_backup": "service.backups",
    "create_key": "service.keys",
    "migrate": "service.migrating",
    "crisis_status": "service.emergency",
    "import_keys": "service.keys",
    "load_embedder": "models.embedder",
    "load_reranker": "models.reranker",
    "load_stance": "models.stance",
    "read_crisis": "service.emergency",
    "resolve_finding": "service.emergency",
    "restore_backup": "service.restoring",
    "verify_without_key": "service.integrity",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'doxa' has no attribute {name!r}")
        return getattr(import_module(f"doxa.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
