from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from ordcore.solvers.privileged import newton, tiles
from ordcore.solvers.privileged.kernels import NEGLIGIBLE, score_kernel, slack_kernel
from ordcore.solvers.privileged.newton import empty_equations
from ordcore.solvers.privileged.solver import Neighbours


def clusters(sizes, spread, n_blank=0):
    """Shuffled rows in clusters that the RBF kernel of width 1 does not link."""
    rng = np.random.default_rng(0)
    rows = 50.0 * np.repeat(np.arange(len(sizes)), sizes)[:, None]
    rows = rows + spread * rng.normal(size=(len(rows), 2))
    return rng.permutation(np.vstack([rows, np.full((n_blank, 2), np.nan)]))


@pytest.mark.parametrize("seed", range(20))
def test_blocks_are_whole_tiles_and_hold_all_neighbours(seed):
    rng = np.random.default_rng(seed)
    rows = clusters(rng.choice([1, 1, 1, 2, 3, 8, 19], 15), 0.3, seed % 4)
    star = slack_kernel(rows, "rbf", 1.0)
    assert sorted(star.order) == list(range(len(rows)))
    assert not (star.bounds % 8).any() and (np.diff(star.bounds) > 0).all()
    outside = star.matrix - np.diag(np.diag(star.matrix))
    for start, stop in pairwise(star.bounds):
        outside[start:stop, start:stop] = 0
    assert np.abs(outside).max() <= NEGLIGIBLE


@pytest.mark.parametrize(
    ("sizes", "spread", "ranks"),
    [
        ([1] * 11, 1.0, []),
        ([38, 21, 1, 1, 1, 1], 1.5, [40, 24]),
        ([45, 40, 6, 1, 1, 1], 1e-3, [8, 8, 8]),
        ([tiles.LARGE + 5], 20.0, None),
        ([tiles.LARGE + 5, 400, 400], 1e-3, [8, 8, 8]),
    ],
)
def test_the_inverse_matches_numpy(sizes, spread, ranks):
    rows, gamma = clusters(sizes, spread, n_blank=3), 0.5
    if ranks is None:  # A chain, which makes one large block of full rank.
        rows[~np.isnan(rows[:, 0])] = np.arange(sizes[0])[:, None]
    star = slack_kernel(rows, "rbf", 1.0)
    known, size = np.flatnonzero(star.known), len(star.known)
    inverses = empty_equations(
        score_kernel(np.eye(len(rows), 1), "rbf", 1), star, gamma, 1
    ).inverses
    weight, by = np.random.default_rng(1).uniform(5, 50, (2, size))
    scratch, scaled = tiles.empty_squares(2, size)
    scratch[:], inverses.roots[:], scaled[:] = np.nan, np.nan, 0.0
    newton.invert(star, weight, inverses, 0, scratch)
    assert inverses.ranks[0].tolist() == ([tiles.LARGE + 8] if ranks is None else ranks)

    matrix, wanted = rbf_kernel(rows[star.order[known]], gamma=0.5), np.zeros((size, size))
    wanted[np.ix_(known, known)] = np.linalg.inv(matrix / gamma + np.diag(1 / weight[known]))
    product = np.empty(size)
    newton.multiply(inverses, 0, by, product)
    np.testing.assert_allclose(product, wanted @ by, rtol=1e-5, atol=1e-5)
    newton.add_scaled(inverses, 0, by / 50, scratch, scaled)
    wanted *= np.outer(by, by) / 50**2
    np.testing.assert_allclose(np.triu(scaled[:, :size]), np.triu(wanted), atol=1e-6)


def test_starts_come_from_points_that_differ_in_one_parameter():
    solved = Neighbours(2**20)
    for number, point in enumerate([(1, 1), (1, 2), (1, 3), (2, 4), (3, 5)]):
        solved.add(point, 1.0, np.full((4, 1, 1), float(number)))
    assert sorted(start.max() for start in solved.starts((1, 4), 1.0)) == [2, 3]
    assert not solved.starts((4, 6), 1.0)


def test_a_start_from_a_smaller_C_keeps_the_excess_summing_to_zero():
    solved, variables = Neighbours(2**20), np.ones((4, 1, 2))
    variables[:2, 0] = [0.2, 0.5], [1.3, 0.0]
    solved.add((1.0, "a"), 1.0, variables)
    same_share, same_alpha = solved.starts((10.0, "a"), 10.0)
    np.testing.assert_allclose(10 * same_alpha[0], same_share[0])
    assert same_alpha[:2].sum() == pytest.approx(same_share[:2].sum()) == 2


def test_old_solutions_are_forgotten_when_memory_is_short():
    variables = np.ones((4, 1, 1))
    solved = Neighbours(4 * variables.nbytes)
    for at in range(3):
        solved.add((at, at), 1.0, variables)
    assert [bool(solved.starts((at, at), 1.0)) for at in range(3)] == [False, True, True]
