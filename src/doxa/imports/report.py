"""The count of one import."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from doxa.core.records.memory import Imported, Skipped

PROBLEMS_SHOWN = NOTICES_SHOWN = 100


@dataclass
class ImportCounts:
    dry_run: bool
    file: str | None = None
    """The one that is being read."""
    counts: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    problems: list[Skipped] = field(default_factory=list)
    notices: dict[str, None] = field(default_factory=dict)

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
            "retired",
            "staged",
            "forgotten",
            "skipped",
            "ignored",
        )
        return Imported(
            id=import_id,
            formats=dict(self.formats),
            **{name: self.counts[name] for name in counted},
            problems=self.problems,
            notices=list(self.notices),
            dry_run=self.dry_run,
        )
