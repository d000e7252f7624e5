"""Sequential minimal optimisation for kernel SVORIM without comparisons.

    maximise   sum of alpha - coef' K coef / 2,   where coef = sum over thresholds of sign * alpha
    such that  0 <= alpha <= cost, and sign . alpha = 0 for each threshold

A step moves two rows of one threshold, and costs a few passes over the rows. That wins unless the
kernel is nearly singular; the caller then turns to an interior-point method.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import in_place_kernel, kernel
from ordcore.solvers.link.likelihood import Labels
from ordcore.solvers.solution import Solution, relative_gap
from ordcore.solvers.threshold.cuts import best_cuts

FAR = 1e300


def solve_dual(matrix: Floats, labels: Labels, C: float, tol: float, max_steps: int) -> Solution:
    """The variables are the coefficients of the rows. The kernel's diagonal must be 1."""
    sign = np.where(labels.grade > np.arange(labels.n_grades - 1)[:, None], 1.0, -1.0)
    cost = C * labels.weight
    low, high = np.minimum(sign * cost, 0.0), np.maximum(sign * cost, 0.0)
    signed, scores = np.zeros(sign.shape), np.zeros(len(cost))
    violation, steps = 1e-3, 0
    while True:
        steps += _steps(matrix, sign, low, high, signed, scores, violation, max_steps - steps)
        coef = signed.sum(axis=0)
        scores = matrix @ coef
        margins = sign * (scores - best_cuts(labels, scores, False)[:, None])
        value = float(0.5 * coef @ scores + (np.maximum(1 - margins, 0.0) @ cost).sum())
        gap = relative_gap(value, float(np.abs(signed).sum() - 0.5 * coef @ scores))
        if gap <= tol or steps >= max_steps or violation < 1e-13:
            return Solution(coef, value, gap, steps)
        violation *= min(max(0.5 * tol / gap, 0.01), 0.5)


@kernel
def _steps(
    matrix: Floats,
    sign: Floats,
    low: Floats,
    high: Floats,
    signed: Floats,
    scores: Floats,
    violation: float,
    max_steps: int,
) -> int:
    """Take the thresholds in turn, until none has a pair that breaks optimality by `violation`."""
    n_cuts, n = sign.shape
    # Added to a score, these give the threshold at which the row is on its margin, or else put a
    # row that cannot move that way out of the running.
    rising, falling, merit = np.empty((n_cuts, n)), np.empty((n_cuts, n)), np.empty(n)
    for j in range(n_cuts):
        for i in range(n):
            rising[j, i] = -sign[j, i] if signed[j, i] < high[j, i] else FAR
            falling[j, i] = -sign[j, i] if signed[j, i] > low[j, i] else -FAR
    steps = settled = j = 0
    while steps < max_steps and settled < n_cuts:
        j = (j + 1) % n_cuts
        may_rise, may_fall = rising[j], falling[j]
        for i in range(n):
            merit[i] = -(scores[i] + may_rise[i])
        up = _first_maximum(merit)
        level, similar = scores[up] + may_rise[up], matrix[up]
        for i in range(n):
            gain = scores[i] + may_fall[i] - level
            merit[i] = gain * gain / (1.0 + 1e-12 - similar[i]) if gain > violation else 0.0
        down = _first_maximum(merit)
        if merit[down] == 0.0:
            settled += 1
            continue
        steps, settled = steps + 1, 0
        amount = (scores[down] + may_fall[down] - level) / (2.0 + 2e-12 - 2.0 * similar[down])
        headroom, footroom = high[j, up] - signed[j, up], signed[j, down] - low[j, down]
        amount = min(amount, headroom, footroom)
        signed[j, up] = high[j, up] if amount == headroom else signed[j, up] + amount
        signed[j, down] = low[j, down] if amount == footroom else signed[j, down] - amount
        for i in (up, down):
            may_rise[i] = -sign[j, i] if signed[j, i] < high[j, i] else FAR
            may_fall[i] = -sign[j, i] if signed[j, i] > low[j, i] else -FAR
        other = matrix[down]
        for i in range(n):
            scores[i] += amount * (similar[i] - other[i])
    return steps


@in_place_kernel
def _first_maximum(values: Floats) -> int:
    """Compares the bits as integers, in an order-preserving form, since that loop vectorises."""
    top = _ordered_bits(values[0])
    for i in range(len(values)):
        top = max(top, _ordered_bits(values[i]))
    at = 0
    while _ordered_bits(values[at]) != top:
        at += 1
    return at


@in_place_kernel
def _ordered_bits(value: float) -> int:
    bits = np.float64(value).view(np.int64)
    return int(bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF))
