"""Run a module where the only network is loopback, with none of this process's environment."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

from drills import UnavailableError

ROOT = Path(__file__).parents[2]
GET_FLAGS, SET_FLAGS, UP = 0x8913, 0x8914, 1  # of a network interface, on Linux
REQUEST = struct.Struct("16sH22x")


def command(module: str) -> list[str]:
    """The command line. When the module ends, so does every process that it started."""
    unshare = ["unshare", "--net", "--pid", "--kill-child", "--mount-proc"]
    unshare += ["--map-root-user"] if os.geteuid() else []
    if not shutil.which("unshare"):
        raise UnavailableError("The drill needs a network namespace, and there is no unshare.")
    tried = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if tried.returncode:
        raise UnavailableError(f"The drill needs a network namespace. {tried.stderr.strip()}")
    variables = f"PATH={os.defpath}", f"PYTHONPATH={ROOT / 'src'}:{ROOT}"
    return [*unshare, "env", "-i", *variables, sys.executable, "-m", module]


def start_loopback() -> None:
    """Refuses to go on outside a new namespace, where some interface is up already."""
    with socket.socket() as handle:
        for _, name in socket.if_nameindex():
            reply = fcntl.ioctl(handle, GET_FLAGS, REQUEST.pack(name.encode(), 0))
            assert not REQUEST.unpack(reply)[1] & UP, f"{name} is up: this is no new namespace."
        fcntl.ioctl(handle, SET_FLAGS, REQUEST.pack(b"lo", UP))
