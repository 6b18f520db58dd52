"""python3 run.py bench DATA, where DATA holds locomo/, beam/ and longmemeval/."""

import argparse
import json
import logging
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import abstention, datasets, recall
from benchmarks.stores import CachedEmbedder, Stores
from doxa import load_embedder

ROOT = Path(__file__).parent.parent
WEIGHTS = ROOT / "src" / "doxa" / "core" / "weights.json"


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.py bench", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", default="english", help="a name, or a model's folder")
    parser.add_argument(
        "--fit", action="store_true", help="ship the weights fitted on all the data"
    )
    options = parser.parse_args()
    logging.getLogger("doxa.degraded").disabled = True  # some runs have no embedder on purpose

    readers = {
        "LoCoMo": datasets.locomo,
        "BEAM": datasets.beam,
        "LongMemEval": datasets.longmemeval,
    }
    sets = {name: list(read(options.data / name.lower())) for name, read in readers.items()}
    sets = {name: cases for name, cases in sets.items() if cases}
    if "LoCoMo" not in sets or len(sets["LoCoMo"]) < 2:
        parser.error(
            f"{options.data / 'locomo'} must hold a .json file of two or more conversations"
        )
    facts = list(datasets.facts())

    embedder = CachedEmbedder(load_embedder(options.embedder), ROOT / ".cache" / "embeddings")
    with tempfile.TemporaryDirectory() as scratch, closing(embedder):
        stores = Stores(Path(scratch), embedder)
        ranking = recall.fit(stores, sets | {"facts": facts})
        recall.score(stores, sets, ranking)
        trials = list(abstention.trials(sets["LoCoMo"], facts))
        asking = {
            table: abstention.fit(stores, trials, ranking, keywords_only)
            for table, keywords_only in abstention.TABLES.items()
        }
        abstention.score(stores, trials, ranking, asking)
    if options.fit:
        tables = {name: fits[None] for name, fits in {"rank_weights": ranking, **asking}.items()}
        WEIGHTS.write_text(json.dumps(tables, indent=2) + "\n")


main()
