"""The records of a results folder, and the files that they vouch for."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ordcore.core.errors import InputError
from ordcore.core.files import file_hash, read_json
from ordcore.pipeline.dependencies.packages import PYTHON
from ordcore.pipeline.layout import PROVENANCE_FILE
from ordcore.pipeline.provenance.archive_index import read_index
from ordcore.pipeline.provenance.records import Record, fold_hashes, read_provenance


class RecordedRun:
    """Some jobs of a run, with the files that they wrote."""

    def __init__(self, out: Path, records: dict[str, Record], config: dict[str, Any]) -> None:
        self.out, self.records, self.config = out.resolve(), records, config
        self.index = read_index(out)
        # The SHA-256 of each file that a job wrote.
        self.hashes = {
            file: sha256
            for record in records.values()
            for file, sha256 in (record["outputs"] | fold_hashes(record)).items()
        }
        self.hashes |= self.index["replaced"] if self.index else {}

    def file(self, name: str) -> Path:
        """One of the run's files, after checking that it is still as the run left it."""
        found = file_hash(self.out / name)
        if found != self.hashes[name]:
            state = "has changed since the run" if found else "is missing"
            raise InputError(f"{self.out / name} {state}. Run the study again.")
        return self.out / name

    def scoring(self, study: str) -> dict[str, Any] | None:
        """The params of the study's measure job. Format 1 had none."""
        record = self.records.get(f"measure/{study}")
        return record["params"] if record else None

    def scores(self) -> pd.DataFrame:
        return read_scores(self.file("scores.csv"))

    def environments(self) -> Iterator[dict[str, Any]]:
        """Of each job, and of each fold, which an earlier job may have fitted."""
        for record in self.records.values():
            yield record["environment"]
            yield from (fold["environment"] for fold in record["folds"].values())

    def packages_used(self) -> set[tuple[str, str]]:
        """The names and versions of those that its methods, measures and samplers depended on."""
        return {
            (name, version)
            for record in self.records.values()
            for used in record.get("dependencies", {}).values()
            for name, version in used["packages"].items()
            if name != PYTHON
        }


class FinishedRun(RecordedRun):
    def __init__(self, out: Path) -> None:
        if (records := read_provenance(out)) is None:
            hint = "Its run has not ended: run it again." if (out / "work").is_dir() else ""
            raise InputError(
                f"{out} has no readable {PROVENANCE_FILE}. {hint or 'Is it a results folder?'}"
            )
        content = read_json(out / PROVENANCE_FILE)
        super().__init__(out, records, content["config"])
        # The requirement line of each package when the run ended. Format 1 did not record them.
        self.installed: dict[str, str] = content.get("installed", {})


def read_scores(source: Path | IO[bytes]) -> pd.DataFrame:
    # A dataset may be called 007 or NA.
    names = dict.fromkeys(("study", "dataset", "method", "measure"), str)
    return pd.read_csv(source, dtype=names, keep_default_na=False, na_values=[""], low_memory=False)
