"""The dependencies that a record holds, and whether they are still the same."""

import os
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from packaging.utils import canonicalize_name

from ordcore.core.code_hashes import syntax_hash
from ordcore.core.files import file_hash, value_hash
from ordcore.pipeline.dependencies.packages import installed_version
from ordcore.pipeline.layout import PROVENANCE_FILE, TOP_LEVEL_NAMES, is_results_folder

# It gives a package's version, or None if that is not installed.
Versions = Callable[[str], str | None]


class Dependencies(TypedDict):
    """Of one method, measure or sampler. These keys are stored, so they never change."""

    # Where the paths below started from.
    folder: str
    # The `content_hash` of each. A folder that was listed ends in "/".
    files: dict[str, str | None]
    # The paths in the method's `inputs`.
    declared: list[str]
    packages: dict[str, str]


def content_hash(path: str) -> str | None:
    """Of a folder's names, of Python code's syntax, or of a file's bytes. None if there is none."""
    try:
        if path.endswith("/"):
            return value_hash(visible_names(path))
        if path.endswith(".py"):
            with suppress(SyntaxError, ValueError):
                return syntax_hash(Path(path))
        return file_hash(Path(path)) if os.path.isfile(path) else None
    except OSError:
        return None


def visible_names(folder: str) -> list[str]:
    """Without hidden files, compiled code, results and archives, which come and go."""
    names = {name for name in os.listdir(folder) if name[0] != "." and name != "__pycache__"}
    names -= TOP_LEVEL_NAMES if is_results_folder(Path(folder)) else set()
    return sorted(name for name in names if not _is_ours(Path(folder, name)))


def _is_ours(path: Path) -> bool:
    if path.suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as file:
            return PROVENANCE_FILE in file.namelist()
    return is_results_folder(path)


def tree(path: str) -> Iterator[str]:
    """A file; or a folder, with all the files and folders in it."""
    if not os.path.isdir(path):
        yield path
        return
    yield os.path.join(path, "")
    for name in visible_names(path):
        inner = os.path.join(path, name)
        if not Path(path).resolve().is_relative_to(Path(inner).resolve()):  # A link may lead back.
            yield from tree(inner)


def joined(folder: str | Path, name: str) -> str:
    """The whole path of one of `files`."""
    return os.path.abspath(os.path.join(folder, name)) + ("/" if name.endswith("/") else "")


def places_of(name: str, dependencies: Dependencies, folder: str | Path) -> list[str]:
    """Where a file lies now that the project is in `folder`; or else where it should lie.

    One outside the project may have moved with it, or may be named by its whole path.
    """
    folders = [folder, dependencies["folder"]] if name.startswith("../") else [folder]
    places = list(dict.fromkeys(joined(each, name) for each in folders))
    return list(filter(os.path.exists, places)) or places[:1]


class Present:
    """Compares recorded dependencies with what is there now. It reads each file only once."""

    def __init__(self, ignored_packages: Collection[str] = ()) -> None:
        self._ignored = set(map(canonicalize_name, ignored_packages))
        self._hashes: dict[str, str | None] = {}

    def changes(
        self, dependencies: Dependencies, folder: str | Path, versions: Versions = installed_version
    ) -> Iterator[str]:
        """Each is a phrase, such as "weights.txt changed"."""
        for name, recorded in dependencies["files"].items():
            now = set(map(self._hash, places_of(name, dependencies, folder)))
            if now != {recorded}:
                yield f"{name} {'is missing' if now == {None} else 'changed'}"
        yield from self.upgrades(dependencies, versions)

    def upgrades(
        self, dependencies: Dependencies, versions: Versions = installed_version
    ) -> Iterator[str]:
        for package, version in dependencies["packages"].items():
            if package not in self._ignored and (now := versions(package)) != version:
                yield f"{package} was {version}, and is now {now or 'not installed'}"

    def _hash(self, path: str) -> str | None:
        if path not in self._hashes:
            self._hashes[path] = content_hash(path)
        return self._hashes[path]
