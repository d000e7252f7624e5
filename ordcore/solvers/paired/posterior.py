"""The uncertainty of Bradley-Terry strengths: the normal approximation to their posterior.

Its precision is the Hessian of the objective in strengths.py. Votes say nothing of the level of a
set of items that never meet the others, so each strength is measured from the mean of its set.
A small problem is solved exactly, and a large one by sampling.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import coo_array

from ordcore.core import progress
from ordcore.core.arrays import Floats, Indices, Ints
from ordcore.solvers.jit import kernel
from ordcore.solvers.paired.duels import Duels, duel_derivatives
from ordcore.solvers.paired.strengths import COMMON_BIAS, OWN_BIAS, Sides, Strengths

MAX_EXACT = 1500
# How many draws are solved for at once.
NARROW, WIDE = 32, 128
MAX_STEPS = 1000
# The squared error of a draw, in standard deviations of any direction, is at most this.
TOLERANCE = 0.01
# Single precision is twice as quick, but would lose a curvature under this share of the diagonal.
SINGLE_DOWN_TO = 1e-4
NOISE_ROWS = 1024
Numbers = NDArray[np.floating]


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


class SparseRows(NamedTuple):
    """A matrix in the compressed sparse row format."""

    starts: Indices
    columns: Indices
    values: Numbers

    @classmethod
    def of(cls, matrix: Any, dtype: Any) -> Self:
        starts, columns = (each.astype(np.uint32) for each in (matrix.indptr, matrix.indices))
        return cls(starts, columns, matrix.data.astype(dtype))


class Sampler:
    """Draws from a normal distribution whose sparse precision H = R R' is too large to factorise.

    For standard normal noise, the pull R noise has the covariance H, and so H^-1 pull has H^-1.
    Conjugate gradients solve for many draws at once, so each pass over H is vectorised along them.
    """

    def __init__(self, root: Any, prior: Floats, width: int, rng: np.random.Generator) -> None:
        """`root` is R, as a SciPy CSR array, and H is at least diag(`prior`).

        Each `draw` gives `width` columns.
        """
        precision, self._rng, self._n_terms = (root @ root.T).tocsr(), rng, root.shape[1]
        # No direction is softer than this. A soft one, such as the gap between two sets of items
        # that hardly meet, has much of the error and little of the residual.
        self._softest = float((prior / precision.diagonal()).min())
        dtype = np.float32 if self._softest > SINGLE_DOWN_TO else np.float64
        self._root, self._precision = SparseRows.of(root, dtype), SparseRows.of(precision, dtype)
        self.diagonal = precision.diagonal().astype(dtype)
        # Each column of R picks a row of this table, which is far quicker than new noise. Every
        # column of the table has a mean of 0 and a variance of 1, so the covariance stays exact.
        half: Numbers = rng.standard_normal((NOISE_ROWS // 2, width)).astype(dtype)
        self._noise = np.vstack([half, -half]) / np.sqrt((half**2).mean(axis=0))

    def draw(self) -> tuple[Numbers, Numbers]:
        """The draws, and the pulls that they came from."""
        picks = self._rng.integers(NOISE_ROWS, size=self._n_terms, dtype=np.uint32)
        pulls = np.empty((len(self.diagonal), self._noise.shape[1]), self._noise.dtype)
        _multiply(self._root._replace(columns=picks.take(self._root.columns)), self._noise, pulls)
        return _solve(self._precision, 1 / self.diagonal, pulls, TOLERANCE * self._softest), pulls


@kernel
def _solve(matrix: SparseRows, scales: Numbers, right: Numbers, limit: float) -> Numbers:
    """For each column of `right`, until the scaled residuals' mean squared norm is `limit`."""
    (n, width), kind = right.shape, right.dtype
    solution, residual = np.zeros((n, width), kind), right.copy()
    direction, image = solution.copy(), solution.copy()
    step, size = np.zeros(width, kind), np.ones(width, kind)
    for _ in range(MAX_STEPS):
        kept, new_size, along = step.copy(), np.zeros(width, kind), np.zeros(width, kind)
        for i in range(n):
            scale = scales[i]
            for d in range(width):
                residual[i, d] -= step[d] * image[i, d]
                new_size[d] += scale * residual[i, d] * residual[i, d]
            for d in range(width):
                solution[i, d] += step[d] * direction[i, d]
        total = 0.0
        for d in range(width):
            kept[d], size[d] = new_size[d] / (size[d] + 1e-30), new_size[d]
            total += size[d]
        if not total > limit * width:
            break
        for i in range(n):
            scale = scales[i]
            for d in range(width):
                direction[i, d] = scale * residual[i, d] + kept[d] * direction[i, d]
        _multiply(matrix, direction, image)
        for i in range(n):
            for d in range(width):
                along[d] += direction[i, d] * image[i, d]
        for d in range(width):
            step[d] = size[d] / (along[d] + 1e-30)
    return solution


@kernel
def _multiply(matrix: SparseRows, dense: Numbers, out: Numbers) -> None:
    """out = matrix @ dense. Four entries of a row are taken at a time, to save loads and stores."""
    starts, columns, values = matrix
    for i in range(len(out)):
        k, end = np.int64(starts[i]), np.int64(starts[i + 1])
        for d in range(out.shape[1]):
            out[i, d] = 0.0
        while k + 4 <= end:
            a, b, c, e = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
            p, q, r, s = values[k], values[k + 1], values[k + 2], values[k + 3]
            for d in range(out.shape[1]):
                out[i, d] += p * dense[a, d] + q * dense[b, d] + r * dense[c, d] + s * dense[e, d]
            k += 4
        for rest in range(k, end):
            a, p = columns[rest], values[rest]
            for d in range(out.shape[1]):
                out[i, d] += p * dense[a, d]
