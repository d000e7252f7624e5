"""Where a dataset named in a config comes from, and which loader encodes it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlparse

from ordcore.core.errors import InputError, errors_about, unknown_name
from ordcore.datasets import catalogue
from ordcore.datasets.partition_files import find_partitions
from ordcore.inputs.options import listed

# Modules with `load(entry, files, content) -> Dataset`. The keys are stored in results folders.
LOADERS = {
    "catalogue": "ordcore.datasets.catalogue_tables",
    "table": "ordcore.datasets.user_table",
    "votes": "ordcore.datasets.user_table",
    "real_votes": "ordcore.datasets.catalogue_votes",
    "partitions": "ordcore.datasets.user_partitions",
}
# Keys of a dataset that only some studies can honour, and what each says of the dataset.
REFUSALS = {
    "window": "is a series",
    "comparisons": "has real votes",
    "train": "has given partitions",
    "graders": "has several graders",
}
# The keys of a dataset that name an encoder, and for each the key of the columns that it reads.
ENCODER_KEYS = {"encoder": "text", "image_encoder": "images"}


class Content(NamedTuple):
    """What a loader needs for texts and pictures, beside the dataset's files."""

    # By their ENCODER_KEYS.
    encoders: Mapping[str, Any]
    # For each table, the folder that its pictures' paths start from.
    folders: Sequence[str]


NO_CONTENT = Content({}, [])


@dataclass(frozen=True)
class RawFile:
    """A local file at `path`, a download that `url` and `sha256` pin, or a bundle of `members`."""

    # Its place under work/raw.
    name: str
    path: Path | None = None
    url: str = ""
    sha256: str = ""
    # Local files, by their names in the bundle.
    members: Mapping[str, Path] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        return [self.path] if self.path else list(self.members.values())


@dataclass(frozen=True)
class Source:
    name: str
    loader: str
    # The dataset's entry in the catalogue or the config.
    entry: Mapping[str, Any]
    files: list[RawFile]

    @cached_property
    def size(self) -> tuple[int, int]:
        """Rows and features. For a user's file, a guess from its length."""
        if "path" in self.entry or "train" in self.entry:
            n_bytes = sum(path.stat().st_size for file in self.files for path in file.paths)
            return n_bytes // 100 + 100, 20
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
    """Among the config's `datasets`, or else in the catalogue."""
    built_in = catalogue.datasets()
    if name in built_in and name not in config["datasets"]:
        entry = built_in[name]
        return Source(name, "catalogue", entry, [catalogue_file(file) for file in entry["files"]])
    if name not in config["datasets"]:
        raise unknown_name("dataset", name, built_in | config["datasets"])
    entry, place = config["datasets"][name], f"user/{name}"
    if "grades" in entry or len(listed(entry.get("target"))) > 1:
        entry = entry | {"graders": True}
    if "like" in entry:
        return _like_another(config, name)
    if "train" in entry:
        return _partitioned(name, entry)
    if "path" in entry:
        files = [local_file(place, Path(entry["path"]), name)]
    else:
        files = [RawFile(place, url=entry["url"], sha256=entry["sha256"].lower())]
    # The files' own names, for messages.
    names = {"file": Path(entry.get("path") or urlparse(entry["url"]).path).name}
    if "comparisons" in entry:
        files.append(local_file(f"user-votes/{name}", Path(entry["comparisons"]), name))
        names["votes_file"] = Path(entry["comparisons"]).name
    if "grades" in entry:
        files.append(local_file(f"user-marks/{name}", Path(entry["grades"]), name))
        names["marks_file"] = Path(entry["grades"]).name
    return Source(name, "table", entry | names, files)


def find_for_study(
    config: Mapping[str, Any], name: str, study: str, refused: Collection[str]
) -> Source:
    """`refused` are the keys of REFUSALS that the study cannot honour."""
    source = find_dataset(config, name)
    if causes := [REFUSALS[key] for key in refused if key in source.entry]:
        raise InputError(f"Dataset {name} {causes[0]}, which the {study} study cannot use.")
    return source


def _like_another(config: Mapping[str, Any], name: str) -> Source:
    """The other's files and columns, with this one's encoders."""
    entry = config["datasets"][name]
    if "like" in config["datasets"].get(entry["like"], {}):
        raise InputError(
            f"Dataset {name} is like {entry['like']}, which has `like` too. Give it a name of its "
            "own, and make it like a dataset that has files."
        )
    other = find_dataset(config, entry["like"])
    return replace(other, name=name, entry={**other.entry, **entry})


def _partitioned(name: str, entry: Mapping[str, Any]) -> Source:
    """One job reads all the files, since a job for each would cost more than most fits do."""
    with errors_about(f"Dataset {name}"):
        partitions = find_partitions(entry["train"], entry["test"])
    members = {
        f"{side}.{number}": path
        for number, paths in partitions.items()
        for side, path in zip(("train", "test"), paths, strict=True)
    }
    files = [RawFile(f"partitions/{name}.zip", members=members)]
    names = [path.name for path in members.values()]
    found = {"partitions": list(partitions), "file_names": names}
    return Source(name, "partitions", {**entry, **found}, files)
