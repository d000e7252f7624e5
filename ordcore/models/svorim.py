"""Support vector ordinal regression with implicit constraints."""

import numpy as np

from ordcore.models.hinge_model import Design, MarginModel, scaled, threshold_terms
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.arrays import Floats
from ordcore.solvers.cuts import best_cuts
from ordcore.solvers.problem import NO_TERMS, Problem
from ordcore.solvers.score import solve
from ordcore.solvers.solution import Solution


class SVORIM(MarginModel):
    """Minimises |w|^2 / 2 + C * the hinges of every label at every threshold + R(w).

    Parameters
    ----------
    C : float
        The weight of the labels.
    {shared}

    Examples
    --------
    >>> model = SVORIM(order=["poor", "fair", "good"])
    >>> model.fit([[0], [2], [4]], ["poor", "fair", "good"]).predict([[3.5]]).tolist()
    ['good']
    """

    def _prepare(self, data: TrainingSet) -> Design:
        design = super()._prepare(data)
        cut, row = np.indices((design.labels.n_grades - 1, len(data.X))).reshape(2, -1)
        design.own = threshold_terms(design, row, cut)
        return design

    def _solve(self, design: Design, start: Floats | None) -> Solution:
        terms = scaled(design.own, self.C), NO_TERMS, design.votes(self.alpha)
        free = np.zeros(design.labels.n_grades - 1)
        problem = Problem(design.items, 1.0, free, terms, design.labels, 0.0, False)
        solution = solve(problem, self.tol, design.radius, start)
        cuts = best_cuts(design.labels, design.label_scores(solution.variables), False)
        self._keep_centred(design, solution.variables, cuts)
        return solution
