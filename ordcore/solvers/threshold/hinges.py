"""Passes over listed hinge terms.

A term's *slack* is margin - (score[first] - score[second]); it costs max(0, slack). Smoothed to
half-width mu, the hinge is quadratic in the *band* |slack| <= mu, and its slope there runs from
0 to 1.
"""

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.jit import kernel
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


@kernel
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


@kernel
def hinge_sum(terms: Terms, scores: Floats) -> float:
    first, second, cost = terms.first, terms.second, terms.cost
    value = 0.0
    for k in range(len(first)):
        value += cost[k] * max(terms.margin - (scores[first[k]] - scores[second[k]]), 0.0)
    return value
