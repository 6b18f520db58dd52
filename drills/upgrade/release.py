"""Have the first release, taken from git's history, write what `tests/frozen/format-1` holds."""

import subprocess
import sys
from pathlib import Path

from drills import UnavailableError
from drills.machine import Machine
from drills.repository import git

COMMIT = "5b47d0d"
ROOT = Path(__file__).parents[2]

# It runs on the release's own code. Its views stay, and it has enough notes for an audit to mark.
_SCRIPT = """
import functools, pathlib, random, sys
import doxa
from benchmarks.cluster import Cluster
from drills.machine import WordEmbedder
from tests.frozen import making

assert pathlib.Path.cwd() in pathlib.Path(doxa.__file__).parents
beliefs, chance = making._beliefs, random.Random(1)

def with_notes(memory):
    beliefs(memory)
    for number in range(60):
        service = f"The {chance.choice(['cart', 'mail', 'tax', 'map'])}{number % 6} service"
        text = f"{service} uses port {chance.randrange(80, 84)}. Step {number} is done."
        author = memory.as_agent(chance.choice(["one", "two"])) if number % 3 else memory
        author.learn(text, project="shop", kind=chance.choice(["fact", "decision"]))

making._beliefs, making.LOCAL = with_notes, ()
models = {"embedder": WordEmbedder(), "stance": "none"}
making.Machine.open = functools.partialmethod(making.Machine.open, **models)
with Cluster() as cluster:
    making.make(*map(pathlib.Path, sys.argv[1:]), cluster)
"""


def write(folder: Path) -> Path:
    """Returns the folder with its data folder, database dump, backup, archive and export."""
    try:
        archive = git(ROOT, "archive", COMMIT)
    except subprocess.CalledProcessError:
        raise UnavailableError(f"it needs a clone that has the commit {COMMIT}.") from None
    code, written = folder / "code", folder / "written"
    for each in (code, written):
        each.mkdir(parents=True)
    subprocess.run(["tar", "-x"], cwd=code, input=archive, check=True)
    environment = Machine(folder).environment() | {"PYTHONPATH": f"{code / 'src'}:{code}"}
    command = [sys.executable, "-c", _SCRIPT, str(written), str(folder / "scratch")]
    done = subprocess.run(command, cwd=code, env=environment, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return written
