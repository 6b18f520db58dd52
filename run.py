"""Set up a private environment in .venv, then run one chore. Needs only Python 3.11+.

python3 run.py demo               the main job, on a small example, in a scratch store
python3 run.py test [ARGS]        the tests
python3 run.py quick [ARGS]       the tests that take about a minute
python3 run.py docs               build the manual into .cache/site
python3 run.py check              ruff, mypy and the layering check
python3 run.py typescript         lint, type-check and test the TypeScript client, with npm
python3 run.py generate           write the clients' verbs and types again, from the server's
python3 run.py bench DATA         the benchmarks
python3 run.py drill [NAME]       the drills: kills, a full disk, tampering, load and more
python3 run.py train [DATA]       train the judge again, in an environment of its own
python3 run.py train-talk         train the judge's adapter for talk again, after that
python3 run.py train-reader       train the reader's adapter again
python3 run.py train-gate [DATA]  train the gate again, which needs no torch
python3 run.py lock               pin the development versions again
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
TRAINING = ROOT / ".cache" / "training-env"
TORCH = "torch==2.13.0"
LOCK = ROOT / "requirements-dev.txt"

CHORES = {
    "demo": [["examples/demo.py"]],
    "test": [["-m", "pytest"]],
    "quick": [["-m", "pytest", "-m", "not slow"]],
    "docs": [["-m", "mkdocs", "build"]],
    "check": [
        ["-m", "ruff", "check", "."],
        ["-m", "ruff", "format", "--check", "."],
        ["-m", "mypy"],
        ["-c", "from importlinter.cli import lint_imports_command as main; main()"],
    ],
    "generate": [["-m", "clients.generate"]],
    "drill": [["-m", "drills"]],
    "train-gate": [["-m", "training.gate"]],
    "bench": [["-m", "benchmarks"]],
}


def run(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def program(environment: Path, name: str) -> Path:
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def find_uv() -> str | Path:
    """The uv on PATH, or a private copy, installed on first use."""
    if found := shutil.which("uv"):
        return found
    private = ROOT / ".cache" / "uv"
    if not program(private, "uv").exists():
        print("Installing uv into .cache/uv", file=sys.stderr)
        run(sys.executable, "-m", "venv", private)
        run(program(private, "python"), "-m", "pip", "install", "--quiet", "uv")
    return program(private, "uv")


def set_up(environment: Path = VENV, *options: str) -> Path:
    """Bring an environment in line with the lock, and return its Python."""
    python, stamp = program(environment, "python"), environment / "installed-from"
    wanted = bytes(ROOT) + LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    if not (python.exists() and stamp.exists() and stamp.read_bytes() == wanted):
        uv, place = find_uv(), environment.relative_to(ROOT)
        print(f"Installing Doxa and its pinned dependencies into {place}", file=sys.stderr)
        options = ("--quiet", "--allow-existing", "--python", sys.executable, *options)
        run(uv, "venv", *options, environment)
        install = ("pip", "install", "--quiet", "--compile-bytecode", "--python", python)
        run(uv, *install, "-r", LOCK, "-e", ROOT)
        stamp.write_bytes(wanted)
    return python


def set_up_training() -> Path:
    """The same packages, and torch. It comes through pip, which heeds a local index or wheel."""
    python = set_up(TRAINING, "--seed")
    run(python, "-m", "pip", "install", "--quiet", TORCH)
    return python


def check_typescript() -> None:
    """Its tests start the `doxa` that is first on PATH."""
    npm = shutil.which("npm") or sys.exit("This needs Node.js 20.19 or later, with npm.")
    os.environ["PATH"] = f"{set_up().parent}{os.pathsep}{os.environ['PATH']}"
    for command in ("ci", "--loglevel=error"), ("run", "lint"), ("test",):
        run(npm, "--prefix", "clients/typescript", *command)


def main(chore: str = "", *arguments: str) -> None:
    if chore == "lock":
        options = ("--universal", "--python-version=3.11", "--no-header", "--no-annotate", "-q")
        sources = ("pyproject.toml", "--group", "dev")
        run(find_uv(), "pip", "compile", *options, *sources, "-o", LOCK, *arguments)
    elif chore == "typescript":
        check_typescript()
    elif chore == "train":
        run(set_up_training(), "-m", "training", *arguments)
    elif chore in ("train-talk", "train-reader"):
        run(set_up_training(), "-m", chore.replace("train-", "training."))
    elif chore in CHORES:
        python = set_up()
        # Tests start hundreds of processes, and where Python saves no bytecode each compiles all.
        run(python, "-m", "compileall", "-q", "src")
        for command in CHORES[chore]:
            run(python, *command, *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first
        sys.exit("Doxa needs Python 3.11 or later.")
    main(*sys.argv[1:])
