"""Install both clients from their built packages, as a stranger would, and do the main job.

They call a real server with the real models, and then one that has stopped. The examples of the
guides run from the same installs. The full drill also installs the adapters' newest frameworks.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from drills import Figures, UnavailableError
from drills.install import ROOT, Stranger
from drills.load import serving
from drills.machine import Machine

JOBS = Path(__file__).with_name("client_jobs")
PACKAGE = ROOT / "clients" / "typescript"
_NOT_OURS = "--exclude=pip", "--exclude=setuptools"
TSC = "--strict", "--module", "nodenext", "--target", "es2023", "--types", "node", "--skipLibCheck"


def run(folder: Path, seed: int, short: bool) -> Figures:
    if not shutil.which("npm"):
        raise UnavailableError("The drill needs Node.js 20.19 or later, with npm.")
    stranger, machine = Stranger(folder / "python", ROOT / ".cache/models"), Machine(folder)
    wheel = _install_python(stranger)
    figures: Figures = {
        "Python packages": len(json.loads(stranger.pip("list", "--format=json", *_NOT_OURS))),
        "the npm package's kB": _install_typescript(node := folder / "node") // 1000,
    }
    with machine.open() as memory:
        token = memory.passports.issue("shop", application=True).token or ""
    with serving(machine, short=False) as (port, _):
        server = {"DOXA_URL": f"http://127.0.0.1:{port}", "DOXA_PASSPORT": token}
        stranger.environment |= server
        stranger.run("python", JOBS / "job.py")
        for example in _examples("python", "clients"):
            stranger.run("python", "-c", example)
        for script in node.glob("*.mjs"):
            _call(node, "node", script, **server)
    errors = stranger.run("python", JOBS / "job.py", "down").splitlines()
    errors += _call(node, "node", "job.mjs", "down", **server).splitlines()
    assert len(errors) == 3, errors
    for client, error in zip(("Python", "async Python", "TypeScript"), errors, strict=True):
        assert f"{server['DOXA_URL']} does not answer" in error, error
        figures[f"{client}, with the server down"] = error
    if not short:
        stranger.pip("install", "--no-compile", f"{wheel}[openai-agents,pydantic-ai]")
        quiet = "OPENAI_AGENTS_DISABLE_TRACING", "PYDANTIC_AI_NO_VERSION_CHECK"
        stranger.environment |= dict.fromkeys(quiet, "1")
        for example in (*_examples("python", "frameworks"), *_examples("python", "mem0")):
            stranger.environment["DOXA_HOME"] = tempfile.mkdtemp(dir=folder)
            stranger.run("python", "-c", example)
    return figures


def _install_python(stranger: Stranger) -> Path:
    """With only the few packages that the guide says a client needs."""
    stranger.pip("wheel", "--no-deps", "--wheel-dir", stranger.folder, ROOT)
    [wheel] = stranger.folder.glob("doxa-*.whl")
    [needed] = re.findall(r"--no-deps \. && pip install (.*)", _guide("clients"))
    stranger.pip("install", "--no-compile", "--no-deps", wheel)
    stranger.pip("install", "--no-compile", *needed.split())
    return wheel


def _install_typescript(project: Path) -> int:
    """Also compiles the job and the guides' examples against it. Returns the package's size."""
    project.mkdir()
    if not (PACKAGE / "node_modules").exists():
        _call(PACKAGE, "npm", "ci")
    _call(PACKAGE, "npm", "pack", "--pack-destination", project)
    [packed] = project.glob("*.tgz")
    (project / "package.json").write_text("{}")
    tools = json.loads((PACKAGE / "package.json").read_text())["devDependencies"]
    wanted = [f"{name}@{tools[name]}" for name in ("ai", "zod", "typescript", "@types/node")]
    _call(project, "npm", "install", "--ignore-scripts", packed, *wanted)
    shutil.copy(JOBS / "job.mts", project)
    for number, example in enumerate([*_examples("ts", "clients"), *_examples("ts", "frameworks")]):
        (project / f"example{number}.mts").write_text(example, encoding="utf-8")
    _call(project, "node", "node_modules/typescript/bin/tsc", *TSC, *project.glob("*.mts"))
    return packed.stat().st_size


def _guide(name: str) -> str:
    return (ROOT / "docs" / "guides" / f"{name}.md").read_text(encoding="utf-8")


def _examples(language: str, guide: str) -> list[str]:
    examples = re.findall(rf"```{language}\n(.*?)```", _guide(guide), re.DOTALL)
    assert examples, f"{guide}.md has no example in {language}."
    return examples


def _call(folder: Path, *command: str | Path, **environment: str) -> str:
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout
