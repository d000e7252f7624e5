import numpy as np
import pandas as pd
import pytest
from problems import random_problem
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
)
from sklearn.neighbors import KNeighborsClassifier

from ordcore import POM, SVORIM, Comparisons, Tuned, metrics

X, Y, A, B = random_problem(0, n=45, grades=3)


ORDER = ["poor", "fair", "good"]


WORDS = np.array(ORDER, dtype=object)[Y]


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
    assert (tuned.order_.tolist(), tuned.classes_.tolist()) == (ORDER, sorted(ORDER))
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


def test_a_number_of_folds_keeps_groups_whole():
    """Each row's twin has its grade, and the grades are noise, so only a leak predicts them."""
    rng, pair = np.random.default_rng(0), np.repeat(range(200), 2)
    rows, y = rng.normal(size=(200, 3))[pair], rng.integers(2, size=200)[pair]
    tuned = Tuned(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=10)
    assert (
        tuned.fit(rows, y).best_error_ < 0.15 < 0.35 < tuned.fit(rows, y, groups=pair).best_error_
    )
