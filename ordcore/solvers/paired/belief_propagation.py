"""Loopy belief propagation for the grades of items whose pairs say which has the higher grade.

    P(grades) ~ product of prior[item, grade] * product of factor[pair, relation]

A pair's relation is that its first item's grade is above, equal to or below the second's. So a
message costs as many steps as there are grades, and not their square.
"""

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.jit import kernel

# The share of the old message that is kept, against swinging in short loops.
DAMPING = 0.2


@kernel
def sweep(
    first: Indices,
    second: Indices,
    factors: Floats,
    log_prior: Floats,
    received: Floats,
    messages: Floats,
) -> Floats:
    """Update each pair's two log messages, and their sum at each item, `received`, in place.

    Return the probability of each pair's three relations, judged without that pair.
    """
    n_grades = log_prior.shape[1]
    relations, beliefs = np.zeros((len(first), 3)), np.empty((2, n_grades))
    for pair in range(len(first)):
        items = first[pair], second[pair]
        for side in range(2):
            item, top, total = items[side], -1e300, 0.0
            for k in range(n_grades):
                beliefs[side, k] = log_prior[item, k] + received[item, k] - messages[pair, side, k]
                top = max(top, beliefs[side, k])
            for k in range(n_grades):
                beliefs[side, k] = np.exp(beliefs[side, k] - top)
                total += beliefs[side, k]
            for k in range(n_grades):
                beliefs[side, k] /= total
        for side in range(2):
            if_above, if_below = factors[pair, 2 * side], factors[pair, 2 - 2 * side]
            lower = 0.0  # The chance that the other item's grade is below k.
            for k in range(n_grades):
                equal = beliefs[1 - side, k]
                higher = max(1.0 - lower - equal, 0.0)
                new = np.log(if_above * lower + factors[pair, 1] * equal + if_below * higher)
                change = (1.0 - DAMPING) * (new - messages[pair, side, k])
                messages[pair, side, k] += change
                received[items[side], k] += change
                if side == 0:
                    relations[pair, 0] += beliefs[0, k] * lower
                    relations[pair, 1] += beliefs[0, k] * equal
                    relations[pair, 2] += beliefs[0, k] * higher
                lower += equal
    return relations
