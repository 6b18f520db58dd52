"""The models that have a name, and how a name or a folder becomes a model's identity."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from doxa.core import paths
from doxa.core.checks import shown
from doxa.core.errors import InputError

NONE = "none"
MAX_TOKENS = 256  # more than a passage of prose holds
WEIGHTS = ("model.safetensors", "model.onnx", "onnx/model.onnx", "onnx/model_quantized.onnx")


@dataclass(frozen=True)
class HubModel:
    """A model at a pinned revision, with the SHA-256 that its weights must have."""

    repository: str
    revision: str
    sha256: str
    width: int
    megabytes: int
    labels: tuple[str, ...] = ()
    adapter: Path | None = None
    """Trained weights of Doxa's own, which are merged into it."""
    talk_adapter: Path | None = None
    """More of them, which are switched on only for the turns of a conversation."""

    @property
    def adapters(self) -> list[Path]:
        return [each for each in (self.adapter, self.talk_adapter) if each]

    @cached_property
    def id(self) -> str:
        trained = "".join(f"-{_sample(each)[:8]}" for each in self.adapters)
        return f"{self.repository.split('/')[1]}-{self.revision[:12]}{trained}"


@dataclass(frozen=True)
class FolderModel:
    id: str
    width: int
    folder: Path
    weights: Path
    first_token: bool
    """Whether a text's vector is its first token's, rather than the mean of all."""
    labels: tuple[str, ...]


@dataclass(frozen=True)
class ModelRole:
    """A job for a model: the setting that chooses one, and those that have a name."""

    setting: str
    noun: str
    named: dict[str, HubModel]

    def find(self, name: str) -> HubModel | FolderModel:
        for short, model in self.named.items():
            if name in (short, model.repository, model.repository.split("/")[1]):
                return model
        folder = paths.path(name or NONE)
        if not folder.is_dir():
            raise InputError(
                f"{shown(name)} is not a known {self.noun}. Use {', '.join(self.named)}, {NONE}, "
                "or the path of a folder that holds a model."
            )
        try:
            return _describe(folder)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{folder} is not a model's folder ({error}). It needs config.json, "
                "tokenizer.json, and model.safetensors or model.onnx."
            ) from None


EMBEDDER = ModelRole(
    "embedder",
    "embedder",
    {
        "english": HubModel(
            "sentence-transformers/all-MiniLM-L6-v2",
            "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
            "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            width=384,
            megabytes=91,
        ),
        "multilingual": HubModel(
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            width=384,
            megabytes=480,
        ),
    },
)
STANCE = ModelRole(
    "stance",
    "stance model",
    {
        "english": HubModel(
            "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
            "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
            "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
            width=768,
            megabytes=378,
            labels=("entailment", "neutral", "contradiction"),
            adapter=Path(__file__).with_name("judge.safetensors"),
            talk_adapter=Path(__file__).with_name("judge_talk.safetensors"),
        ),
        "small": HubModel(
            "cross-encoder/nli-deberta-v3-xsmall",
            "a150876415327c80daeff35ca6f68f5ed8cf5c24",
            "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
            width=384,
            megabytes=292,
            labels=("contradiction", "entailment", "neutral"),
        ),
    },
)
RERANKER = ModelRole(
    "reranker",
    "reranker",
    {
        "english": HubModel(
            "cross-encoder/ms-marco-MiniLM-L6-v2",
            "233902d25c440f23af6f7d6e94d2946bac0bee0a",
            "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
            width=384,
            megabytes=91,
            labels=("relevant",),
        ),
    },
)

READER = ModelRole(
    "reader",
    "reader",
    {
        "english": HubModel(
            "deepset/tinyroberta-squad2",
            "12b287c9df677e28b07f0a023850dba68c997dbf",
            "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
            width=768,
            megabytes=326,
            adapter=Path(__file__).with_name("reader.safetensors"),
        ),
    },
)


def _describe(folder: Path) -> FolderModel:
    found = [folder / name for name in WEIGHTS if (folder / name).is_file()]
    if not found:
        raise FileNotFoundError("it has no weights")
    config = json.loads((folder / "config.json").read_bytes())
    # Only these are assembled here, so for anything else an exported graph is the better choice.
    weights = found[0] if config.get("model_type") in ("bert", "deberta-v2") else found[-1]
    pooling = folder / "1_Pooling" / "config.json"
    modes = json.loads(pooling.read_bytes()) if pooling.exists() else {}
    first_token = bool(modes.get("pooling_mode_cls_token")) or modes.get("pooling_mode") == "cls"
    digest = _sample(weights, folder / "tokenizer.json")
    identity = f"folder-{digest}{'-cls' if first_token else ''}"
    named = config.get("id2label", {})
    labels = tuple(named[number].lower() for number in sorted(named, key=int))
    return FolderModel(identity, int(config["hidden_size"]), folder, weights, first_token, labels)


def _sample(*files: Path) -> str:
    """A digest of slices from all through the files: every new process needs it at once."""
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            size = file.stat().st_size
            for offset in range(0, size, size // 256 + 1):
                stream.seek(offset)
                digest.update(stream.read(4096))
    return digest.hexdigest()[:16]
