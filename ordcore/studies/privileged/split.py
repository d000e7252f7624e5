"""Each trial's training and test rows, their grades, and the inner folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays
from ordcore.core.folds import grouped_folds, splits_of
from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset
from ordcore.datasets.series import grade_cuts, graded, windows
from ordcore.evaluation.splits import inner_folds, random_cut

Trials = list[tuple[Ints, Ints]]


def make_split(dataset: Dataset, params: Mapping[str, Any]) -> Arrays:
    design, names = params["design"], (params["seed"], params["dataset"])
    arrays: Arrays
    if dataset.series is None:
        grade, arrays = dataset.grades.position, {}
    else:
        past, now, future = windows(dataset.series.values, design["window"])
        grade, arrays = np.zeros(len(now), np.int64), {"X": past, "privileged": future}
    trials = _trials(design, dataset, grade, stream(*names, "trials"))
    if dataset.partitions is not None:
        arrays["place/fold"] = np.array(list(dataset.partitions.rows()))
    for at, (train, test) in enumerate(trials):
        if len(train) < max(4, params["inner_folds"]):
            raise InputError(f"Trial {at} would have only {len(train)} rows to train on.")
        if design["window"] is not None:
            # The models of an ensemble must agree on the grades.
            is_ensemble = design["kind"] == "blocks"
            basis = np.concatenate([rows for rows, _ in trials]) if is_ensemble else train
            arrays[f"{at}/cuts"] = grade_cuts(now[basis])
            grade = graded(now, arrays[f"{at}/cuts"])
        arrays |= {f"{at}/train": train, f"{at}/test": test}
        arrays |= {f"{at}/train_grade": grade[train], f"{at}/test_grade": grade[test]}
        rng = stream(*names, at, "inner")
        arrays[f"{at}/inner"] = inner_folds(train, grade, dataset.group, params["inner_folds"], rng)
    return arrays


def _trials(
    design: Mapping[str, Any], dataset: Dataset, grade: Ints, rng: np.random.Generator
) -> Trials:
    if dataset.partitions is not None:
        return list(dataset.partitions.rows().values())
    kind, n_trials, rows = design["kind"], design["trials"], np.arange(len(grade))
    size, test, window = design.get("train", 0), design.get("test", 0), design["window"]
    if kind == "rolling" and not test:  # Together the trials test the second half.
        test = max(len(rows) // (2 * n_trials), 1)
        size = max(len(rows) - n_trials * test, 1)
    needed = {"folds": n_trials, "train_rows": size + 1, "rolling": size + n_trials * test}
    if len(rows) < needed.get(kind, 0):
        unit = "rows" if window is None else f"patterns (each takes {2 * window + 2} values)"
        raise InputError(f"Its {n_trials} trials need {needed[kind]} {unit}; it has {len(rows)}.")
    if kind == "folds":
        trials = splits_of(grouped_folds(grade, dataset.group, n_trials, rng))
        if len(trials) < n_trials:
            raise InputError(f"It has {len(trials)} groups, too few for {n_trials} folds.")
        return trials
    if kind == "train_rows":
        cuts = [random_cut(len(rows), dataset.group, size, rng) for _ in range(n_trials)]
        return [(np.sort(train), np.sort(held_out)) for train, held_out in cuts]
    if kind == "blocks":
        held_out = rows[n_trials * size :][:test]
        return [(rows[at * size : (at + 1) * size], held_out) for at in range(n_trials)]
    if kind == "rolling":
        starts = len(rows) - test * np.arange(n_trials, 0, -1)
        spans = [(rows[start - size : start], rows[start : start + test]) for start in starts]
    else:
        assert dataset.series is not None and dataset.series.month is not None
        month = dataset.series.month[window + 1 :][: len(rows)]
        spans = [
            (rows[(month >= at) & (month < at + size)], rows[month == at + size])
            for at in range(n_trials)
        ]
    # The future of the last training rows is the test period itself.
    return [(train[train + window < held_out[0]], held_out) for train, held_out in spans]
