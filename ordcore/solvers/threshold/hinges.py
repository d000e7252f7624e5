"""Passes over hinge terms: those that are listed, and those between all labels of unequal grade.

A term's *slack* is margin - (score[first] - score[second]); it costs max(0, slack). Smoothed to
half-width mu, the hinge is quadratic in the *band* |slack| <= mu, and its slope there runs from
0 to 1.

The pairs of labels are never listed. With the labels sorted by score, the partners whose slack
lies in a given range are a run of positions, and running sums give that run's total. A pass costs
O(n log n + n * grades).
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices, Ints
from ordcore.solvers.jit import in_place_kernel, kernel, strict_kernel
from ordcore.solvers.link.likelihood import Labels
from ordcore.solvers.threshold.problem import Band, Terms


@kernel
def slacks(terms: Terms, scores: Floats, margin: float) -> Floats:
    first, second = terms.first, terms.second
    slack = np.empty(len(first))
    for k in range(len(first)):
        slack[k] = margin - (scores[first[k]] - scores[second[k]])
    return slack


@kernel
def smoothed_pass(terms: Terms, scores: Floats, mu: float) -> tuple[Floats, Floats]:
    """The slacks, and the gradient at each node."""
    first, second, cost, margin = terms
    slack, node_gradient, steepness = np.empty(len(cost)), np.zeros(len(scores)), 0.5 / mu
    for k in range(len(cost)):
        slack[k] = margin - (scores[first[k]] - scores[second[k]])
        force = cost[k] * min(max(0.5 + slack[k] * steepness, 0.0), 1.0)
        node_gradient[first[k]] -= force
        node_gradient[second[k]] += force
    return slack, node_gradient


@kernel
def advance(
    terms: Terms, slack: Floats, change: Floats, step: float, old_mu: float, mu: float, n_nodes: int
) -> tuple[Floats, Indices]:
    """Add step * change to the slacks, and smooth to `mu`. `change` is overwritten.

    Return the change in the gradient at each node, and the terms now in the band. Near the
    optimum few terms change their slope, so this is much quicker than a new pass.
    """
    first, second, cost = terms.first, terms.second, terms.cost
    old_steepness, steepness = 0.5 / old_mu, 0.5 / mu
    for k in range(len(slack)):
        before = min(max(0.5 + slack[k] * old_steepness, 0.0), 1.0)
        slack[k] += step * change[k]
        change[k] = min(max(0.5 + slack[k] * steepness, 0.0), 1.0) - before
    listed: Indices = np.empty(len(slack) + 1, np.uint32)
    n_listed = np.uint64(0)
    for k in range(len(slack)):
        listed[n_listed] = k
        n_listed += np.uint64((change[k] != 0.0) | (abs(slack[k]) <= mu))
    node_gradient, n_inside = np.zeros(n_nodes), np.uint64(0)
    for at in range(n_listed):
        term = listed[at]
        force = cost[term] * change[term]
        node_gradient[first[term]] -= force
        node_gradient[second[term]] += force
        listed[n_inside] = term
        n_inside += np.uint64(abs(slack[term]) <= mu)
    return node_gradient, listed[:n_inside]


@in_place_kernel
def smoothed_slope(step: float, mu: float, cost: Floats, slack: Floats, change: Floats) -> float:
    """The derivative along a line on which the slacks are slack + step * change."""
    steepness = 0.5 / mu
    slope = 0.0
    for k in range(len(slack)):
        share = 0.5 + (slack[k] + step * change[k]) * steepness
        slope += cost[k] * change[k] * min(max(share, 0.0), 1.0)
    return slope


@kernel
def in_band(slack: Floats, mu: float) -> Indices:
    inside: Indices = np.empty(len(slack) + 1, np.uint32)
    count = np.uint64(0)
    for k in range(len(slack)):
        inside[count] = k
        count += np.uint64(abs(slack[k]) <= mu)
    return inside[:count]


@kernel
def band(terms: Terms, inside: Indices, limit: int) -> Band:
    """The terms listed and their number; past `limit`, a sample with the costs scaled up."""
    count = len(inside)
    kept = min(count, limit)
    first: Indices = np.empty(kept, np.uint32)
    second: Indices = np.empty(kept, np.uint32)
    cost = np.empty(kept)
    for k in range(kept):
        term = inside[int(k * (count / kept))]
        first[k], second[k] = terms.first[term], terms.second[term]
        cost[k] = terms.cost[term] * (count / kept)
    return first, second, cost, count


@kernel
def violated(terms: Terms, slack: Floats, width: float, n_nodes: int) -> tuple[float, Floats]:
    """The value and gradient of the terms whose slack exceeds `width`."""
    first, second, cost = terms.first, terms.second, terms.cost
    value, node_gradient = 0.0, np.zeros(n_nodes)
    for k in range(len(slack)):
        force = cost[k] * (slack[k] > width)
        value += force * slack[k]
        node_gradient[first[k]] -= force
        node_gradient[second[k]] += force
    return value, node_gradient


@in_place_kernel
def hinge_sum(terms: Terms, scores: Floats) -> float:
    first, second, cost = terms.first, terms.second, terms.cost
    value = 0.0
    for k in range(len(first)):
        value += cost[k] * max(terms.margin - (scores[first[k]] - scores[second[k]]), 0.0)
    return value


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
