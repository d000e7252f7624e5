"""Linear discriminant learning for ordinal regression."""

from typing import Any, ClassVar

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.checks import require_positive
from ordcore.models.papers.hinge_model import Design, HingeModel
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.solution import Solution, gap_scale, relative_gap
from ordcore.solvers.threads import slices
from ordcore.solvers.threshold.problem import NO_TERMS, Problem, Terms, make_terms
from ordcore.solvers.threshold.solver import solve

# Whitening in place, this many rows at a time, spares a second table of the items.
BLOCK_ROWS = 512


class LDLOR(HingeModel):
    """Minimises w'(S + ridge * I)w - C * rho + R(w).

    S is the scatter within grades, and rho the least step between the scores of neighbouring
    grades' means. The thresholds lie midway between those scores. Without comparisons `C` only
    rescales w; and if no direction puts the means in order, the median grade is predicted.

    Parameters
    ----------
    C : float
        The reward for keeping the means apart.
    ridge : float
        Keeps the problem bounded when there are more features than labels.
    {shared}

    Examples
    --------
    >>> LDLOR().fit([[0], [1], [4], [5]], [0, 0, 1, 1]).predict([[2], [3]]).tolist()
    [0, 1]
    """

    _prepared_by: ClassVar[tuple[str, ...]] = (*HingeModel._prepared_by, "ridge")

    _weights_are_counts = False

    def __init__(
        self,
        C: float = 1.0,
        alpha: float = 1.0,
        ridge: float = 0.01,
        *,
        kernel: str = "linear",
        sigma: float = 1.0,
        max_rank: int = 1000,
        order: Any = None,
        tol: float = 1e-6,
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.ridge = ridge
        self.kernel = kernel
        self.sigma = sigma
        self.max_rank = max_rank
        self.order = order
        self.tol = tol

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_positive(self, "C", "ridge")

    def _prepare(self, data: TrainingSet) -> Design:
        """Change variables so that the quadratic is |u|^2 / 2, and add the steps as items."""
        design = self._centred(data, len(data.present) - 1)
        grade, weight, n_grades = design.labels
        rows = design.items[: len(grade)]
        membership = (grade == np.arange(n_grades)[:, None]) * weight
        means = membership @ rows / membership.sum(axis=1, keepdims=True)
        within = (rows - means[grade]) * np.sqrt(weight / weight.sum())[:, None]
        spread, axes = np.linalg.eigh(within.T @ within)
        whitening = axes / np.sqrt(2 * (np.maximum(spread, 0.0) + self.ridge))
        design.items[1 - n_grades :] = np.diff(means, axis=0)
        for part in slices(len(design.items), BLOCK_ROWS):
            design.items[part] = design.items[part] @ whitening
        design.precomputed = whitening, means
        return design

    def _solve(self, design: Design, start: Floats | None) -> Solution:
        whitening, means = design.precomputed
        votes = design.votes(self.alpha)
        if len(votes.cost):
            solution = self._minimise(design, self.C, votes, start)
        else:
            solution = self._without_votes(design)
        w = whitening @ solution.variables[:-1]
        centres = means @ w
        cuts = 0.5 * (centres[:-1] + centres[1:])
        if not w.any():
            totals = np.bincount(design.labels.grade, design.labels.weight).cumsum()
            cuts = np.where(totals[:-1] < 0.5 * totals[-1], -np.inf, np.inf)
        self._keep_centred(design, w, cuts)
        return solution

    def _without_votes(self, design: Design) -> Solution:
        z, value, gap, n_iter = self._minimise(design, 1.0, NO_TERMS, None)
        if value > -1e-9:
            bound = value - gap * gap_scale(value)  # Within 1e-13 of zero, it is rounding alone.
            return Solution(0.0 * z, 0.0, relative_gap(0.0, bound + 1e-13), n_iter)
        return Solution(self.C * z, self.C**2 * value, gap, n_iter)

    def _minimise(self, design: Design, C: float, votes: Terms, start: Floats | None) -> Solution:
        """rho is a free variable, held under each step by a hinge that costs twice its reward."""
        n_steps, rho = design.labels.n_grades - 1, len(design.items)
        under_steps = make_terms(
            np.arange(rho - n_steps, rho), np.full(n_steps, rho), np.full(n_steps, 2.0 * C), 0.0
        )
        terms = under_steps, votes
        pull = np.array([-float(C)])
        problem = Problem(design.items, 1.0, pull, terms, design.labels)
        return solve(problem, self.tol, design.radius, start, design.visited)
