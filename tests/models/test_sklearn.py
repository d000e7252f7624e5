import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from problems import ALL_MODELS, ROOT, random_problem
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ordcore import POM, SVORIM, Comparisons, Tuned, metrics

X, Y, A, B = random_problem(0, n=45, grades=3)
ORDER = ["poor", "fair", "good"]
WORDS = np.array(ORDER, dtype=object)[Y]
EXEMPT = {
    "check_classifiers_train": "its classes have no order, and it wants the likeliest class "
    "where an ordinal model predicts the median",
    "check_supervised_y_no_nan": "a NaN in y is an unlabelled row",
    "check_sample_weight_equivalence_on_dense_data": "a repeated row can fall in two held-out "
    "folds, or be its twin's neighbour, and a weighted row cannot",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", [model() for model in ALL_MODELS] + [Tuned(POM(), {"lam": [1, 10]})], ids=repr
)
def test_check_estimator(model):
    results = check_estimator(model, expected_failed_checks=EXEMPT, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40 and not failed


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, ordcore; print({'numba', 'sklearn', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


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


def test_tuned_agrees_with_grid_search_on_the_same_folds():
    grid, votes = (
        {"C": [0.003, 0.1, 3]},
        Comparisons(np.vstack([A, B]), range(120), range(120, 240)),
    )
    frame, weight = pd.DataFrame(X, columns=list("abcd")), np.ones(45)
    model, cv = SVORIM(order=ORDER), KFold(3)
    theirs = GridSearchCV(model, grid, scoring=metrics.scorer("mae"), cv=cv).fit(
        frame, WORDS, comparisons=votes
    )
    ours = Tuned(model, grid, cv=cv).fit(frame, WORDS, weight, comparisons=votes)
    assert ours.best_error_ == pytest.approx(-theirs.best_score_)
    assert ours.best_params_ == theirs.best_params_
    assert ours.predict(frame).tolist() == theirs.predict(frame).tolist()


def test_ties_go_to_the_largest_alpha_then_nearest_one_then_the_smaller():
    rows, y = np.repeat([[-50.0], [50.0]], 6, axis=0), np.repeat([0, 1], 6)
    tuned = Tuned(SVORIM(), {"C": [100, 10, 0.1, 0.01], "alpha": [1, 1000, 10]}).fit(rows, y)
    assert tuned.best_params_ == {"C": 0.1, "alpha": 1000}


def test_tuned_copes_with_blanks_and_one_grade_folds():
    y = [0, 0, 0, 1, None, None]
    tuned = Tuned(POM(), {"lam": [1]}, cv=PredefinedSplit([0, 0, 1, 1, 0, 1])).fit(X[:6], y)
    second_fold = 0.5  # Trained on grade 0 alone, it predicts 0 for [0, 1].
    first_fold = metrics.mae([0, 0], POM().fit(X[2:4], [0, 1]).predict(X[:2]))
    assert tuned.best_error_ == pytest.approx((first_fold + second_fold) / 2)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (RandomForestClassifier(10, random_state=0), {"max_depth": [1, 4]}),
        (Ridge(), {"alpha": [1, 1e5]}),
    ],
)
def test_tuned_takes_other_estimators(model, grid):
    tuned = Tuned(model, grid, cv=GroupKFold(3), order=ORDER).fit(
        X, WORDS, groups=np.arange(45) % 5
    )
    assert tuned.classes_.tolist() == ORDER
    direct = clone(model).set_params(**tuned.best_params_).fit(X, Y).predict(X)
    assert tuned.predict(X).tolist() == [ORDER[int(at)] for at in direct.round().clip(0, 2)]
    if hasattr(tuned, "predict_proba"):
        assert (
            tuned.classes_[tuned.predict_proba(X).argmax(axis=1)].tolist()
            == tuned.predict(X).tolist()
        )


def test_a_misspelt_grid_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'alpha'"):
        Tuned(POM(), {"alhpa": [1]}).fit(X, Y)


def test_a_pipeline_scales_the_tuple_form():
    raw, above, below = (100 * each + 7 for each in (X, A, B))
    scaler = StandardScaler().fit(raw)
    expected = POM(alpha=30).fit(
        scaler.transform(raw), Y, comparisons=(scaler.transform(above), scaler.transform(below))
    )
    with sklearn.config_context(enable_metadata_routing=True):
        steps = [
            ("scale", StandardScaler()),
            ("pom", POM(alpha=30).set_fit_request(comparisons=True)),
        ]
        pipeline = Pipeline(steps, transform_input=["comparisons"]).fit(
            raw, Y, comparisons=(above, below)
        )
    np.testing.assert_allclose(pipeline[-1].coef_, expected.coef_)
    with pytest.warns(UserWarning, match="transform_input"):
        Pipeline(clone(pipeline).steps).fit(raw, Y, pom__comparisons=(above, below))


def test_a_scorer_finds_the_order_behind_a_wrapper():
    model, y, scoring = POM(order=[1, 2, 10]), np.array([1, 2, 10])[Y], metrics.scorer("mae")
    wrapped = GridSearchCV(model, {"lam": [1]}, cv=2).fit(X, y)
    assert scoring(wrapped, X, y[::-1]) == scoring(model.fit(X, y), X, y[::-1]) > -2
