"""Turn whole chats into the pairs that the judge would put to the model, by storing them."""

import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from doxa import Doxa, Settings, Turn
from doxa.beliefs.judge_turns import shortlist
from doxa.text.claims import Claim, claims, overlap
from doxa.view.table import Array
from training.cases import OTHER, OUTDATED, TRUE, Example

UNLISTED = 99  # the rank of a labelled claim that the shortlist misses


def read(file: Path) -> list[Example]:
    """A look-alike is labelled `TRUE`, and a claim that no label names is `OTHER`."""
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    with (
        TemporaryDirectory() as scratch,
        Doxa(
            Path(scratch, "store"),
            key=secrets.token_hex(32),
            checkpoints=Path(scratch, "checkpoints"),
            settings=Settings(judge_turns=0),
        ) as memory,
    ):
        turns = [Turn(e["speaker"], e["text"], None, e["conversation"], str(e["n"])) for e in lines]
        return list(_examples(memory, lines, memory.ingest(turns).ids))


def _examples(memory: Doxa, lines: list[Any], ids: list[str]) -> Iterator[Example]:
    context, vectors, changed = memory._context, dict[str, Array](), set[int]()
    rows = context.read(lambda view: [view.row(each) for each in ids])
    for line in (each for each in lines if each["speaker"] == "user"):
        case = line.get("change") or line.get("lookalike")
        named = dict.fromkeys(_named(lines, case), OUTDATED if "change" in line else TRUE)
        asked = shortlist(context, rows[line["n"] - 1], vectors)
        for rank, (old, pair) in enumerate(asked.items()):
            number = rows.index(old.row) + 1
            if labels := named.pop((number, old.claim), None):
                yield Example(*pair, labels, rank)
            # The rest of a turn that is outdated may have fallen with it, so it has no label.
            elif number not in changed and number != line.get("change", {}).get("of"):
                yield Example(*pair, OTHER, rank)
        for (_, claim), labels in named.items() if asked else ():
            yield Example(line["text"], claim.in_context, labels, UNLISTED)
        changed |= {case["of"]} if "change" in line else set()


def _named(lines: list[Any], case: Any) -> Iterator[tuple[int, Claim]]:
    if case:
        text = lines[case["of"] - 1]["text"]
        start = text.index(case["old"])
        span = start, start + len(case["old"])
        yield from ((case["of"], each) for each in claims(text) if overlap(each.span, span))
