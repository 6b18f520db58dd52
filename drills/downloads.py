"""A model's download breaks off, or leaves half a file. A hub on loopback serves a tiny model."""

import faulthandler
import hashlib
import json
import logging
import multiprocessing
import os
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
from safetensors.numpy import save
from tqdm.std import TqdmDefaultWriteLock  # type: ignore[attr-defined]

from doxa import load_embedder
from doxa.models import catalog, loading
from drills import Figures, noting, promises
from drills.machine import Machine, in_child
from drills.writer import Writer

WIDTH, REVISION = 8, "d" * 40
FETCHED = "config.json", "tokenizer.json", "model.safetensors"
ASSEMBLED = "model.onnx", "tokenizer.json"
PATIENCE = 120  # seconds for one case, after which it is taken to hang


class _Hub(ThreadingHTTPServer):
    """It sends only a `share` of the file `broken`, calls `then`, and hangs up."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = _tiny_model()
        self.broken, self.share = "", 0.0
        self.then: Callable[[], object] = lambda: None


class _Handler(BaseHTTPRequestHandler):
    server: _Hub

    def do_HEAD(self) -> None:
        self._begin(0)

    def do_GET(self) -> None:
        hub, start = self.server, int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        data = self._begin(start)
        if not self.path.endswith(f"/{hub.broken}"):
            self.wfile.write(data[start:])
            return
        self.wfile.write(data[start : int(len(data) * hub.share)])
        hub.then()

    def log_message(self, *arguments: object) -> None:
        pass

    def _begin(self, start: int) -> bytes:
        data = self.server.files.get(self.path.rpartition("/")[2], b"")
        self.send_response(206 if start else 200 if data else 404)
        self.send_header("Content-Length", str(len(data) - start))
        self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        return data


def run(folder: Path, seed: int, short: bool) -> Figures:
    return in_child(_run, folder, seed, short, start="spawn")


def _run(folder: Path, seed: int, short: bool) -> Figures:
    """In a new process, since the hub's client reads its environment once."""
    logging.disable()
    machine, chance, hub = Machine(folder), Random(seed), _Hub()
    threading.Thread(target=hub.serve_forever, daemon=True).start()
    environment = machine.environment() | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_XET": "1",
    }
    os.environ.clear()
    os.environ.update(environment)
    digest = hashlib.sha256(hub.files["model.safetensors"]).hexdigest()
    catalog.EMBEDDER.named["tiny"] = catalog.HubModel("drill/tiny", REVISION, digest, WIDTH, 1)
    scene = _Scene(machine, Writer(machine, folder, chance), hub)
    cases = [
        *product([scene.hang_up, scene.kill, scene.halve_fetched], FETCHED),
        *product([scene.halve_assembled], ASSEMBLED),
    ] * (1 if short else 5)
    with patch("time.sleep"):  # the hub's client waits a second between its tries
        for fault, name in cases:
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            for cache in ("huggingface", "models"):
                shutil.rmtree(folder / cache, ignore_errors=True)
            with noting(f"The fault was {fault.__name__}, in {name}."):
                fault(name, chance.uniform(0, 0.99))
                scene.check_recovery()
    faulthandler.cancel_dump_traceback_later()
    assert not hasattr(TqdmDefaultWriteLock, "mp_lock"), "A killed fetcher could block the others."
    held = promises.check(machine, scene.writer.receipts.values())
    return {"broken downloads": len(cases), **held}


@dataclass(frozen=True)
class _Scene:
    machine: Machine
    writer: Writer
    hub: _Hub

    def hang_up(self, name: str, share: float) -> None:
        self.hub.broken, self.hub.share, self.hub.then = name, share, lambda: None
        assert not self._work(), "Half a model was run."

    def kill(self, name: str, share: float) -> None:
        fetcher = multiprocessing.get_context("fork").Process(target=_embed)
        self.hub.broken, self.hub.share, self.hub.then = name, share, fetcher.kill
        fetcher.start()
        fetcher.join()
        assert fetcher.exitcode == -9, "The download was not killed."

    def halve_fetched(self, name: str, share: float) -> None:
        """As a power cut may leave it, for the hub's client does not sync what it fetches."""
        _embed()
        shutil.rmtree(self.machine.folder / "models")
        self._truncate(f"huggingface/hub/*/snapshots/*/{name}", share)

    def halve_assembled(self, name: str, share: float) -> None:
        _embed()
        self._truncate(f"models/*/{name}", share)

    def check_recovery(self) -> None:
        """With the hub in order, the next run or the one after it has the model, unaided."""
        self.hub.broken = ""
        assert self._work() or self._work(), "The model never recovers."

    def _work(self) -> bool:
        """Whether the model ran. If not, Doxa must store, find by keyword, and say so."""
        loading._runners.clear()  # as in a new process
        with self.machine.open(load_embedder("tiny")) as memory:
            self.writer.learn(memory)
            hits = memory.recall(word := list(self.writer.receipts)[-1])
        assert any(word in hit.text for hit in hits), "What was just stored is not found."
        ran = bool(loading._runners)
        assert ran != any("keyword only" in each for each in hits.notices), str(hits.notices)
        return ran

    def _truncate(self, pattern: str, share: float) -> None:
        [file] = self.machine.folder.glob(pattern)
        os.truncate(file, int(file.stat().st_size * share))


def _embed() -> None:
    loading._runners.clear()
    load_embedder("tiny").embed(["ready"])


def _tiny_model() -> dict[str, bytes]:
    """A BERT with no layers, and random weights."""
    rows = {"word": 4096, "position": catalog.MAX_TOKENS, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, WIDTH) for name, n in rows.items()}
    normal = np.random.default_rng(0).standard_normal
    weights = {name: normal(shape, np.float32) for name, shape in shapes.items()}
    weights |= {f"embeddings.LayerNorm.{n}": normal(WIDTH, np.float32) for n in ("weight", "bias")}
    config: dict[str, object] = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH}
    config |= {"num_attention_heads": 1, "num_hidden_layers": 0, "layer_norm_eps": 1e-12}
    words: dict[str, object] = {"type": "WordPiece", "vocab": {"[UNK]": 0, "parcel": 1}}
    words |= {"unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    words |= {"max_input_chars_per_word": 100}
    tokenizer = {"version": "1.0", "model": words, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": save(weights),
    }
