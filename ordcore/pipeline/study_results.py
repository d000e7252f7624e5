"""What a study's `summarise` is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ordcore.pipeline.manifests import score_rows


@dataclass(frozen=True)
class StudyResults:
    # The `params` of the study's jobs.
    params: dict[str, Any]
    # Each fold's entry in its manifest: its study, dataset, method, scores, details and file.
    folds: list[dict[str, Any]]
    # For each dataset, the file of its encoding and that of its split.
    data_files: dict[str, Path]
    split_files: dict[str, Path]
    published: Path | None

    def scores(self) -> pd.DataFrame:
        """The study's rows of scores.csv."""
        return pd.DataFrame(score_rows(self.folds)).astype({"value": float})
