"""The weighted Gram matrix of a tall, narrow matrix, which BLAS computes at half the speed.

A block of rows is transposed, so that each entry is a product of two contiguous columns. Nine
entries are summed at once, which uses each number that is loaded three times.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import add_outer_products

# With more columns than this, BLAS is the quicker.
NARROW = 48
# This many rows of a narrow matrix fit the first-level cache.
BLOCK = 128


@kernel
def add_narrow_gram(rows: Floats, weights: Floats, out: Floats) -> None:
    """The top left of `out` += sum of weights[i] * rows[i] rows[i]', in its lower triangle."""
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
