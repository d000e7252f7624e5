"""The two kernel matrices of SVORIM+, factorised once for every point of a grid that uses them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.linalg import cholesky, invert_factored
from ordcore.solvers.privileged.lanes import WIDTH
from ordcore.solvers.privileged.tiles import padded
from ordcore.solvers.rbf import rbf

# Newton's equations use slightly changed kernels. The residuals do not, so the optimum is the same.
LIFT = 1e-9
NEGLIGIBLE = 1e-6
# Up to this many rows, finding blocks takes longer than it saves.
FEW_ROWS = 56


class ScoreKernel(NamedTuple):
    matrix: Floats
    # Of the matrix with its diagonal lifted.
    inverse: Floats


class SlackKernel(NamedTuple):
    """The kernel of the privileged features, in an order that makes it in effect block diagonal.

    Its arrays are in that order, and are padded with zeros to whole tiles.
    """

    order: Ints
    # Zero in the rows that have no privileged values.
    matrix: Floats
    # 1 where a row has privileged values, else 0.
    known: Floats
    # Where each block starts, and the last one stops. After that the kernel is in effect diagonal.
    bounds: Ints
    # In each block's rows, the leading columns of its pivoted Cholesky factor.
    factor: Floats
    # left[k, i] is what k + 1 tiles of those columns leave of the diagonal's entry i.
    left: Floats


def score_kernel(X: Floats, kind: str, sigma: float) -> ScoreKernel:
    matrix = _kernel_matrix(X, kind, sigma)
    inverse = cholesky(matrix + np.eye(len(X)) * LIFT * max(np.diag(matrix).mean(), 1e-6))
    invert_factored(inverse)
    return ScoreKernel(matrix, np.where(np.tri(len(X), dtype=bool), inverse, inverse.T))


def slack_kernel(privileged: Floats, kind: str, sigma: float) -> SlackKernel:
    known, n = np.asarray(~np.isnan(privileged).all(axis=1)), len(privileged)
    matrix, mask = np.zeros((padded(n), padded(n))), np.zeros(padded(n))
    if known.any():
        matrix[np.ix_(known, known)] = _kernel_matrix(privileged[known], kind, sigma)
    order, bounds = _find_blocks(np.abs(matrix[:n, :n]) > NEGLIGIBLE * np.diag(matrix).max())
    matrix[:n, :n], mask[:n] = matrix.take(order, axis=0).take(order, axis=1), known[order]
    # With more than half of a block's columns, the block itself is cheaper to invert.
    width = np.diff(bounds).max(initial=0) // 2 // WIDTH * WIDTH
    factor = np.zeros((len(matrix), width))
    for start, stop in pairwise(bounds):
        block = matrix[start:stop, start:stop]
        pivoted, pivots, rank, _ = lapack.dpstrf(block, lower=1, tol=1e-13 * np.diag(block).max())
        factor[start + pivots - 1, : min(rank, width)] = np.tril(pivoted[:, : min(rank, width)])
    explained = np.cumsum(factor**2, axis=1)[:, WIDTH - 1 :: WIDTH].T
    left = np.ascontiguousarray(np.maximum(np.diag(matrix) - explained, 0.0))
    return SlackKernel(order, matrix, mask, bounds, factor, left)


def _find_blocks(neighbours: NDArray[np.bool_]) -> tuple[Ints, Ints]:
    """An order of the rows, and bounds of blocks of whole tiles that no two neighbours straddle."""
    n = len(neighbours)
    if np.count_nonzero(neighbours) == np.count_nonzero(neighbours.diagonal()):
        return np.arange(n), np.array([0])
    if n <= FEW_ROWS or neighbours.all(axis=1).any():
        return np.arange(n), np.array([0, padded(n)])
    _, component = connected_components(csr_array(neighbours), directed=False)
    sizes = np.bincount(component)
    alone = np.flatnonzero(sizes[component] == 1).tolist()
    order: list[int] = []
    bounds = [0]
    for label in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)]:
        members = np.flatnonzero(component == label).tolist()
        # A block ends when the next component would need another tile, if it can be filled.
        gap = -len(order) % WIDTH
        if order and gap < len(members) and gap <= len(alone):
            order, alone = order + alone[:gap], alone[gap:]
            bounds.append(len(order))
        order += members
    if order:
        bounds.append(padded(len(order)))
    return np.array(order + alone), np.array(bounds)


def _kernel_matrix(rows: Floats, kind: str, sigma: float) -> Floats:
    """Free offsets make the centre of the features irrelevant, and centring keeps more digits."""
    if kind == "linear":
        centred = rows - rows.mean(axis=0)
        return np.asarray(centred @ centred.T)
    matrix = rbf(rows, rows, sigma)
    if matrix.mean() > 0.5:
        matrix = np.expm1(cdist(rows, rows, "sqeuclidean") * (-0.5 / sigma**2))
        means = matrix.mean(axis=0)
        matrix += means.mean() - (means[:, None] + means)
    return matrix
