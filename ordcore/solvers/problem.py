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

from ordcore.solvers.arrays import Floats, Indices, Ints
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import add_rows, multiply


class Terms(NamedTuple):
    """Hinges between nodes."""

    first: Indices
    second: Indices
    cost: Floats
    margin: float


class Labels(NamedTuple):
    """The grades of the first rows of `items`. Every grade below `n_grades` occurs."""

    grade: Ints
    weight: Floats
    n_grades: int


class Problem(NamedTuple):
    items: Floats
    ridge: float
    pull: Floats
    # Three families, since their numbers and costs can differ by orders of magnitude.
    terms: tuple[Terms, Terms, Terms]
    labels: Labels
    pair_cost: float
    likelihood: bool


def make_terms(first: object, second: object, cost: object, margin: float = 1.0) -> Terms:
    """Terms with the exact types that the kernels are compiled for."""
    return Terms(
        np.require(first, np.uint32, ["C", "W"]),
        np.require(second, np.uint32, ["C", "W"]),
        np.require(cost, np.float64, ["C", "W"]),
        float(margin),
    )


NO_TERMS = make_terms([], [], [])


@kernel
def node_scores(items: Floats, variables: Floats) -> Floats:
    n_items, width = items.shape
    scores = np.empty(n_items + len(variables) - width)
    multiply(items, variables, scores)
    for j in range(len(variables) - width):
        scores[n_items + j] = variables[width + j]
    return scores


@kernel
def add_gradient(items: Floats, node_gradient: Floats, gradient: Floats) -> None:
    """The chain rule, from the nodes' scores to the variables."""
    n_items, width = items.shape
    add_rows(items, node_gradient, gradient)
    for j in range(len(gradient) - width):
        gradient[width + j] += node_gradient[n_items + j]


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
