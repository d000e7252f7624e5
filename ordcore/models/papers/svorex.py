"""Support vector ordinal regression with explicit constraints."""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.models.papers.hinge_model import Design, MarginModel, threshold_terms
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.solution import Solution
from ordcore.solvers.threshold.problem import make_terms


class SVOREX(MarginModel):
    """Minimises |w|^2 / 2 + C * the hinges of the two grades next to each threshold + R(w).

    A hinge is max(0, 1 - y * (w . x - threshold)), with y = 1 for a label above the threshold and
    -1 for one below. The thresholds are constrained to be in order.

    Parameters
    ----------
    C : float
        The weight of the labels.
    {shared}

    Examples
    --------
    >>> SVOREX().fit([[0], [2], [4]], [1, 2, 3]).thresholds_.round(2).tolist()
    [1.0, 3.0]
    """

    def _prepare(self, data: TrainingSet) -> Design:
        design = super()._prepare(data)
        grade, top = design.labels.grade, design.labels.n_grades - 1
        under, over = np.flatnonzero(grade < top), np.flatnonzero(grade > 0)
        row, cut = np.concatenate([under, over]), np.concatenate([grade[under], grade[over] - 1])
        # A hinge that costs more than the labels could gain enforces the order exactly.
        nodes = len(design.items) + np.arange(top)
        in_order = make_terms(nodes[1:], nodes[:-1], np.full(top - 1, 2 * data.weight.sum()), 0.0)
        design.precomputed = threshold_terms(design, row, cut), in_order
        return design

    def _solve(self, design: Design, start: Floats | None) -> Solution:
        return self._solve_with_cuts(design, start, adjacent_only=True)
