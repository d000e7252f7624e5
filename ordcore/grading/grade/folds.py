"""Divide the labelled items into folds, keeping groups and copies together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ordcore.core.arrays import Ints
from ordcore.core.folds import assign_folds, splits_of
from ordcore.core.randomness import stream
from ordcore.grading.project import Project

N_FOLDS = 5


def label_folds(project: Project, repeat: int = 0) -> list[tuple[Ints, Ints]]:
    """Training and test items. They do not depend on the order of the rows."""
    rows = project.in_fixed_order(project.labelled)
    _, leaders, unit = np.unique(
        kept_together(project, rows), return_index=True, return_inverse=True
    )
    fold = assign_folds(project.position[rows[leaders]], N_FOLDS, stream("labels", repeat))[unit]
    return [(rows[train], rows[test]) for train, test in splits_of(fold)]


def kept_together(project: Project, rows: Ints) -> Ints:
    """For each labelled row, a number that it shares with its group and with its copies."""
    units = duplicate_groups(project, rows)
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
    return len(project.labelled) - len(np.unique(duplicate_groups(project, project.labelled)))


def duplicate_groups(project: Project, rows: Ints) -> Ints:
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
