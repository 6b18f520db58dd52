import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import doxa
from tests.doors.support import served
from tests.support import doxa as run
from tests.support import repository

ROOT = Path(__file__).parent.parent
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page, text in PAGES.items()
    if page.parent.name != "tutorials"
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL)
]


@pytest.fixture
def server(real, monkeypatch):
    """A server, and an application's passport for it, where the clients look for them."""
    with served(real) as url:
        monkeypatch.setenv("DOXA_URL", url)
        monkeypatch.setenv("DOXA_PASSPORT", real.passports.issue("shop", application=True).token)
        yield


def test_the_chat_tutorial_runs_from_top_to_bottom(english):
    text = PAGES[ROOT / "docs/tutorials/chat-application.md"]
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_in_the_docs_runs(english, code, request):
    if "DoxaClient" in code:
        request.getfixturevalue("server")
    exec(code, {})


@pytest.mark.parametrize("page", ["README.md", "docs/tutorials/coding-agents.md"])
def test_a_page_shows_what_its_commands_print(english, page, tmp_path):
    def without_ids(text):
        return re.sub(r"\b[0-9a-z]{13}\b|\d{4}-\d\d-\d\d|score \S+|(?<=shop-)\w+", "ID", text)

    folder, ids = (repository(tmp_path / "shop") if "docs" in page else None), {}
    shown = "".join(re.findall(r"```console\n(.*?)```", PAGES[ROOT / page], re.DOTALL))
    steps = re.findall(r"^\$ doxa (.*)\n([^$]+)", shown, re.MULTILINE)
    assert len(steps) == shown.count("$")
    for command, output in steps:
        printed = run(*(ids.get(word, word) for word in shlex.split(command)), cwd=folder).out
        assert without_ids(printed).startswith(without_ids(output))
        ids |= zip(
            *(re.findall(r"\b[0-9a-z]{13}\b", each) for each in (output, printed)), strict=False
        )


def test_every_command_and_option_in_the_docs_exists():
    pinned = (ROOT / "tests/frozen/interface/cli.txt").read_text().splitlines()
    commands = {line for line in pinned if " -" not in line and " <" not in line}
    options = {re.sub(r"( -\S+).*", r"\1", line) for line in pinned}
    for page, text in PAGES.items():
        for line in re.findall(r"(?:^|`|\$ )(doxa [a-z][^`\n#|]*)", text, re.MULTILINE):
            known = [each for each in commands if f"{line} ".startswith(f"{each} ")]
            assert len(known) > 1, (page.name, line)
            for option in re.findall(r" (--[a-z-]+)", line):
                assert f"{max(known, key=len)} {option}" in options, (page.name, line)


@pytest.mark.parametrize("page", ["postgres.md", "teams.md", "sync.md"])
def test_a_recipe_for_sharing_works_as_written(machine, page):
    machine = partial(machine, url="") if page == "sync.md" else machine
    [recipe] = re.findall(
        r"```console\n(.*?)```", PAGES[ROOT / "docs" / "guides" / page], re.DOTALL
    )
    for name, command, shown in re.findall(r"^(\w+)\$ doxa (.*)\n(?:([^$\n]+)\n)?", recipe, re.M):
        done = run(*shlex.split(command), **machine(name).environment)
        assert done.returncode == 0, done.err
        assert done.out.startswith(shown)
        assert "drawer" not in done.out or name == "bo"
    assert command.startswith(("recall", "verify"))


def test_every_link_in_the_docs_leads_somewhere():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
                ], (page, anchor)


def test_the_demo_answers_abstains_and_leaves_nothing_behind(english, home, key_file):
    shown = subprocess.check_output([sys.executable, ROOT / "examples" / "demo.py"], text=True)
    assert "In object storage" in shown
    assert "I don't know." in shown
    assert "verify: ok" in shown
    assert not home.exists()
    assert not key_file.exists()


def test_every_exported_name_can_be_imported():
    assert {"Doxa", "DoxaError", "Turn"} <= set(doxa.__all__)
    assert all(getattr(doxa, name) for name in doxa.__all__)
