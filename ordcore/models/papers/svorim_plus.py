"""SVORIM with privileged features, which are known in training only."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.checks import require_choice, require_positive
from ordcore.core.errors import InputError
from ordcore.models.papers.threshold import KERNELS, Score, ThresholdClassifier
from ordcore.models.training_set import TrainingSet, read_privileged
from ordcore.solvers.privileged.kernels import ScoreKernel, SlackKernel, score_kernel, slack_kernel
from ordcore.solvers.privileged.solver import (
    ALPHA,
    Neighbours,
    PrivilegedProblem,
    best_cuts,
    solve_privileged,
)
from ordcore.solvers.solution import Solution

MAX_BYTES = 4 * 2**30
# Kernels kept for reuse along a grid may take this much in each space.
KEPT_BYTES = 2**28


@dataclass
class Kernels:
    data: TrainingSet
    sign: Floats
    score: Callable[[str, float], ScoreKernel]
    star: Callable[[str, float], SlackKernel]
    solved: Neighbours


class SVORIMPlus(ThresholdClassifier):
    """SVORIM in which each threshold's slacks are a function of the privileged features.

    Minimises |w|^2 / 2 + gamma / 2 * sum of |w*|^2 + C * the sum of all slacks, such that
    y * (w . x - threshold) >= 1 - slack and slack = w* . x* + b* >= 0, where y is a label's side.
    The thresholds can be out of order. `predict` never needs the privileged features x*.

    Parameters
    ----------
    C : float
        The weight of the slacks.
    gamma : float
        The penalty on the functions that model the slacks.
    kernel, kernel_star : "rbf" or "linear"
        For the ordinary and the privileged features.
    sigma, sigma_star : float
        The widths, in exp(-distance^2 / (2 * sigma^2)).
    order : list, optional
        The grades from low to high.
    tol : float
        The relative distance from the optimum at which to stop.

    Examples
    --------
    >>> X, y, hints = [[0], [1], [4], [5]], [0, 0, 1, 1], [[1], [0], [0], [1]]
    >>> SVORIMPlus().fit(X, y, privileged=hints).predict([[0.5], [4.5]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        C: float = 1.0,
        gamma: float = 1.0,
        kernel: str = "rbf",
        sigma: float = 1.0,
        kernel_star: str = "rbf",
        sigma_star: float = 1.0,
        *,
        order: Any = None,
        tol: float = 1e-6,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.sigma = sigma
        self.kernel_star = kernel_star
        self.sigma_star = sigma_star
        self.order = order
        self.tol = tol

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, privileged: Any = None, groups: Any = None
    ) -> Self:
        """`privileged` has a row for each row of X. A row that is all NaN keeps a plain slack."""
        return self._fit(self._read(X, y, sample_weight, privileged, groups))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_positive(self, "C", "gamma", "sigma", "sigma_star")
        require_choice(self, "kernel", KERNELS)
        require_choice(self, "kernel_star", KERNELS)

    def _read(
        self, X: Any, y: Any, sample_weight: Any = None, privileged: Any = None, groups: Any = None
    ) -> TrainingSet:
        data = super()._read(X, y, sample_weight, groups=groups)
        n, n_grades = len(data.X), len(data.present)
        if (size := 8 * n * n * (n_grades + 6)) > MAX_BYTES:
            raise InputError(
                f"SVORIMPlus would need {size / 2**30:.1f} GiB for {n:,} labelled rows in "
                f"{n_grades} grades, and the limit is {MAX_BYTES / 2**30:.0f} GiB. Use at most "
                f"{int((MAX_BYTES / 8 / (n_grades + 6)) ** 0.5):,} rows."
            )
        if privileged is None:
            return replace(data, privileged=np.full((n, 1), np.nan))
        n_rows = len(np.asarray(y, dtype=object))
        return replace(data, privileged=read_privileged(privileged, n_rows, data.rows))

    def _prepare(self, data: TrainingSet) -> Kernels:
        assert data.privileged is not None
        sign = np.where(data.grade > np.arange(len(data.present) - 1)[:, None], 1.0, -1.0)
        kept = lru_cache(max(1, KEPT_BYTES // (16 * len(data.X) ** 2)))
        score, star = partial(score_kernel, data.X), partial(slack_kernel, data.privileged)
        return Kernels(data, sign, kept(score), kept(star), Neighbours(KEPT_BYTES))

    def _solve(self, kernels: Kernels, start: Floats | None) -> Solution:
        data, sigma = kernels.data, float(self.sigma)
        problem = PrivilegedProblem(
            kernels.score(self.kernel, sigma),
            kernels.star(self.kernel_star, float(self.sigma_star)),
            kernels.sign,
            self.C * data.weight,
            float(self.gamma),
        )
        point = self.C, self.gamma, (self.kernel, sigma), (self.kernel_star, self.sigma_star)
        # The last fit, often with another kernel, is seldom the best start.
        starts = [] if start is None else (kernels.solved.starts(point, self.C) or [start])
        solution = solve_privileged(problem, self.tol, starts)
        kernels.solved.add(point, self.C, solution.variables)
        coef = (kernels.sign * solution.variables[ALPHA]).sum(axis=0) * problem.cost
        scores = problem.score.matrix @ coef
        self._determined = bool(0.5 * coef @ scores >= self.tol * solution.objective)
        score = Score(coef, data.X, sigma)
        if self.kernel == "linear":
            score = Score(coef @ (data.X - data.X.mean(axis=0)))
        shift = score(data.X[:1])[0] - scores[0]  # The solver's kernel may be centred.
        self._keep(score, best_cuts(problem, solution.variables, scores) + shift, data.present)
        return solution
