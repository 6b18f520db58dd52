"""Four hosts work in turn on one project. This runs inside the namespace."""

import json
import os
import subprocess
import sys
from pathlib import Path

from doxa import Doxa
from doxa.engine.git_project import Workspace
from drills import noting
from drills.hosts import mock_model, namespace
from drills.hosts.mock_model import Json, MockModel, Step
from drills.hosts.programs import PROGRAMS, Program, write

RULE = "Releases are signed with the marmalade key"
FINDINGS = {
    "codex": "The invoice export times out above 9000 rows",
    "gemini": "Staging mail is caught by a relay named heron",
    "claude-code": "Feature flags are cached for eleven minutes",
    "copilot": "Thumbnails lie in the bucket called walrus",
}
ASKED = "Nothing from this work is in Doxa yet"


class Project:
    """A repository with Doxa installed, and a worktree that is added only afterwards."""

    def __init__(self, folder: Path, model: MockModel) -> None:
        self.main, self.worktree, self.model = folder / "my shop", folder / "my fix", model
        home = folder / "user"
        self.hosts = [program(home, model.url) for program in PROGRAMS]
        # A host passes little on to an MCP server, so the path to this checkout's Doxa is a file.
        self.python = _python_with_doxa(folder / "python")
        os.environ.update(HOME=str(home), PATH=f"{folder / 'bin'}:{os.defpath}", DO_NOT_TRACK="1")
        del os.environ["PYTHONPATH"]
        settings = 'embedder = "none"\nstance = "none"\nask_to_save_after = 1\n'
        write(home / ".config" / "doxa" / "config.toml", settings)
        self.variables = {h.name: h.set_up([self.main, self.worktree]) for h in self.hosts}

    def create(self) -> None:
        for host in self.hosts:
            write(self.main / host.instructions, f"- Always greet {host.name} with a tambourine\n")
        self.git("init")
        self.git("add", ".")
        self.git("commit", "--message=Start")
        self.doxa("learn", RULE, "--kind", "rule")
        for host in self.hosts:
            self.doxa("import", host.instructions)
            self.doxa("install", host.name, *host.install_options)
            host.trust_hooks(self.main, os.environ | self.variables[host.name])
        self.git("worktree", "add", "-b", "fix", str(self.worktree))

    def git(self, *arguments: str) -> None:
        identity = "-c", "user.name=drill", "-c", "user.email=drill@example.com"
        _run(["git", *identity, *arguments], self.main)

    def doxa(self, *arguments: str, folder: Path | None = None) -> str:
        return _run([self.python, "-m", "doxa", *arguments], folder or self.main)

    def session(self, host: Program, folder: Path, prompt: str, *script: Step) -> list[Json]:
        """The requests that the model got."""
        self.model.script, self.model.requests = list(script), []
        said = _run(host.command(prompt), folder, self.variables[host.name])
        assert self.model.requests, said
        return self.model.requests


def main(folder: Path) -> None:
    namespace.start_loopback()
    with mock_model.serving() as model:
        project = Project(folder, model)
        project.create()
        known, requests = [RULE], 0
        for host in project.hosts:
            with noting(f"{host.name}, in the main checkout"):
                requests += _wakes_and_learns(project, host, known)
            known.append(FINDINGS[host.name])
        for host in project.hosts:
            with noting(f"{host.name}, in the worktree"):
                requests += _works_in_a_worktree(project, host, known)
    _check_the_store(project)
    project.doxa("maintain")
    for checkout in (project.main, project.worktree):
        checks = json.loads(project.doxa("doctor", "--json", folder=checkout))["checks"]
        assert FINDINGS.keys() <= {check["name"] for check in checks}, checks
    print(json.dumps({"sessions": 2 * len(project.hosts), "requests checked": requests}))


def _wakes_and_learns(project: Project, host: Program, known: list[str]) -> int:
    prompt = "Find out how releases are signed with the marmalade key"
    script = host.learn(FINDINGS[host.name]), f"That is all from {host.name}."
    requests = project.session(host, project.main, prompt, *script)
    _check_first_request(host, requests[0], known)
    assert ASKED not in json.dumps(requests)
    return len(requests)


def _works_in_a_worktree(project: Project, host: Program, known: list[str]) -> int:
    """It edits a file, hands out a task, and saves nothing until it is asked to."""
    note = f"Keep {host.name}.txt free of tabs"
    project.model.before_answering = lambda: project.doxa("learn", note)  # so after the briefing
    script: list[Step] = [host.create(project.worktree / f"{host.name}.txt")]
    if delegation := host.delegate("Count the lanterns"):
        script += [delegation, "There are four."]
    script += ["The file is there.", host.learn(f"The tag of {host.name} is in use"), "Saved."]
    requests = project.session(host, project.worktree, "Add a file for the fix", *script)
    _check_first_request(host, requests[0], known)
    texts = list(map(json.dumps, requests))
    assert [text.count(note) for text in texts[:2]] == [0, 1], "The file's note did not come once."
    asked = [ASKED in text for text in texts]
    assert asked == [False] * (len(script) - 2) + [True, True], f"It was asked to save in {asked}."
    if delegation:
        assert "step_1" not in texts[2], "The third request is not the subagent's."
        assert texts[2].count(RULE) == 1, "The subagent was not given the rule once."
    return len(requests)


def _check_first_request(host: Program, request: Json, known: list[str]) -> None:
    text = json.dumps(request)
    assert host.offers_learn(request), "The first request has no tool to learn with."
    assert text.count(f"greet {host.name} with") == 1, "Its instruction file was repeated."
    assert text.count("in project my-shop-") == 1, "It does not hold one briefing."
    for memory in known:
        assert text.count(memory) == 1, f"It holds {memory!r} {text.count(memory)} times."


def _check_the_store(project: Project) -> None:
    with Doxa() as memory:
        name = Workspace.find(project.main).project
        held = memory.memories(project=name, limit=1000).memories
        sessions = memory.sessions.latest(name, limit=100)
    by_text = {each.text: each for each in held}
    assert sorted(each.author for each in sessions) == sorted(2 * list(FINDINGS)), sessions
    assert not [each for each in sessions if each.open], sessions
    for host, finding in FINDINGS.items():
        learned, answer = by_text[finding], by_text[f"That is all from {host}."]
        assert (learned.author, answer.author, learned.session) == (host, host, answer.session)
        assert by_text[f"The tag of {host} is in use"].branch == "fix", host
    echoes = [text for text in by_text if "doxa-" in text or ASKED in text or "lanterns" in text]
    assert not echoes, echoes


def _python_with_doxa(folder: Path) -> str:
    _run([sys.executable, "-m", "venv", "--without-pip", str(folder)], folder.parent)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "drill.pth").write_text("\n".join(filter(None, sys.path[1:])))
    return str(folder / "bin" / "python")


def _run(command: list[str], folder: Path, variables: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | (variables or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


if __name__ == "__main__":
    main(Path(sys.argv[1]))
