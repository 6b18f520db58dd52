"""Find paths and identifiers in a commit, or in the working tree."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from doxa.checkout.names import Name, Shape
from doxa.checkout.repository import Repository

LARGEST = 2_000_000  # bytes that are read of a file
# Prose and data: an identifier that is only in these is gone.
_NOT_CODE = (
    *("*.md", "*.mdx", "*.mdc", "*.rst", "*.txt", "*.adoc", "*.tex", "*.po", "*.log"),
    *("*.jsonl", "*.csv", "*.tsv", "*.lock", "*.svg", "*.map", "*.patch", "*.diff", "*.snap"),
    *(f"{folder}{name}" for folder in ("", "*/") for name in ("changelog", "changes", "news")),
)
CODE = tuple(f":(exclude,icase){each}" for each in _NOT_CODE)
_COMMENT = re.compile(
    r"(?:^\s*(?:#(?![a-z\[!])|//|/\*|\*\s|--\s|<!--|\"{3}.)|\s(?:#|//)\s).*", re.M
)
_WORD = re.compile(r"--[a-z][a-z\d-]*|\w+", re.A)
_DEFINED = re.compile(
    r"\b(?:class|struct|enum|interface|trait|type|function|func|const|module)\s+(\w+)"
    r"|^([A-Z][A-Z\d]+)\s*[:=,]",
    re.A,
)


class Tree:
    """The files of a commit or, without one, those of the working tree that git does not ignore."""

    def __init__(self, repository: Repository, commit: str | None) -> None:
        self._repository, self._commit = repository, commit

    def find(self, names: Collection[Name]) -> dict[Name, str] | None:
        """For each name that is here, a file that is or has it. None if git cannot say."""
        paths = [each for each in names if each.shape is Shape.PATH]
        words = [each for each in names if each.shape is not Shape.PATH]
        found = self._search(words) if words else {}
        if found is None or (paths and self._files is None):
            return None
        return found | {each: file for each in paths if (file := self._path(each.text))}

    @cached_property
    def _files(self) -> list[str] | None:
        git = self._repository.git
        if self._commit:
            listed = git("ls-tree", "-r", "-z", "--name-only", self._commit)
        else:
            listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return None if listed is None else listed.split("\0")

    @cached_property
    def _by_last_part(self) -> dict[str, list[str]]:
        """Every file, with and without its ending, and every folder, which ends in a slash."""
        found, folders = defaultdict[str, list[str]](list), set[str]()
        for file in self._files or ():
            folder, _, name = file.rpartition("/")
            for each in {name, name.rpartition(".")[0]}:
                found[each].append(file)
            while folder and folder not in folders:
                folders.add(folder)
                found[folder.rpartition("/")[2]].append(f"{folder}/")
                folder = folder.rpartition("/")[0]
        return found

    def _path(self, name: str) -> str | None:
        for spelled in spellings(name, self._repository):
            near = self._by_last_part.get(spelled.rstrip("/").rpartition("/")[2], ())
            for file in sorted((each for each in near if is_called(each, spelled)), key=len):
                if self._commit or (self._repository.root / file).exists():
                    return file
        return None

    def _search(self, names: Iterable[Name]) -> dict[Name, str] | None:
        wanted = {each.text for each in names}
        options = "-I", "-z", "-w", "-F", "--no-color", "--no-line-number", "--no-column", "-f", "-"
        where = self._commit or "--untracked"
        said = self._repository.git(
            "grep", *options, where, "--", *CODE, given="\n".join(wanted), fine=1
        )
        if said is None:
            return None
        used, defined = dict[str, str](), dict[str, str]()
        for file, _, line in (each.partition("\0") for each in said.split("\n")):
            file, line = file.removeprefix(f"{self._commit}:"), _COMMENT.sub("", line)
            for word in wanted.intersection(_WORD.findall(line)):
                used.setdefault(word, file)
            for word in wanted.intersection(map("".join, _DEFINED.findall(line))):
                defined.setdefault(word, file)
        found = used | defined
        return {
            each: found[each.text]
            for each in names
            if each.text in (defined if each.shape is Shape.WORD else found)
        }


def spellings(name: str, repository: Repository) -> list[str]:
    """A path as git would end it. `shop.billing.tax` may be a module."""
    path = name.replace("\\", "/").removeprefix(f"{repository.root.as_posix()}/").removeprefix("./")
    return [path] if "/" in path or path.startswith(".") else [path, path.replace(".", "/")]


def is_called(file: str, name: str) -> bool:
    """Whether a path ends in a name. A name with a folder in it may lack the file's ending."""
    stem = str(PurePosixPath(file).with_suffix("")) if "/" in name.strip("/") else file
    return any(f"/{each}".endswith(f"/{name}") for each in (file, file.rstrip("/"), stem))


def words_on_disk(repository: Repository, file: str) -> frozenset[str]:
    """The identifiers in a file of the working tree, outside its comments."""
    try:
        path = (repository.root / file).resolve()
        if not (path.is_relative_to(repository.root) and path.is_file()):
            return frozenset()
        with path.open("rb") as stream:
            return _words_in(stream.read(LARGEST))
    except (OSError, ValueError):
        return frozenset()


@lru_cache(maxsize=32)  # reading a file again costs little, and shows any change
def _words_in(code: bytes) -> frozenset[str]:
    return frozenset(_WORD.findall(_COMMENT.sub("", code.decode(errors="replace"))))
