"""The threshold solver's kernels, each against a plain statement of what it computes."""

import numpy as np
import pytest
from scipy.special import expit, log_expit

from ordcore.solvers.linalg import add_narrow_gram
from ordcore.solvers.link.likelihood import Labels, likelihood_model, logistic_loss
from ordcore.solvers.threshold.finishing import objective, working_set
from ordcore.solvers.threshold.hinges import (
    advance,
    pair_band,
    pair_gradient,
    ranked,
    smoothed_pass,
)
from ordcore.solvers.threshold.problem import Problem, make_terms
from ordcore.solvers.threshold.solver import solve
from ordcore.solvers.threshold.visited import Visited


@pytest.mark.parametrize("width", [0, 1, 2, 3, 20, 48, 49])
@pytest.mark.parametrize("n", [0, 1, 128, 301])
def test_gram_matrix(n, width):
    rng = np.random.default_rng(0)
    rows, weights, out = rng.normal(size=(n, width)), rng.random(n), np.ones((width + 2,) * 2)
    expected = out.copy()
    expected[:width, :width] += np.tril(rows.T * weights @ rows)
    add_narrow_gram(rows, weights, out)
    np.testing.assert_allclose(out, expected, rtol=0, atol=1e-12)


def test_logistic_loss_keeps_its_digits_in_both_tails():
    x = np.concatenate([np.linspace(-699, 699, 2001), np.linspace(-3, 3, 2001), [1e-300]])
    slope, curvature = np.empty((2, len(x)))
    # Reading one term off a long sum also exercises the vectorised loop.
    values = [logistic_loss(x, 1.0 * (x == at), slope, curvature) for at in x[1::7]]
    counts = np.array([(x == at).sum() for at in x[1::7]])
    np.testing.assert_allclose(values, -counts * log_expit(-x[1::7]), rtol=2e-13)
    logistic_loss(x, np.ones(len(x)), slope, curvature)
    np.testing.assert_allclose(slope, expit(x), rtol=2e-13)
    np.testing.assert_allclose(curvature, expit(x) * expit(-x), rtol=2e-13)
    np.testing.assert_allclose(slope[2001:], expit(x[2001:]), rtol=2e-15)


@pytest.mark.parametrize(
    ("x", "expected"),
    [(-np.inf, (0, 0, 0)), (-1e9, (0, 0, 0)), (1e9, (1e9, 1, 0)), (np.inf, (np.inf, 1, 0))],
)
def test_logistic_loss_far_from_zero(x, expected):
    slope, curvature = np.empty((2, 1))
    assert (
        logistic_loss(np.array([x]), np.ones(1), slope, curvature),
        *slope,
        *curvature,
    ) == expected
    assert np.isnan(logistic_loss(np.array([np.nan]), np.ones(1), slope, curvature))


@pytest.mark.parametrize(("n", "n_grades"), [(50, 2), (5000, 5)])
def test_likelihood_and_its_derivatives(n, n_grades):
    rng = np.random.default_rng(0)
    items, weight = rng.normal(size=(n + 3, 3)), rng.random(n)
    labels = Labels(rng.integers(n_grades, size=n), weight, n_grades)
    z = np.append(rng.normal(size=3), np.cumsum(0.3 + rng.random(n_grades - 1) * 2) - 2)
    value, gradient, hessian = likelihood_model(items, labels, z)
    edges, scores = np.r_[-np.inf, z[3:], np.inf], items[:n] @ z[:3]
    chance = expit(edges[labels.grade + 1] - scores) - expit(edges[labels.grade] - scores)
    assert value == pytest.approx(-weight @ np.log(chance), rel=1e-12)
    for j, step in enumerate(1e-5 * np.eye(len(z))):
        up, down = (likelihood_model(items, labels, at) for at in (z + step, z - step))
        assert gradient[j] == pytest.approx((up[0] - down[0]) / 2e-5, rel=1e-6)
        np.testing.assert_allclose(hessian[j:, j], (up[1] - down[1])[j:] / 2e-5, atol=1e-7 * n)
    if n_grades > 2:
        assert likelihood_model(items, labels, np.append(z[:3], z[:2:-1]), False)[0] == np.inf


def test_advancing_equals_a_new_pass():
    rng = np.random.default_rng(0)
    terms = make_terms(*rng.integers(40, size=(2, 500)), rng.random(500))
    scores, shift = rng.normal(size=(2, 40))
    slack, before = smoothed_pass(terms, scores, 0.5)
    change = shift[terms.second] - shift[terms.first]
    gained, inside = advance(terms, slack, change, 0.3, 0.5, 0.2, 40)
    expected_slack, after = smoothed_pass(terms, scores + 0.3 * shift, 0.2)
    np.testing.assert_allclose(slack, expected_slack, atol=1e-14)
    np.testing.assert_allclose(before + gained, after, atol=1e-12)
    assert inside.tolist() == np.flatnonzero(np.abs(slack) <= 0.2).tolist()


@pytest.mark.parametrize("width", [0.25, 0.3, 50.0])
def test_pairs_equal_their_list_even_with_tied_scores(width):
    rng = np.random.default_rng(0)
    labels = Labels(rng.integers(4, size=60), rng.random(60), 4)
    scores = rng.integers(12, size=60) / 4
    high, low = np.nonzero(labels.grade[:, None] > labels.grade)
    listed = make_terms(high, low, 2 * labels.weight[high] * labels.weight[low])
    slack, gradient = smoothed_pass(listed, scores, width)
    in_order = ranked(labels, scores)
    value, found = pair_gradient(in_order, 2.0, width, True)
    assert value == pytest.approx(listed.cost @ (slack * (slack > width)))
    np.testing.assert_allclose(found, gradient, atol=1e-10)
    inside = set(zip(high[abs(slack) <= width], low[abs(slack) <= width], strict=True))
    for limit in (0, 20, 10_000):
        first, second, _, count = pair_band(in_order, 2.0, width, limit)
        sample = set(zip(first, second, strict=True))
        assert count == len(inside) and len(sample) == min(count, limit) and sample <= inside


def two_families(first_weight, second_weight):
    rng = np.random.default_rng(0)
    items, labels = rng.normal(size=(200, 3)), Labels(np.arange(2), np.ones(2), 2)
    first, second = rng.integers(200, size=(2, 2, 2000))
    terms = []
    for axis, weight in enumerate((first_weight, second_weight)):
        up = items[first[axis], axis] - items[second[axis], axis] > rng.normal(size=2000)
        pair = np.where(up, [first[axis], second[axis]], [second[axis], first[axis]])
        terms.append(make_terms(*pair, np.full(2000, weight)))
    return Problem(items, 1.0, np.zeros(0), tuple(terms), labels, 0.0, False)


def test_the_best_earlier_solution_is_the_start():
    visited = Visited()
    earlier = [
        solve(two_families(*weights), 1e-6, 5.0, None, visited).variables
        for weights in ((1, 10), (10, 1), (1e-4, 1e-4))
    ]
    for weights, is_familiar in (((100, 1000), True), ((30, 1), False), ((1e-5, 1e-5), False)):
        problem = two_families(*weights)
        start, novelty = visited.best(problem, earlier[-1])
        assert objective(problem, start) == min(objective(problem, z) for z in earlier)
        assert (novelty < 1e-3) == is_familiar


def test_ties_far_from_the_kink_stay_out_of_the_working_set():
    problem = two_families(1, 1)
    terms = working_set(problem, np.zeros(3), np.zeros(200), 100, 0.01)
    assert len(terms.cost) == 0 and terms.outside_value == pytest.approx(4000)
