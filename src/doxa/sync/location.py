"""The folder or bucket that the machines share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from doxa.core.errors import DoxaError, StorageError
from doxa.sharing.archive_storage import RemoteFolder

ENDING = ".doxa"


class LocationError(StorageError):
    """The location refused, which ends the sync for every persona."""


class Listed(NamedTuple):
    size: int
    version: str
    """It changes when the file does."""


class Location(RemoteFolder):
    """Nothing is renamed or overwritten, so it asks no more of a back end than S3 offers."""

    def create(self) -> None:
        with self._reaching() as (system, root):
            system.makedirs(root, exist_ok=True)

    def files(self) -> dict[str, Listed] | None:
        """By name, without a sync tool's hidden files. None if the folder is not there."""
        with self._reaching() as (system, root), suppress(FileNotFoundError):
            found = {
                each["name"].rpartition("/")[2]: _listed(each)
                for each in system.ls(root, detail=True, refresh=True)
                if each["type"] == "file"
            }
            return {n: found[n] for n in sorted(found) if _may_be_ours(n)}
        return None

    def read(self, name: str, size: int) -> bytes | None:
        """Up to `size` bytes. None if the file has gone."""
        with self._reaching() as (system, root), suppress(FileNotFoundError):
            return bytes(system.cat_file(f"{root}/{name}", start=0, end=size)) if size else b""
        return None

    def write(self, name: str, data: bytes) -> Listed:
        with self._reaching() as (system, root):
            system.pipe_file(f"{root}/{name}", data)
            return _listed(system.info(f"{root}/{name}"))

    def delete(self, name: str) -> None:
        with self._reaching() as (system, root), suppress(FileNotFoundError):
            system.rm_file(f"{root}/{name}")

    @contextmanager
    def _reaching(self) -> Iterator[tuple[Any, str]]:
        try:
            with super()._reaching() as place:
                yield place
        except DoxaError as error:
            raise LocationError(str(error)) from None


def _may_be_ours(name: str) -> bool:
    is_text = name.encode(errors="replace").decode() == name
    return ENDING in name and is_text and not name.startswith(".")


def _listed(info: dict[str, Any]) -> Listed:
    return Listed(info["size"], f"{info['size']} {info.get('ETag') or info.get('mtime')}")
