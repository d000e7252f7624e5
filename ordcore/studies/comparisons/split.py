"""Folds, the rows that keep their labels, and simulated pairs among the rest.

The largest label share comes first, as the studies that share this split use only that one.
"""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays
from ordcore.core.folds import grouped_folds
from ordcore.core.randomness import repeat_stream
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.splits import (
    answered,
    inner_folds,
    random_pairs,
    rounded,
    simulated_pairs,
)

Params = Mapping[str, Any]


def make_split(dataset: Dataset, params: Params) -> Arrays:
    names, repeats = (params["seed"], params["dataset"]), range(params.get("repeats", 1))
    folds = [_folds(dataset, params, repeat_stream(*names, each, "folds")) for each in repeats]
    shares = sorted(np.atleast_1d(params["label_share"]).tolist(), reverse=True)
    places = list(product(shares, repeats, folds[0]))
    arrays: Arrays = {}
    for at, (share, repeat, fold) in enumerate(places):
        train, test = folds[repeat][fold]
        rng = repeat_stream(*names, repeat, fold, "labels")
        drawn = {"train": train, "test": test}
        drawn |= _labels_and_pairs(dataset, params, train, share, rng)
        arrays |= {f"{at}/{name}": array for name, array in drawn.items()}
    share_of, repeat_of, arrays["place/fold"] = map(np.array, zip(*places, strict=True))
    if "repeats" in params:
        arrays["place/repeat"] = repeat_of
    if isinstance(params["label_share"], list):
        arrays["place/label_share"] = share_of.astype(float)
    return arrays


def _folds(
    dataset: Dataset, params: Params, rng: np.random.Generator
) -> dict[int, tuple[Ints, Ints]]:
    """The training and test rows of each. Only graded rows are tested."""
    if dataset.partitions is not None:
        return dataset.partitions.rows()
    graded, n_folds = dataset.grades.position >= 0, params["folds"]
    fold_of_row = grouped_folds(dataset.grades.position, dataset.group, n_folds, rng)
    if (found := fold_of_row.max() + 1) < n_folds:
        unit = "rows" if dataset.group is None else "groups"
        kind = unit if graded.all() else f"graded {unit}"
        raise InputError(f"It has {found} {kind}, too few for {n_folds} folds.")
    return {
        fold: (np.flatnonzero(fold_of_row != fold), np.flatnonzero((fold_of_row == fold) & graded))
        for fold in range(n_folds)
    }


def _labels_and_pairs(
    dataset: Dataset, params: Params, train: Ints, share: float, rng: np.random.Generator
) -> Arrays:
    """The labels of a smaller share are among those of a larger one."""
    graded = rng.permutation(train[dataset.grades.position[train] >= 0])
    n_labels = rounded(len(graded) * share)
    if n_labels < 2:
        raise InputError(
            f"Only {n_labels} of {len(graded)} graded training rows would keep a label. "
            "Raise comparisons.label_share."
        )
    labelled = np.sort(graded[:n_labels])
    inner = inner_folds(
        labelled, dataset.grades.position, dataset.group, params["inner_folds"], rng
    )
    if dataset.votes is not None:
        return {"labelled": labelled, "inner": inner}
    pairs = _pairs(dataset, params, train, graded[n_labels:], rng)
    return {"labelled": labelled, "inner": inner, "pairs": pairs}


def _pairs(
    dataset: Dataset, params: Params, train: Ints, rows: Ints, rng: np.random.Generator
) -> Ints:
    """Among `rows`, which are in random order."""
    settings, grade = params.get("pairs", {}), dataset.grades.position
    sampler, ties = settings.get("sampler", "groups"), settings.get("ties") == "keep"
    pairs = simulated_pairs(rows, grade, params["group_size"], ties)
    # By default every sampler gives as many as the paper's does.
    count = settings.get("count", len(pairs))
    if sampler == "groups" or len(rows) < 2:
        return pairs[np.sort(rng.permutation(len(pairs))[:count])]
    if sampler in ("random", "adjacent"):
        return random_pairs(rows, grade, count, rng, ties, 1 if sampler == "adjacent" else None)
    X = dataset.standardized(train)[rows]
    asked = _ask_user(params["functions"][sampler], sampler, X, grade[rows], count, rng)
    return answered(rows[asked[:, 0]], rows[asked[:, 1]], grade, ties)


def _ask_user(
    sampler: Callable[..., Any], name: str, X: Floats, grade: Ints, count: int, rng: Any
) -> Ints:
    usage = "It is called as f(X, grades, count, rng), and returns pairs of row numbers of X."
    try:
        pairs = np.asarray(sampler(X, grade, count, rng))
    except Exception as error:  # A user's function can raise anything.
        raise InputError(f"The sampler {name} raised {error!r}. {usage}") from error
    if pairs.size == 0 and pairs.ndim:
        return np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise InputError(
            f"The sampler {name} gave {pairs.dtype} values of shape {pairs.shape}. {usage}"
        )
    if len(outside := pairs[(pairs < 0) | (pairs >= len(X))]):
        raise InputError(
            f"The sampler {name} gave row {outside[0]}, but X has rows 0 to {len(X) - 1}."
        )
    if len(alone := pairs[pairs[:, 0] == pairs[:, 1], 0]):
        raise InputError(f"The sampler {name} paired row {alone[0]} with itself.")
    return pairs
