"""Support vector ordinal regression with implicit constraints."""

from dataclasses import dataclass

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.models.papers.hinge_model import Design, MarginModel, threshold_terms
from ordcore.models.papers.threshold import Score
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.link.likelihood import Labels
from ordcore.solvers.rbf import rbf
from ordcore.solvers.solution import Solution
from ordcore.solvers.threshold.cuts import best_cuts
from ordcore.solvers.threshold.pairwise_dual import solve_dual


@dataclass
class Kernelised:
    """Labels alone under the RBF kernel, for which the dual problem is usually the quicker."""

    data: TrainingSet
    matrix: Floats
    design: Design | None = None


class SVORIM(MarginModel):
    """Minimises |w|^2 / 2 + C * the hinges of every label at every threshold + R(w).

    A hinge is max(0, 1 - y * (w . x - threshold)), with y = 1 for a label above it, and else -1.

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

    def _prepare(self, data: TrainingSet) -> Design | Kernelised:  # type: ignore[override]
        if self.kernel == "rbf" and not len(data.votes.weight) and len(data.X) <= self.max_rank:
            return Kernelised(data, rbf(data.X, data.X, float(self.sigma)))
        return self._design(data)

    def _design(self, data: TrainingSet) -> Design:
        design = super()._prepare(data)
        cut, row = np.indices((design.labels.n_grades - 1, len(data.X))).reshape(2, -1)
        design.precomputed = [threshold_terms(design, row, cut)]
        return design

    def _solve(self, prepared: Design | Kernelised, start: Floats | None) -> Solution:
        if isinstance(prepared, Design):
            return self._solve_with_cuts(prepared, start, adjacent_only=False)
        data, n = prepared.data, len(prepared.data.X)
        labels = Labels(data.grade, data.weight, len(data.present))
        # About as long as the primal solver would take.
        patience = (labels.n_grades - 1) * n * (10 + n // 10)
        solution = solve_dual(prepared.matrix, labels, float(self.C), self.tol, patience)
        if not solution.gap <= self.tol:
            prepared.design = prepared.design or self._design(data)
            return self._solve_with_cuts(prepared.design, None, adjacent_only=False)
        support = solution.variables != 0
        score = Score(solution.variables[support], data.X[support], float(self.sigma))
        cuts = best_cuts(labels, prepared.matrix @ solution.variables, False)
        self._keep(score, cuts, data.present)
        return solution
