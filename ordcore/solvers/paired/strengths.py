"""Bradley-Terry strengths under a normal prior, with each rater's bias for the side shown first.

    minimise  the duels' loss + sum(variable^2 / its prior variance) / 2
    lead = strength[first] - strength[second] + side * (common bias + the rater's own)

A strength is the item's own term, plus a linear function of its features if there are any. With
them, a kind of item that is both better and mostly shown first is not mistaken for a bias.
The method is Newton's, with conjugate gradients.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.duel_ridge import downhill
from ordcore.solvers.paired.duels import Duels

# Prior variances: of the bias that all raters share, of each one's own, and of a feature's effect.
COMMON_BIAS, OWN_BIAS, COEFFICIENT = 4.0, 0.1, 25.0
TOLERANCE = 1e-10


class Sides(NamedTuple):
    """For each duel: its rater; and 1 if its first item was shown first, -1 if not, or else 0."""

    side: Floats
    rater: Ints


class Strengths(NamedTuple):
    strengths: Floats
    # Of each strength, were its opponents' known.
    variances: Floats
    # For each rater, the logits that an item gains by being shown first. Empty without sides.
    biases: Floats


class StrengthProblem:
    """The variables are the items' terms, the coefficients, the common bias and the raters' own."""

    def __init__(
        self,
        duels: Duels,
        n_items: int,
        variance: float = 1.0,
        sides: Sides | None = None,
        features: Floats | None = None,
    ) -> None:
        self._duels, self._sides = duels, sides
        self._features = np.empty((n_items, 0)) if features is None else features
        n_raters = 0 if sides is None else int(sides.rater.max()) + 1
        sizes = [n_items, self._features.shape[1], int(sides is not None), n_raters]
        self._starts = np.cumsum(sizes)[:-1]
        self._precision = 1 / np.repeat([variance, COEFFICIENT, COMMON_BIAS, OWN_BIAS], sizes)
        self._variables = np.zeros(sum(sizes))

    def solve(self) -> Strengths:
        duels, at = self._duels, self._variables
        value = self._objective(at)
        for _ in range(100):
            chance = expit(self._leads(at))
            descent = self._pull(duels.weight * (duels.won - chance)) - self._precision * at
            move = self._inverse_hessian_times(at, descent)
            before = value
            at, value = downhill(self._objective, at, value, move)
            if not before - value > TOLERANCE * value:
                break
        self._variables = at
        terms, coef, common, own = np.split(at, self._starts)
        variances = 1 / self._diagonal(self._curvature(at))[: len(terms)]
        return Strengths(terms + self._features @ coef, variances, own + common.sum())

    def bias_error(self, rater: int) -> float:
        """After `solve`, the standard error of one rater's bias."""
        parts = np.zeros(len(self._variables))
        parts[[self._starts[1], self._starts[2] + rater]] = 1.0
        return float(np.sqrt(parts @ self._inverse_hessian_times(self._variables, parts)))

    def _leads(self, at: Floats) -> Floats:
        terms, coef, common, own = np.split(at, self._starts)
        leads = self._duels.leads(terms + self._features @ coef)
        if self._sides is not None:
            leads += self._sides.side * (common + own)[self._sides.rater]
        return leads

    def _pull(self, forces: Floats) -> Floats:
        """The transpose of `_leads`: from a force on each duel to one on each variable."""
        total = partial(np.bincount, weights=forces, minlength=len(self._features))
        on_items = total(self._duels.first) - total(self._duels.second)
        parts = [on_items, on_items @ self._features]
        if self._sides is not None:
            on_raters = np.bincount(self._sides.rater, forces * self._sides.side)
            parts += [on_raters.sum(keepdims=True), on_raters]
        return np.concatenate(parts)

    def _objective(self, at: Floats) -> float:
        leads, duels = self._leads(at), self._duels
        loss = duels.weight @ (np.logaddexp(0, leads) - duels.won * leads)
        return float(loss + 0.5 * self._precision @ at**2)

    def _curvature(self, at: Floats) -> Floats:
        chance = expit(self._leads(at))
        return np.asarray(self._duels.weight * chance * (1 - chance))

    def _diagonal(self, curvature: Floats) -> Floats:
        """The Hessian's. For the coefficients it leaves out the terms between opponents."""
        total = partial(np.bincount, weights=curvature, minlength=len(self._features))
        of_items = total(self._duels.first) + total(self._duels.second)
        parts = [of_items, of_items @ self._features**2]
        if self._sides is not None:
            parts += [curvature.sum(keepdims=True), np.bincount(self._sides.rater, curvature)]
        return np.asarray(np.concatenate(parts) + self._precision)

    def _inverse_hessian_times(self, at: Floats, vector: Floats) -> Floats:
        curvature, shape = self._curvature(at), (len(at), len(at))
        diagonal = self._diagonal(curvature)
        hessian = LinearOperator(
            shape,
            lambda x: self._pull(curvature * self._leads(x)) + self._precision * x,
            dtype=float,
        )
        scaling = LinearOperator(shape, lambda x: x / diagonal, dtype=float)
        return np.asarray(cg(hessian, vector, rtol=1e-3, maxiter=200, M=scaling)[0])
