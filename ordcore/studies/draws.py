"""The split of the active and votes studies: random draws of test items."""

from collections.abc import Mapping
from typing import Any

from ordcore.core.storage import Arrays
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.splits import random_draws


def make_split(dataset: Dataset, params: Mapping[str, Any]) -> Arrays:
    sizes = len(dataset.grade), params["draws"], params["held_out"]
    return random_draws(*sizes, params["seed"], params["dataset"])
