"""The Bradley-Terry loss: each duel costs weight * (softplus(d) - won * d) for a lead d.

The lead is the first item's score, less the second's, plus the duel's offset.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.jit import kernel


class Duels(NamedTuple):
    first: Indices
    second: Indices
    # The share of the weight that the first item won. A tie is half a win.
    won: Floats
    weight: Floats
    # What the first item gains from the side that it was shown on.
    offset: Floats

    def where(self, kept: object) -> "Duels":
        return Duels(*(part[kept] for part in self))  # type: ignore[call-overload]

    def leads(self, scores: Floats) -> Floats:
        """Without the offsets."""
        return scores[self.first] - scores[self.second]


@kernel
def duel_loss(duels: Duels, scores: Floats) -> float:
    first, second, won, weight, offset = duels
    loss = 0.0
    for k in range(len(won)):
        lead = scores[first[k]] - scores[second[k]] + offset[k]
        loss += weight[k] * (max(lead, 0.0) + np.log(1.0 + np.exp(-abs(lead))) - won[k] * lead)
    return loss


@kernel
def duel_derivatives(duels: Duels, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """The gradient and the Hessian's diagonal for each item, and the curvature of each duel."""
    first, second, won, weight, offset = duels
    gradient, diagonal, curvature = np.zeros(len(scores)), np.zeros(len(scores)), np.empty(len(won))
    for k in range(len(won)):
        lead = scores[first[k]] - scores[second[k]] + offset[k]
        chance = 1.0 / (1.0 + np.exp(min(-lead, 50.0)))
        force, curvature[k] = weight[k] * (chance - won[k]), weight[k] * chance * (1.0 - chance)
        gradient[first[k]] += force
        gradient[second[k]] -= force
        diagonal[first[k]] += curvature[k]
        diagonal[second[k]] += curvature[k]
    return gradient, diagonal, curvature


@kernel
def hessian_times(duels: Duels, curvature: Floats, change: Floats) -> Floats:
    first, second, product = duels.first, duels.second, np.zeros(len(change))
    for k in range(len(curvature)):
        force = curvature[k] * (change[first[k]] - change[second[k]])
        product[first[k]] += force
        product[second[k]] -= force
    return product
