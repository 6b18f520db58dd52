"""Tell whether a folder lies in one that a sync tool carries."""

import os
import re
from pathlib import Path

_MARKERS = ".stfolder", ".dropbox.cache", ".sync/ID", ".nextcloudsync.log", ".owncloudsync.log"
_NAMES = re.compile(
    r"(Dropbox|OneDrive)( \(.*\)| - .*)?|Google Drive|My Drive|iCloud ?Drive|Mobile Documents"
    r"|CloudStorage|Nextcloud|ownCloud"
)


def synced_folder_around(folder: Path) -> Path | None:
    """By a tool's usual name for its folder, or by a file that it keeps there."""
    for each in (folder, *folder.parents):
        if _NAMES.fullmatch(each.name) or any(os.path.lexists(each / name) for name in _MARKERS):
            return each
    return None
