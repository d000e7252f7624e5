"""How wrong the predicted grades will be, from labels that each fit never saw."""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.folds import stratified_splits
from ordcore.core.randomness import stream
from ordcore.grading.learner import Assessment, Learner
from ordcore.grading.project import Project

N_FOLDS = 5


class Estimate(NamedTuple):
    """The MAE with a 95% interval, and the share of wrong grades."""

    mae: float
    low: float
    high: float
    mze: float


def label_folds(project: Project, repeat: int = 0) -> list[tuple[Ints, Ints]]:
    """Training and test items. They do not depend on the order of the rows."""
    rows = project.in_fixed_order(project.labelled)
    splits = stratified_splits(project.position[rows], N_FOLDS, stream("labels", repeat))
    return [(rows[train], rows[test]) for train, test in splits]


def cross_validate(learner: Learner) -> Assessment:
    """Held-out predictions for the labelled items. The method is tuned afresh inside every fold."""
    folds = label_folds(learner.project)
    order = np.argsort(np.concatenate([test for _, test in folds]))
    parts = zip(*(learner.predict(train, test) for train, test in folds), strict=True)
    return Assessment(*(np.concatenate(part)[order] for part in parts))


def median_guesses(project: Project) -> Ints:
    guess = project.position.copy()
    for train, test in label_folds(project):
        guess[test] = np.sort(project.position[train])[(len(train) - 1) // 2]
    return guess[project.labelled]


def estimate(project: Project, predicted: Ints) -> Estimate:
    errors = np.abs(predicted - project.position[project.labelled])
    low, high = interval(errors * 1.0)
    return Estimate(
        float(errors.mean()), low, min(high, len(project.grades) - 1.0), float((errors > 0).mean())
    )


def interval(errors: Floats) -> tuple[float, float]:
    """A 95% interval for the mean error.

    It adds two hits and two misses, after Agresti and Coull, so that it has width without errors.
    """
    padded, mean = np.append(errors, [0, 0, 1, 1]), float(errors.mean())
    reach = 1.96 * padded.std(ddof=1) / np.sqrt(len(padded))
    return max(min(padded.mean() - reach, mean), 0.0), max(padded.mean() + reach, mean)
