"""The uncertainty of Bradley-Terry strengths: the normal approximation to their posterior.

Its precision is the Hessian of the objective in strengths.py. Votes say nothing of the level of a
set of items that never meet the others, so each strength is measured from the mean of its set.
A small problem is solved exactly, and a large one by sampling.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import coo_array

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.duels import Duels, duel_derivatives
from ordcore.solvers.paired.sampling import Sampler
from ordcore.solvers.paired.strengths import COMMON_BIAS, OWN_BIAS, Sides, Strengths

MAX_EXACT = 1500
# How many draws are solved for at once.
NARROW, WIDE = 32, 128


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
    n_items, prior = len(component), np.full(len(component), 1 / variance)
    if sides is not None:
        prior = np.concatenate([prior, [1 / COMMON_BIAS], np.full(len(fit.biases), 1 / OWN_BIAS)])
    root = _root_of_hessian(duels, sides, fit, prior)
    shares = 1 / np.bincount(component)[component]
    averaging = coo_array((shares, (component, np.arange(n_items)))).tocsr()

    def centred(columns: Any) -> Any:
        means = (averaging @ columns[:n_items]).astype(columns.dtype)
        return columns[:n_items] - means[component]

    if (size := root.shape[0]) <= MAX_EXACT:
        spread = centred(solve_triangular(cholesky((root @ root.T).toarray()), np.eye(size)))
        draws = rng.normal(size=(n_draws, size)) @ spread.T
        return Posterior((spread**2).sum(axis=1), draws.astype(np.float32))
    # A draw's negative is as likely, and tells as much about the other tail.
    n_pairs = -(-n_draws // 2)
    width = WIDE if n_pairs > NARROW else NARROW
    sampler, starts = Sampler(root, prior, width, rng), range(0, n_pairs, width)
    # An item's variance given all the others is known exactly, so only the rest is sampled.
    own, rest = (1 - shares).astype(np.float32) / sampler.diagonal[:n_items], np.zeros(n_items)
    draws = np.empty((2, n_pairs, n_items), np.float32)
    with progress.steps("Sampling the scores' errors", starts) as each_start:
        for start in each_start:
            solved, pulls = sampler.draw()
            errors = centred(solved)
            draws[0, start : start + width] = errors.T[: n_pairs - start]
            rest += ((errors - own[:, None] * pulls[:n_items]) ** 2).mean(axis=1) / len(starts)
    np.negative(draws[0], out=draws[1])
    return Posterior((1 - shares) * own + rest, draws.reshape(-1, n_items)[:n_draws])


def _root_of_hessian(duels: Duels, sides: Sides | None, fit: Strengths, prior: Floats) -> Any:
    """A sparse R such that the Hessian is R R'. Its rows are the items, then the biases.

    `prior` has the precision of each.
    """
    n_duels, n_items = len(duels.won), len(fit.strengths)
    offset = np.zeros(n_duels)
    # The variables in each duel's lead, with their factors.
    terms: list[tuple[Any, Any]] = [(duels.first, 1.0), (duels.second, -1.0)]
    if sides is not None:
        offset = sides.side * fit.biases[sides.rater]
        terms += [(np.full(n_duels, n_items), sides.side), (n_items + 1 + sides.rater, sides.side)]
    sizes = np.sqrt(duel_derivatives(duels._replace(offset=offset), fit.strengths)[2])
    variables = np.arange(len(prior))
    values = np.concatenate([*(factor * sizes for _, factor in terms), np.sqrt(prior)])
    rows = np.concatenate([*(variable for variable, _ in terms), variables])
    columns = np.concatenate([*[np.arange(n_duels)] * len(terms), n_duels + variables])
    return coo_array((values, (rows, columns))).tocsr()
