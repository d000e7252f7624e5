"""The one problem that every threshold model is a case of.

The variables are z = (w, t): coefficients, then a few unpenalised numbers such as thresholds.
Each *node* has a score: node i < len(items) scores items[i] . w, and the nodes after those are t.

    minimise   ridge / 2 * |w|^2 + pull . t
             + sum over terms of cost * max(0, margin - (score[first] - score[second]))
             + pair_cost * sum over labels i above j of weight[i] * weight[j] * the same hinge
             + the cumulative-logit negative log-likelihood of the labels, if `likelihood`
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.jit import in_place_kernel, kernel
from ordcore.solvers.linalg import add_rows, multiply
from ordcore.solvers.link.likelihood import Labels, likelihood_model
from ordcore.solvers.threads import slices, thread_map

# What one thread takes at a time.
CHUNK_TERMS, CHUNK_CELLS = 2**18, 2**19


class Terms(NamedTuple):
    """Hinges between nodes."""

    first: Indices
    second: Indices
    cost: Floats
    margin: float

    def chunks(self) -> list["Terms"]:
        if len(self.cost) <= CHUNK_TERMS:
            return [self]
        parts = slices(len(self.cost), CHUNK_TERMS)
        return [Terms(self.first[p], self.second[p], self.cost[p], self.margin) for p in parts]


# Some terms as (first, second, cost), and the number of which they are a sample.
Band = tuple[Indices, Indices, Floats, int]


class Problem(NamedTuple):
    items: Floats
    ridge: float
    pull: Floats
    # Families are kept apart, since their numbers and costs can differ by orders of magnitude.
    terms: tuple[Terms, ...]
    labels: Labels
    pair_cost: float = 0.0
    likelihood: bool = False


def make_terms(first: object, second: object, cost: object, margin: float = 1.0) -> Terms:
    """Terms with the exact types that the kernels are compiled for."""
    return Terms(
        np.require(first, np.uint32, ["C", "W"]),
        np.require(second, np.uint32, ["C", "W"]),
        np.require(cost, np.float64, ["C", "W"]),
        float(margin),
    )


NO_TERMS = make_terms([], [], [])


def node_scores(items: Floats, variables: Floats) -> Floats:
    n_items, width = items.shape
    scores = np.empty(n_items + len(variables) - width)
    scores[n_items:] = variables[width:]
    thread_map(lambda part: multiply(items[part], variables, scores[part]), _row_chunks(items))
    return scores


def add_gradient(items: Floats, node_gradient: Floats, gradient: Floats) -> None:
    """The chain rule, from the nodes' scores to the variables."""
    n_items, width = items.shape

    def of_chunk(part: slice) -> Floats:
        total = np.zeros(width)
        add_rows(items[part], node_gradient[part], total)
        return total

    for total in thread_map(of_chunk, _row_chunks(items)):
        gradient[:width] += total
    gradient[width:] += node_gradient[n_items:]


def _row_chunks(items: Floats) -> list[slice]:
    return slices(len(items), CHUNK_CELLS // max(items.shape[1], 1))


@kernel
def difference_rows(items: Floats, n_variables: int, first: Indices, second: Indices) -> Floats:
    """For each pair of nodes, the row whose product with z is the difference of their scores."""
    n_items, width = items.shape
    rows = np.zeros((len(first), n_variables))
    for k in range(len(first)):
        for node, sign in ((first[k], 1.0), (second[k], -1.0)):
            if node < n_items:
                for j in range(width):
                    rows[k, j] += sign * items[node, j]
            else:
                rows[k, width + np.int64(node) - n_items] += sign
    return rows


@in_place_kernel
def subtract_centre(rows: Floats, centre: Floats, out: Floats) -> None:
    """NumPy's broadcasting takes twice as long over short rows."""
    for i in range(len(rows)):
        for j in range(len(centre)):
            out[i, j] = rows[i, j] - centre[j]


def smooth_model(problem: Problem, z: Floats) -> tuple[float, Floats, Floats]:
    """The value, gradient and Hessian of the ridge, the pull and the likelihood."""
    width = problem.items.shape[1]
    if problem.likelihood:
        value, gradient, hessian = likelihood_model(problem.items, problem.labels, z)
    else:
        value, gradient, hessian = 0.0, np.zeros(len(z)), np.zeros((len(z), len(z)))
    gradient[:width] += problem.ridge * z[:width]
    gradient[width:] += problem.pull
    hessian.reshape(-1)[: width * (len(z) + 1) : len(z) + 1] += problem.ridge
    return value + _penalty(problem, z), gradient, hessian


def smooth_value(problem: Problem, z: Floats) -> float:
    fit = likelihood_model(problem.items, problem.labels, z, False)[0] if problem.likelihood else 0
    return fit + _penalty(problem, z)


def _penalty(problem: Problem, z: Floats) -> float:
    w, free = z[: problem.items.shape[1]], z[problem.items.shape[1] :]
    return float(0.5 * problem.ridge * w.dot(w) + problem.pull.dot(free))
