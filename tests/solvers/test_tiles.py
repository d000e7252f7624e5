import numpy as np
import pytest
from scipy import linalg

from ordcore.solvers.privileged import tiles

# The last size goes to LAPACK.
BLOCKS = [(0, 8), (16, 40), (8, tiles.LARGE + 8)]


def square_with(block, start, size):
    """NaN outside the block, so that a stray read shows in the result."""
    square = tiles.empty_squares(1, start + size + 8)[0]
    square[:] = np.nan
    square[start : start + block.shape[0], start : start + block.shape[1]] = block
    return square


def assert_holds(square, block, start, part=np.asarray):
    inside = square[start : start + block.shape[0], start : start + block.shape[1]]
    np.testing.assert_allclose(part(inside), part(block), atol=1e-10)
    inside[:] = np.nan
    assert np.isnan(square).all()


def definite(size):
    rows = np.random.default_rng(0).normal(size=(size, size))
    return rows @ rows.T / size + np.eye(size)


def some_block(size, lower):
    block = np.random.default_rng(1).normal(size=(size if lower else min(size, 24), size))
    return np.tril(block) if lower else block


@pytest.mark.parametrize(("start", "size"), BLOCKS)
def test_cholesky_matches_scipy(start, size):
    matrix, diagonal = definite(size), np.linspace(0, 1, start + size)
    factor = square_with(np.empty((0, 0)), start, size)
    tiles.cholesky(square_with(matrix, start, size), diagonal, start, size, factor)
    assert_holds(factor, linalg.cholesky(matrix + np.diag(diagonal[start:])), start, np.triu)


@pytest.mark.parametrize("size", [size for _, size in BLOCKS])
def test_a_singular_matrix_is_lifted_just_enough(size):
    factor = np.zeros((size, size))
    tiles.cholesky(np.ones((size, size)), np.zeros(size), 0, size, factor)
    assert np.diag(factor).min() > 0
    np.testing.assert_allclose(np.triu(factor).T @ np.triu(factor), 1, atol=1e-10)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(("start", "size"), BLOCKS)
def test_forward_solve_matches_scipy(start, size, lower):
    block = some_block(size, lower)
    factor, square = linalg.cholesky(definite(len(block))), square_with(block, start, size)
    tiles.solve_forward(square_with(factor, start, size), start, len(block), size, lower, square)
    assert_holds(square, linalg.solve_triangular(factor, block, trans="T"), start)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(("start", "size"), BLOCKS)
def test_gram_matrices_and_their_products_match_numpy(start, size, lower):
    block, before = some_block(size, lower), definite(size)
    square, out = square_with(block, start, size), square_with(before, start, size)
    tiles.add_gram(square, start, len(block), size, lower, -0.5, out)
    assert_holds(out, before - 0.5 * block.T @ block, start, np.triu)
    vector, product = np.linspace(-1, 1, start + size), np.ones(start + size)
    tiles.add_gram_product(square, start, len(block), size, lower, 2.0, vector, product)
    wanted = np.append(np.zeros(start), 2 * block.T @ (block @ vector[start:]))
    np.testing.assert_allclose(product, 1 + wanted, atol=1e-9)


@pytest.mark.parametrize("size", [8, 40])
def test_cholesky_solve_matches_numpy(size):
    matrix, vector = definite(size), np.linspace(-1, 1, size)
    wanted = np.linalg.solve(matrix, vector)
    tiles.cholesky_solve(np.ascontiguousarray(linalg.cholesky(matrix)), vector)
    np.testing.assert_allclose(vector, wanted, atol=1e-12)
