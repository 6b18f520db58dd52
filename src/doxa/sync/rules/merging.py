"""When a machine merges its own files, so that their number does not grow with its syncs."""

from collections.abc import Mapping

FULL = 4_000_000  # bytes of records that end a file. A forget rewrites the file that it touches.
MOST_SMALL = 8  # files of less than half of that, for each machine


def to_merge(sizes: Mapping[str, int]) -> list[str]:
    """The smaller half, and any that is no larger than those together.

    So a record is rewritten a few times in its life, and not at every merge.
    """
    small = sorted((name for name in sizes if sizes[name] < FULL // 2), key=sizes.__getitem__)
    if len(small) <= MOST_SMALL:
        return []
    count = len(small) - MOST_SMALL // 2
    total = sum(sizes[name] for name in small[:count])
    while count < len(small) and sizes[small[count]] <= total:
        total, count = total + sizes[small[count]], count + 1
    return small[:count]
