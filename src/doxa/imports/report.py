"""The count of one import."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from doxa.core.records.imports import Imported, Skipped

PROBLEMS_SHOWN = NOTICES_SHOWN = 100
LINES_NAMED = 10


@dataclass
class ImportCounts:
    dry_run: bool
    file: str | None = None
    """The one that is being read."""
    counts: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    problems: list[Skipped] = field(default_factory=list)
    notices: dict[str, None] = field(default_factory=dict)
    stale: dict[str | None, list[int]] = field(default_factory=dict)
    """For each file, the lines whose statements have been corrected since."""

    def skip(self, line: int | None, reason: object, counted_as: str = "skipped") -> None:
        self.counts[counted_as] += 1
        if len(self.problems) < PROBLEMS_SHOWN:
            said, named = str(reason), f"{self.file} "
            said = "It " + said.removeprefix(named) if said.startswith(named) else said
            self.problems.append(Skipped(line, said, self.file))

    def skip_forgotten(self, line: int) -> None:
        self.skip(
            line,
            "A memory from this line was forgotten. Use --revive to import it again.",
            "forgotten",
        )

    def count_stale(self, line: int) -> None:
        self.counts["stale"] += 1
        self.stale.setdefault(self.file, []).append(line)

    def tell(self, notices: Iterable[str]) -> None:
        if len(self.notices) < NOTICES_SHOWN:
            self.notices |= dict.fromkeys(notices)

    def result(self, import_id: str | None) -> Imported:
        counted = (
            "added",
            "known",
            "superseded",
            "contested",
            "outdated",
            "stale",
            "retired",
            "staged",
            "forgotten",
            "skipped",
            "ignored",
        )
        return Imported(
            id=None if self.dry_run else import_id,
            formats=dict(self.formats),
            **{name: self.counts[name] for name in counted},
            problems=self.problems,
            notices=[*self.notices, *islice(map(_out_of_date, self.stale.items()), NOTICES_SHOWN)],
            dry_run=self.dry_run,
        )


def _out_of_date(stale: tuple[str | None, list[int]]) -> str:
    file, lines = stale[0], sorted(set(stale[1]))
    named = ", ".join(map(str, lines[:LINES_NAMED])) + ", …" * (len(lines) > LINES_NAMED)
    return (
        f"{file} is out of date: what it says on line{'s' * (len(lines) > 1)} {named} has been "
        "corrected, refuted or withdrawn, and stays so."
    )
