import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ordcore.solvers.paired.duel_ridge import fit_features, fit_items
from ordcore.solvers.paired.duels import Duels, duel_loss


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
    base = features[:, 0].copy()
    best = minimize(
        lambda terms: duel_loss(duels, base + terms) + terms @ terms / 4, np.zeros(60)
    ).x
    np.testing.assert_allclose(fit_items(base, 2.0, duels)[0], best, atol=0.02)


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
