"""Draws from a normal distribution whose sparse precision H = R R' is too large to factorise.

For standard normal noise, the pull R noise has the covariance H, and so H^-1 pull has H^-1.
Conjugate gradients solve for many draws at once, in single precision, so that each pass over H is
vectorised along the draws.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Indices
from ordcore.solvers.jit import kernel

MAX_STEPS, TOLERANCE = 1000, 1e-4
NOISE_ROWS = 1024
Singles = NDArray[np.float32]


class SparseRows(NamedTuple):
    """A matrix in the compressed sparse row format."""

    starts: Indices
    columns: Indices
    values: Singles

    @classmethod
    def of(cls, matrix: Any) -> Self:
        starts, columns = (each.astype(np.uint32) for each in (matrix.indptr, matrix.indices))
        return cls(starts, columns, matrix.data.astype(np.float32))


class Sampler:
    def __init__(self, root: Any, width: int, rng: np.random.Generator) -> None:
        """`root` is R, as a SciPy CSR array. Each `draw` gives `width` columns."""
        precision, self._rng, self._n_terms = root @ root.T, rng, root.shape[1]
        self._root, self._precision = SparseRows.of(root), SparseRows.of(precision.tocsr())
        self.diagonal = precision.diagonal().astype(np.float32)
        # Each column of R picks a row of this table, which is far quicker than new noise. Every
        # column of the table has a mean of 0 and a variance of 1, so the covariance stays exact.
        half = rng.standard_normal((NOISE_ROWS // 2, width), np.float32)
        self._noise = np.vstack([half, -half]) / np.sqrt((half**2).mean(axis=0))

    def draw(self) -> tuple[Singles, Singles]:
        """The draws, and the pulls that they came from."""
        picks = self._rng.integers(NOISE_ROWS, size=self._n_terms, dtype=np.uint32)
        pulls = np.empty((len(self.diagonal), self._noise.shape[1]), np.float32)
        _multiply(self._root._replace(columns=picks.take(self._root.columns)), self._noise, pulls)
        return _solve(self._precision, self.diagonal, pulls), pulls


@kernel
def _solve(matrix: SparseRows, diagonal: Singles, right: Singles) -> Singles:
    """For each column of `right`, with the diagonal as the preconditioner."""
    (n, width), tiny, one = right.shape, np.float32(1e-30), np.float32(1.0)
    solution, residual = np.zeros((n, width), np.float32), right.copy()
    direction, image = solution.copy(), solution.copy()
    step, size, first_total = np.zeros(width, np.float32), np.ones(width, np.float32), 0.0
    for _ in range(MAX_STEPS):
        kept, new_size, along = (
            step.copy(),
            np.zeros(width, np.float32),
            np.zeros(width, np.float32),
        )
        for i in range(n):
            scale = one / diagonal[i]
            for d in range(width):
                residual[i, d] -= step[d] * image[i, d]
                new_size[d] += scale * residual[i, d] * residual[i, d]
            for d in range(width):
                solution[i, d] += step[d] * direction[i, d]
        total = 0.0
        for d in range(width):
            kept[d], size[d] = new_size[d] / (size[d] + tiny), new_size[d]
            total += size[d]
        first_total = first_total or total
        if not total > TOLERANCE**2 * first_total:
            break
        for i in range(n):
            scale = one / diagonal[i]
            for d in range(width):
                direction[i, d] = scale * residual[i, d] + kept[d] * direction[i, d]
        _multiply(matrix, direction, image)
        for i in range(n):
            for d in range(width):
                along[d] += direction[i, d] * image[i, d]
        for d in range(width):
            step[d] = size[d] / (along[d] + tiny)
    return solution


@kernel
def _multiply(matrix: SparseRows, dense: Singles, out: Singles) -> None:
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
