"""Bradley-Terry strengths under a normal prior, with each rater's bias for the side shown first.

    minimise  the duels' loss + sum(variable^2 / its prior variance) / 2
    lead = strength[first] - strength[second] + side * (common bias + the rater's own)

A strength is the item's own term, plus a linear function of its features if there are any. With
them, a kind of item that is both better and mostly shown first is not mistaken for a bias.
The method is Newton's, with conjugate gradients.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import kernel
from ordcore.solvers.paired.duel_ridge import backtrack, conjugate_gradients
from ordcore.solvers.paired.duels import Duels, duel_derivatives, duel_loss, hessian_times

# Prior variances: of the bias that all raters share, of each one's own, and of a feature's effect.
COMMON_BIAS, OWN_BIAS, COEFFICIENT = 4.0, 0.1, 25.0
TOLERANCE = 1e-10


class Sides(NamedTuple):
    """For each duel: its rater; and 1 if its first item was shown first, -1 if not, or else 0."""

    side: Floats
    rater: Ints


class Strengths(NamedTuple):
    strengths: Floats
    # The variance of each strength, were its opponents' known.
    variances: Floats
    # For each rater, the logits that an item gains by being shown first. Empty without sides.
    biases: Floats


class Derivatives(NamedTuple):
    gradient: Floats
    # The Hessian's diagonal. For the coefficients it leaves out the terms between opponents.
    diagonal: Floats
    # The second derivative of each duel's loss.
    curvature: Floats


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
        self._duels, self._sides = duels._replace(offset=np.zeros(len(duels.won))), sides
        self._features = np.empty((n_items, 0)) if features is None else features
        n_raters = 0 if sides is None else int(sides.rater.max()) + 1
        sizes = [n_items, self._features.shape[1], int(sides is not None), n_raters]
        self._n_items, self._common = n_items, n_items + sizes[1]
        self._precision = 1 / np.repeat([variance, COEFFICIENT, COMMON_BIAS, OWN_BIAS], sizes)
        self._variables = np.zeros(sum(sizes))

    def solve(self, start: Floats | None = None) -> Strengths:
        """`start` has strengths that are near the answer."""
        at = np.zeros(len(self._precision))
        at[: self._n_items] = 0.0 if start is None else start
        value = self._objective(at)
        for _ in range(100):
            derivatives = self._derivatives(at)
            move = -self._inverse_hessian_times(derivatives, derivatives.gradient)
            if not -(derivatives.gradient @ move) > TOLERANCE * value:
                at += move
                break
            before = value
            at, value = backtrack(self._objective, at, value, move)
            if not value < before:
                break
        self._variables = at
        variances = 1 / derivatives.diagonal[: self._n_items]
        return Strengths(self._strengths(at), variances, self._biases(at))

    def bias_error(self, rater: int) -> float:
        """After `solve`, the standard error of one rater's bias."""
        parts, derivatives = np.zeros(len(self._variables)), self._derivatives(self._variables)
        parts[[self._common, self._common + 1 + rater]] = 1.0
        return float(np.sqrt(parts @ self._inverse_hessian_times(derivatives, parts)))

    def _strengths(self, at: Floats) -> Floats:
        terms, coef = at[: self._n_items], at[self._n_items : self._common]
        return terms + self._features @ coef if len(coef) else terms

    def _biases(self, at: Floats) -> Floats:
        return at[self._common + 1 :] + at[self._common : self._common + 1]

    def _with_biases(self, at: Floats) -> Duels:
        if self._sides is None:
            return self._duels
        return self._duels._replace(offset=self._sides.side * self._biases(at)[self._sides.rater])

    def _joined(self, on_items: Floats, on_features: Floats, on_raters: Any) -> Floats:
        on_biases = [] if on_raters is None else [on_raters.sum(keepdims=True), on_raters]
        return np.concatenate([on_items, on_features, *on_biases])

    def _objective(self, at: Floats) -> float:
        loss = duel_loss(self._with_biases(at), self._strengths(at))
        return float(loss + 0.5 * self._precision @ at**2)

    def _derivatives(self, at: Floats) -> Derivatives:
        duels, strengths, pulls, masses = self._with_biases(at), self._strengths(at), None, None
        gradient, diagonal, curvature = duel_derivatives(duels, strengths)
        if (sides := self._sides) is not None:
            chance = 0.5 + 0.5 * np.tanh(0.5 * (duels.leads(strengths) + duels.offset))
            pulls = np.bincount(sides.rater, sides.side * duels.weight * (chance - duels.won))
            masses = np.bincount(sides.rater, curvature)
        return Derivatives(
            self._joined(gradient, gradient @ self._features, pulls) + self._precision * at,
            self._joined(diagonal, diagonal @ self._features**2, masses) + self._precision,
            curvature,
        )

    def _hessian_times(self, curvature: Floats, move: Floats) -> Floats:
        duels, change, on_raters = self._duels, self._strengths(move), None
        if self._sides is None:
            on_items = hessian_times(duels, curvature, change)
        else:
            biases = self._biases(move)
            on_items, on_raters = _sided_hessian_times(
                duels, self._sides, curvature, change, biases
            )
        return self._joined(on_items, on_items @ self._features, on_raters) + self._precision * move

    def _inverse_hessian_times(self, derivatives: Derivatives, vector: Floats) -> Floats:
        times = partial(self._hessian_times, derivatives.curvature)
        scaling = partial(np.multiply, 1 / derivatives.diagonal)
        return conjugate_gradients(times, scaling, vector, 200, 1e-6)


@kernel
def _sided_hessian_times(
    duels: Duels, sides: Sides, curvature: Floats, change: Floats, biases: Floats
) -> tuple[Floats, Floats]:
    """For a change of the strengths and of the biases, that of the forces on each."""
    (first, second), (side, rater) = duels[:2], sides
    on_items, on_raters = np.zeros(len(change)), np.zeros(len(biases))
    for k in range(len(curvature)):
        force = curvature[k] * (change[first[k]] - change[second[k]] + side[k] * biases[rater[k]])
        on_items[first[k]] += force
        on_items[second[k]] -= force
        on_raters[rater[k]] += side[k] * force
    return on_items, on_raters
