import numpy as np
import pytest
from problems import random_problem
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_score,
)

from ordcore import POM, metrics

X, Y, A, B = random_problem(0, n=45, grades=3)


ORDER = ["poor", "fair", "good"]


WORDS = np.array(ORDER, dtype=object)[Y]


def test_metrics_by_hand():
    true, predicted, scale = [1, 1, 3, 4, None], [3, 1, 3, 3, 1], [1, 2, 3, 4]
    for order in (scale, None):
        assert metrics.mze(true, predicted, order) == 0.5
        assert metrics.mae(true, predicted, order) == 0.75
        assert metrics.mmae(true, predicted, order) == pytest.approx((1 + 0 + 1) / 3)
        assert metrics.c_index(true, predicted, order) == pytest.approx((2 + 3 * 0.5) / 5)
    assert metrics.mae(["poor"], ["good"], ORDER) == 2
    assert np.isnan(metrics.c_index([1, 1], [1, 2]))


def test_c_index_matches_counting_pairs():
    true, predicted = np.random.default_rng(0).integers(5, size=(2, 80))
    pairs = [
        (predicted[i], predicted[j]) for i in range(80) for j in range(80) if true[i] < true[j]
    ]
    assert metrics.c_index(true, predicted) == pytest.approx(
        np.mean([(a < b) + (a == b) / 2 for a, b in pairs])
    )


@pytest.mark.parametrize("name", ["mze", "mae", "mmae", "c_index", "log_loss"])
def test_scorers_give_words_the_score_of_their_positions(name):
    scoring, cv = metrics.scorer(name), KFold(3)
    by_word = cross_val_score(POM(order=ORDER), X, WORDS, scoring=scoring, cv=cv)
    np.testing.assert_allclose(by_word, cross_val_score(POM(), X, Y, scoring=scoring, cv=cv))
    if name == "log_loss":
        np.testing.assert_allclose(
            by_word, cross_val_score(POM(), X, Y, scoring="neg_log_loss", cv=cv)
        )


def test_a_scorer_finds_the_order_behind_a_wrapper():
    model, y, scoring = POM(order=[1, 2, 10]), np.array([1, 2, 10])[Y], metrics.scorer("mae")
    wrapped = GridSearchCV(model, {"lam": [1]}, cv=2).fit(X, y)
    assert scoring(wrapped, X, y[::-1]) == scoring(model.fit(X, y), X, y[::-1]) > -2
