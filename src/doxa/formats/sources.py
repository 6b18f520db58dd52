"""The files behind the paths that a user gives."""

import io
from pathlib import Path

from doxa.core.errors import InputError
from doxa.core.files import open_source
from doxa.formats.items import Source


def source_of(path: Path) -> Source:
    """One file, a pipe, or standard input for `-`."""
    try:
        if str(path) != "-" and path.is_file():
            return Source(
                str(path), str(path.resolve()), path.stat().st_size, lambda: path.open("rb")
            )
        with open_source(path) as stream:
            data = stream.read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return Source("standard input", None, len(data), lambda: io.BytesIO(data))
