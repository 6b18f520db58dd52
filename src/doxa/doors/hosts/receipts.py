"""What uninstalling cannot tell from a file, such as an empty table that was there before.

A receipt is kept only where removing Doxa's entry would not give back the earlier text. It holds
the difference, and applies only while the rest of the file is unchanged.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from doxa.core.errors import StorageError
from doxa.core.files import write_private


def keep(path: Path, earlier: str | None, stripped: str) -> None:
    """Note how to get from `stripped`, which removal will leave, to the `earlier` text."""
    if earlier is None or (stripped and earlier == stripped):
        with suppress(OSError):
            _file(path, stripped).unlink()
        return
    head = _shared(earlier, stripped)
    tail = _shared(earlier[head:][::-1], stripped[head:][::-1])
    receipt = [head, len(stripped) - tail, earlier[head : len(earlier) - tail]]
    with suppress(StorageError):  # without it, uninstalling is still right, if not to the byte
        write_private(_file(path, stripped), json.dumps(receipt).encode())


def restore(path: Path, stripped: str) -> str | None:
    """The earlier text, or None if there was no file."""
    with suppress(OSError, ValueError, TypeError):
        start, end, middle = json.loads(_file(path, stripped).read_bytes())
        return f"{stripped[:start]}{middle}{stripped[end:]}"
    return stripped or None


def _shared(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _file(path: Path, stripped: str) -> Path:
    identity = f"{os.path.realpath(path)}\0{stripped}".encode(errors="surrogatepass")
    folder = platformdirs.user_state_path("doxa", appauthor=False) / "installs"
    return folder / hashlib.sha256(identity).hexdigest()[:32]
