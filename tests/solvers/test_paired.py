import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from ordcore.solvers.paired import precision
from ordcore.solvers.paired.answers import (
    Answers,
    Factors,
    end_derivatives,
    fit_factors,
    log_chances,
)
from ordcore.solvers.paired.belief_propagation import sweep
from ordcore.solvers.paired.design import Design
from ordcore.solvers.paired.duel_ridge import fit_blend, fit_features
from ordcore.solvers.paired.duels import BLOCK, Duels, duel_derivatives, duel_loss
from ordcore.solvers.paired.features import interpolate
from ordcore.solvers.paired.precision import Precision
from ordcore.solvers.series import exp_minus, log


def small_duels():
    rng = np.random.default_rng(0)
    features, (first, second) = (
        rng.normal(size=(60, 3)),
        rng.integers(60, size=(2, 500)).astype(np.uint32),
    )
    won = rng.random(500) < expit((features[first] - features[second]) @ [1, -1, 0])
    return features - features.mean(axis=0), Duels(
        first, second, won * 1.0, np.ones(500), np.zeros(500)
    )


def test_the_ridge_solvers_agree_with_others():
    features, duels = small_duels()
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(
        duels.leads(features), duels.won
    )
    ours = fit_features(features, 2 * np.eye(3), duels, np.zeros(3))
    values = [
        duel_loss(duels, features @ coef) + coef @ coef for coef in (ours.coef, theirs.coef_[0])
    ]
    assert values[0] == pytest.approx(values[1], rel=1e-3)


@pytest.mark.parametrize("signs", [[1], [1, -1, 1], [1, 1, 1], [-1, -1]])
def test_a_blend_has_the_best_weights_that_are_not_negative(signs):
    features, duels = small_duels()
    columns = (features @ [[1, 0.5, 0], [0, -1, 0.3], [0.2, 0, 1]])[:, : len(signs)] * signs
    best = minimize(
        lambda at: duel_loss(duels, columns @ at),
        np.ones(len(signs)),
        bounds=[(0, None)] * len(signs),
    )
    np.testing.assert_allclose(fit_blend(columns, duels)[0], best.x, atol=0.02)


def test_a_fit_within_groups_extrapolates_less_between_them_than_the_optimum():
    first = np.arange(300, dtype=np.uint32)
    second, spreads = first - first % 3 + (first + 1) % 3, []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        quality, of_groups = rng.normal(size=300), rng.normal(size=(100, 60)).repeat(3, axis=0)
        useless = of_groups + rng.normal(size=(300, 60)) * np.geomspace(0.02, 1, 60)
        features = np.column_stack([quality, useless - useless.mean(axis=0)])
        won = quality[first] - quality[second] + rng.logistic(size=300) > 0
        duels = Duels(first, second, won * 1.0, np.ones(300), np.zeros(300))
        ours = fit_features(features, 0.01 * np.eye(61), duels, np.zeros(61)).coef
        optimum = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky")
        theirs = optimum.fit(duels.leads(features), won).coef_[0]
        spreads.append((features @ ours).std() / (features @ theirs).std())
    assert max(spreads) < 0.6  # A converged fit has over 0.9.


def test_held_out_scores_follow_real_refits():
    features, duels = small_duels()
    fit = fit_features(features, np.eye(3), duels, np.zeros(3))
    refits = [
        features[item]
        @ LogisticRegression(fit_intercept=False, tol=1e-10)
        .fit(rest.leads(features), rest.won)
        .coef_[0]
        for item in range(60)
        for rest in [duels.where((duels.first != item) & (duels.second != item))]
    ]
    scores = features @ fit.coef
    assert np.abs(fit.held_out - refits).mean() < 0.8 * np.abs(scores - refits).mean()


def test_belief_propagation_is_exact_on_a_tree():
    rng = np.random.default_rng(0)
    first, second = np.array([[0, 2, 1, 4], [1, 1, 3, 3]], np.uint32)
    prior, factors = rng.dirichlet(np.ones(4), 5), rng.random((4, 3))
    received, messages = np.zeros((5, 4)), np.zeros((4, 2, 4))
    for _ in range(40):
        relations = sweep(first, second, factors, np.log(prior), received, messages)
    grades = np.indices([4] * 5).reshape(5, -1)
    relation = 1 - np.sign(grades[first] - grades[second])
    by_pair = np.take_along_axis(factors, relation, axis=1)
    joint = np.take_along_axis(prior, grades, axis=1).prod(axis=0) * by_pair.prod(axis=0)
    exact = [np.bincount(row, joint) / joint.sum() for row in grades]
    np.testing.assert_allclose(softmax(np.log(prior) + received, axis=1), exact, atol=1e-9)
    without = np.bincount(relation[2], joint / by_pair[2])
    np.testing.assert_allclose(relations[2], without / without.sum(), atol=1e-9)


def test_the_duels_passes_agree_with_numpy_beyond_one_block():
    rng, n = np.random.default_rng(0), 2 * BLOCK + 7
    first, second = rng.integers(50, size=(2, n), dtype=np.uint32)
    duels = Duels(first, second, rng.random(n), rng.random(n), rng.normal(size=n))
    scores = 10 * rng.normal(size=50)
    leads = duels.leads(scores) + duels.offset
    loss = duels.weight @ (np.logaddexp(0, leads) - duels.won * leads)
    assert duel_loss(duels, scores) == pytest.approx(loss, rel=1e-13)
    gradient, _, curvature = duel_derivatives(duels, scores)
    force = duels.weight * (expit(leads) - duels.won)
    np.testing.assert_allclose(gradient, force @ duels.leads(np.eye(50)), atol=1e-12)
    np.testing.assert_allclose(curvature, duels.weight * expit(leads) * expit(-leads), atol=1e-15)


def test_reversed_duels_give_the_very_same_digits():
    rng, (_, duels) = np.random.default_rng(0), small_duels()
    scores, backwards = 10 * rng.normal(size=60), duels._replace(won=1 - duels.won)
    assert duel_loss(backwards, -scores) == duel_loss(duels, scores)
    gradient, diagonal, _ = duel_derivatives(duels, scores)
    np.testing.assert_array_equal(duel_derivatives(backwards, -scores)[:2], [-gradient, diagonal])


def test_the_series_agree_with_the_c_library():
    for x in np.exp(np.linspace(-30, 6.5, 500)):
        assert exp_minus(x) == pytest.approx(np.exp(-x), rel=1e-13, abs=0)
        assert log(x) == pytest.approx(np.log(x), rel=1e-14)
    assert (exp_minus(0.0), exp_minus(np.inf), log(1.0)) == (1.0, 0.0, 0.0)


def test_interpolation_is_numpys_even_on_repeated_knots():
    rng = np.random.default_rng(0)
    knots, values = np.sort(rng.integers(6, size=(5, 8))) * 1.0, rng.normal(size=(5, 8))
    X = rng.integers(-4, 28, size=(200, 5)) / 4
    expected = [np.interp(*each) for each in zip(X.T, knots, values, strict=True)]
    np.testing.assert_allclose(interpolate(X, knots, values).T, expected, atol=1e-14)


def chain(stiffness):
    """The precision of 30 items that each meet the next, and the same as a dense matrix."""
    votes = Design.of(29, [(np.arange(29), 1.0), (np.arange(1, 30), -1.0)])
    prior, links = Design.of(30, [(np.arange(30), 1.0)]), np.diff(np.eye(30), axis=0)
    exact = stiffness * links.T @ links + 0.09 * np.eye(30)
    return Precision(votes, np.full(29, stiffness), prior, np.full(30, 0.09)), exact


@pytest.mark.parametrize("stiffness", [1.0, 1e6])
@pytest.mark.parametrize("most_dense", [0, 30])
def test_a_precision_solves_and_draws_as_its_dense_inverse_does(monkeypatch, stiffness, most_dense):
    monkeypatch.setattr(precision, "MAX_DENSE", most_dense)
    (ours, exact), rng = chain(stiffness), np.random.default_rng(0)
    inverse, right = np.linalg.inv(exact), rng.normal(size=30)
    np.testing.assert_allclose(ours.solve(right, 1e-12), inverse @ right, atol=1e-5)
    draws = np.hstack([ours.solve(ours.noise(128, rng), 0.01) for _ in range(100)])
    np.testing.assert_allclose(np.cov(draws), inverse, atol=0.05 * inverse.max())
    assert ours.shares_left(rng).sum() == pytest.approx(0.09 * np.trace(inverse), abs=0.5)


@pytest.mark.parametrize("answer", [(0.5, np.inf, 1.0), (-0.7, 0.7, 1.0), (0.7, 2.0, 1.0)])
@pytest.mark.parametrize("variance", [0.0, 1.0])
def test_a_votes_factor_has_the_derivatives_of_quadrature(answer, variance):
    answers, factors = Answers(*np.array(answer)[:, None]), Factors(*np.zeros((3, 1)))
    (low, high, _), variances = answer, np.array([variance])
    fit_factors(answers, np.array([0.3]), variances, np.zeros(1), factors)
    normal = np.linspace(-6, 6, 1201)

    def mean_of(function, lead, high=high):
        leads = lead + variance**0.5 * normal
        return softmax(-0.5 * normal**2) @ function(expit(leads - low) - expit(leads - high))

    below, here, above = (mean_of(np.log, 0.3 + step) for step in (-1e-3, 0, 1e-3))
    allowed = 0.015 * variance + 1e-5
    assert factors.residual == pytest.approx((above - below) / 2e-3, abs=allowed)
    assert factors.precision == pytest.approx((2 * here - above - below) / 1e-6, abs=allowed)
    wider = (mean_of(np.log, 0.3, high + 1e-6) - here) / 1e-6
    ends, one = np.zeros((1, 6)), np.ones(1)
    end_derivatives(answers, 0.3 * one, variances, 0 * one, one, np.zeros(1, np.uint32), ends)
    assert ends[0, 2] + ends[0, 4] == pytest.approx(wider, abs=allowed)
    ours = log_chances(answers, np.array([0.3]), variances)
    assert ours == pytest.approx(np.log(mean_of(np.asarray, 0.3)), abs=3 * allowed)
