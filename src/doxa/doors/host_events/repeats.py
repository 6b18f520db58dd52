"""Take out of a block of memories what the model has been shown already."""

import re

_ENTRY = re.compile(r"- \[(\w+)\] (?:\(common\) )?(\d{4}-\d\d-\d\d (?:\((.*?)\) )?)?")
_DOUBT = re.compile("contested|doubted|outdated")
_MORE = re.compile(r"\([\d,]+ more\)")


def without_repeats(block: str, shown: set[str], most: int | None = None) -> tuple[str, int]:
    """The block with at most so many new entries, and their number. They are added to `shown`."""
    lines: list[str] = []
    new: set[str] = set()
    for line in block.split("\n"):
        if entry := _ENTRY.match(line):
            if (key := _key(entry)) in shown or len(new) == most:
                continue
            new.add(key)
        elif lines and lines[-1].startswith("## "):  # nothing is left under that heading
            lines.pop()
            if _MORE.fullmatch(line):
                continue
        lines.append(line)
    shown |= new
    return "\n".join(lines), len(new)


def _key(entry: re.Match[str]) -> str:
    """A memory that has since been marked or withdrawn is news again. A withdrawal has no date."""
    memory, dated, marks = entry.groups()
    return " ".join([memory, *(_DOUBT.findall(marks or "") if dated else ["undated"])])
