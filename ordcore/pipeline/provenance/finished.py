"""A results folder whose run has ended, and its index if it is an unpacked archive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict, cast

import pandas as pd

from ordcore.core.errors import InputError
from ordcore.core.files import check_version, file_hash, read_json
from ordcore.pipeline.layout import PROVENANCE_FILE
from ordcore.pipeline.provenance.records import fold_hashes, read_provenance

# The file by which ordcore knows an unpacked archive.
INDEX_FILE = "archive.json"
ARCHIVE_FORMAT = 1


class FinishedRun:
    def __init__(self, out: Path) -> None:
        if (records := read_provenance(out)) is None:
            hint = "Its run has not ended: run it again." if (out / "work").is_dir() else ""
            raise InputError(
                f"{out} has no readable {PROVENANCE_FILE}. {hint or 'Is it a results folder?'}"
            )
        content = read_json(out / PROVENANCE_FILE)
        self.out, self.records = out.resolve(), records
        self.config: dict[str, Any] = content["config"]
        # The requirement line of each package when the run ended. Format 1 did not record them.
        self.installed: dict[str, str] = content.get("installed", {})
        # The SHA-256 of each file that a job wrote.
        self.hashes = {
            file: sha256
            for record in records.values()
            for file, sha256 in (record["outputs"] | fold_hashes(record)).items()
        }

    def file(self, name: str) -> Path:
        """One of the run's files, after checking that it is still as the run left it."""
        found = file_hash(self.out / name)
        if found != self.hashes[name]:
            state = "has changed since the run" if found else "is missing"
            raise InputError(f"{self.out / name} {state}. Run the study again.")
        return self.out / name

    def scores(self) -> pd.DataFrame:
        # A dataset may be called 007 or NA.
        names = dict.fromkeys(("study", "dataset", "method", "measure"), str)
        return pd.read_csv(
            self.file("scores.csv"),
            dtype=names,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )

    def environments(self) -> Iterator[dict[str, Any]]:
        """Of each job, and of each fold, which an earlier job may have fitted."""
        for record in self.records.values():
            yield record["environment"]
            yield from (fold["environment"] for fold in record["folds"].values())


class Index(TypedDict):
    """These keys are stored, so they never change. Paths are from the archive's top."""

    format: int
    # The SHA-256 of each file that was added to the results.
    files: dict[str, str]
    # For each job, the folder of each estimator and function of the user's.
    code: dict[str, dict[str, str]]
    # The files that were left out for want of a licence, each with the URL that it comes from.
    left_out: dict[str, str]


def read_index(out: Path) -> Index | None:
    """None if the folder is not an archive."""
    if not (file := out / INDEX_FILE).exists():
        return None
    content = read_json(file)
    if isinstance(content, dict) and isinstance(content.get("format"), int):
        check_version(file, content["format"], ARCHIVE_FORMAT)
        if Index.__required_keys__ <= content.keys():
            return cast(Index, content)
    raise InputError(f"{file} is damaged. Unpack the archive again.")
