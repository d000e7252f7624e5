"""The statistics step: a study's verdict and tables, from the scores of its folds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.errors import listing
from ordcore.core.files import write_json
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.measures import MEASURES, described
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.summary import Table
from ordcore.pipeline.training.scoring import score_rows, scored_folds
from ordcore.pipeline.training.splits import fold_numbers, read_split
from ordcore.storage.dataset_file import read_dataset_file

MAX_CAUTIONS = 10


@dataclass(frozen=True)
class StudyResults:
    """What a study's `summarise` is given."""

    # The `params` of the study's jobs.
    params: dict[str, Any]
    # Each fold's entry: its study, dataset, method, place, scores, details and file. Where the
    # study varies nothing, also its `confusion` and `chosen` parameters, for the main measure.
    folds: list[dict[str, Any]]
    # For each dataset, the file of its encoding and that of its split.
    data_files: dict[str, Path]
    split_files: dict[str, Path]
    # The bundled file of a paper's results.
    published: Path | None

    def scores(self, measure: str | None = None) -> pd.DataFrame:
        """The study's rows of scores.csv, with `trial`, which numbers the different test sets.

        Repeats draw new folds, but those of a given partition all test the same rows.
        """
        scores = pd.DataFrame(score_rows(self.folds)).astype({"value": float})
        given = [name for name, dataset in self.datasets.items() if dataset.partitions is not None]
        places = scores.reindex(columns=["repeat", "fold"], fill_value=0)
        places.loc[scores["dataset"].isin(given), "repeat"] = 0
        scores["trial"] = places.groupby(["repeat", "fold"]).ngroup()
        return scores if measure is None else scores[scores["measure"] == measure]

    def published_scores(self) -> pd.DataFrame:
        """The paper's, but for any dataset whose name a user's own has taken."""
        assert self.published is not None
        scores = pd.read_csv(self.published)
        return scores[~scores["dataset"].isin(self.params["own_datasets"])]

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        return {name: read_dataset_file(file) for name, file in self.data_files.items()}

    @cached_property
    def test_ratios(self) -> dict[str, float]:
        """For each dataset, its test rows over its graded training rows."""
        ratios = {}
        for name, file in self.split_files.items():
            split = read_split(file)
            ungraded = np.flatnonzero(self.datasets[name].grades.position < 0)
            folds = fold_numbers(split)
            n_test, n_train = (
                sum(len(np.setdiff1d(split[f"{at}/{part}"], ungraded)) for at in folds)
                for part in ("test", "train")
            )
            ratios[name] = n_test / n_train
        return ratios


def run(job: Job) -> None:
    results = StudyResults(
        job.params,
        scored_folds(job.inputs.scores),
        {file.stem: file for file in job.inputs.data},
        {file.stem: file for file in job.inputs.splits},
        next(iter(job.inputs.published), None),
    )
    summary = job.module().summarise(results)
    for name, dataset in results.datasets.items():
        summary.warnings += [f"Dataset {name}: {warning}" for warning in dataset.warnings]
    cautions = (f"Method {f['method']}: {text}" for f in results.folds for text in f["cautions"])
    summary.warnings += list(dict.fromkeys(cautions))[:MAX_CAUTIONS]
    summary.warnings += list(_passed_over(results.folds))[:MAX_CAUTIONS]
    for measure in map(described, results.scores()["measure"].unique()):
        better = "higher" if measure.higher_is_better else "lower"
        summary.measures.append(f"{measure.title} is {measure.meaning}; {better} is better.")
    for table in summary.tables.values():
        _say_which_mmae(table)
    write_json(job.outputs[0], asdict(summary))


def _passed_over(folds: list[dict[str, Any]]) -> Iterator[str]:
    points: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    counts: Counter[tuple[str, str]] = Counter()
    for fold in (each for each in folds if "passed_over" in each["details"]):
        points[fold["method"], fold["dataset"]] |= fold["details"]["passed_over"]
        counts[fold["method"], fold["dataset"]] += 1
    for (method, dataset), causes in points.items():
        named, error = listing(map("({})".format, causes), 3), next(iter(causes.values()))
        yield (
            f"Method {method}, dataset {dataset}: tuning passed over {named} in "
            f"{counts[method, dataset]} folds, after this error: {error[:300]}"
        )


def _say_which_mmae(table: Table) -> None:
    """Other authors use the name for the maximum."""
    mmae = MEASURES["mmae"]
    if any(mmae.title in row for row in (table.header, *table.rows)):
        table.note = f"{table.note} {mmae.title} is {mmae.meaning}.".strip()
