"""The terms near their kink, kept as hinges, and the rest, replaced by their linear piece.

A hinge is nowhere below either of its pieces, so the reduced problem bounds the full one from
below, and equals it for as long as no term outside the set crosses its kink.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.threads import thread_map
from ordcore.solvers.threshold.hinges import band, in_band, slacks, violated
from ordcore.solvers.threshold.label_pairs import Ranked, pair_band, pair_gradient, ranked
from ordcore.solvers.threshold.problem import Band, Problem, Terms, add_gradient, difference_rows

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
    return max(sizes, default=0)


def working_set(problem: Problem, z: Floats, scores: Floats, size: int, mu: float) -> WorkingSet:
    """From each family, about `size` terms nearest their kink, and any others within `mu` of it."""
    limit = max(MAX_CELLS // len(z), 1)
    value, node_gradient, chosen = 0.0, np.zeros(len(scores)), []
    for terms in problem.terms:
        chunks = terms.chunks()
        each = partial(_split_chunk, scores, size // len(chunks) + 1, mu, limit // len(chunks) + 1)
        for own_value, own_gradient, kept in thread_map(each, chunks):
            value += own_value
            node_gradient += own_gradient
            chosen.append(kept)
    if problem.pair_cost > 0:
        labels, cost = ranked(problem.labels, scores), problem.pair_cost
        width = _width_for_pairs(labels, min(size, count_terms(problem)), mu, limit)
        own_value, own_gradient = pair_gradient(labels, cost, width, False)
        value += own_value
        node_gradient[: len(own_gradient)] += own_gradient
        chosen.append(_kept(pair_band(labels, cost, width, limit), 1.0, scores))
    gradient = np.zeros(len(z))
    add_gradient(problem.items, node_gradient, gradient)
    if not chosen:
        return WorkingSet(np.empty((0, len(z))), np.empty(0), np.empty(0), value, gradient)
    first, second, costs, slack = map(np.concatenate, zip(*chosen, strict=True))
    return WorkingSet(
        difference_rows(problem.items, len(z), first, second), slack, costs, value, gradient
    )


Kept = tuple[Indices, Indices, Floats, Floats]


def _split_chunk(
    scores: Floats, size: int, mu: float, limit: int, terms: Terms
) -> tuple[float, Floats, Kept]:
    slack, width, size = slacks(terms, scores, terms.margin), np.inf, min(size, limit - 1)
    if len(slack) > size:
        stride = 1 + size // 100 if len(slack) > 8 * size else 1  # A sample will do.
        width = max(
            float(np.partition(np.abs(slack[::stride]), size // stride)[size // stride]), mu
        )
    inside = in_band(slack, width)
    if len(inside) > 4 * size and width > mu:  # Many tie far from their kink, as when w is 0.
        width = max(float(np.nextafter(width, 0.0)), mu)
        inside = in_band(slack, width)
    kept = _kept(band(terms, inside, limit), terms.margin, scores)
    return *violated(terms, slack, width, len(scores)), kept


def _kept(sample: Band, margin: float, scores: Floats) -> Kept:
    """If too many terms tie to keep them all, the rest count as zero: still a lower bound."""
    first, second, cost, count = sample
    cost = cost if len(cost) == count else cost * (len(cost) / count)
    return first, second, cost, margin - (scores[first] - scores[second])


def _width_for_pairs(labels: Ranked, size: int, mu: float, limit: int) -> float:
    widest = 2.0 + 2.0 * float(np.abs(labels.score).max())
    width = mu
    while width < widest:
        count = pair_band(labels, 1.0, width, 0)[-1]
        if count >= min(size, limit // 4):
            break
        width *= min(max(1.1 * size / (count + 1), 1.3), 16.0)
    return width
