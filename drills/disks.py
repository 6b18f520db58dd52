"""Real limits on what this process can write. They last, so call these in a child."""

import ctypes
import os
import sys
from pathlib import Path

from drills import UnavailableError

NEW_MOUNTS, NEW_USERS = 0x20000, 0x10000000
PRIVATE_THROUGHOUT = 0x40000 | 0x4000
CAPABILITIES_3 = 0x20080522


def mount_small_disk(folder: Path, megabytes: int) -> None:
    """A tmpfs that no other process sees, and that goes when this one ends."""
    need, user, group = "a disk of its own", os.geteuid(), os.getegid()
    _call(need, "unshare", NEW_MOUNTS | (NEW_USERS if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
        try:
            for name, text in maps.items():
                Path("/proc/self", name).write_text(text)
        except PermissionError as error:
            raise UnavailableError(f"The drill needs {need}: {error}.") from None
    _call(need, "mount", b"none", b"/", None, ctypes.c_ulong(PRIVATE_THROUGHOUT), None)
    size = f"size={megabytes}m".encode()
    _call(need, "mount", b"tmpfs", bytes(folder), b"tmpfs", ctypes.c_ulong(0), size)


def obey_modes() -> None:
    """Root writes to any file, until it gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(CAPABILITIES_3, 0), (ctypes.c_uint32 * 6)()
        _call("a user whom modes bind", "capset", header, none)


def _call(need: str, function: str, *arguments: object) -> None:
    if sys.platform != "linux":
        raise UnavailableError(f"The drill needs {need}, which it can make only on Linux.")
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        refusal = os.strerror(ctypes.get_errno())
        raise UnavailableError(f"The drill needs {need}, and {function} says: {refusal}.")
