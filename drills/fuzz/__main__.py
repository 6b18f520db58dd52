"""The child: it runs the case on each line of its input, TARGET SEED NUMBER, and dies at a fault.

The file that killed it is left in FOLDER/case.
"""

import faulthandler
import json
import logging
import os
import resource
import shutil
import signal
import sys
import threading
import time
import warnings
from pathlib import Path

from doxa import DoxaError
from drills.fuzz import CPU_CAP, MEMORY_CAP
from drills.fuzz.cases import Case
from drills.fuzz.targets import TARGETS


def main(folder: Path) -> None:
    _confine(folder)
    for target, seed, number in map(str.split, sys.stdin.readlines()):
        shutil.rmtree(folder / "case", ignore_errors=True)
        file, random = Case(target, int(seed), int(number)).write(folder / "case")
        signal.setitimer(signal.ITIMER_PROF, CPU_CAP)
        start, refused = time.process_time(), False
        try:
            TARGETS[target].read(file, random)
        except DoxaError:
            refused = True
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps([round(time.process_time() - start, 2), refused]), flush=True)


def _confine(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").touch()
    for name in [name for name in os.environ if name.startswith("DOXA_")]:
        del os.environ[name]
    places = {"KEY_FILE": "keyring", "CHECKPOINTS": "case/checkpoints", "CONFIG": "config.toml"}
    os.environ.update({f"DOXA_{name}": str(folder / place) for name, place in places.items()})
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)  # says where it was, and then kills
    warnings.simplefilter("error")
    threading.excepthook = _die
    logging.disable()


def _die(failure: threading.ExceptHookArgs) -> None:
    threading.__excepthook__(failure)
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
