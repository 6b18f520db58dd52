"""python3 run.py bench DATA, where DATA holds the sets that docs/project/benchmarks.md lists."""

import argparse
import json
import logging
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks import (
    ablation,
    abstention,
    anchors,
    beliefs,
    cascades,
    contention,
    datasets,
    gate,
    histories,
    hops,
    recall,
    sessions,
    sharing,
    talk,
)
from benchmarks.serving import scoring as serving
from benchmarks.speed import ask, notes, sync, table
from benchmarks.speed import scoring as speed
from benchmarks.stores import CachedEmbedder, CachedReader, CachedReranker, CachedStance, Stores
from doxa import Settings, load_embedder

ROOT = Path(__file__).parent.parent
WEIGHTS = ROOT / "src" / "doxa" / "core" / "weights.json"
PARTS = (
    "recall",
    "ask",
    "ablation",
    "hops",
    "histories",
    "talk",
    "ask-cost",
    "notes",
    "table",
    "anchors",
    "beliefs",
    "cascades",
    "gate",
    "sessions",
    "contention",
    "postgres",
    "speed",
    "serving",
    "sync",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.py bench", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--embedder", default="english", help="a name, or a model's folder")
    parser.add_argument(
        "--fit", action="store_true", help="ship the weights fitted on all the data"
    )
    parser.add_argument("--short", action="store_true", help="for serving: a tenth of the work")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    logging.getLogger("doxa").setLevel(logging.ERROR)  # some runs have no embedder on purpose

    cache, parts = ROOT / ".cache" / "embeddings", [options.only] if options.only else PARTS
    embedder, stance = CachedEmbedder(load_embedder(options.embedder), cache), CachedStance(cache)
    reranker, reader = CachedReranker(cache), CachedReader(cache)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(embedder),
        closing(stance),
        closing(reranker),
        closing(reader),
    ):
        stores = Stores(Path(scratch), embedder, stance, reranker, reader)
        data = options.data
        runs: dict[str, Callable[[], None]] = {
            "recall": lambda: _recall(stores, data, ship=options.fit),
            "ask": lambda: _ask(stores, data, ship=options.fit),
            "ablation": lambda: ablation.score(stores, _sets(data), _more_sets(data)),
            "hops": lambda: hops.score(stores, data),
            "histories": lambda: histories.score(stores, data),
            "notes": lambda: notes.score(stores),
            "table": lambda: table.score(Path(scratch)),
            "anchors": lambda: anchors.score(ROOT, Path(scratch)),
            "talk": lambda: talk.score(stores, data),
            "ask-cost": lambda: ask.score(data, Path(scratch)),
            "beliefs": lambda: beliefs.score(stores, data),
            "cascades": lambda: cascades.score(stores),
            "contention": lambda: contention.score(stores, data),
            "gate": lambda: gate.score(data, embedder),
            "sessions": lambda: sessions.score(data, options.embedder),
            "postgres": lambda: sharing.score(data, embedder),
            "sync": lambda: sync.score(data, embedder),
            "speed": lambda: speed.score(data, embedder, ROOT),
            "serving": lambda: serving.score(
                data, embedder, ROOT / ".cache" / "serving", Path(scratch), short=options.short
            ),
        }
        for part in parts:
            runs[part]()


def _sets(data: Path) -> recall.Sets:
    readers = {
        "LoCoMo": datasets.locomo,
        "BEAM": datasets.beam,
        "LongMemEval": datasets.longmemeval,
    }
    sets = {name: list(read(data / name.lower())) for name, read in readers.items()}
    sets = {name: cases for name, cases in sets.items() if cases}
    if len(sets.get("LoCoMo", ())) < 2:
        sys.exit(f"{data / 'locomo'} must hold a .json file of two or more conversations.")
    return sets


def _more_sets(data: Path) -> recall.Sets:
    sets = {
        f"{name}, in short messages": [datasets.in_short_messages(case) for case in cases]
        for name, cases in _sets(data).items()
    }
    sets["BEAM, users' turns"] = list(datasets.beam(data / "beam_user_turns"))
    sets["RealMem"] = list(datasets.realmem(data / "realmem"))
    sets["Ten facts"] = list(datasets.facts())
    return {name: cases for name, cases in sets.items() if cases}


def _recall(stores: Stores, data: Path, *, ship: bool) -> None:
    sets, more = _sets(data), _more_sets(data)
    ranking = recall.fit(stores, {**sets, **more})
    recall.score_more(stores, more, ranking)
    reranking = recall.fit_reranking(stores, sets, ranking)
    recall.score(stores, sets, ranking, reranking)
    if ship:
        _ship({"rank_weights": ranking, "rerank_weights": reranking})


def _ask(stores: Stores, data: Path, *, ship: bool) -> None:
    """Under the ranking that ships, so fit that first."""
    sets, ranking = (
        _sets(data),
        dict.fromkeys([*range(datasets.FOLDS), None], Settings.load().rank_weights),
    )
    trials = list(abstention.trials(sets["LoCoMo"], list(datasets.facts())))
    for name, folder in zip(abstention.LONG_CHATS, ("beam", "beam_user_turns"), strict=True):
        trials += abstention.long_chats(name, datasets.beam(data / folder))
    # The reader was not trained on these. A quarter of them weighs as much as LoCoMo does.
    chats = list(datasets.short_chats(ROOT / "training" / "cases" / "chats"))[::4]
    trials += abstention.short_chats(chats)
    asking = {table: abstention.fit(stores, trials, ranking, table) for table in abstention.TABLES}
    abstention.score(stores, trials, ranking, asking)
    if ship:
        _ship(asking)
    abstention.score_text(stores, {name: sets[name] for name in ("LoCoMo", "LongMemEval")})


def _ship(fitted: Mapping[str, Mapping[int | None, Any]]) -> None:
    tables = json.loads(WEIGHTS.read_text()) | {name: fits[None] for name, fits in fitted.items()}
    WEIGHTS.write_text(json.dumps(tables, indent=2) + "\n")


main()
