"""The proportional odds model."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ordcore.core.arrays import Floats
from ordcore.core.checks import require_choice, require_positive
from ordcore.core.errors import InputError
from ordcore.models.base import Calibration
from ordcore.models.link import Link
from ordcore.models.papers.hinge_model import Design, HingeModel, scaled
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.link.cumulative_link import solve_link
from ordcore.solvers.solution import Solution, gap_scale
from ordcore.solvers.threshold.finishing import objective
from ordcore.solvers.threshold.problem import NO_TERMS, Problem, make_terms
from ordcore.solvers.threshold.solver import solve


class POM(HingeModel):
    """Minimises the cumulative-logit negative log-likelihood + lam / 2 * |w|^2 + R(w).

    The model is P(grade <= k) = logistic(threshold_k - w . x), which gives its probabilities.
    `gap_` is an estimate from the Newton decrement.

    Parameters
    ----------
    lam : float
        The weight of the penalty. 0 is allowed.
    penalty : "l2" or "l1"
        With "l1" the penalty is lam * sum(abs(w)), and the kernel must be linear.
    {shared}

    Examples
    --------
    >>> above, below = [[3.0], [1.0]], [[2.0], [0.0]]
    >>> model = POM().fit([[0], [2], [4]], [1, 2, 3], comparisons=(above, below))
    >>> model.predict([[-1], [2], [5]]).tolist()
    [1, 2, 3]
    """

    _prepared_by: ClassVar[tuple[str, ...]] = (*HingeModel._prepared_by, "penalty")
    _keeps_rows = False

    def __init__(
        self,
        lam: float = 1.0,
        alpha: float = 1.0,
        penalty: str = "l2",
        *,
        kernel: str = "linear",
        sigma: float = 1.0,
        max_rank: int = 1000,
        order: Any = None,
        tol: float = 1e-6,
    ) -> None:
        self.lam = lam
        self.alpha = alpha
        self.penalty = penalty
        self.kernel = kernel
        self.sigma = sigma
        self.max_rank = max_rank
        self.order = order
        self.tol = tol

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_positive(self, "lam", allow_zero=True)
        require_choice(self, "penalty", ("l2", "l1"))
        if self.penalty == "l1" and self.kernel != "linear":
            raise InputError('POM: penalty="l1" selects features, so it needs kernel="linear".')

    def _fit(self, data: TrainingSet) -> Self:
        super()._fit(data)
        self._calibration = Calibration(None, None, Link(1.0, self.thresholds_))
        if self.lam == 0 and self._separates(data):
            warnings.warn(
                "The grades are separable, so with lam=0 the likelihood has no maximum and the "
                "size of the coefficients is arbitrary. Use a positive lam.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def _separates(self, data: TrainingSet) -> bool:
        # A few rows nearly always show a mistake, and spare scoring the others.
        if (self._positions(data.X[:100]) != data.position[:100]).any():
            return False
        votes = data.votes
        scores = self._scores(votes.items)
        agreed = self.alpha == 0 or (scores[votes.first] >= scores[votes.second]).all()
        return bool(agreed and (self._positions(data.X) == data.position).all())

    def _prepare(self, data: TrainingSet) -> Design:
        design = super()._prepare(data)
        if self.penalty == "l1":
            # abs(w[j]) is two hinges, between a unit row and a row of zeros.
            n_items, width = design.items.shape
            design.items = np.vstack([design.items, np.eye(width + 1, width)])
            unit, zero = n_items + np.arange(width), np.full(width, n_items + width)
            design.precomputed = make_terms([*unit, *zero], [*zero, *unit], np.ones(2 * width), 0.0)
        return design

    def _solve(self, design: Design, start: Floats | None) -> Solution:
        lasso = self.penalty == "l1" and self.lam > 0
        penalty = scaled(design.precomputed, self.lam) if lasso else NO_TERMS
        votes, width = design.votes(self.alpha), len(design.centre)
        if not lasso and not len(votes.cost):
            labelled = design.items[: len(design.labels.grade)]
            solution = solve_link(labelled, design.labels, float(self.lam), self.tol, start)
            self._keep_centred(design, solution.variables, solution.variables[width:])
            return solution
        ridge, free = 0.0 if lasso else float(self.lam), np.zeros(design.labels.n_grades - 1)
        problem = Problem(design.items, ridge, free, (penalty, votes), design.labels, 0.0, True)
        solution = solve(problem, self.tol, design.radius, start, design.visited)
        if lasso:
            solution = _with_exact_zeros(problem, solution, self.tol)
        self._keep_centred(design, solution.variables, solution.variables[width:])
        return solution


def _with_exact_zeros(problem: Problem, solution: Solution, tol: float) -> Solution:
    """An interior-point method leaves traces where the coefficients should be zero."""
    width = problem.items.shape[1]
    effect = np.abs(solution.variables[:width]) * np.abs(problem.items).max(axis=0)
    for trace in (1e-5, 1e-7, 1e-9):
        z = solution.variables.copy()
        z[:width][effect < trace] = 0.0
        value = objective(problem, z)
        gap = solution.gap + max(value - solution.objective, 0.0) / gap_scale(value)
        if gap <= tol:
            return Solution(z, value, gap, solution.n_iter)
    return solution
