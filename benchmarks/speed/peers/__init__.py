"""Time other libraries' searches. Each runs in a virtual environment of its own."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# The most memories that each is given. mem0 runs on Qdrant's local mode, which advises a server
# above 20,000 points, so a time beyond that would not be fair to it.
PEERS = {"mem0": 20_000, "LanceDB": 100_000}

# mem0's fastembed refuses tokenizers 1.
EMBEDDER = ("numpy==2.4.6", "onnxruntime==1.32.0", "tokenizers==0.23.3")
PACKAGES = {
    "mem0": ("mem0ai[nlp]==2.2.1", "qdrant-client==1.21.0", "fastembed==0.10.0", "spacy==3.8.21"),
    "LanceDB": ("lancedb==0.42.1", "pyarrow==27.0.0"),
}
SPACY_MODEL, SPACY_MODEL_VERSION = "en_core_web_sm", "3.8.0"
OFFLINE = {
    "MEM0_TELEMETRY": "False",
    "ANONYMIZED_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}


@dataclass(frozen=True)
class Timed:
    milliseconds: list[float]  # for each whole search, in the order of the queries
    setup: str
    recalls: list[float]  # for each query, the share of exact search's hits. Empty if not measured.


def times(
    peer: str, folder: Path, cache: Path, model: Path, most_seconds: float = 30
) -> list[Timed]:
    """Search the texts in `folder` for its queries, in each of the peer's set-ups.

    `model` is the embedder's folder. The peer's environment and its filled store are made once,
    under `cache`.
    """
    if peer not in PEERS:
        raise ValueError(f"The peers are {' and '.join(PEERS)}, not {peer!r}.")
    home = cache.resolve() / peer.lower()
    python = _environment(peer, home)
    content = b"".join((folder / name).read_bytes() for name in ("texts.json", "vectors.npy"))
    store = home / f"{folder.name}-{hashlib.sha256(content).hexdigest()[:8]}"
    places = {
        "HOME": home,
        "MEM0_DIR": home,
        "FASTEMBED_CACHE_PATH": home,
        "XDG_CACHE_HOME": home,
        "PYTHONPATH": home / "spacy",
    }
    arguments = (folder.resolve(), store, model.resolve(), most_seconds)
    printed = subprocess.check_output(
        [str(python), "-m", f"peers.with_{peer.lower()}", *map(str, arguments)],
        cwd=Path(__file__).parent.parent,  # the packages above this one may import Doxa
        env=os.environ | OFFLINE | {name: str(place) for name, place in places.items()},
    )
    return [Timed(**each) for each in json.loads(printed.splitlines()[-1])]


def _environment(peer: str, home: Path) -> Path:
    venv, pins = home / "venv", (*EMBEDDER, *PACKAGES[peer])
    python = venv / ("Scripts" if os.name == "nt" else "bin") / "python"
    installed = venv / "installed"
    if installed.exists() and installed.read_text() == " ".join(pins):
        return python
    shutil.rmtree(home, ignore_errors=True)  # with the stores that other versions filled
    if shutil.which("uv"):
        _run("uv", "venv", "--quiet", "--no-cache", "--python", sys.executable, venv)
        _run("uv", "pip", "install", "--quiet", "--no-cache", "--python", python, *pins)
    else:
        _run(sys.executable, "-m", "venv", venv)
        _run(python, "-m", "pip", "install", "--quiet", "--no-cache-dir", *pins)
    if peer == "mem0":
        _fetch_spacy_model(python, home)
    installed.write_text(" ".join(pins))
    return python


def _fetch_spacy_model(python: Path, home: Path) -> None:
    """It is not on PyPI. conda-forge has it, and spaCy has a downloader that needs pip."""
    if shutil.which("micromamba"):
        package = f"spacy-model-{SPACY_MODEL}={SPACY_MODEL_VERSION}"
        create = ("micromamba", "create", "--yes", "--quiet", "--no-deps", "-c", "conda-forge")
        away = {"MAMBA_ROOT_PREFIX": str(home / "mamba"), "HOME": str(home)}
        _run(*create, "--prefix", home / "spacy", package, **away)
    else:
        wheel = f"{SPACY_MODEL}-{SPACY_MODEL_VERSION}"
        _run(python, "-m", "ensurepip")
        _run(python, "-m", "spacy", "download", "--direct", wheel, "--no-cache-dir")


def _run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)
