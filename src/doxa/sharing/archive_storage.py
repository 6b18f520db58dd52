"""An archivist's folder or bucket, through fsspec."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import msgspec

from doxa.core import checks, paths
from doxa.core.errors import AccessError, DoxaError, InputError, StorageError
from doxa.core.events import ID_ALPHABET, ID_LENGTH
from doxa.ledger import packages
from doxa.ledger.packages import Package
from doxa.text import secrets

LARGEST = 64_000_000  # bytes in one file of a package
PACKAGE_ID = re.compile(f"[{ID_ALPHABET}]{{{ID_LENGTH}}}-\\d{{1,6}}")


def address(given: object) -> str:
    """A URL as it is, and a folder made absolute. Nothing is reached yet."""
    from fsspec import get_filesystem_class

    url = checks.text(
        str(given) if isinstance(given, os.PathLike) else given, "address", checks.MAX_VALUE
    ).strip()
    if "://" not in url:
        return str(paths.path(url))
    try:
        for link in url.split("::"):
            get_filesystem_class(link.partition("://")[0])
    except (ImportError, ValueError) as error:
        raise InputError(f"fsspec cannot reach {shown(url)}: {error}.") from None
    return url


def shown(url: str) -> str:
    return secrets.mask(url)[0]


class RemoteFolder:
    """Whatever its driver raises becomes one of Doxa's errors."""

    def __init__(self, url: str) -> None:
        self._url = url

    @cached_property
    def _place(self) -> tuple[Any, str]:
        from fsspec import url_to_fs

        system, root = url_to_fs(self._url)
        return system, root.rstrip("/")

    @contextmanager
    def _reaching(self) -> Iterator[tuple[Any, str]]:
        try:
            yield self._place
        except DoxaError:
            raise
        except Exception as error:  # noqa: BLE001 - each driver has errors of its own
            problem = shown(f"Cannot use {self._url}: {type(error).__name__}: {error}")
            raise (AccessError if isinstance(error, PermissionError) else StorageError)(
                problem
            ) from None


class ArchiveStorage(RemoteFolder):
    def put(self, package: Package) -> None:
        """The manifest goes last, so a package that has one is whole."""
        files = {"package": package.body, "json": msgspec.json.encode(package.manifest)}
        with self._reaching() as (system, root):
            system.makedirs(root, exist_ok=True)
            for ending, data in files.items():
                system.pipe_file(f"{root}/{package.manifest.id}.{ending}", data)

    def ids(self) -> list[str]:
        with self._reaching() as (system, root):
            names = [
                path.rpartition("/")[2] for path in system.ls(root, detail=False, refresh=True)
            ]
        stems = (name.removesuffix(".json") for name in names if name.endswith(".json"))
        return sorted(filter(PACKAGE_ID.fullmatch, stems))

    def get(self, package_id: str) -> Package:
        def read(system: Any, path: str) -> bytes:
            with system.open(path, "rb") as file:
                if len(data := file.read(LARGEST + 1)) > LARGEST:
                    raise StorageError(f"It is over the limit of {LARGEST:,} bytes.")
                return bytes(data)

        with self._reaching() as (system, root):
            manifest = packages.read_manifest(read(system, f"{root}/{package_id}.json"))
            return Package(manifest, read(system, f"{root}/{package_id}.package"))
