"""Zip and gzip files that hold a seed, made oddly or damaged."""

import gzip
import io
import zipfile
from random import Random

from drills.fuzz.mutations import damage

_NAMES = "{}", "a/{}", "../{}", "/{}", "a\\{}", "東京/{}", "\n{}", "{}/", "a/" * 2000 + "{}"
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2
_TIMES = (2025, 3, 1, 9, 0, 0), (1980, 0, 0, 0, 0, 0), (2107, 15, 31, 31, 63, 62)
_DIRECTORY = 120  # bytes at the end, which say where everything is


def bundle(name: str, data: bytes, random: Random) -> bytes:
    for _ in range(random.choice((1, 1, 1, 2, 5))):
        zipped = random.random() < 0.8
        data = _zip(name, data, random) if zipped else gzip.compress(data, mtime=0)
        name += ".zip" if zipped else ".gz"
    for _ in range(random.randrange(4)):
        start = random.choice((0, max(len(data) - _DIRECTORY, 0)))
        data = data[:start] + damage(data[start:], random)
    return data


def _zip(name: str, data: bytes, random: Random) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for pattern in random.sample(_NAMES, random.choice((1, 2))):
            member = zipfile.ZipInfo(pattern.format(name), random.choice(_TIMES))
            member.compress_type = random.choice(_METHODS)
            with archive.open(member, "w", force_zip64=random.random() < 0.2) as file:
                file.write(data)
    return stream.getvalue()
