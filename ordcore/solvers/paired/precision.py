"""The precision matrix of a normal posterior: solving with it, and drawing from it.

It is H = votes' diag(weights) votes + prior' diag(precisions) prior, for two sparse designs. A
small one is factorised. A large one is only ever multiplied by, in conjugate gradients, so that
time and memory grow in step with the rows.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_solve
from scipy.sparse import vstack

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import cholesky
from ordcore.solvers.newton import conjugate_gradients
from ordcore.solvers.paired.design import (
    Design,
    Numbers,
    SparseRows,
    add_column_sums,
    add_gram,
    row_sums,
    sparse_product,
)

MAX_DENSE, MAX_STEPS = 600, 1000
# Single precision is twice as quick, but would lose a curvature under this share of the diagonal.
SINGLE_DOWN_TO = 1e-4
# The more variables there are, the fewer probes give their sums as well.
FEWEST_PROBES, MOST_PROBES, PROBED_NUMBERS = 8, 32, 2**17
NOISE_ROWS = 1024


class Precision:
    def __init__(self, votes: Design, weights: Floats, prior: Design, precisions: Floats) -> None:
        """The prior has a row for each variable, whose first entry is 1 for that variable."""
        self._parts, self.size = ((votes, weights), (prior, precisions)), len(precisions)
        self._prior, self._precisions = prior, precisions
        self.is_dense = self.size <= MAX_DENSE
        if self.is_dense:
            half = np.zeros((self.size, self.size))
            for design, amounts in self._parts:
                add_gram(design, amounts, half)
            self._matrix, self.diagonal = half + half.T, 2 * half.diagonal()
        else:
            self.diagonal = np.zeros(self.size)
            for design, amounts in self._parts:
                add_column_sums(design, amounts, self.diagonal, squared=True)
        # About the least curvature of any direction, as a share of the diagonal. A flat direction,
        # such as the gap between two sets that hardly meet, has much error and little residual.
        # Every such direction moves some of the variables of the votes' first two entries.
        self._flattest = float((precisions / self.diagonal)[: votes.columns[:2].max() + 1].min())

    def solve(self, right: Any, error: float, tol: float = 0.0) -> Any:
        """H^-1 right, for a vector or for columns.

        The squared error of each, in standard deviations of any direction, is at most `error`,
        unless the squared residual falls to the share `tol` of the first before that.
        """
        if self.is_dense:
            return cho_solve((self._factor, True), right, check_finite=False)
        scales = 1 / self.diagonal
        if right.ndim > 1:
            right = np.ascontiguousarray(right, self._dtype)
            scales = scales.astype(self._dtype)[:, None]
        limit = error * self._flattest
        return conjugate_gradients(self._times, scales.__mul__, right, MAX_STEPS, tol, limit)

    def noise(self, width: int, rng: np.random.Generator) -> Numbers:
        """Columns with the covariance H, so that solving for them gives draws with H^-1."""
        # Each vote picks a row of this table, which is far quicker than new noise. Every column of
        # the table has a mean of 0 and a variance of 1, so the covariance stays exact.
        half = rng.standard_normal((NOISE_ROWS // 2, width), np.float32).astype(self._dtype)
        table = np.vstack([half, -half]) / np.sqrt((half**2).mean(axis=0))
        picks = rng.integers(NOISE_ROWS, size=self._root.shape[1], dtype=np.uint32)
        root = SparseRows.of(self._root, self._dtype)
        return sparse_product(root._replace(columns=picks.take(root.columns)), table)

    def shares_left(self, rng: np.random.Generator) -> Floats:
        """For each row of the prior, its posterior variance as a share of its prior variance.

        For a large matrix this is Hutchinson's estimate, of which only sums are accurate.
        """
        root = self._prior.as_sparse(np.sqrt(self._precisions), self.size)
        if self.is_dense:
            probes = np.eye(self.size)
        else:
            count = MOST_PROBES if self.size * MOST_PROBES <= PROBED_NUMBERS else FEWEST_PROBES
            probes = (2.0 * rng.integers(2, size=(self.size, count)) - 1) / count**0.5
        solved = self.solve(root.T @ probes, 0.01 / probes.shape[1])
        return np.asarray(np.einsum("ij,ij->i", probes, root @ solved))

    @property
    def _dtype(self) -> Any:
        return np.float32 if self._flattest > SINGLE_DOWN_TO else np.float64

    @cached_property
    def _factor(self) -> Floats:
        return cholesky(self._matrix)

    @cached_property
    def _rows(self) -> Any:
        """A sparse R such that H = R' R."""
        parts = [design.as_sparse(np.sqrt(amounts), self.size) for design, amounts in self._parts]
        return vstack(parts, "csr").astype(self._dtype)

    @cached_property
    def _root(self) -> Any:
        return self._rows.T.tocsr()

    @cached_property
    def _sparse(self) -> SparseRows:
        return SparseRows.of(self._root @ self._rows, self._dtype)

    def _times(self, table: Any) -> Any:
        """Forming H pays only for many columns."""
        if table.ndim > 1 and table.shape[1] > FEWEST_PROBES:
            return sparse_product(self._sparse, table)
        if table.ndim > 1:
            return self._rows.T @ (self._rows @ table)
        product = np.zeros(self.size)
        for design, amounts in self._parts:
            add_column_sums(design, amounts * row_sums(design, table), product)
        return product
