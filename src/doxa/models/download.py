"""Fetch a pinned model into the Hugging Face cache. This is Doxa's only use of the network."""

import hashlib
import json
import os
import threading
from pathlib import Path
from typing import Any
from urllib.request import getproxies

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
import httpx2
import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from tqdm import tqdm

from doxa.core import progress
from doxa.core.errors import ModelError
from doxa.models.catalog import HubModel

FILES = ("config.json", "tokenizer.json", "model.safetensors")
PATIENCE = 10.0  # seconds for the hub to show that it can be reached


def download(model: HubModel, *, allowed: bool) -> Path:
    """The folder that holds the model's files, fetched first if need be and if `allowed`."""
    try:
        folder = [_get(model, name, token=False, local_files_only=True) for name in FILES][
            -1
        ].parent
    except LocalEntryNotFoundError:
        if not allowed:
            raise ModelError("it is not on this machine, and download_models is off") from None
        try:
            folder = _fetch(model)
        except (httpx2.HTTPError, HfHubHTTPError, LocalEntryNotFoundError) as error:
            raise ModelError(_cause(error)) from error
    if damaged := [folder / name for name in FILES if not _is_whole(folder / name, model)]:
        for file in damaged:
            file.resolve().unlink()
            file.unlink(missing_ok=True)
        raise ModelError("its download was damaged, and has been deleted")
    return folder


def _is_whole(path: Path, model: HubModel) -> bool:
    """The hub's client syncs nothing, so a power cut may leave half of any file."""
    with path.open("rb") as file:
        if path.suffix != ".json":
            return hashlib.file_digest(file, "sha256").hexdigest() == model.sha256
        try:
            return bool(json.load(file))
        except ValueError:
            return False


def _fetch(model: HubModel) -> Path:
    # A download retries for half a minute when there is no network. This asks once.
    url = hub.hf_hub_url(model.repository, FILES[0], revision=model.revision)
    hub.get_hf_file_metadata(url, token=_token(), timeout=PATIENCE)
    with progress.bar(f"Fetching {model.repository} ({model.megabytes} MB)") as report:

        class Bar(tqdm):  # type: ignore[type-arg]
            # tqdm's own lock is shared with forked processes, and one that is killed keeps it.
            _lock = threading.RLock()
            monitor_interval = 0

            def display(self, *args: Any, **kwargs: Any) -> None:
                report(int(self.n), int(self.total or 0))

            def __init__(self, *args: Any, **kwargs: Any) -> None:
                total, initial = kwargs.get("total"), kwargs.get("initial", 0)
                super().__init__(total=total, initial=initial, leave=False)  # or it ends a line

        return [_get(model, name, token=_token(), tqdm_class=Bar) for name in FILES][-1].parent


def _get(model: HubModel, name: str, **options: Any) -> Path:
    return Path(hub.hf_hub_download(model.repository, name, revision=model.revision, **options))


def _token() -> bool | None:
    """None lets the hub's client find the user's token. The models are public, so a saved login,
    which may have expired, is sent only to a mirror."""
    return None if os.environ.get("HF_TOKEN") or os.environ.get("HF_ENDPOINT") else False


def _cause(error: BaseException) -> str:
    """Say which host failed and how. The client's own messages name neither it nor a proxy."""
    host = httpx2.URL(hub.constants.ENDPOINT).netloc.decode()
    if isinstance(error, LocalEntryNotFoundError):
        error = error.__cause__ or error
    if isinstance(error, HfHubHTTPError):
        answer = error.response
        wanted = "HF_TOKEN" if answer.status_code in (401, 403) else "HF_ENDPOINT"
        return f"{host} answered {answer.status_code} {answer.reason_phrase}. Check {wanted}"
    proxied = getproxies().keys() & {"all", "http", "https"}
    way = ", and a proxy is set" if proxied else ""
    return f"the download from {host} failed ({str(error) or type(error).__name__}){way}"
