"""A results folder whose run has ended, as `open_results`, `diff` and `archive` read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ordcore.core.errors import InputError
from ordcore.core.files import file_hash, read_json
from ordcore.pipeline.layout import PROVENANCE_FILE
from ordcore.pipeline.provenance.records import Record, fold_hashes, read_provenance


@dataclass(frozen=True)
class FinishedRun:
    out: Path
    config: dict[str, Any]
    records: dict[str, Record]
    # The SHA-256 of each file that a job wrote.
    hashes: dict[str, str]
    # The requirement line of each package when the run ended. Format 1 did not record them.
    installed: dict[str, str]

    @classmethod
    def read(cls, out: Path) -> Self:
        if (records := read_provenance(out)) is None:
            hint = "Its run has not ended: run it again." if (out / "work").is_dir() else ""
            raise InputError(
                f"{out} has no readable {PROVENANCE_FILE}. {hint or 'Is it a results folder?'}"
            )
        content = read_json(out / PROVENANCE_FILE)
        hashes = {
            file: sha256
            for record in records.values()
            for file, sha256 in (record["outputs"] | fold_hashes(record)).items()
        }
        return cls(out.resolve(), content["config"], records, hashes, content.get("installed", {}))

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
