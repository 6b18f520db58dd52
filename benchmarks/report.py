"""Print figures as Markdown tables."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import binomtest


def mean(values: Sequence[float], *, interval: bool = False) -> str:
    """With `interval`, also 1.96 standard errors."""
    if not len(values):
        return "no data"
    spread = f" ± {1.96 * np.std(values) / np.sqrt(len(values)):.3f}" if interval else ""
    return f"{np.mean(values):.3f}{spread}"


def share(outcomes: Sequence[bool]) -> list[str]:
    """The count, the percentage, and its 95% Wilson interval."""
    if not outcomes:
        return ["no data", "", ""]
    count, total = sum(outcomes), len(outcomes)
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return [f"{count} of {total}", f"{count / total:.1%}", f"{low:.1%} to {high:.1%}"]


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        padded = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print(f"| {' | '.join(padded)} |", flush=True)
