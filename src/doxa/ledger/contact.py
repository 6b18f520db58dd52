"""What this machine notes of a ledger that lies elsewhere. Losing it does no harm."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from doxa.core.files import make_folder


class Contact:
    def __init__(self, folder: Path) -> None:
        self._seen, self._scrubbed = folder / "seen", folder / "scrubbed"

    def confirm(self) -> None:
        """The view is current now."""
        try:
            os.utime(self._seen)
        except OSError:
            self._write(self._seen, "")

    def confirmed_at(self) -> datetime | None:
        with suppress(OSError):
            return datetime.fromtimestamp(self._seen.stat().st_mtime).astimezone()
        return None

    def unscrubbed(self, last_erasure: int) -> bool:
        with suppress(OSError, ValueError):
            return last_erasure > 0 and last_erasure > int(self._scrubbed.read_bytes())
        return True

    def scrubbed(self, position: int) -> None:
        self._write(self._scrubbed, str(position))

    def _write(self, file: Path, text: str) -> None:
        with suppress(OSError):
            make_folder(file.parent)
            file.write_bytes(text.encode())
