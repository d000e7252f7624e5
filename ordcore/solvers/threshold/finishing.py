"""Stage two: solve exactly for the terms near their kink, and prove the gap for all terms.

Those terms are the working set. Each of the others is replaced by its linear piece.
A hinge is nowhere below either of its pieces, so the reduced problem bounds the full one from
below, and equals it for as long as no term outside the set crosses its kink.
"""

from functools import partial
from math import isfinite, sqrt
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.linalg import cholesky, cholesky_solve
from ordcore.solvers.solution import Solution, gap_scale, relative_gap
from ordcore.solvers.threads import thread_map
from ordcore.solvers.threshold.hinges import (
    Ranked,
    band,
    hinge_sum,
    in_band,
    pair_band,
    pair_gradient,
    ranked,
    slacks,
    violated,
)
from ordcore.solvers.threshold.interior import Limits, interior_point, residual_penalty
from ordcore.solvers.threshold.problem import (
    Band,
    Problem,
    Terms,
    add_gradient,
    difference_rows,
    node_scores,
    smooth_model,
    smooth_value,
)
from ordcore.solvers.threshold.visited import Visited

# The most numbers that the rows of one family may hold: 256 MiB.
MAX_CELLS = 2**25
MAX_ROUNDS = 60
# The last digits cost a step or two, and make the answer independent of the start.
EXTRA_ACCURACY = 1e-3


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


def objective(problem: Problem, z: Floats) -> float:
    return smooth_value(problem, z) + sum(_hinge_values(problem, node_scores(problem.items, z)))


class Certificate(NamedTuple):
    """At a point: the objective's parts, a lower bound, and what the working set left out."""

    smooth: float
    hinges: list[float]
    bound: float
    crossed: float

    @property
    def value(self) -> float:
        return self.smooth + sum(self.hinges)


def finish(
    problem: Problem,
    tol: float,
    radius: float,
    visited: Visited | None,
    z: Floats,
    size: int,
    mu: float,
    may_grow: bool,
) -> Solution:
    """Solve for a working set of `size` terms a family, until the gap closes.

    `mu` is about how far the slacks are from their optimal values.
    """
    n_terms = count_terms(problem)
    value, bound, failures, n_iter = np.inf, -np.inf, 0, 0
    for n_done in range(MAX_ROUNDS if may_grow else 3):
        scores, (smooth, gradient, hessian) = (
            node_scores(problem.items, z),
            smooth_model(problem, z),
        )
        if value == np.inf:
            value = smooth + sum(_hinge_values(problem, scores))
        terms = working_set(problem, z, scores, size, min(mu, least_mu(size, n_terms)))
        limits = problem.ridge, problem.items.shape[1], _reach(problem, z, value, radius)
        gradient = gradient + terms.outside_gradient
        if len(terms.cost):
            offset, accuracy = smooth + terms.outside_value, max(EXTRA_ACCURACY * tol, 1e-14)
            move, force, steps = interior_point(
                hessian, gradient, *terms[:3], 0.15 * mu, offset, accuracy, limits
            )
        else:  # No term is near its kink.
            move, force, steps = -cholesky_solve(cholesky(hessian), gradient), terms.cost, 1
        n_iter += steps
        tried, before = z + move, value
        found = _certify(problem, tried, move, terms, force, limits)
        # The likelihood's bound is an estimate, which holds only close to the optimum.
        bound = found.bound if problem.likelihood else max(bound, found.bound)
        z, value = _descend(problem, z, value, move, found.value)
        allowed = tol * gap_scale(value)
        if n_done == 0 and value == found.value and found.crossed > 0.01 * allowed:
            mu *= 0.1  # The point is now much closer, so a set of the same size should do.
            continue
        if relative_gap(value, bound) <= tol:
            if visited is not None and isfinite(found.value):
                visited.add(problem, tried, found.smooth, found.hinges)
            break
        failures = 0 if before - value > 1e-3 * allowed else failures + 1
        if failures > (2 if size >= n_terms else 8):
            break
        if failures and size >= n_terms:
            mu *= 0.01  # The set cannot grow, so from the same start a round would only repeat.
        if failures or found.crossed > 0.1 * allowed:
            if not may_grow:
                break
            size = min(size * (2 if value == found.value else 4), max(n_terms, size))
    return Solution(z, value, relative_gap(value, bound), n_iter)


def least_mu(size: int, n_terms: int) -> float:
    """If a band this narrow still holds more than `size` terms, they are taken to tie."""
    return 0.02 * size / max(n_terms, size)


def _hinge_values(problem: Problem, scores: Floats) -> list[float]:
    """The summed hinges of each family, and then those of the pairs of labels."""
    each = partial(hinge_sum, scores=scores)
    values = [sum(thread_map(each, terms.chunks()), 0.0) for terms in problem.terms]
    if problem.pair_cost > 0:
        labels = ranked(problem.labels, scores)
        values.append(pair_gradient(labels, problem.pair_cost, 0.0, False)[0])
    return values


def _reach(problem: Problem, z: Floats, value: float, radius: float) -> float:
    """How far a threshold can be from an optimal one, which lies within 1 of some score."""
    drift = sqrt(2 * abs(value) / problem.ridge) if problem.ridge > 0 else 0.0
    return 1.0 + (1.0 + 2.0 * radius) * (sqrt(z.dot(z)) + drift)


def _certify(
    problem: Problem, moved: Floats, move: Floats, terms: WorkingSet, force: Floats, limits: Limits
) -> Certificate:
    """`moved` is the point at which the working set was chosen, plus `move`."""
    smooth, residual, hessian = smooth_model(problem, moved)
    if not isfinite(smooth):
        return Certificate(np.inf, [], -np.inf, 0.0)
    force = np.minimum(np.maximum(force, 0.0), terms.cost)
    slack = terms.slack - terms.rows @ move
    outside = terms.outside_value + float(terms.outside_gradient @ move)
    residual += terms.outside_gradient - force @ terms.rows
    if problem.likelihood:
        if problem.ridge == 0:  # Along a flat direction, the optimum is taken to be within reach.
            hessian += np.eye(len(move)) * np.linalg.norm(residual) / limits[2]
        # Four times the fall that Newton's model predicts, as the curvature may fade on the way.
        fall = 2.0 * float(residual @ cholesky_solve(cholesky(hessian), residual))
    else:
        fall = residual_penalty(residual, limits)
    hinges = _hinge_values(problem, node_scores(problem.items, moved))
    crossed = sum(hinges) - outside - float(terms.cost @ np.maximum(slack, 0.0))
    return Certificate(smooth, hinges, smooth + outside + float(force @ slack) - fall, crossed)


def _descend(
    problem: Problem, z: Floats, value: float, move: Floats, new_value: float
) -> tuple[Floats, float]:
    """Take the move, or the first of a few shorter ones that lowers the objective."""
    for _ in range(6):
        if new_value <= value:
            return z + move, new_value
        move = 0.25 * move
        new_value = objective(problem, z + move)
    return z, value
