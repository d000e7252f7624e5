"""The doubt in Bradley-Terry strengths: the normal approximation to their posterior.

Its precision is the Hessian of the objective in strengths.py. Votes say nothing of the level of a
set of items that never meet the others, so each strength is measured from the mean of its set.
A small problem is solved exactly, and a large one by sampling with conjugate gradients.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import coo_array, diags_array, hstack, vstack
from scipy.sparse.linalg import cg
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.strengths import COMMON_BIAS, OWN_BIAS, Sides, Strengths

MAX_EXACT = 1500


class Posterior(NamedTuple):
    variances: Floats
    # A row for each draw of the strengths' errors.
    draws: NDArray[np.float32]


def posterior(
    duels: Duels,
    sides: Sides | None,
    fit: Strengths,
    variance: float,
    component: Ints,
    n_draws: int,
    rng: np.random.Generator,
) -> Posterior:
    """`variance` is the prior's, and `component` numbers the connected set of each item."""
    root, n_items = _root_of_hessian(duels, sides, fit, variance), len(component)
    hessian, sizes = (root.T @ root).tocsr(), np.bincount(component)

    def centred(values: Floats) -> Floats:
        return np.asarray(
            values[:n_items] - (np.bincount(component, values[:n_items]) / sizes)[component]
        )

    draws = np.empty((n_draws, n_items), np.float32)
    if hessian.shape[0] <= MAX_EXACT:
        spread = solve_triangular(cholesky(hessian.toarray()), np.eye(hessian.shape[0]))
        spread = np.apply_along_axis(centred, 0, spread)
        draws[:] = rng.normal(size=(n_draws, spread.shape[1])) @ spread.T
        return Posterior((spread**2).sum(axis=1), draws)
    # An item's variance given all the others is known exactly, so only the rest is sampled.
    diagonal, share, rest = hessian.diagonal(), 1 - 1 / sizes[component], np.zeros(n_items)
    for draw in draws:
        pull = root.T @ rng.normal(size=root.shape[0])
        draw[:] = centred(
            cg(hessian, pull, rtol=1e-4, maxiter=1000, M=diags_array(1 / diagonal))[0]
        )
        rest += (draw - share * (pull / diagonal)[:n_items]) ** 2 / n_draws
    return Posterior(share**2 / diagonal[:n_items] + rest, draws)


def _root_of_hessian(duels: Duels, sides: Sides | None, fit: Strengths, variance: float) -> Any:
    """A sparse R such that the Hessian is R'R. Its columns are the items, then the biases."""
    rows, n_items = np.arange(len(duels.won)), len(fit.strengths)

    def indicators(values: Any, columns: Any, width: int) -> Any:
        return coo_array((values * np.ones(len(rows)), (rows, columns)), (len(rows), width))

    leads, prior = duels.leads(fit.strengths), [variance] * n_items
    design = indicators(1, duels.first, n_items) - indicators(1, duels.second, n_items)
    if sides is not None:
        leads += sides.side * fit.biases[sides.rater]
        own = indicators(sides.side, sides.rater, len(fit.biases))
        design = hstack([design, indicators(sides.side, 0 * rows, 1), own])
        prior += [COMMON_BIAS] + [OWN_BIAS] * len(fit.biases)
    curvature = duels.weight * expit(leads) * expit(-leads)
    parts = diags_array(np.sqrt(curvature)) @ design, diags_array(1 / np.sqrt(prior))
    return vstack(parts, format="csr")
