"""The best thresholds for given scores, each in the middle of its optimal interval.

A threshold b pays max(0, score + 1 - b) for a label meant below it, and max(0, b - score + 1) for
one meant above. The slope in b is the weight of the kinks passed less the weight meant below, so
the optimum is a weighted quantile of the kinks.
"""

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.jit import strict_kernel
from ordcore.solvers.link.likelihood import Labels


def best_cuts(labels: Labels, scores: Floats, adjacent_only: bool) -> Floats:
    """With `adjacent_only`, a threshold sees two grades, and all are constrained to be in order."""
    order = np.argsort(scores, kind="stable")
    ranked = scores[order], labels.grade[order], labels.weight[order]
    lowest = _extreme_cuts(*ranked, labels.n_grades, adjacent_only, -1e-12)
    highest = _extreme_cuts(*ranked, labels.n_grades, adjacent_only, 1e-12)
    return 0.5 * (lowest + highest)


@strict_kernel
def _extreme_cuts(
    scores: Floats, grade: Ints, weight: Floats, n_grades: int, adjacent_only: bool, lean: float
) -> Floats:
    """Pool neighbouring thresholds for as long as they are out of order."""
    cuts, pool_start = np.empty(n_grades - 1), np.empty(n_grades - 1, np.int64)
    for last in range(n_grades - 1):
        first = last
        while True:
            below, above = np.zeros(n_grades), np.zeros(n_grades)
            for cut in range(first, last + 1):
                for each in range(n_grades):
                    if not adjacent_only or cut <= each <= cut + 1:
                        (below if each <= cut else above)[each] += 1.0
            value = _quantile(scores, grade, weight, below, above, lean)
            if first == 0 or not adjacent_only or cuts[first - 1] <= value:
                break
            first = pool_start[first - 1]
        for cut in range(first, last + 1):
            cuts[cut], pool_start[cut] = value, first
    return cuts


@strict_kernel
def _quantile(
    scores: Floats, grade: Ints, weight: Floats, below: Floats, above: Floats, lean: float
) -> float:
    n, wanted = len(scores), 0.0
    for i in range(n):
        wanted += weight[i] * below[grade[i]]
    wanted *= 1.0 + lean
    passed, kink = 0.0, 0.0
    low = high = 0
    while passed < wanted and low < n:
        if high < n and scores[high] - 1.0 <= scores[low] + 1.0:
            kink = scores[high] - 1.0
            passed += weight[high] * above[grade[high]]
            high += 1
        else:
            kink = scores[low] + 1.0
            passed += weight[low] * below[grade[low]]
            low += 1
    return kink
