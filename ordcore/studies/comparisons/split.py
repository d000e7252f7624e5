"""Folds, the rows that keep their labels, and simulated pairs among the rest."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordcore.core.errors import InputError
from ordcore.core.folds import assign_folds
from ordcore.core.randomness import stream
from ordcore.core.storage import Arrays
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.splits import rounded, simulated_pairs


def make_split(dataset: Dataset, params: Mapping[str, Any]) -> Arrays:
    grade, seed, name = dataset.grade, params["seed"], params["dataset"]
    if len(grade) < params["folds"]:
        raise InputError(
            f"Dataset {name} has {len(grade)} rows, too few for {params['folds']} folds."
        )
    arrays = {"fold": assign_folds(grade, params["folds"], stream(seed, name, "folds"))}
    for fold in range(params["folds"]):
        rng = stream(seed, name, fold, "labels")
        train = rng.permutation(np.flatnonzero(arrays["fold"] != fold))
        n_labels = rounded(len(train) * params["label_share"])
        if n_labels < 2:
            raise InputError(
                f"Dataset {name}: only {n_labels} of {len(train)} training rows would keep "
                "a label. Raise comparisons.label_share."
            )
        labelled = np.sort(train[:n_labels])
        arrays[f"{fold}/labelled"] = labelled
        arrays[f"{fold}/inner"] = assign_folds(grade[labelled], params["inner_folds"], rng)
        arrays[f"{fold}/pairs"] = simulated_pairs(train[n_labels:], grade, params["group_size"])
    return arrays
