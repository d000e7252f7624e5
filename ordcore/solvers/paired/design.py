"""A sparse matrix with the same few entries in every row, such as +1 and -1 for a vote's items."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.jit import kernel

Numbers = NDArray[np.floating]
# So many rows stay in the cache between passes.
BLOCK = 1024


class Design(NamedTuple):
    """Row i has `values[k, i]` in the column `columns[k, i]`, for each k."""

    columns: Indices
    values: Floats

    @classmethod
    def of(cls, n_rows: int, entries: list[tuple[Any, Any]]) -> "Design":
        """Each entry has its columns and values. One number stands for all the rows."""
        design = cls(np.empty((len(entries), n_rows), np.uint32), np.empty((len(entries), n_rows)))
        for at, (columns, values) in enumerate(entries):
            design.columns[at], design.values[at] = columns, values
        return design

    def part(self, entries: slice) -> "Design":
        return Design(self.columns[entries], self.values[entries])

    def as_sparse(self, factors: Floats, n_columns: int) -> csr_array:
        """With each row times its factor."""
        width, n_rows = self.columns.shape
        values, starts = (self.values * factors).T.ravel(), np.arange(n_rows + 1) * width
        matrix = csr_array((values, self.columns.T.flatten(), starts), (n_rows, n_columns))
        matrix.eliminate_zeros()
        return matrix


def row_sums(design: Design, vector: Floats, squared: bool = False) -> Floats:
    """The matrix times the vector. With `squared`, each entry of the matrix is squared first."""
    sums = np.zeros(design.columns.shape[1])
    _add_row_sums(*design, vector, sums, squared)
    return sums


def add_column_sums(design: Design, amounts: Floats, out: Floats, squared: bool = False) -> None:
    """As `row_sums`, for the transpose."""
    _add_column_sums(*design, amounts, out, squared)


# A kernel with a default would be compiled twice: with that argument, and without.
@kernel
def _add_row_sums(
    columns: Indices, values: Floats, vector: Floats, out: Floats, squared: bool
) -> None:
    for k in range(len(columns)):
        for i in range(len(out)):
            out[i] += values[k, i] * (values[k, i] if squared else 1.0) * vector[columns[k, i]]


@kernel
def _add_column_sums(
    columns: Indices, values: Floats, amounts: Floats, out: Floats, squared: bool
) -> None:
    for i in range(len(amounts)):
        for k in range(len(columns)):
            out[columns[k, i]] += amounts[i] * values[k, i] * (values[k, i] if squared else 1.0)


@kernel
def add_gram(design: Design, weights: Floats, out: Floats) -> None:
    """Add half of design' diag(weights) design, such that out + out' has the whole."""
    columns, values = design
    for start in range(0, len(weights), BLOCK):
        amounts = weights[start : start + BLOCK]
        for k in range(len(columns)):
            for other in range(k + 1):
                rows, left, share = columns[k, start:], values[k, start:], 1 - 0.5 * (other == k)
                places, right = columns[other, start:], values[other, start:]
                for i in range(len(amounts)):
                    out[rows[i], places[i]] += share * amounts[i] * left[i] * right[i]


class SparseRows(NamedTuple):
    """Any matrix, in the compressed sparse row format."""

    starts: Indices
    columns: Indices
    values: Numbers

    @classmethod
    def of(cls, matrix: Any, dtype: Any) -> "SparseRows":
        starts, columns = (each.astype(np.uint32) for each in (matrix.indptr, matrix.indices))
        return cls(starts, columns, matrix.data.astype(dtype))


@kernel
def sparse_product(matrix: SparseRows, table: Numbers) -> Numbers:
    """Four entries of a row are taken at a time, to save loads and stores."""
    starts, columns, values = matrix
    out = np.zeros((len(starts) - 1, table.shape[1]), table.dtype)
    for i in range(len(out)):
        k, end = np.int64(starts[i]), np.int64(starts[i + 1])
        while k + 4 <= end:
            a, b, c, e = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
            p, q, r, s = values[k], values[k + 1], values[k + 2], values[k + 3]
            for d in range(out.shape[1]):
                out[i, d] += p * table[a, d] + q * table[b, d] + r * table[c, d] + s * table[e, d]
            k += 4
        for rest in range(k, end):
            a, p = columns[rest], values[rest]
            for d in range(out.shape[1]):
                out[i, d] += p * table[a, d]
    return out
