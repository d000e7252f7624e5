"""The terms near their kink, kept as hinges, and the rest, replaced by their linear piece.

A hinge is nowhere below either of its pieces, so the reduced problem bounds the full one from
below, and equals it for as long as no term outside the set crosses its kink.
"""

from typing import NamedTuple

import numpy as np

from ordcore.solvers.arrays import Floats
from ordcore.solvers.hinges import add_violated, band, slacks
from ordcore.solvers.label_pairs import add_pair_gradient, pair_band
from ordcore.solvers.problem import Problem, Terms, add_gradient, difference_rows

# The most numbers that the rows of one family may hold: 256 MiB.
MAX_CELLS = 2**25


class WorkingSet(NamedTuple):
    rows: Floats
    slack: Floats
    cost: Floats
    outside_value: float
    outside_gradient: Floats


def count_terms(problem: Problem) -> int:
    """The size of the largest family of terms."""
    sizes = [len(terms.cost) for terms in problem.terms]
    if problem.pair_cost > 0:
        counts = np.bincount(problem.labels.grade)
        sizes.append(int(counts.sum() ** 2 - counts @ counts) // 2)
    return max(sizes)


def working_set(problem: Problem, z: Floats, scores: Floats, size: int, mu: float) -> WorkingSet:
    """From each family, the `size` terms nearest their kink, and any others within `mu` of it."""
    limit = max(MAX_CELLS // len(z), 1)
    node_gradient = np.zeros(len(scores))
    value = 0.0
    chosen: list[Terms] = []
    for terms in problem.terms:
        slack = slacks(terms, scores, terms.margin)
        width = _width_for_terms(slack, size, mu, limit)
        value += add_violated(terms, slack, width, node_gradient)
        chosen.append(_unscaled(*band(terms, slack, width, limit)))
    if problem.pair_cost > 0:
        labels, cost = problem.labels, problem.pair_cost
        width = _width_for_pairs(problem, scores, min(size, count_terms(problem)), mu, limit)
        value += add_pair_gradient(labels, cost, scores, width, False, node_gradient)
        chosen.append(_unscaled(*pair_band(labels, cost, scores, width, limit)))
    gradient = np.zeros(len(z))
    add_gradient(problem.items, node_gradient, gradient)
    first = np.concatenate([terms.first for terms in chosen])
    second = np.concatenate([terms.second for terms in chosen])
    return WorkingSet(
        difference_rows(problem.items, len(z), first, second),
        np.concatenate([slacks(terms, scores, terms.margin) for terms in chosen]),
        np.concatenate([terms.cost for terms in chosen]),
        value,
        gradient,
    )


def _unscaled(sample: Terms, count: int) -> Terms:
    """If too many terms tie to keep them all, the rest count as zero: still a lower bound."""
    kept = len(sample.cost)
    return sample if kept == count else sample._replace(cost=sample.cost * (kept / count))


def _width_for_terms(slack: Floats, size: int, mu: float, limit: int) -> float:
    size = min(size, limit - 1)
    if len(slack) <= size:
        return np.inf
    return max(float(np.partition(np.abs(slack), size)[size]), mu)


def _width_for_pairs(problem: Problem, scores: Floats, size: int, mu: float, limit: int) -> float:
    widest = 2.0 + 2.0 * float(np.abs(scores).max())
    width = mu
    while width < widest:
        count = pair_band(problem.labels, problem.pair_cost, scores, width, 0)[1]
        if count >= min(size, limit // 4):
            break
        width *= min(max(size / (count + 1), 1.3), 4.0)
    return width
