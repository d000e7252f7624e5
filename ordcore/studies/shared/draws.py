"""The split of the active and votes studies: random draws of test items."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordcore.core.errors import InputError
from ordcore.core.files import Arrays
from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.splits import random_cut


def make_split(dataset: Dataset, params: Mapping[str, Any]) -> Arrays:
    """For each draw, its test rows, and its training rows in random order."""
    n_rows = len(dataset.items)
    if not (n_test := int(n_rows * params["held_out"])) and params["held_out"]:
        raise InputError(f"It has {n_rows} rows, too few to hold any out.")
    arrays: Arrays = {}
    for draw in range(params["draws"]):
        rng = stream(params["seed"], params["dataset"], draw, "draw")
        if n_test:
            test, train = random_cut(n_rows, dataset.group, n_test, rng)
        else:
            test, train = np.empty(0, np.int64), rng.permutation(n_rows)
        arrays |= {f"{draw}/test": test, f"{draw}/train": train}
    return arrays
