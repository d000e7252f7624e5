"""The Bradley-Terry loss: each duel costs weight * (softplus(d) - won * d) for a lead d.

The lead is the first item's score, less the second's, plus the duel's offset.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices, Ints
from ordcore.core.distinct import distinct_rows, totals
from ordcore.solvers.jit import kernel
from ordcore.solvers.series import exp_minus, log

BLOCK = 512


class Duels(NamedTuple):
    first: Indices
    second: Indices
    # The share of the weight that the first item won. A tie is half a win.
    won: Floats
    weight: Floats
    # What the first item gains from the side that it was shown on, and from any controls.
    offset: Floats

    @classmethod
    def merged(
        cls, first: Ints, second: Ints, won: Floats, weight: Floats, offset: Floats, *keys: Ints
    ) -> "Duels":
        """One duel for the votes on a pair of items that have the same offset and `keys`."""
        sign, pair = np.sign(second - first), np.sort([first, second], axis=0)
        offsets = [np.unique(sign * offset, return_inverse=True)[1]] if offset.any() else []
        kept, duel = distinct_rows([*pair, *keys, *offsets])
        total = totals(duel, weight)
        won = 0.5 + np.bincount(duel, weight * sign * (won - 0.5)) / total
        low, high = pair[:, kept].astype(np.uint32, order="C")
        return cls(low, high, won, total, (sign * offset)[kept])

    def where(self, kept: object) -> "Duels":
        return Duels(*(part[kept] for part in self))  # type: ignore[call-overload]

    def leads(self, scores: Floats) -> Floats:
        """Without the offsets."""
        return scores.take(self.first, axis=0) - scores.take(self.second, axis=0)


@kernel
def _leads_from(start: int, duels: Duels, scores: Floats, buffer: Floats) -> Floats:
    """The leads of a block of duels. Looking scores up apart lets the arithmetic be vectorised."""
    first, second, offset = duels.first[start:], duels.second[start:], duels.offset[start:]
    leads = buffer[: len(first)]
    for k in range(len(leads)):
        leads[k] = scores[first[k]] - scores[second[k]] + offset[k]
    return leads


@kernel
def _upset(lead: float, won: float) -> float:
    """The share that the item behind has won. With it, reversed votes round just the same."""
    return won if lead < 0.0 else 1.0 - won


@kernel
def duel_loss(duels: Duels, scores: Floats) -> float:
    loss, buffer = 0.0, np.empty(BLOCK)
    for start in range(0, len(duels.won), BLOCK):
        leads = _leads_from(start, duels, scores, buffer)
        won, weight = duels.won[start:], duels.weight[start:]
        for k in range(len(leads)):
            size, upset = abs(leads[k]), _upset(leads[k], won[k])
            loss += weight[k] * (upset * size + log(1.0 + exp_minus(size)))
    return loss


@kernel
def duel_derivatives(duels: Duels, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """The gradient and the Hessian's diagonal for each item, and the curvature of each duel."""
    sums = np.zeros((len(scores), 2))  # Side by side, an item's two share a line of the cache.
    curvatures, buffer, force = np.empty(len(duels.won)), np.empty(BLOCK), np.empty(BLOCK)
    for start in range(0, len(duels.won), BLOCK):
        leads, curvature = _leads_from(start, duels, scores, buffer), curvatures[start:]
        won, weight = duels.won[start:], duels.weight[start:]
        for k in range(len(leads)):
            odds = exp_minus(min(abs(leads[k]), 50.0))
            likelier = 1.0 / (1.0 + odds)
            excess = weight[k] * (_upset(leads[k], won[k]) - odds * likelier)
            force[k] = -excess if leads[k] < 0.0 else excess
            curvature[k] = weight[k] * odds * likelier * likelier
        first, second = duels.first[start:], duels.second[start:]
        for k in range(len(leads)):
            i, j, pull, mass = first[k], second[k], force[k], curvature[k]
            sums[i, 0], sums[i, 1] = sums[i, 0] + pull, sums[i, 1] + mass
            sums[j, 0], sums[j, 1] = sums[j, 0] - pull, sums[j, 1] + mass
    return sums[:, 0].copy(), sums[:, 1].copy(), curvatures


@kernel
def hessian_times(duels: Duels, curvature: Floats, change: Floats) -> Floats:
    first, second, product = duels.first, duels.second, np.zeros(len(change))
    for k in range(len(curvature)):
        force = curvature[k] * (change[first[k]] - change[second[k]])
        product[first[k]] += force
        product[second[k]] -= force
    return product
