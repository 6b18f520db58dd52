import pytest

from doxa import Doxa
from doxa.engine.git_project import Workspace
from tests.support import git, repository


class Shop:
    """A repository, and a store that is opened in it."""

    def __init__(self, folder):
        self.folder = repository(folder)
        self.project = Workspace.find(folder, writing=True).project
        self.memory = Doxa(checkout=folder)

    def git(self, *arguments):
        git(self.folder, *arguments)

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            (file := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--message=work", "--allow-empty")
        return Workspace.find(self.folder, writing=True).commit

    def learn(self, text, **options):
        return self.memory.learn(text, project=self.project, **options)

    def recall(self, query):
        return self.memory.recall(query, project=self.project)

    def marks(self, memory):
        return {each.text: each.reason for each in self.memory.get(memory.id).outdated}


@pytest.fixture
def shop(tmp_path):
    made = Shop(tmp_path / "shop")
    made.commit(
        {
            "src/billing/tax.py": "class Ledger:\n    def add_vat(self): ...\nRATE_LIMIT = 5\n",
            "src/billing/old notes.py": "import os\n",
            "src/cart.ts": "export function applyCoupon() {}\nconst flag = '--no-cache'\n",
            "Makefile": "deploy:\n",
        }
    )
    with made.memory:
        yield made
