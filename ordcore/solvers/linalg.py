"""Dense linear algebra for the kernels, on C-ordered arrays.

A symmetric matrix is held in its lower triangle, which Fortran sees as the upper one.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.fortran import PLAIN, UPPER, dpotrf, dpotri, dsymv, dsyrk
from ordcore.solvers.jit import in_place_kernel, kernel

# With more columns than this, BLAS gives a Gram matrix quicker.
NARROW = 48
# This many rows of a narrow matrix fit the first-level cache.
BLOCK = 128


@in_place_kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@in_place_kernel
def multiply(rows: Floats, vector: Floats, out: Floats) -> None:
    """out[i] = rows[i] . vector; longer vectors are used from their start."""
    for i in range(rows.shape[0]):
        total = 0.0
        for j in range(rows.shape[1]):
            total += rows[i, j] * vector[j]
        out[i] = total


@in_place_kernel
def add_rows(rows: Floats, amounts: Floats, out: Floats) -> None:
    """out += sum of amounts[i] * rows[i]."""
    for i in range(rows.shape[0]):
        amount = amounts[i]
        if amount != 0.0:
            for j in range(rows.shape[1]):
                out[j] += amount * rows[i, j]


@in_place_kernel
def longest_step(state: Floats, change: Floats) -> float:
    """The largest multiple of `change` that leaves no entry of the positive `state` below 0."""
    # Positive numbers are in the order of their bits, and only a maximum of integers vectorises.
    fastest = np.float64(1e-300).view(np.int64)
    for part in range(state.shape[0]):
        for k in range(state.shape[1]):
            rate = -change[part, k] / state[part, k]
            fastest = max(fastest, np.float64(rate if rate > 0.0 else 0.0).view(np.int64))
    return float(1.0 / np.int64(fastest).view(np.float64))


@kernel
def add_outer_products(rows: Floats, weights: Floats, out: Floats) -> None:
    """The top left of `out` += sum of weights[i] * rows[i] rows[i]', in its lower triangle."""
    n_rows, width = rows.shape
    block = np.empty((min(n_rows, 256), width))
    count = 0
    for i in range(n_rows if width else 0):
        if weights[i] != 0.0:
            root = np.sqrt(weights[i])
            for j in range(width):
                block[count, j] = root * rows[i, j]
            count += 1
        if count == 256 or i == n_rows - 1:
            dsyrk(UPPER, PLAIN, width, count, 1.0, block, width, 1.0, out, out.shape[1])
            count = 0


@kernel
def cholesky(matrix: Floats) -> Floats:
    """The lower factor. Where rounding spoils definiteness, the diagonal is raised just enough."""
    n, largest = len(matrix), 1e-280
    for j in range(n):
        largest = max(largest, matrix[j, j])
    lift = 0.0
    while True:
        factor = matrix.copy()
        for j in range(n):
            factor[j, j] += lift * (matrix[j, j] if matrix[j, j] > 0.0 else largest)
        if dpotrf(UPPER, n, factor, n) == 0 or lift > 1.0:
            return factor
        lift = max(1e-15, 30.0 * lift)


@kernel
def cholesky_solve(factor: Floats, right: Floats) -> Floats:
    solution = right.copy()
    for i in range(len(factor)):
        total = 0.0
        for j in range(i):
            total += factor[i, j] * solution[j]
        solution[i] = (solution[i] - total) / factor[i, i]
    for i in range(len(factor) - 1, -1, -1):
        value = solution[i] / factor[i, i]
        solution[i] = value
        for j in range(i):
            solution[j] -= value * factor[i, j]
    return solution


@in_place_kernel
def invert_factored(factor: Floats) -> None:
    """Turn a Cholesky factor into the lower triangle of its matrix's inverse."""
    dpotri(UPPER, len(factor), factor, len(factor))


@kernel
def symmetric_product(matrix: Floats, vector: Floats) -> Floats:
    n, product = len(vector), np.zeros(len(vector))
    if n:
        dsymv(UPPER, n, 1.0, matrix, n, vector, 1, 1.0, product, 1)
    return product


@kernel
def add_narrow_gram(rows: Floats, weights: Floats, out: Floats) -> None:
    """The top left of `out` += sum of weights[i] * rows[i] rows[i]', in its lower triangle.

    BLAS does this at half the speed for a tall, narrow matrix. Here a block of rows is transposed,
    so that each entry is a product of two contiguous columns. Nine entries are summed at once,
    which uses each number that is loaded three times.
    """
    n_rows, width = rows.shape
    if width > NARROW:
        add_outer_products(rows, weights, out)
        return
    padded = (width + 2) // 3 * 3
    # Rows a little longer than a power of two do not compete for the same lines of the cache.
    columns, total = np.zeros((padded, BLOCK + 8)), np.zeros((padded, padded))
    for start in range(0, n_rows, BLOCK):
        count = min(BLOCK, n_rows - start)
        for i in range(count):
            root, row = np.sqrt(weights[start + i]), rows[start + i]
            for j in range(width):
                columns[j, i] = root * row[j]
        for a in range(0, padded, 3):
            for b in range(0, a + 1, 3):
                s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
                for i in range(count):
                    a0, a1, a2 = columns[a, i], columns[a + 1, i], columns[a + 2, i]
                    b0, b1, b2 = columns[b, i], columns[b + 1, i], columns[b + 2, i]
                    s00, s01, s02 = s00 + a0 * b0, s01 + a0 * b1, s02 + a0 * b2
                    s10, s11, s12 = s10 + a1 * b0, s11 + a1 * b1, s12 + a1 * b2
                    s20, s21, s22 = s20 + a2 * b0, s21 + a2 * b1, s22 + a2 * b2
                for at, each in enumerate((s00, s01, s02, s10, s11, s12, s20, s21, s22)):
                    total[a + at // 3, b + at % 3] += each
    for a in range(width):
        for b in range(a + 1):
            out[a, b] += total[a, b]
