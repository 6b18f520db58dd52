"""Install Doxa as a stranger would, with the newest dependencies allowed, and do the main job.

The short drill installs the built wheel. The full one also installs from a git URL, and so only
what is committed, and fetches the models afresh.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from drills import Figures

ROOT = Path(__file__).parent.parent
UNWANTED = {"torch", "pytest", "mypy", "ruff", "hypothesis", "playwright", "psycopg", "scipy"}
IMPORT_ALL = """
import importlib, pkgutil, doxa
for module in pkgutil.walk_packages(doxa.__path__, "doxa."):
    extras = "postgres", "langgraph", "openai_agents", "pydantic_ai"
    if not any(name in module.name for name in ("__main__", *extras)):
        importlib.import_module(module.name)
print(doxa.__path__[0])
"""


class Stranger:
    """A new environment and a new home, outside the checkout."""

    def __init__(self, folder: Path, models: Path | None) -> None:
        self.folder = folder
        self._programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        ours = ("DOXA_", "XDG_", "PYTHON", "HF_HOME", "VIRTUAL_ENV")
        self._plain = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        homes = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(folder))
        self.environment = self._plain | homes | ({"DOXA_MODELS": str(models)} if models else {})
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)

    def program(self, name: str) -> str:
        return str(self._programs / name)

    def pip(self, *arguments: str | Path) -> str:
        """In the real home, which may say where packages come from."""
        return self._run(self._plain, "python", "-m", "pip", *arguments)

    def run(self, name: str, *arguments: str | Path) -> str:
        return self._run(self.environment, name, *arguments)

    def _run(self, environment: dict[str, str], name: str, *arguments: str | Path) -> str:
        command = [self.program(name), *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True)
        assert done.returncode == 0, f"{command}: {done.stderr.decode(errors='replace')}"
        return done.stdout.decode()


def run(folder: Path, seed: int, short: bool) -> Figures:
    first = Stranger(folder / "wheel", ROOT / ".cache" / "models" if short else None)
    first.pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    [wheel] = folder.glob("doxa-*.whl")
    figures: Figures = {"the wheel's kB": wheel.stat().st_size // 1000}
    figures["packages, from the wheel"] = _install_and_use(first, str(wheel))
    if not short:
        second = Stranger(folder / "git", None)
        figures["packages, from git"] = _install_and_use(second, f"git+{ROOT.as_uri()}")
    return figures


def _install_and_use(stranger: Stranger, source: str) -> int:
    stranger.pip("install", "--no-compile", source)
    packages = {each["name"].lower() for each in json.loads(stranger.pip("list", "--format=json"))}
    assert not packages & UNWANTED, packages & UNWANTED
    installed = Path(stranger.run("python", "-c", IMPORT_ALL).strip())
    assert installed.is_relative_to(stranger.folder), installed
    assert _files(installed) == _files(ROOT / "src" / "doxa")

    stranger.run("doxa", "learn", "The API runs on port 8080")
    stranger.run("doxa", "learn", "The API now runs on port 9090")
    answer = json.loads(stranger.run("doxa", "ask", "Which port does the API use?", "--json"))
    assert [hit["text"] for hit in answer["citations"]] == ["The API now runs on port 9090"]
    assert not answer["notices"], answer["notices"]  # so the models were there
    assert json.loads(stranger.run("doxa", "import", ROOT / "README.md", "--json"))["added"]
    assert json.loads(stranger.run("doxa", "verify", "--json"))["ok"]
    assert "9090" in anyio.run(_ask_over_mcp, stranger)
    assert "verify: ok" in stranger.run("python", ROOT / "examples" / "demo.py")
    return len(packages)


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
