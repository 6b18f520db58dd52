"""The steps of the Dockerfile and the compose file, run without Docker."""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sysconfig
import venv
from contextlib import contextmanager
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from benchmarks.cluster import free_port
from doxa import DoxaClient
from tests.doors.support import Api

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the image is Linux's")

ROOT = Path(__file__).parent.parent
STEPS = re.findall(r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
USERS_OWN = dict(os.environ)  # the real home may say where packages come from


def build(folder):
    """Copies and installs as the Dockerfile says. Gives the folder of the image's programs.

    The dependencies are this environment's, so nothing large is fetched.
    """
    environment, work = folder / "python", folder / "work"
    venv.create(environment, with_pip=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    work.mkdir()
    allowed = (ROOT / ".dockerignore").read_text().split()
    for instruction, rest in STEPS:
        words = shlex.split(rest)
        for name in words[:-1] if instruction == "COPY" else ():
            assert f"!{name}" in allowed
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, work / words[-1])
        if instruction == "RUN" and words[0] != "useradd":
            command = [environment / "bin" / words[0], *words[1:]]
            subprocess.run(command, cwd=work, env=USERS_OWN | {"PYTHONPATH": ""}, check=True)
    shutil.rmtree(work)
    assert (packages / "doxa").is_dir()
    return environment / "bin"


class Container:
    """The service `doxa` with a volume of its own, on loopback and a free port."""

    def __init__(self, programs, service, volume):
        volume.mkdir()
        self._programs, self._service, self._port = programs, service, str(free_port())
        models = {name: os.environ[name] for name in ("DOXA_MODELS", "HF_HOME")}
        hub = {k: v for k, v in os.environ.items() if k.startswith(("HF_HUB_", "SSL_"))}
        environment = service["environment"] | models | hub | {"HOME": str(volume)}
        self._options = {"cwd": volume, "env": environment, "text": True}

    def run(self, *arguments):
        return subprocess.check_output(self._command(arguments), **self._options)

    @contextmanager
    def up(self):
        command = [*self._command(self._service["command"]), "--port", self._port]
        command[command.index("0.0.0.0")] = "127.0.0.1"
        with subprocess.Popen(command, stdout=subprocess.PIPE, **self._options) as server:
            try:
                yield server.stdout.readline().removeprefix("Serving at ").strip()
            finally:
                server.terminate()
        assert server.returncode == 0

    def check_health(self):
        given = dict(STEPS)["HEALTHCHECK"].partition("CMD")[2]
        assert f":{dict(STEPS)['EXPOSE']}/" in given
        program, *rest = json.loads(given.replace(dict(STEPS)["EXPOSE"], self._port))
        subprocess.run([self._programs / program, *rest], check=True, **self._options)

    def _command(self, arguments):
        [program] = json.loads(dict(STEPS)["ENTRYPOINT"])
        return [self._programs / program, *arguments]


def test_the_guide_gives_a_server_on_postgres_that_outlives_its_volume(cluster, english, tmp_path):
    made_up = {"DOXA_KEY": secrets.token_hex(32), "POSTGRES_PASSWORD": secrets.token_hex(16)}
    text = re.sub(
        r"\$\{(\w+):\?.*?\}", lambda m: made_up[m[1]], (ROOT / "compose.yaml").read_text()
    )
    text = text.replace("@postgres:5432/", f"@127.0.0.1:{cluster.port}/")
    services = YAML(typ="safe").load(text)["services"]
    database = services["postgres"]["environment"]
    cluster.sql(
        "CREATE ROLE {POSTGRES_USER} LOGIN PASSWORD '{POSTGRES_PASSWORD}'".format(**database)
    )
    cluster.sql("CREATE DATABASE {POSTGRES_DB} OWNER {POSTGRES_USER}".format(**database))

    programs = build(tmp_path / "image")
    first = Container(programs, services["doxa"], tmp_path / "first")
    guide = (ROOT / "docs/guides/docker.md").read_text()
    commands = re.findall(r"^docker compose run --rm doxa ([^#\n]*)", guide, re.MULTILINE)
    *_, issued = [first.run(*command.split()) for command in commands]
    token = max(issued.split(), key=len)
    with first.up() as url, DoxaClient(url, token) as client, Api(url) as api:
        first.check_health()
        assert api.get("/ready", headers={"Host": "doxa:3692"}).status_code == 200
        assert not client.for_user("ana").learn("The user lives in Ghent").notices
    assert not list((tmp_path / "first").rglob("ledger.db"))

    second = Container(programs, services["doxa"], tmp_path / "second")
    with second.up() as url, DoxaClient(url, token) as client:
        assert "Ghent" in client.for_user("ana").profile().text
