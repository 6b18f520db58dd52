"""Install Doxa as a stranger would, outside the checkout, and do the main job.

The short drill installs the built wheel, and then takes ONNX Runtime away. The full one also
installs from a git URL (so only what is committed), with the README's command, with the lowest
versions allowed, and with each Python that DRILL_PYTHONS lists.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from drills import Figures, noting
from run import find_uv

ROOT = Path(__file__).parent.parent
MODELS = ROOT / ".cache" / "models"
UNWANTED = {"torch", "pytest", "mypy", "ruff", "hypothesis", "playwright", "psycopg", "scipy"}
NO_MUSL_WHEEL = "onnx", "onnxruntime"
LIST_PACKAGES = "import importlib.metadata as m; print(*(d.name for d in m.distributions()))"
DESCRIBE = """
import platform, sysconfig
musl = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
print(platform.python_version() + " on musl" * musl)
"""
IMPORT_ALL = """
import importlib, pkgutil, sys, doxa
for module in pkgutil.walk_packages(doxa.__path__, "doxa."):
    extras = "postgres", "langgraph", "openai_agents", "pydantic_ai"
    if not any(name in module.name for name in ("__main__", *extras, *sys.argv[1:])):
        importlib.import_module(module.name)
print(doxa.__path__[0])
"""


class Stranger:
    """A new environment and a new home. With no `python`, `uv tool` is to make the environment."""

    def __init__(
        self, folder: Path, models: Path | None, python: str | None = sys.executable
    ) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)
        venv = folder / "environments" / "doxa"
        self._programs = venv / ("Scripts" if os.name == "nt" else "bin")
        ours = ("DOXA_", "XDG_", "PYTHON", "HF_HOME", "VIRTUAL_ENV")
        self._plain = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        homes = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(folder))
        self.environment = self._plain | homes | ({"DOXA_MODELS": str(models)} if models else {})
        self._for_uv = {
            "VIRTUAL_ENV": str(venv),
            "UV_TOOL_DIR": str(venv.parent),
            "UV_TOOL_BIN_DIR": str(folder / "bin"),
            "UV_PYTHON_INSTALL_DIR": str(folder / "pythons"),
        }
        if python:
            _call([python, "-m", "venv", venv], folder, self._plain)

    def program(self, name: str) -> str:
        return str(self._programs / name)

    def pip(self, *arguments: str | Path) -> str:
        """In the real home, which may say where packages come from."""
        return _call([self.program("python"), "-m", "pip", *arguments], self.folder, self._plain)

    def uv(self, *arguments: str | Path, stdin: str = "") -> str:
        """In the checkout and the real home."""
        return _call([find_uv(), *arguments], ROOT, self._plain | self._for_uv, stdin)

    def run(self, name: str, *arguments: str | Path) -> str:
        return _call([self.program(name), *arguments], self.folder, self.environment)


def _call(
    command: list[str | Path], folder: Path, environment: dict[str, str], stdin: str = ""
) -> str:
    done = subprocess.run(
        command, cwd=folder, env=environment, input=stdin.encode(), capture_output=True
    )
    assert done.returncode == 0, f"{command}: {done.stderr.decode(errors='replace')}"
    return done.stdout.decode()


def run(folder: Path, seed: int, short: bool) -> Figures:
    stranger = Stranger(folder / "wheel", MODELS if short else None)
    stranger.pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    [wheel] = folder.glob("doxa-*.whl")
    stranger.pip("install", "--no-compile", wheel)
    figures: Figures = {"the wheel's kB": wheel.stat().st_size // 1000}
    figures["the wheel"] = _use(stranger, models=True)
    stranger.pip("uninstall", "--yes", *NO_MUSL_WHEEL)
    figures["without ONNX Runtime"] = _use(stranger, models=False)
    if short:
        return figures
    for name, install in ("git", _from_git), ("README", _as_tool), ("lowest", _lowest):
        figures[name] = _use(install(folder / name), models=True)
    for number, python in enumerate(filter(None, os.getenv("DRILL_PYTHONS", "").split(os.pathsep))):
        figures[python] = _with_python(folder / str(number), python, wheel)
    return figures


def _from_git(folder: Path) -> Stranger:
    stranger = Stranger(folder, MODELS)
    stranger.pip("install", "--no-compile", f"git+{ROOT.as_uri()}")
    return stranger


def _as_tool(folder: Path) -> Stranger:
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [arguments] = re.findall(r"^uv (tool install [^#\n]*)", readme, re.MULTILINE)
    stranger = Stranger(folder, MODELS, python=None)
    stranger.uv(*shlex.split(arguments))
    return stranger


def _lowest(folder: Path) -> Stranger:
    """It has no models yet, so the oldest libraries also fetch and assemble them."""
    stranger = Stranger(folder, None)
    stranger.uv("pip", "install", "--resolution=lowest-direct", "--requirements=pyproject.toml")
    stranger.uv("pip", "install", "--no-deps", ".")
    return stranger


def _with_python(folder: Path, python: str, wheel: Path) -> str:
    """By pip, or on musl as docs/install.md says."""
    described = subprocess.check_output([python, "-c", DESCRIBE], text=True)
    if "musl" in described:
        stranger = Stranger(folder, MODELS, python=None)
        excluded = "\n".join(NO_MUSL_WHEEL)
        stranger.uv("tool", "install", "--python", python, "--excludes", "-", ".", stdin=excluded)
        return _use(stranger, models=False)
    stranger = Stranger(folder, MODELS, python)
    stranger.pip("install", "--no-compile", wheel)
    return _use(stranger, models=int(described.split(".")[1]) < 15)


def _use(stranger: Stranger, *, models: bool) -> str:
    """Check the install, do the main job in a new store, and say what was run."""
    with noting(f"in {stranger.folder.name}, {'with' if models else 'without'} models"):
        packages = set(stranger.run("python", "-c", LIST_PACKAGES).lower().split())
        assert not packages & UNWANTED, packages & UNWANTED
        left_out = () if models else (f"models.{name}" for name in ("assemble", "graph", "runner"))
        installed = Path(stranger.run("python", "-c", IMPORT_ALL, *left_out).strip())
        assert installed.is_relative_to(stranger.folder), installed
        assert _files(installed) == _files(ROOT / "src" / "doxa")
        stranger.environment["DOXA_HOME"] = tempfile.mkdtemp(dir=stranger.folder)
        _main_job(stranger, models=models)
    python = stranger.run("python", "-c", DESCRIBE).strip()
    return f"Python {python}, {len(packages)} packages, {'with models' if models else 'by keyword'}"


def _main_job(stranger: Stranger, *, models: bool) -> None:
    stranger.run("doxa", "learn", "The API runs on port 8080")
    stranger.run("doxa", "learn", "The API now runs on port 9090")
    answer = json.loads(stranger.run("doxa", "ask", "Which port does the API use?", "--json"))
    assert [hit["text"] for hit in answer["citations"]] == ["The API now runs on port 9090"]
    if models:
        assert not answer["notices"], answer["notices"]
    else:
        assert "onnxruntime is not installed" in " ".join(answer["notices"]), answer["notices"]
    assert json.loads(stranger.run("doxa", "import", ROOT / "README.md", "--json"))["added"]
    assert json.loads(stranger.run("doxa", "verify", "--json"))["ok"]
    assert "9090" in anyio.run(_ask_over_mcp, stranger)
    assert "verify: ok" in stranger.run("python", ROOT / "examples" / "demo.py")


def _files(package: Path) -> set[Path]:
    found = (file for file in package.rglob("*") if file.is_file() and file.suffix != ".pyc")
    return {file.relative_to(package) for file in found}


async def _ask_over_mcp(stranger: Stranger) -> str:
    server = StdioServerParameters(
        command=stranger.program("doxa"),
        args=["mcp"],
        env=stranger.environment,
        cwd=stranger.folder,
    )
    async with Client(server) as client:
        reply = await client.call_tool("ask", {"question": "Which port does the API use?"})
    return json.dumps(reply.structured_content)
