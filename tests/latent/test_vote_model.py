"""The model of votes, against other solvers and against the exact posterior."""

import choix
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.simulated import random_pairs
from ordcore import Comparisons
from ordcore.latent import posterior
from ordcore.latent.fit import MAX_ROUNDS
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.merged_votes import merge_votes
from ordcore.latent.terms import CONTROLS, SCORES, SIDE
from ordcore.solvers.paired import precision


def merged(n_items, first, second, outcome=None, **keywords):
    ids = [f"{item:04}" for item in range(n_items)]
    return merge_votes(
        Comparisons(np.empty((n_items, 0)), first, second, outcome, ids=ids, **keywords)
    )


def draw(n_items, n_votes, seed=0, spread=1.5):
    """True scores, pairs, and what the rater perceived of each lead."""
    rng = np.random.default_rng(seed)
    true, (first, second) = spread * rng.normal(size=n_items), random_pairs(n_items, n_votes, rng)
    return true, first, second, true[first] - true[second] + rng.logistic(size=n_votes)


def test_the_plain_model_is_that_of_choix():
    _, first, second, felt = draw(30, 300)
    wins = np.where(felt > 0, [first, second], [second, first]).T.tolist()
    ours = fit_votes(merged(30, first, second, np.sign(felt)), is_plain=True).scores
    np.testing.assert_allclose(ours, choix.opt_pairwise(30, wins, alpha=0.5, tol=1e-9), atol=1e-4)


@pytest.mark.parametrize("most_dense", [0, 600])
def test_sides_controls_features_and_cohorts_are_those_of_logistic_regression(
    monkeypatch, most_dense
):
    monkeypatch.setattr(precision, "MAX_DENSE", most_dense)
    (_, first, second, felt), rng = draw(60, 800), np.random.default_rng(1)
    features, cohort = rng.normal(size=(60, 2)), np.arange(60) % 3
    rater, length = rng.integers(3, size=800), rng.normal(size=800)
    length /= np.sqrt(np.mean(length**2))
    won = felt + 0.5 + 0.7 * length > 0
    of_items = np.column_stack([np.eye(60), 2 * np.eye(3)[cohort], 5 * features])
    others = np.column_stack([2 * np.ones(800), 0.1**0.5 * np.eye(3)[rater], 5 * length])
    design = np.column_stack([of_items[first] - of_items[second], others])
    theirs = LogisticRegression(fit_intercept=False, tol=1e-12, solver="newton-cholesky").fit(
        design, won
    )
    keywords = {"rater": rater, "sided": True, "controls": {"length": length}, "cohorts": cohort}
    ours = fit_votes(merged(60, first, second, 2 * won - 1, **keywords), features, is_plain=True)
    coef, expected = theirs.coef_[0], of_items @ theirs.coef_[0, :65]
    np.testing.assert_allclose(ours.scores, expected - expected.mean(), atol=1e-4)
    np.testing.assert_allclose(ours.side_biases(), 2 * coef[65] + 0.1**0.5 * coef[66:69], atol=1e-4)
    assert ours.values(CONTROLS) == pytest.approx(5 * coef[-1], abs=1e-4)
    curvature = theirs.predict_proba(design).prod(axis=1)
    covariance = np.linalg.inv((design.T * curvature) @ design + np.eye(70))
    assert ours.covariance(SIDE).item() == pytest.approx(4 * covariance[65, 65], rel=2e-3)
    assert ours.covariance(CONTROLS).item() == pytest.approx(25 * covariance[-1, -1], rel=2e-3)


def test_with_many_votes_ties_and_strengths_give_the_maximum_of_the_ordinal_likelihood():
    _, first, second, felt = draw(6, 20_000)
    strength = np.digitize(np.abs(felt), [0.5, 2.0, 3.0])
    answer = 3 + strength * np.sign(felt).astype(int)

    def loss(at):
        cuts = np.exp(at[6:]).cumsum()
        edges, lead = np.r_[-np.inf, -cuts[::-1], cuts, np.inf], at[first] - at[second]
        return -np.log(expit(lead - edges[answer]) - expit(lead - edges[answer + 1])).mean()

    best = minimize(loss, np.zeros(9), tol=1e-10).x
    ours = fit_votes(merged(6, first, second, np.sign(answer - 3), strength=strength))
    np.testing.assert_allclose(ours.scores, best[:6] - best[:6].mean(), atol=0.005)
    np.testing.assert_allclose(ours.fit.cuts.typical()[0], np.exp(best[6:]).cumsum(), atol=0.005)


def test_with_few_votes_scores_and_errors_are_near_those_of_the_exact_posterior():
    _, first, second, felt = draw(5, 30, seed=1)
    ours = fit_votes(merged(5, first, second, np.sign(felt)))
    spread = ours.fit.variances.of_term[SCORES] ** 0.5
    draws = np.random.default_rng(0).normal(0, spread, (400_000, 5))
    draws -= draws.mean(axis=1, keepdims=True)
    chance = softmax(log_expit((draws[:, first] - draws[:, second]) * np.sign(felt)).sum(axis=1))
    mean = chance @ draws
    np.testing.assert_allclose(ours.scores, mean, atol=0.06)
    errors = np.sqrt(ours.posterior(1).variances)
    np.testing.assert_allclose(errors, np.sqrt(chance @ (draws - mean) ** 2), rtol=0.07)


@pytest.mark.parametrize("most_exact", [0, 600])
def test_a_large_fit_and_its_errors_are_near_those_of_the_dense_one(monkeypatch, most_exact):
    _, first, second, felt = draw(200, 800)
    votes = merged(200, first, second, np.sign(felt + 0.5), sided=True)
    exact = fit_votes(votes)
    errors = np.sqrt(exact.posterior(1).variances)
    monkeypatch.setattr(precision, "MAX_DENSE", 0)
    monkeypatch.setattr(posterior, "MAX_EXACT", most_exact)
    ours = fit_votes(votes)
    np.testing.assert_allclose(ours.scores, exact.scores, atol=0.03)
    np.testing.assert_allclose(np.sqrt(ours.posterior(200).variances), errors, rtol=0.06)


def test_a_probability_counts_as_that_share_of_a_win():
    true, first, second, _ = draw(8, 4000)
    ours = fit_votes(merged(8, first, second, probability=expit(true[first] - true[second])))
    np.testing.assert_allclose(ours.scores, true - true.mean(), atol=0.02)


def test_equal_records_in_a_round_robin_get_equal_scores():
    first, second = np.triu_indices(6, 1)
    outcome = np.where(np.isin(6 * first + second, [2, 17]), -1, 1)
    wins = np.bincount(np.where(outcome > 0, first, second), minlength=6)
    scores = fit_votes(merged(6, first, second, outcome)).scores
    assert len(set(wins)) < 6
    np.testing.assert_array_equal(
        np.sign((scores[:, None] - scores).round(12)), np.sign(wins[:, None] - wins)
    )


def test_each_rater_has_a_slope_and_a_habit_of_tying():
    rng, slopes, margins = np.random.default_rng(0), [0.5, 1, 1.5, 1, 0, -1], [0, 2, 0.5, 0, 1, 1]
    true, (first, second) = rng.normal(size=30), random_pairs(30, 12_000, rng)
    rater = np.arange(12_000) % 6
    felt = np.take(slopes, rater) * (true[first] - true[second]) + rng.logistic(size=12_000)
    outcome = np.sign(felt) * (np.abs(felt) > np.take(margins, rater))
    ours = fit_votes(merged(30, first, second, outcome, rater=rater))
    np.testing.assert_allclose(ours.rater_slopes(), slopes, atol=0.15)
    firsts = np.unique(ours.merged.rater, return_index=True)[1]
    np.testing.assert_allclose(ours.fit.cuts.tie_margins()[firsts], margins, atol=0.15)


@pytest.mark.parametrize("kind", ["an unbeaten item", "strengths", "only ties", "one vote"])
def test_the_fit_settles(kind):
    _, first, second, felt = draw(5, 8000)
    rater, strength = np.arange(8000) % 20, np.digitize(np.abs(felt), [0.3, 1.5, 3])
    votes = {
        "an unbeaten item": lambda: merged(
            5, first, second, np.sign(felt + 99 * ((first == 0) * 1 - (second == 0)))
        ),
        "strengths": lambda: merged(
            5, first, second, np.sign(felt) * (strength > 0), strength=strength, rater=rater
        ),
        "only ties": lambda: merged(5, first, second, 0 * first),
        "one vote": lambda: merged(2, [0], [1]),
    }[kind]()
    ours = fit_votes(votes)
    assert ours.fit.is_settled
    assert ours.fit.n_rounds < MAX_ROUNDS / 2 and np.abs(ours.scores).max() < 15


@pytest.mark.parametrize("times", [1, 2])
def test_the_errors_of_probabilities_fit_their_noise_however_often_they_are_asked(times):
    rng, errors = np.random.default_rng(0), []
    for _ in range(10):
        true, (first, second) = rng.normal(size=50), random_pairs(50, 500, rng)
        # The factor makes the mean probability that of the true lead.
        felt = 1.043 * (true[first] - true[second]) + 0.5 * rng.normal(size=500)
        felt = np.tile(felt, times) + 0.01 * rng.normal(size=500 * times)
        ours = fit_votes(merged(50, *np.tile([first, second], times), probability=expit(felt)))
        stated = np.sqrt(ours.posterior(1).variances)
        errors.append([ours.scores - true + true.mean(), stated])
    made, stated = np.concatenate(errors, axis=1)
    assert 0.92 < np.mean(np.abs(made) < 1.96 * stated) < 0.98 and stated.mean() < 0.15
