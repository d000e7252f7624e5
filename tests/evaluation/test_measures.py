"""Every measure against another library, on cases in which some grades are absent."""

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics as sk
import skordinal.metrics as peer
from problems import random_problem
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC

from ordcore import POM, Tuned, metrics
from ordcore.core.errors import InputError
from ordcore.evaluation import grid_search, predicting
from ordcore.evaluation.measures import MEASURES, Predictions, user_measure

SCALE = list(range(6))
PEERS = {
    "mze": sk.zero_one_loss,
    "mae": sk.mean_absolute_error,
    "c_error": lambda t, p: (1 - stats.somersd(t, p).statistic) / 2,
    "mmae": lambda t, p: peer.average_mean_absolute_error(t, p, labels=SCALE),
    "amae": lambda t, p: peer.average_mean_absolute_error(t, p, labels=SCALE),
    "max_mae": lambda t, p: peer.maximum_mean_absolute_error(t, p, labels=SCALE),
    "qwk": lambda t, p: sk.cohen_kappa_score(t, p, labels=SCALE, weights="quadratic"),
    "within_one": lambda t, p: peer.accuracy_off1_score(t, p, labels=SCALE),
    "min_sensitivity": peer.minimum_sensitivity,
    "kendall_tau": lambda t, p: stats.kendalltau(t, p).statistic,
    "spearman": lambda t, p: stats.spearmanr(t, p).statistic,
    "rps": lambda t, chances: peer.ranked_probability_score(t, chances, labels=SCALE),
    "log_loss": lambda t, chances: sk.log_loss(t, chances, labels=SCALE),
}


def case(seed):
    rng = np.random.default_rng(seed)
    true = rng.choice(rng.choice(SCALE, 2 + seed % 5, replace=False), 60)
    guesses = rng.choice(rng.choice(SCALE, 2 + seed % 3, replace=False), 60)
    return (
        true,
        np.where(rng.random(60) < 0.2 * (seed % 4), true, guesses),
        rng.dirichlet([1] * 6, 60),
    )


@pytest.mark.parametrize("name", MEASURES)
def test_a_measure_agrees_with_its_peer(name):
    words = np.array(list("fedcba"))
    for seed in range(20):
        true, predicted, chances = case(seed)
        takes_chances = MEASURES[name].needs_probabilities
        expected = pytest.approx(PEERS[name](true, chances if takes_chances else predicted))
        assert MEASURES[name].value(Predictions(true, predicted, 6, chances)) == expected
        given = pd.DataFrame(chances, columns=words) if takes_chances else words[predicted]
        assert getattr(metrics, name)(words[true], given, order=list(words)) == expected


@pytest.mark.parametrize("name", MEASURES)
def test_a_weight_counts_as_repeated_rows(name):
    true, predicted, chances = case(3)
    counts = np.random.default_rng(0).integers(3, size=60)
    rows = np.repeat(np.arange(60), counts)
    weighted = MEASURES[name].value(Predictions(true, predicted, 6, chances, counts * 1.0))
    repeated = Predictions(true[rows], predicted[rows], 6, chances[rows])
    assert weighted == pytest.approx(MEASURES[name].value(repeated))


@pytest.mark.parametrize("name", MEASURES)
def test_the_direction_is_as_declared(name):
    true, predicted, chances = case(4)
    measure = MEASURES[name]
    perfect = measure.value(Predictions(true, true, 6, np.eye(6)[true]))
    assert measure.sign * perfect < measure.sign * measure.value(
        Predictions(true, predicted, 6, chances)
    )


def test_one_predicted_grade_scores_no_correlation_and_one_true_grade_has_none():
    for ours, theirs in (
        (metrics.kendall_tau, peer.kendalls_tau),
        (metrics.spearman, peer.spearmans_rho),
    ):
        assert ours([0, 1, 2], [1, 1, 1]) == theirs([0, 1, 2], [1, 1, 1]) == 0
        assert np.isnan(ours([1, 1, 1], [0, 1, 2]))


def too_high(true, predicted):
    return (predicted > true).mean()


@pytest.mark.parametrize("model", [POM(), LogisticRegression()])
@pytest.mark.parametrize("measure", ["qwk", "rps", "log_loss", "within_one", too_high])
def test_tuning_finds_the_best_score_that_scikit_learn_does(model, measure):
    X, y, *_ = random_problem(1, n=80, noise=1.5)
    grid, cv = {"lam" if isinstance(model, POM) else "C": [0.003, 1, 300]}, KFold(3)
    theirs = GridSearchCV(model, grid, scoring=metrics.scorer(measure), cv=cv).fit(X, y)
    ours = Tuned(model, grid, measure, cv).fit(X, y)
    assert np.ptp(theirs.cv_results_["mean_test_score"]) > 0.01
    assert ours.best_error_ == pytest.approx(-theirs.best_score_, abs=1e-6)


def test_tuning_on_probabilities_needs_them():
    with pytest.raises(InputError, match="rps needs a model that has predict_proba"):
        Tuned(SVC(), {"C": [1, 2]}, "rps").fit(*random_problem(0)[:2])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda t, p: 1 / 0, "cost raised ZeroDivisionError.* in test_measures.py, line"),
        (lambda t: 0, "cost raised TypeError.*two arrays"),
        (lambda t, p: np.nan, r"cost returned NaN.*true positions \[0, 2\]"),
        (lambda t, p: np.inf, "cost returned inf"),
        (lambda t, p: t - p, "not one finite number"),
        (lambda t, p: None, "cost returned None"),
    ],
)
def test_a_users_measure_that_fails_is_named(function, message):
    with pytest.raises(InputError, match=message):
        user_measure("cost", function).value(Predictions(np.array([0, 2]), np.array([1, 1]), 3))


def test_a_study_scores_no_kappa_on_a_fold_of_one_grade():
    true, predicted = np.array([1, 1, 1]), np.array([1, 1, 2])
    assert metrics.qwk(true, predicted) == sk.cohen_kappa_score(
        true, predicted, weights="quadratic"
    )
    assert np.isnan(MEASURES["qwk"].value(Predictions(true, predicted, 3)))


def test_where_no_tuning_fold_is_scored_a_point_to_skip_still_loses():
    errors = np.array([[np.inf, np.nan]] * 3)
    assert grid_search.best_point(SVC(), [{"C": 1}, {"C": 2}], errors)[0] == 1


def test_grades_counted_from_one_are_refused():
    model = DummyRegressor(strategy="constant", constant=3).fit([[0]], [0])
    with pytest.raises(ValueError, match="outside 0 to 2"):
        predicting.predict_positions(model, [[0]], 3)


def test_a_scorer_takes_the_order_from_a_categorical_for_any_model():
    X = np.arange(9.0)[:, None]
    y = pd.Series(pd.Categorical.from_codes(np.arange(9) // 3, ["low", "mid", "high"], True))
    model = DummyClassifier(strategy="constant", constant="low").fit(X, y)
    assert metrics.scorer("mae")(model, X, y) == -1


def test_numbers_that_are_written_as_text_keep_their_distances():
    assert metrics.mae(["1", "2", "10"], ["1", "2", "2"]) == pytest.approx(8 / 3)
