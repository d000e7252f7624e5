"""The folds of one method on one dataset, with the items and grades that they stand for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays
from ordcore.evaluation.measures import DEFAULT_MEASURES, described
from ordcore.inputs.items import within_group
from ordcore.pipeline.provenance.finished import RecordedRun
from ordcore.pipeline.provenance.records import data_and_split
from ordcore.pipeline.training.fold_result import FoldResult, measure_name
from ordcore.pipeline.training.splits import place_of, read_split
from ordcore.storage.dataset_file import read_dataset_file
from ordcore.storage.earlier.results import format_1_item_names, format_1_test_rows


@dataclass(frozen=True)
class StoredPoint:
    """One set of predictions: a fold, at one point of its study, for one measure."""

    job: str
    # The fold's number in its split, and the point's name in the fold.
    fold: int
    point: str
    result: FoldResult
    # The measure whose predictions are stored.
    aim: str
    # The columns of scores.csv that say which it is, and `tuned_on`.
    place: dict[str, Any]


class StoredFolds:
    def __init__(self, run: RecordedRun, jobs: list[str]) -> None:
        self._run, self._jobs = run, jobs
        self._params = run.records[jobs[0]]["params"]
        files, index = data_and_split(run.records[jobs[0]]), run.index
        if index and files[0] in index["left_out"] and not (run.out / files[0]).exists():
            url = index["left_out"][files[0]]
            raise InputError(
                f"This archive has {self._params['dataset']} only as {url}. "
                "Run its config to get the items and models."
            )
        self.dataset = read_dataset_file(run.file(files[0]))
        self.split: Arrays = read_split(run.file(files[1]))

    @cached_property
    def grades(self) -> NDArray[Any]:
        return _as_in_the_file(self.dataset.grades.scale)

    def points(self) -> Iterator[StoredPoint]:
        for job in self._jobs:
            for file, entry in self._run.records[job]["folds"].items():
                result, fold = FoldResult.read(self._run.file(file)), entry["fold"]
                for point, varied in result.points.items():
                    for name in self._tuned_on:
                        aim = result.aim_for(point, name, described(name))
                        place = place_of(self.split, fold) | varied | {"tuned_on": name}
                        yield StoredPoint(job, fold, point, result, aim, place)

    def table(self, stored: StoredPoint) -> pd.DataFrame:
        """A row for each test item."""
        found = stored.result.predictions(stored.point, stored.aim, len(self.grades))
        place = dict(stored.place)
        columns = {
            "fold": place.pop("fold"),
            "item": self._items[self.test_rows(stored)],
            "true": self.grades[found.true],
            "predicted": self.grades[found.predicted],
            "tuned_on": place.pop("tuned_on"),
        }
        if found.probabilities is not None:
            names = [f"p_{grade}" for grade in self.dataset.grades.scale]
            columns |= dict(zip(names, found.probabilities.T, strict=True))
        return pd.DataFrame(columns | place)

    def test_rows(self, stored: StoredPoint) -> Ints:
        if (rows := stored.result.arrays_at(stored.point).get("rows")) is not None:
            return rows
        is_compared = stored.place.get("items") == "compared"
        n_labels = self._params["settings"]["labels"] if is_compared else None
        return format_1_test_rows(self.dataset, self.split, stored.fold, n_labels)

    @cached_property
    def _tuned_on(self) -> list[str]:
        aims = self._params["settings"].get("aims", DEFAULT_MEASURES)
        if self._params["study"] == "privileged":
            return ["mae"]
        if len(aims) == 1:
            return [measure_name(aims[0])]
        scoring = self._run.scoring(self._params["study"])
        return list(map(measure_name, scoring["measures"] if scoring else aims))

    @cached_property
    def _items(self) -> NDArray[Any]:
        if self.dataset.series is not None:
            # The row whose step from the one before is predicted.
            return np.arange(len(self.split["X"])) + self.split["X"].shape[1] + 2
        return _as_in_the_file(self.item_names)

    @cached_property
    def item_names(self) -> list[str]:
        """Their ids. Where those repeat from group to group, each is "GROUP / ID"."""
        items, record = (
            self.dataset.items,
            self._run.records[f"standardize/{self._params['dataset']}"],
        )
        if record["format"] == 1 and record["params"]["loader"] != "catalogue":
            files, index = list(map(self._run.file, record["inputs"])), self._run.index
            gone = index["entries"].get(self._params["dataset"], {}) if index else {}
            entry = {
                key: each for key, each in record["params"]["entry"].items() if key not in gone
            }
            return format_1_item_names(record["params"] | {"entry": entry}, files)
        if items.is_by_group:
            return list(map(within_group, items.written_groups, items.written_ids))
        return items.written_ids


def _as_in_the_file(values: Any) -> NDArray[Any]:
    """Numbers if all are plain numbers, as pandas would read them. An id such as 007 stays text."""
    texts = list(map(str, values))
    numbers = pd.to_numeric(pd.Series(texts), errors="coerce")
    for form in (str, "{:.12g}".format):
        if numbers.notna().all() and list(map(form, numbers)) == texts:
            return np.asarray(numbers)
    return np.array(texts, dtype=object)
