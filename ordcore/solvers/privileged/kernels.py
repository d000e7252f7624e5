"""The two kernel matrices of SVORIM+, factorised once for every point of a grid that uses them."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.linalg import cholesky, invert_factored
from ordcore.solvers.rbf import rbf

# Newton's equations use slightly changed kernels. The residuals do not, so the optimum is the same.
LIFT = 1e-9
NEGLIGIBLE = 1e-6


class ScoreKernel(NamedTuple):
    matrix: Floats
    # Of the matrix with its diagonal lifted, in the lower triangle.
    inverse: Floats


class SlackKernel(NamedTuple):
    """The kernel of the privileged features. It is zero in the rows that have none."""

    matrix: Floats
    # 1 where a row has privileged values, else 0.
    known: Floats
    # The rows that have a neighbour. For the others the kernel is in effect diagonal.
    core: Ints
    # The leading columns of the core's pivoted Cholesky factor.
    factor: Floats
    # For each number of those columns, the largest diagonal entry that they leave.
    left: Floats


def score_kernel(X: Floats, kind: str, sigma: float) -> ScoreKernel:
    matrix = _kernel_matrix(X, kind, sigma)
    inverse = cholesky(matrix + np.eye(len(X)) * LIFT * max(np.diag(matrix).mean(), 1e-6))
    invert_factored(inverse)
    return ScoreKernel(matrix, inverse)


def slack_kernel(privileged: Floats, kind: str, sigma: float) -> SlackKernel:
    known = np.asarray(~np.isnan(privileged).all(axis=1))
    matrix = np.zeros((len(known), len(known)))
    if known.any():
        matrix[np.ix_(known, known)] = _kernel_matrix(privileged[known], kind, sigma)
    neighbours = np.abs(matrix) > NEGLIGIBLE * np.diag(matrix).max()
    np.fill_diagonal(neighbours, False)
    core = np.flatnonzero(neighbours.any(axis=1))
    factor, left = np.zeros((len(core), 0)), np.full(1, np.inf)
    if len(core):
        block = matrix[np.ix_(core, core)]
        pivoted, pivots, rank, _ = lapack.dpstrf(block, lower=1, tol=1e-13 * np.diag(block).max())
        left = np.append(np.diag(pivoted)[:rank] ** 2, 0.0)[: len(core) // 2 + 1]
        factor = np.tril(pivoted)[np.argsort(pivots), : len(left) - 1]
    return SlackKernel(matrix, known.astype(float), core, np.ascontiguousarray(factor), left)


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
