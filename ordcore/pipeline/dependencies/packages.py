"""Which installed packages some code uses, and their versions."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

PYTHON = "python"
# An estimator is cloned and given its rows with these, whatever it imports itself.
BASE = ("numpy", "scipy", "scikit-learn")
# As it was before any code of a user's could add to it.
_SEARCH_PATH = list(sys.path)


@cache
def installed_version(package: str) -> str | None:
    if package == PYTHON:
        return "{}.{}".format(*sys.version_info)
    if (found := _distribution(package)) is None:
        return None
    # Many commits share one version.
    commit = json.loads(found.read_text("direct_url.json") or "{}").get("vcs_info", {})
    return found.version + (f"@{commit['commit_id'][:12]}" if commit else "")


def versions_behind(modules: Iterable[str]) -> dict[str, str]:
    """Of Python, of the packages that hold these top-level modules, and of those that they load.

    A job has loaded some packages before any method does, so those are found by what requires them.
    """
    waiting = [package for module in modules for package in packages_of(module)]
    found = {PYTHON, *BASE}
    while waiting:
        if (package := waiting.pop()) not in found:
            found.add(package)
            waiting += [
                each for each in _required(package) if each.replace("-", "_") in sys.modules
            ]
    return {name: version for name in sorted(found) if (version := installed_version(name))}


@cache
def packages_of(module: str) -> list[str]:
    """The installed packages that hold a top-level module. Usually it is one, of the same name."""
    if module in sys.stdlib_module_names or module == "ordcore" or not module[:1].isalpha():
        return []
    if _distribution(name := "scikit-learn" if module == "sklearn" else canonicalize_name(module)):
        return [name]
    loaded = getattr(sys.modules.get(module), "__spec__", None)
    places = [loaded.origin, *(loaded.submodule_search_locations or [])] if loaded else []
    if not any(place and _package_folder(Path(place)) for place in places):
        return []  # This spares a user's own modules the slow search below.
    return sorted(set(map(canonicalize_name, _packages_by_module().get(module, []))))


def is_installed(file: Path) -> bool:
    """Whether an installer put the file there, so that a package's version stands for it."""
    if (folder := _package_folder(file)) is None:
        return False
    top = file.relative_to(folder).parts[0]
    if top.endswith((".dist-info", ".egg-info", ".libs")) or top.startswith("_"):
        return True
    found = map(_distribution, packages_of(top.partition(".")[0]))
    # An editable install has its metadata in one folder, and its source in another.
    return any(each and Path(str(each.locate_file(""))) == folder for each in found)


def _package_folder(file: Path) -> Path | None:
    return next((each for each in file.parents if each in _package_folders()), None)


@cache
def _package_folders() -> set[Path]:
    folders = (Path(each).absolute() for each in _SEARCH_PATH)
    return {each for each in folders if any(each.glob("*.dist-info"))}


@cache
def _distribution(package: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=package, path=_SEARCH_PATH)), None)


@cache
def _packages_by_module() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


@cache
def _required(package: str) -> list[str]:
    found = _distribution(package)
    lines = [line for line in (found and found.requires) or [] if "extra" not in line]
    return [canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines]
