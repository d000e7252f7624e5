"""How wrong the predicted grades will be, from labels that each fit never saw."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.folds import assign_folds, splits_of
from ordcore.core.randomness import stream
from ordcore.grading.grade.learner import HeldOut, Learner
from ordcore.grading.project import Project

N_FOLDS = 5
# Folds share most of their labels, so their errors rise and fall together, and their mean varies
# more than independent errors would. benchmarks/honest_doubt.py measures how often this is enough.
WIDENING = 1.4
# The fewest graded items with votes of their own from which that error is estimated.
MIN_COMPARED = 5
ON_COMPARED, ON_NEW = "on compared items", "on new items"


class Estimate(NamedTuple):
    """The MAE with a 95% interval, and the share of wrong grades."""

    mae: float
    low: float
    high: float
    mze: float


def label_folds(project: Project, repeat: int = 0) -> list[tuple[Ints, Ints]]:
    """Training and test items. They do not depend on the order of the rows."""
    rows = project.in_fixed_order(project.labelled)
    _, leaders, unit = np.unique(
        _kept_together(project, rows), return_index=True, return_inverse=True
    )
    fold = assign_folds(project.position[rows[leaders]], N_FOLDS, stream("labels", repeat))[unit]
    return [(rows[train], rows[test]) for train, test in splits_of(fold)]


def _kept_together(project: Project, rows: Ints) -> Ints:
    """For each labelled row, a number that it shares with its group and with its copies."""
    units = _duplicate_groups(project, rows)
    if not are_groups_kept(project):
        return units
    _, firsts, group = np.unique(project.group[rows], return_index=True, return_inverse=True)
    own = np.tile(np.arange(len(rows)), 2)
    links = coo_array((np.ones(len(own)), (own, np.append(units, firsts[group]))), (len(rows),) * 2)
    n_sets, joined = connected_components(links, directed=False)
    # Copies in different groups may chain them all together.
    return np.asarray(joined if n_sets >= min(N_FOLDS, len(firsts)) else firsts[group])


def are_groups_kept(project: Project) -> bool:
    """Whether the labels are in enough groups to hold some out."""
    return len(np.unique(project.group[project.labelled])) > 1


def count_copies(project: Project) -> int:
    """How many labelled rows are kept in one fold with an earlier one that they equal."""
    return len(project.labelled) - len(np.unique(_duplicate_groups(project, project.labelled)))


def _duplicate_groups(project: Project, rows: Ints) -> Ints:
    """For each labelled row, the first of `rows` with the same features, which would give it away.

    Not so where the features are so coarse that the items to be graded have such twins too.
    """
    kind = project.feature_pattern
    _, firsts, inverse, sizes = np.unique(
        kind[rows], return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) < N_FOLDS:
        return np.arange(len(rows))
    others = np.isin(kind[project.position < 0], kind[rows])
    is_usual = len(others) and others.mean() >= 0.5 * (sizes[inverse] > 1).mean()
    return np.arange(len(rows)) if is_usual else firsts[inverse]


def cross_validate(learner: Learner) -> tuple[HeldOut, HeldOut]:
    """Predictions for the labelled items: with their votes, and as if they were new.

    The method is tuned afresh inside every fold.
    """
    folds = label_folds(learner.project)
    order = np.argsort(np.concatenate([test for _, test in folds]))
    with progress.steps("Folds", folds) as each_fold:
        found = [learner.predict_also_as_new(*fold) for fold in each_fold]
    with_votes, as_new = (
        HeldOut(*(np.concatenate(part)[order] for part in zip(*kind, strict=True)))
        for kind in zip(*found, strict=True)
    )
    return with_votes, as_new


def estimates_by_kind(
    project: Project, with_votes: Ints, as_new: Ints
) -> tuple[Estimate, dict[str, Estimate]]:
    """For the ungraded items as a whole; and where there are votes, for each kind of item."""
    compared, new = project.is_compared, estimate(project, as_new)
    tested = compared[project.labelled]
    if not compared.any():
        return new, {}
    if tested.sum() < MIN_COMPARED:
        return new, {ON_NEW: new}
    of_compared, ungraded = estimate(project, with_votes, tested), project.position < 0
    share = compared[ungraded].mean() if ungraded.any() else compared.mean()
    whole = Estimate(*(share * a + (1 - share) * b for a, b in zip(of_compared, new, strict=True)))
    return whole, {ON_COMPARED: of_compared, ON_NEW: new}


def median_guesses(project: Project) -> Ints:
    guess = project.position.copy()
    for train, test in label_folds(project):
        guess[test] = np.sort(project.position[train])[(len(train) - 1) // 2]
    return guess[project.labelled]


def estimate(project: Project, predicted: Ints, among: Any = slice(None)) -> Estimate:
    """`among` picks some of the labelled items. Equal rows count as one."""
    errors = np.abs(predicted - project.position[project.labelled])[among]
    unit = np.unique(_duplicate_groups(project, project.labelled)[among], return_inverse=True)[1]
    by_unit = np.bincount(unit, errors) / np.bincount(unit)
    group = project.group[project.labelled][among]
    low, high = interval(by_unit, design_effect(errors, group), len(np.unique(group)))
    wrong = np.bincount(unit, errors > 0) / np.bincount(unit)
    most = project.grades.size - 1.0
    return Estimate(float(by_unit.mean()), low, min(high, most), float(wrong.mean()))


def design_effect(errors: Floats, group: Ints) -> float:
    """How many times more the mean error varies for being alike within groups. At least 1."""
    n_groups, centred = len(np.unique(group)), errors - errors.mean()
    if n_groups < 2 or not centred.any():
        return 1.0
    by_group = (np.bincount(group, centred) ** 2).sum() * n_groups / (n_groups - 1)
    return max(float(by_group / (centred @ centred)), 1.0)


def interval(errors: Floats, design_effect: float = 1.0, n_groups: int = 1) -> tuple[float, float]:
    """A 95% interval for the mean error.

    It adds two hits and two misses, after Agresti and Coull, so that it has width without errors.
    """
    padded, mean = np.append(errors, [0, 0, 1, 1]), float(errors.mean())
    size = len(padded)
    # A few groups show little of how much groups differ.
    by_groups = stdtrit(n_groups - 1, 0.975) if n_groups > 1 else 0.0
    reach = (
        max(WIDENING * stdtrit(size - 1, 0.975), by_groups)
        * padded.std(ddof=1)
        * np.sqrt(design_effect / size)
    )
    return max(min(padded.mean() - reach, mean), 0.0), max(padded.mean() + reach, mean)
