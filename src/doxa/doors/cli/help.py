"""The sections in which `doxa --help` lists the commands."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Everyday": "learn recall ask amend forget list get why import sync ui install doctor",
    "What is true": "review disputes settle confirm refute restore supersede pin unpin audit diff",
    "Sessions": "wake context note read-notes sleep session capture",
    "Projects, personas and users": "project projects move persona personas add profile erase-user",
    "Agents": "passport approvals approve reject contention brief authors observations",
    "Sharing": "export publish promote spaces declassify declassifications quarantine team archive",
    "Servers and hosts": "mcp serve uninstall",
    "Upkeep": "maintain imports backup verify crisis key migrate reindex models settings",
    "Proofs and experiments": "prove check-proof code experiments",
}


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            summaries = (
                (self.commands[name].help or "").partition("\n")[0] for name in names.split()
            )
            rows = list(zip(names.split(), summaries, strict=True))
            with formatter.section(title):
                formatter.write_dl(rows)
