"""Where a dataset named in a config comes from, and which loader encodes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from ordcore.core.errors import InputError, unknown_name
from ordcore.datasets import catalogue

# Modules with `load(entry, files) -> Dataset`. The keys are stored in results folders.
LOADERS = {
    "catalogue": "ordcore.datasets.built_in",
    "table": "ordcore.datasets.user_table",
    "votes": "ordcore.datasets.user_votes",
}


@dataclass(frozen=True)
class RawFile:
    """A local file at `path`, or a download that `url` and `sha256` pin."""

    # Its place under work/raw.
    name: str
    path: Path | None = None
    url: str = ""
    sha256: str = ""


@dataclass(frozen=True)
class Source:
    name: str
    loader: str
    # The dataset's entry in the catalogue or the config.
    entry: Mapping[str, Any]
    files: list[RawFile]

    def size(self) -> tuple[int, int]:
        """Rows and features. For a user's file, a guess from its length."""
        if "path" in self.entry:
            return Path(self.entry["path"]).stat().st_size // 100 + 100, 20
        return self.entry.get("rows", 10_000), self.entry.get("features", 20)


def catalogue_file(name: str) -> RawFile:
    if pin := catalogue.download_of(name):
        return RawFile(name, url=pin["url"], sha256=pin["sha256"])
    return RawFile(name, catalogue.BUNDLED / name)


def local_file(name: str, path: Path, dataset: str) -> RawFile:
    if not path.is_file():
        raise InputError(f"Dataset {dataset}: there is no file {path}.")
    return RawFile(name, path)


def find_dataset(config: Mapping[str, Any], name: str) -> Source:
    """Among the config's `datasets`, or in the catalogue."""
    built_in = catalogue.datasets()
    if name in built_in:
        entry = built_in[name]
        return Source(name, "catalogue", entry, [catalogue_file(file) for file in entry["files"]])
    if name not in config["datasets"]:
        raise unknown_name("dataset", name, built_in | config["datasets"])
    entry, place = config["datasets"][name], f"user/{name}"
    if "path" in entry:
        raw = local_file(place, Path(entry["path"]), name)
    else:
        raw = RawFile(place, url=entry["url"], sha256=entry["sha256"].lower())
    file = Path(entry.get("path") or urlparse(entry["url"]).path).name
    return Source(name, "table", entry | {"file": file}, [raw])


def find_table(config: Mapping[str, Any], name: str, study: str) -> Source:
    source = find_dataset(config, name)
    if "window" in source.entry:
        raise InputError(f"Dataset {name} is a series, which the {study} study cannot use.")
    return source
