"""The files of given partitions: found by patterns such as train_toy.{fold}, and kept as one."""

import glob
import io
import re
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError

FOLD = "{fold}"


def find_partitions(train: str, test: str) -> dict[int, tuple[Path, Path]]:
    """The training and test file of each number. Without {fold} there is one partition."""
    if (FOLD in train) != (FOLD in test):
        raise InputError(f"put {FOLD} in both `train` and `test`, or in neither.")
    if train == test:
        raise InputError("`train` and `test` name the same files.")
    found = {train: _numbered_files(train), test: _numbered_files(test)}
    for pattern, other in ((train, test), (test, train)):
        if not found[pattern]:
            hint = f" {FOLD} stands for a whole number." if FOLD in pattern else ""
            raise InputError(f"there is no file {pattern}.{hint}")
        if missing := found[other].keys() - found[pattern].keys():
            written = min(missing, key=int)
            raise InputError(
                f"partition {written} has {found[other][written].name}, but "
                f"{pattern.replace(FOLD, written)} is missing."
            )
    partitions: dict[int, tuple[Path, Path]] = {}
    for written in sorted(found[train], key=int):
        if int(written) in partitions:
            twin = partitions[int(written)][0]
            raise InputError(f"{twin} and {found[train][written]} have the same number.")
        partitions[int(written)] = found[train][written], found[test][written]
    return partitions


def bundle(contents: Mapping[str, bytes]) -> bytes:
    """A zip file. Equal contents give equal bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        for name, content in contents.items():
            file.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


@contextmanager
def unbundled(entry: Mapping[str, Any], raw: Sequence[Path]) -> Iterator[Sequence[Path]]:
    """A dataset's files, from its raw ones. Each training set is followed by its test set."""
    if "partitions" not in entry or len(raw) > 1:
        yield raw
        return
    with tempfile.TemporaryDirectory(prefix="ordcore-") as folder, zipfile.ZipFile(raw[0]) as file:
        yield [Path(file.extract(name, folder)) for name in file.namelist()]


def _numbered_files(pattern: str) -> dict[str, Path]:
    """By their number, as it is written."""
    if FOLD not in pattern:
        return {"0": Path(pattern)} if Path(pattern).is_file() else {}
    first, *rest = map(re.escape, pattern.split(FOLD))
    exact = re.compile(first + "(?P<fold>[0-9]+)" + "(?P=fold)".join(rest))
    candidates = glob.glob(glob.escape(pattern).replace(FOLD, "[0-9]*"))
    matches = filter(None, map(exact.fullmatch, candidates))
    return {match["fold"]: Path(match[0]) for match in matches if Path(match[0]).is_file()}
