"""A file for each fitted fold, named by the hash of all that made it.

Snakemake deletes a job's outputs before it reruns it, so the folds are not among them. They outlive
a killed job, and a rerun fits only those that are not there.
"""

import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ordcore.core.arrays import Floats
from ordcore.core.files import Arrays, DamagedFile, pack, unpack, value_hash, write_bytes
from ordcore.pipeline.layout import FORMAT
from ordcore.storage.earlier.results import upgrade_fold

# A fold that took longer is kept when it is superseded, in case its config comes back.
SLOW_FOLD_SECONDS = 10
# An inner fold that took longer is saved, in case the job is interrupted.
SLOW_INNER_SECONDS = 1


class CachedFold:
    def __init__(self, folder: Path, fold: int, made_from: Mapping[str, Any]) -> None:
        self._fold, self._made_from = fold, made_from
        self._key = value_hash([made_from, fold])
        self.file = folder / f"{fold}-{self._key[:16]}.npz"
        self._inner_folder = self.file.with_suffix(".inner")
        # The time that an interrupted job spent on the inner folds that `memo` has given back.
        self.recalled_seconds = 0.0

    def read(self) -> dict[str, Any] | None:
        """The fold's metadata, if it is cached and whole."""
        meta = _meta(self.file)
        return meta if meta.get("key") == self._key else None

    def write(self, meta: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
        """Returns the metadata as it was stored."""
        stored = {**meta, "key": self._key, "fold": self._fold, "made_from": self._made_from}
        write_bytes(self.file, pack("fold", FORMAT, stored, arrays))
        shutil.rmtree(self._inner_folder, ignore_errors=True)
        return stored

    def remove_superseded(self) -> None:
        for old in set(self.file.parent.glob(f"{self._fold}-*")) - {self.file, self._inner_folder}:
            if old.is_dir():
                shutil.rmtree(old)
            elif _meta(old).get("seconds", 0) <= SLOW_FOLD_SECONDS:
                old.unlink(missing_ok=True)

    def memo(self, name: str, compute: Callable[[], Floats]) -> Floats:
        file = self._inner_folder / f"{name}.npz"
        try:
            meta, arrays = unpack(file, "inner fold", FORMAT)
        except (FileNotFoundError, DamagedFile):
            started = time.process_time()
            value = compute()
            if (seconds := time.process_time() - started) > SLOW_INNER_SECONDS:
                meta, arrays = {"seconds": seconds}, {"value": value}
                write_bytes(file, pack("inner fold", FORMAT, meta, arrays))
            return value
        self.recalled_seconds += meta["seconds"]
        return arrays["value"]


def read_fold(file: Path) -> tuple[dict[str, Any], Arrays]:
    return upgrade_fold(*unpack(file, "fold", FORMAT))


def _meta(file: Path) -> dict[str, Any]:
    try:
        return read_fold(file)[0]
    except (FileNotFoundError, DamagedFile):
        return {}
