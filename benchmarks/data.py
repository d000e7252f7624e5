"""The datasets that are measured on, and the problems that are timed."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ordcore import Comparisons
from ordcore.core.folds import assign_folds
from ordcore.datasets import catalogue, catalogue_tables, download
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.splits import rounded, simulated_pairs

REAL_VOTES = ["argquality", "cow_lameness", "lightfield", "movie_reviews", "rankme"]
REAL_VOTES += ["reading_level", "summaries"]
mirror: Path | None = None


@cache
def dataset(name: str) -> Dataset:
    entry = catalogue.datasets()[name]
    return catalogue_tables.load(entry, [_fetched(name, file) for file in entry["files"]])


def _fetched(name: str, file: str) -> Path:
    if (pin := catalogue.download_of(file)) is None:
        return catalogue.BUNDLED / file
    download.fetch(name, file, pin["url"], pin["sha256"], mirror)
    return download.cached_path(file, pin["sha256"])


@cache
def study_fold(name: str) -> tuple[Any, Any, Comparisons, Any]:
    """Labelled rows, their grades, the simulated comparisons, and the test rows."""
    data, rng = dataset(name), np.random.default_rng(0)
    X, grade = data.standardized(), data.grades.position
    fold = assign_folds(grade, 10, rng)
    train = rng.permutation(np.flatnonzero(fold != 0))
    labelled, rest = np.split(train, [rounded(0.05 * len(train))])
    pairs = simulated_pairs(np.arange(len(rest)), grade[rest], 10)
    return X[labelled], grade[labelled], Comparisons(X[rest], *pairs.T), X[fold == 0]


def synthetic(
    n_labels: int, n_items: int = 0, n_votes: int = 0, width: int = 20
) -> tuple[Any, Any, Any]:
    """Five grades from a noisy linear score, and simulated votes between random items."""
    rng = np.random.default_rng(0)
    w = rng.normal(size=width) * 2 / np.sqrt(width)
    X, items = rng.normal(size=(n_labels, width)), rng.normal(size=(n_items, width))
    y = np.digitize(X @ w + rng.logistic(size=n_labels), [-2.2, -0.7, 0.7, 2.2])
    if not n_votes:
        return X, y, None
    first = rng.integers(n_items, size=n_votes)
    second, scores = (first + rng.integers(1, n_items, size=n_votes)) % n_items, items @ w
    outcome = np.sign(scores[first] - scores[second] + rng.logistic(size=n_votes))
    return X, y, Comparisons(items, first, second, outcome)
