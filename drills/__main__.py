"""Break what Doxa stands on, and check that it keeps its promises. See docs/project/drills.md."""

import argparse
import logging
import random
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

from drills import UnavailableError

DRILLS = (
    "kills",
    "full_disk",
    "read_only",
    "clock",
    "downloads",
    "views",
    "tampering",
    "stateful",
    "upgrade",
    "sync",
    "sync_s3",
    "fuzz",
    "repetitive",
    "load",
    "postgres",
    "install",
    "wheels",
    "client_packages",
    "hosts",
    "llm",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.py drill", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(DRILLS)}")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--short", action="store_true", help="seconds each, in place of minutes")
    parser.add_argument(
        "--may-skip", action="store_true", help="do not fail if this machine cannot run a drill"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in DRILLS]:
        parser.error(f"{unknown[0]} is not a drill. They are: {', '.join(DRILLS)}.")
    if not __debug__:
        parser.error("the drills check with assert, which Python's -O removes")
    logging.getLogger("doxa").setLevel(logging.CRITICAL)  # it would warn of each fault
    passed = [
        drill(name, options.seed, options.short, options.may_skip)
        for name in options.names or DRILLS
    ]
    sys.exit(not all(passed))


def drill(name: str, seed: int, short: bool, may_skip: bool = False) -> bool:
    print(f"{name}, with seed {seed}", flush=True)
    began = time.monotonic()
    try:
        with tempfile.TemporaryDirectory(prefix="doxa-drill-") as folder:
            figures = import_module(f"drills.{name}").run(Path(folder).resolve(), seed, short)
    except UnavailableError as error:
        print(f"  NOT RUN: {error}", flush=True)
        return may_skip
    except Exception:  # noqa: BLE001 - the other drills go on
        print(f"{traceback.format_exc()}  FAILED", flush=True)
        return False
    for what, figure in figures.items():
        print(f"  {what}: {figure if isinstance(figure, str) else format(figure, ',')}")
    print(f"  passed in {time.monotonic() - began:.0f} s", flush=True)
    return True


if __name__ == "__main__":
    main()
