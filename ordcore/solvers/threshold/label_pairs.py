"""The hinges between all labels of unequal grade, summed without listing them.

With the labels sorted by score, the partners whose slack lies in a given range are a run of
positions, and running sums give that run's total. A pass costs O(n log n + n * grades).
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices, Ints
from ordcore.solvers.jit import kernel, strict_kernel
from ordcore.solvers.threshold.problem import Band, Labels


class Ranked(NamedTuple):
    """The labels in order of score."""

    row: Ints
    score: Floats
    grade: Ints
    weight: Floats
    n_grades: int


def ranked(labels: Labels, scores: Floats) -> Ranked:
    row = np.argsort(scores[: len(labels.grade)])
    return Ranked(row, scores[row], labels.grade[row], labels.weight[row], labels.n_grades)


@strict_kernel
def _passed(score: Floats, level: float, inclusive: np.bool_) -> Indices:
    """For each position as the higher label, the first partner whose slack is past `level`."""
    n = np.uint64(len(score))
    passed: Indices = np.empty(n, np.uint32)
    i = j = np.uint64(0)
    while i < n and j < n:  # A merge, without branches that the processor could not predict.
        slack = score[j] - (score[i] - 1.0)
        behind = (slack < level) | (inclusive & (slack == level))
        passed[i] = j
        j += np.uint64(behind)
        i += np.uint64(not behind)
    for rest in range(i, n):
        passed[rest] = n
    return passed


@strict_kernel
def pair_gradient(labels: Ranked, cost: float, width: float, smooth: bool) -> tuple[float, Floats]:
    """The value of the pairs with slack above `width`, and their gradient at each label.

    If `smooth`, the gradient also takes in the band, smoothed to that half-width.
    """
    row, score, grades, weight, n_grades = labels
    n, stop = len(row), _passed(score, width, np.bool_(True))
    start = _passed(score, -width, np.bool_(False)) if smooth else stop
    steepness = 0.5 / width if smooth else 0.0
    mass, moment = np.zeros(n + 1), np.zeros(n + 1)
    # What the higher labels exert on a position is level + tilt * score; these hold its jumps.
    level, tilt = np.zeros(n + 1), np.zeros(n + 1)
    value, gradient, own = 0.0, np.zeros(n), np.empty(n + 1, np.uint32)
    for grade in range(1, n_grades):
        mass_here = moment_here = 0.0
        n_own = 0
        for i in range(n):
            lower = weight[i] * (grades[i] < grade)
            mass_here += lower
            moment_here += lower * score[i]
            mass[i + 1], moment[i + 1] = mass_here, moment_here
            level[i] = tilt[i] = 0.0
            own[n_own] = i
            n_own += grades[i] == grade
        for at in range(n_own):
            higher = own[at]
            low, high = start[higher], stop[higher]
            row_cost, kink = cost * weight[higher], score[higher] - 1.0
            force = mass[n] - mass[high]
            value += row_cost * (moment[n] - moment[high] - kink * force)
            level[high] += row_cost
            if high > low:
                offset = 0.5 - kink * steepness
                force += offset * (mass[high] - mass[low])
                force += steepness * (moment[high] - moment[low])
                level[low] += row_cost * offset
                level[high] -= row_cost * offset
                tilt[low] += row_cost * steepness
                tilt[high] -= row_cost * steepness
            gradient[higher] -= row_cost * force
        level_here = tilt_here = 0.0
        for i in range(n):
            level_here += level[i]
            tilt_here += tilt[i]
            gradient[i] += weight[i] * (grades[i] < grade) * (level_here + tilt_here * score[i])
    by_row = np.empty(n)
    for i in range(n):
        by_row[row[i]] = gradient[i]
    return value, by_row


@kernel
def pair_band(labels: Ranked, cost: float, width: float, limit: int) -> Band:
    """The pairs in the band and their number; past `limit`, a sample with the costs scaled up."""
    row, score, grades, weight, n_grades = labels
    start, stop = _passed(score, -width, np.bool_(False)), _passed(score, width, np.bool_(True))
    n = len(row)
    lower, own = np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint32)
    before = np.zeros(n + 1, np.int64)
    first: Indices = np.empty(0, np.uint32)
    second: Indices = np.empty(0, np.uint32)
    costs = np.empty(0)
    count = kept = 0
    for _ in range(2 if limit else 1):  # The first time round only counts.
        seen = taken = wanted = 0
        for grade in range(1, n_grades):
            n_lower = n_own = 0
            for i in range(n):
                lower[n_lower] = own[n_own] = i
                n_lower += grades[i] < grade
                n_own += grades[i] == grade
                before[i + 1] = n_lower
            for at in range(n_own):
                higher = own[at]
                partners = before[stop[higher]] - before[start[higher]]
                while taken < kept and wanted < seen + partners:
                    other = lower[before[start[higher]] + wanted - seen]
                    first[taken], second[taken] = row[higher], row[other]
                    costs[taken] = cost * weight[higher] * weight[other] * (count / kept)
                    taken += 1
                    wanted = int(taken * (count / kept))
                seen += partners
        if not kept:
            count, kept = seen, min(seen, limit)
            first, second = np.empty(kept, np.uint32), np.empty(kept, np.uint32)
            costs = np.empty(kept)
    return first, second, costs, count
