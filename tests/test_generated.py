"""The short versions of the drills that make up their own input."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from drills import fuzz

# Hypothesis draws on the constants of whatever modules are loaded, so only a new process repeats.
STATEFUL = """
import json, pathlib, drills.stateful
print(json.dumps(drills.stateful.run(pathlib.Path.cwd(), seed=1, short=True)))
"""


@pytest.mark.slow
def test_the_verbs_in_any_order_agree_with_the_model_and_a_rebuilt_view():
    paths = [str(Path(__file__).parents[1]), *sys.path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run(
        [sys.executable, "-c", STATEFUL], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    assert figures["rebuilds"] >= figures["histories"] > 0
    assert figures.keys() >= {"forgets", "refuted", "unsupported", "steps by agents"}


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX's limits on time and memory")
@pytest.mark.slow
def test_spoiled_input_is_read_or_refused_within_the_caps(tmp_path):
    figures = fuzz.run(tmp_path, seed=1, short=True)
    assert 0 < figures["refused"] < figures["cases"]
    assert all(figures[target] for target in fuzz.TARGETS)
