"""Families of a few terms, which stage one does not smooth.

Such terms mostly stand for constraints, such as the order of the thresholds. Smoothed, they are so
stiff that each one that enters the band cuts a step short. So the direction minimises the quadratic
model plus their exact hinges, as in a proximal Newton method.
"""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import cholesky, cholesky_solve
from ordcore.solvers.threshold.interior import interior_point
from ordcore.solvers.threshold.problem import Problem, Terms, difference_rows

FEW_TERMS = 32
# The share of the model's fall that a direction may miss.
ACCURACY = 0.01


class Direction(NamedTuple):
    change: Floats
    # Up to the step `longest`, the exact hinges grow by no more than `slope` times the step.
    slope: float
    longest: float


def is_few(problem: Problem, terms: Terms) -> bool:
    """A term for each threshold is few, however many grades there are."""
    return len(terms.cost) <= max(FEW_TERMS, problem.labels.n_grades)


class ExactHinges:
    def __init__(self, problem: Problem) -> None:
        few = [terms for terms in problem.terms if is_few(problem, terms)]
        self._ridge, self._width, self._any = problem.ridge, problem.items.shape[1], bool(few)
        if few:
            parts = [(*terms[:3], np.full(len(terms.cost), terms.margin)) for terms in few]
            first, second, self._cost, self._margin = map(np.concatenate, zip(*parts, strict=True))
            n_variables = self._width + len(problem.pull)
            self._rows = difference_rows(problem.items, n_variables, first, second)

    def direction(self, z: Floats, gradient: Floats, hessian: Floats, mu: float) -> Direction:
        """Given the model of everything else at z, and about how far the slacks will move."""
        if not self._any:
            return Direction(-cholesky_solve(cholesky(hessian), gradient), 0.0, inf)
        rows, cost = self._rows, self._cost
        slack = self._margin - rows.dot(z)
        value, reach = float(cost.dot(np.maximum(slack, 0.0))), 1.0 + sqrt(z.dot(z))
        move, _, _ = interior_point(
            hessian,
            gradient,
            rows,
            slack,
            cost,
            0.1 * mu,
            -value,
            ACCURACY,
            self._ridge,
            self._width,
            reach,
        )
        change = -rows.dot(move)
        # A convex function lies below its chord. It follows it further if no term has kinked.
        chord = float(cost.dot(np.maximum(slack + change, 0.0))) - value
        nearing = slack * change < 0.0
        kink = (-slack[nearing] / change[nearing]).min(initial=inf)
        return Direction(move, chord, max(float(kink), 1.0))
