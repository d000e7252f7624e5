"""Support vector learning for ordinal regression: labels as ranked pairs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordcore.core.arrays import Floats
from ordcore.models.papers.hinge_model import Design, MarginModel
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.solution import Solution
from ordcore.solvers.threshold.problem import Problem
from ordcore.solvers.threshold.solver import solve


class SVLOR(MarginModel):
    """Minimises |w|^2 / 2 + C * the hinges of all pairs of labels of unequal grade + R(w).

    The hinge of label i above label j is max(0, 1 - w . (x_i - x_j)); the pairs are never listed.
    Each threshold lies midway between the top score of one grade and the bottom score of the
    next, so the thresholds can be out of order.

    Parameters
    ----------
    C : float
        The weight of the labels.
    {shared}

    Examples
    --------
    >>> SVLOR().fit([[0], [2], [4]], [1, 2, 3]).predict([[0.5], [9]]).tolist()
    [1, 3]
    """

    def _prepare(self, data: TrainingSet) -> Design:
        # Repeated rows become one heavier row, or their pairs would all tie at the kink.
        if not _may_repeat(data.X):
            return super()._prepare(data)
        cells = np.column_stack([data.X, data.position])
        group = pd.factorize(np.array([row.tobytes() for row in cells], dtype=object))[0]
        merged = data.subset(np.unique(group, return_index=True)[1])
        return super()._prepare(
            replace(merged, weight=np.bincount(group, data.weight).astype(float))
        )

    def _solve(self, design: Design, start: Floats | None) -> Solution:
        labels, terms = design.labels, (design.votes(self.alpha),)
        problem = Problem(design.items, 1.0, np.zeros(0), terms, labels, float(self.C))
        solution = solve(problem, self.tol, design.radius, start, design.visited)
        scores = design.label_scores(solution.variables)
        top, bottom = np.full(labels.n_grades, -np.inf), np.full(labels.n_grades, np.inf)
        np.maximum.at(top, labels.grade, scores)
        np.minimum.at(bottom, labels.grade, scores)
        self._keep_centred(design, solution.variables, 0.5 * (top[:-1] + bottom[1:]))
        return solution


def _may_repeat(rows: Floats) -> bool:
    """False proves that the rows differ, since equal rows have equal hashes."""
    odd = np.cumprod(np.full(rows.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    hashes = np.sort(rows.view(np.uint64) @ odd)
    return bool((hashes[1:] == hashes[:-1]).any())
