"""Cholesky factors, triangular solves and Gram matrices, by tiles of 8 by 8 numbers.

On a hundred or two rows this is two to three times as fast as LAPACK, which gets the large blocks.

Each function works on a block whose corner is [start, start]. Corners and sizes are multiples of
WIDTH. A symmetric matrix or its factor is held in the upper triangle, which Fortran sees as the
lower one. A `lower` block is square, and is zero to the right of its diagonal. Of those zeros, only
the ones in the diagonal's tiles are stored, unless the block is large.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.fortran import LOWER, PLAIN, RIGHT, TRANSPOSED, dpotrf, dsyrk, dtrsm
from ordcore.solvers.jit import in_place_kernel
from ordcore.solvers.privileged.lanes import (
    WIDTH,
    add_times,
    add_up,
    entry,
    load,
    store,
    times,
    zeros,
)

# Beyond this many columns LAPACK makes better use of the caches, and may have several threads.
LARGE = 768
# LAPACK takes a `lower` block in strips of this size, so as to skip most of its zeros.
STRIP = 128


def padded(size: int) -> int:
    return -(-size // WIDTH) * WIDTH


def empty_squares(count: int, size: int) -> Floats:
    """Matrices whose rows start on a cache line, and are an odd number of lines apart.

    With an even number, the entries of a column would compete for a few places in the cache.
    """
    rows = padded(size)
    columns = rows | WIDTH
    flat = np.empty(count * rows * columns + WIDTH)
    skip = -flat.ctypes.data // flat.itemsize % WIDTH
    return flat[skip : skip - WIDTH].reshape(count, rows, columns)


@in_place_kernel
def _add_tile(
    left: Floats, right: Floats, first: int, stop: int, i: int, j: int, scale: float, out: Floats
) -> None:
    """The tile at out[i, j] += scale * left' right, over their rows from `first` to `stop`."""
    for row in range(i, i + WIDTH, 4):
        a = b = c = d = zeros()
        for k in range(first, stop):
            values = load(right, (k, j))
            a = add_times(a, values, entry(left, (k, row)))
            b = add_times(b, values, entry(left, (k, row + 1)))
            c = add_times(c, values, entry(left, (k, row + 2)))
            d = add_times(d, values, entry(left, (k, row + 3)))
        store(out, (row, j), add_times(load(out, (row, j)), a, scale))
        store(out, (row + 1, j), add_times(load(out, (row + 1, j)), b, scale))
        store(out, (row + 2, j), add_times(load(out, (row + 2, j)), c, scale))
        store(out, (row + 3, j), add_times(load(out, (row + 3, j)), d, scale))


@in_place_kernel
def _substitute(factor: Floats, i: int, j: int, out: Floats) -> None:
    """Forward substitution within the tile at out[i, j]."""
    for row in range(WIDTH):
        values = load(out, (i + row, j))
        for k in range(row):
            values = add_times(values, load(out, (i + k, j)), -entry(factor, (i + k, i + row)))
        store(out, (i + row, j), times(values, 1.0 / entry(factor, (i + row, i + row))))


@in_place_kernel
def cholesky(matrix: Floats, diagonal: Floats, start: int, size: int, factor: Floats) -> None:
    """factor' factor = matrix + diag(diagonal).

    Where rounding spoils definiteness, the diagonal is raised just enough.
    """
    stop, lift, largest = start + size, 0.0, 1e-280
    for i in range(start, stop):
        largest = max(largest, matrix[i, i] + diagonal[i])
    while True:
        for i in range(start, stop):
            for j in range(i - i % WIDTH, stop, WIDTH):
                store(factor, (i, j), load(matrix, (i, j)))
            pivot = matrix[i, i] + diagonal[i]
            factor[i, i] = pivot + lift * (pivot if pivot > 0.0 else largest)
        if _factorise(factor, start, size) or lift > 1.0:
            return
        lift = max(1e-15, 30.0 * lift)


@in_place_kernel
def _factorise(factor: Floats, start: int, size: int) -> bool:
    """In place. Return whether the block was positive definite."""
    if size > LARGE:
        return dpotrf(LOWER, size, factor[start, start:], factor.shape[1]) == 0
    for i in range(start, start + size, WIDTH):
        for j in range(i, start + size, WIDTH):
            _add_tile(factor, factor, start, i, i, j, -1.0, factor)
        for row in range(i, i + WIDTH):
            pivot = entry(factor, (row, row))
            if not pivot > 0.0:
                return False
            values, inverse = load(factor, (row, i)), 1.0 / pivot
            for k in range(row + 1, i + WIDTH):
                by = -entry(factor, (row, k)) * inverse
                store(factor, (k, i), add_times(load(factor, (k, i)), values, by))
            store(factor, (row, i), times(values, np.sqrt(inverse)))
        for j in range(i + WIDTH, start + size, WIDTH):
            _substitute(factor, i, j, factor)
    return True


@in_place_kernel
def solve_forward(
    factor: Floats, start: int, rows: int, columns: int, lower: bool, block: Floats
) -> None:
    """block = factor'^-1 block."""
    if columns > LARGE:
        strip, apart = STRIP if lower else columns, factor.shape[1]
        for skip in range(0, columns, strip):
            m, n, at = min(strip, columns - skip), rows - skip, start + skip
            left, right = factor[at, at:], block[at, at:]
            dtrsm(RIGHT, LOWER, TRANSPOSED, PLAIN, m, n, 1.0, left, apart, right, block.shape[1])
        return
    for i in range(start, start + rows, WIDTH):
        stop = i + WIDTH if lower else start + columns
        for j in range(start, stop, WIDTH):
            _add_tile(factor, block, j if lower else start, i, i, j, -1.0, block)
        for j in range(start, stop, WIDTH):
            _substitute(factor, i, j, block)


@in_place_kernel
def add_gram(
    block: Floats, start: int, rows: int, columns: int, lower: bool, scale: float, out: Floats
) -> None:
    """out += scale * block' block. Any number of rows will do."""
    if columns > LARGE:
        strip, corner = STRIP if lower else rows, out[start, start:]
        for skip in range(0, rows, strip):
            n, k = min(skip + strip, rows) if lower else columns, min(strip, rows - skip)
            part = block[start + skip, start:]
            dsyrk(LOWER, PLAIN, n, k, scale, part, block.shape[1], 1.0, corner, out.shape[1])
        return
    for j in range(start, start + columns, WIDTH):
        for i in range(start, j + WIDTH, WIDTH):
            _add_tile(block, block, j if lower else start, start + rows, i, j, scale, out)


@in_place_kernel
def add_gram_product(
    block: Floats,
    start: int,
    rows: int,
    columns: int,
    lower: bool,
    scale: float,
    vector: Floats,
    out: Floats,
) -> None:
    """out += scale * block' block vector. Both vectors are used from `start`."""
    for i in range(start, start + rows, 4):
        stop = i + 4 if lower else start + columns
        a = b = c = d = zeros()
        for j in range(start, stop, WIDTH):
            values = load(vector, j)
            a = add_times(a, values, load(block, (i, j)))
            b = add_times(b, values, load(block, (i + 1, j)))
            c = add_times(c, values, load(block, (i + 2, j)))
            d = add_times(d, values, load(block, (i + 3, j)))
        by = scale * add_up(a), scale * add_up(b), scale * add_up(c), scale * add_up(d)
        for j in range(start, stop, WIDTH):
            values = load(out, j)
            for k in range(4):
                values = add_times(values, load(block, (i + k, j)), by[k])
            store(out, j, values)


@in_place_kernel
def cholesky_solve(factor: Floats, vector: Floats) -> None:
    """vector = (factor' factor)^-1 vector, for a factor that fills its matrix."""
    size = len(factor)
    for i in range(0, size, WIDTH):
        for row in range(i, i + WIDTH):
            value = entry(vector, row)
            for k in range(i, row):
                value -= entry(factor, (k, row)) * entry(vector, k)
            vector[row] = value * (1.0 / entry(factor, (row, row)))
        for j in range(i + WIDTH, size, WIDTH):
            values = load(vector, j)
            for k in range(WIDTH):
                values = add_times(values, load(factor, (i + k, j)), -entry(vector, i + k))
            store(vector, j, values)
    for i in range(size - WIDTH, -1, -WIDTH):
        for row in range(i + WIDTH - 1, i - 1, -1):
            values = zeros()
            for j in range(i + WIDTH, size, WIDTH):
                values = add_times(values, load(factor, (row, j)), load(vector, j))
            value = entry(vector, row) - add_up(values)
            for k in range(row + 1, i + WIDTH):
                value -= entry(factor, (row, k)) * entry(vector, k)
            vector[row] = value * (1.0 / entry(factor, (row, row)))
