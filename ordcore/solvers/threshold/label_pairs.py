"""The hinges between all labels of unequal grade, summed without listing them.

With the labels sorted by score, the partners whose slack lies in a given range are a run of
positions, and running sums give that run's total. A pass costs O(n log n + n * grades).
"""

import numpy as np

from ordcore.core.arrays import Floats, Indices, Ints
from ordcore.solvers.jit import kernel, strict_kernel
from ordcore.solvers.threshold.problem import Band, Labels


@strict_kernel
def _runs(labels: Labels, scores: Floats, width: float) -> tuple[Ints, Ints, Ints]:
    """The order by score, and for each position as the higher label, the run of its band.

    Positions from start[i] to before stop[i] have |slack| <= width. Later ones have more slack.
    """
    n = len(labels.grade)
    order = np.argsort(scores[:n], kind="mergesort")
    start, stop = np.empty(n, np.int64), np.empty(n, np.int64)
    low = high = 0
    for i in range(n):
        kink = scores[order[i]] - 1.0
        while low < n and scores[order[low]] - kink < -width:
            low += 1
        while high < n and scores[order[high]] - kink <= width:
            high += 1
        start[i], stop[i] = low, high
    return order, start, stop


@strict_kernel
def add_pair_gradient(
    labels: Labels, cost: float, scores: Floats, width: float, smooth: bool, node_gradient: Floats
) -> float:
    """Add the gradient of the pairs with slack above `width`, and return their value.

    If `smooth`, the gradient also takes in the band, smoothed to that half-width.
    """
    order, start, stop = _runs(labels, scores, width)
    n = len(order)
    steepness = 0.5 / width if smooth else 0.0
    mass, moment = np.zeros(n + 1), np.zeros(n + 1)
    # What the higher labels exert on a position is level + tilt * score; these hold its jumps.
    level, tilt = np.zeros(n + 1), np.zeros(n + 1)
    value = 0.0
    for grade in range(1, labels.n_grades):
        for i in range(n):
            weight = labels.weight[order[i]] * (labels.grade[order[i]] < grade)
            mass[i + 1] = mass[i] + weight
            moment[i + 1] = moment[i] + weight * scores[order[i]]
            level[i] = tilt[i] = 0.0
        for i in range(n):
            row, low, high = order[i], start[i], stop[i]
            if labels.grade[row] != grade:
                continue
            row_cost, kink = cost * labels.weight[row], scores[row] - 1.0
            force = mass[n] - mass[high]
            value += row_cost * (moment[n] - moment[high] - kink * force)
            level[high] += row_cost
            if smooth and high > low:
                offset = 0.5 - kink * steepness
                force += offset * (mass[high] - mass[low])
                force += steepness * (moment[high] - moment[low])
                level[low] += row_cost * offset
                level[high] -= row_cost * offset
                tilt[low] += row_cost * steepness
                tilt[high] -= row_cost * steepness
            node_gradient[row] -= row_cost * force
        level_here = tilt_here = 0.0
        for i in range(n):
            row = order[i]
            level_here += level[i]
            tilt_here += tilt[i]
            if labels.grade[row] < grade:
                node_gradient[row] += labels.weight[row] * (level_here + tilt_here * scores[row])
    return value


@kernel
def pair_band(labels: Labels, cost: float, scores: Floats, width: float, limit: int) -> Band:
    """The pairs in the band and their number; past `limit`, a sample with the costs scaled up."""
    order, start, stop = _runs(labels, scores, width)
    n = len(order)
    lower, before = np.empty(n + 1, np.int64), np.zeros(n + 1, np.int64)
    first: Indices = np.empty(0, np.uint32)
    second: Indices = np.empty(0, np.uint32)
    costs = np.empty(0)
    count = kept = 0
    for counting in (True, False):
        seen = taken = 0
        for grade in range(1, labels.n_grades):
            for i in range(n):
                lower[before[i]] = order[i]
                before[i + 1] = before[i] + (labels.grade[order[i]] < grade)
            for i in range(n):
                row = order[i]
                if labels.grade[row] != grade:
                    continue
                partners = before[stop[i]] - before[start[i]]
                while taken < kept and int(taken * (count / kept)) < seen + partners:
                    other = lower[before[start[i]] + int(taken * (count / kept)) - seen]
                    first[taken], second[taken] = row, other
                    costs[taken] = cost * labels.weight[row] * labels.weight[other] * (count / kept)
                    taken += 1
                seen += partners
        if counting:
            count, kept = seen, min(seen, limit)
            first, second = np.empty(kept, np.uint32), np.empty(kept, np.uint32)
            costs = np.empty(kept)
    return first, second, costs, count
