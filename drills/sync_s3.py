"""The kills of the `sync` drill, through SeaweedFS's S3 server on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.cluster import free_port
from drills import Figures, UnavailableError
from drills.machine import Machine
from drills.sync import kills
from run import find_uv

ROOT = Path(__file__).parent.parent
ACCESS, SECRET = "drill", "drill-secret"
PATIENCE = 120  # seconds for the server to start


def run(folder: Path, seed: int, short: bool) -> Figures:
    if not (weed := shutil.which("weed")):
        raise UnavailableError("It needs `weed` on the PATH. conda-forge has it, as seaweedfs.")
    # Apart from the pinned packages, since botocore would hold some of them back.
    install = "pip", "install", "--quiet", "--python", sys.executable, "--target", folder / "s3fs"
    subprocess.run([find_uv(), *install, "s3fs"], check=True)
    machine = Machine(folder / "client").environment()
    environment = {name: value for name, value in machine.items() if not name.startswith("AWS_")}
    with _server(weed, folder / "server", environment) as port:
        environment |= {
            "PYTHONPATH": os.pathsep.join(map(str, (folder / "s3fs", ROOT / "src", ROOT))),
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": ACCESS,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        arguments = map(str, (folder / "machines", seed, 6 if short else 30))
        client = [sys.executable, "-m", "drills.sync_s3", *arguments]
        printed = subprocess.run(client, env=environment, check=True, stdout=subprocess.PIPE).stdout
    assert not kills.leaked_words(folder / "server"), "A planted word is on the server's disk."
    return dict(json.loads(printed))


@contextmanager
def _server(weed: str, folder: Path, environment: dict[str, str]) -> Iterator[int]:
    folder.mkdir()
    keys = [{"accessKey": ACCESS, "secretKey": SECRET}]
    identity = {"name": ACCESS, "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = "master", "volume", "filer", "s3"
    ports = {f"{part}.port{way}": free_port() for part in parts for way in ("", ".grpc")}
    options = {
        **{"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": "127.0.0.1"},
        **{"master.telemetry": "false", "master.volumeSizeLimitMB": 64, "volume.max": 30},
        **{"volume.preStopSeconds": 0, "volume.minFreeSpace": "100MiB", "s3.port.iceberg": 0},
        **{"s3": "true", "s3.config": folder / "s3.json", **ports},
        **{f"{part}.localSocket": folder / f"{part}.sock" for part in ("filer", "s3")},
    }
    command = [weed, "server", *(f"-{name}={value}" for name, value in options.items())]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            _wait_for(server, ports["s3.port"])
            yield ports["s3.port"]
        finally:
            server.kill()


def _wait_for(server: "subprocess.Popen[bytes]", port: int) -> None:
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return
        time.sleep(0.2)
    raise AssertionError("SeaweedFS did not start.")


if __name__ == "__main__":
    place, number, count = sys.argv[1:]
    print(json.dumps(kills.run(Path(place), "s3://memory/doxa", int(number), int(count))))
