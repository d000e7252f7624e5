"""Awkward and bad input, for every estimator."""

import numpy as np
import pandas as pd
import pytest
from problems import ALL_MODELS, PAPER_MODELS, THRESHOLD_MODELS, VOTING_MODELS, random_problem

from ordcore import DMLNN, LDLOR, POM, SVORIM, Comparisons, Fusion, SVORIMPlus
from ordcore.solvers.metric_learning.neighbours import nearest_rows

WORDS = np.array(["poor", "fair", "good"], dtype=object)
X, Y, A, B = random_problem(0, grades=3, noise=0.2)
each_model = pytest.mark.parametrize("model", ALL_MODELS)
each_voting_model = pytest.mark.parametrize("model", VOTING_MODELS)


@each_model
def test_words_follow_the_declared_order(model):
    by_number = model().fit(X, Y)
    for by_word in (
        model(order=list(WORDS)).fit(X, WORDS[Y]),
        model().fit(X, pd.Series(pd.Categorical(WORDS[Y], WORDS, ordered=True))),
    ):
        assert by_word.order_.tolist() == list(WORDS)
        assert by_word.classes_.tolist() == sorted(WORDS)
        table, expected = by_word.probability_table(A), by_number.predict_proba(A)
        pd.testing.assert_frame_equal(table, pd.DataFrame(expected, columns=by_word.order_))
        np.testing.assert_array_equal(by_word.predict_proba(A), table[sorted(WORDS)])
        assert by_word.predict(A).tolist() == WORDS[by_number.predict(A)].tolist()


@each_model
def test_words_without_an_order_are_refused(model):
    with pytest.raises(ValueError, match=r"words \(fair, good, poor\), so their order is not"):
        model().fit(X, WORDS[Y])


@each_model
def test_numbers_that_are_written_as_text_are_in_the_order_of_their_values(model):
    assert model().fit(X, np.array(["8", "9", "10"])[Y]).order_.tolist() == ["8", "9", "10"]


@each_model
def test_absent_and_single_grades_have_a_probability_column(model):
    y = np.array([1, 3, 4])[Y]
    y[0] = 5
    fitted = model(order=range(7)).fit(X, y)
    chances = fitted.predict_proba(3 * A)
    assert chances.shape == (len(A), 7) and (chances >= 0).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert model is DMLNN or len(fitted.thresholds_) == 6
    if model is not Fusion:
        assert not chances[:, [0, 2, 6]].any() and set(fitted.predict(3 * A)) <= {1, 3, 4, 5}


@pytest.mark.parametrize("model", [*THRESHOLD_MODELS, SVORIMPlus, Fusion])
def test_two_grades_have_one_threshold(model):
    assert model().fit(X, Y > 0).thresholds_.shape == (1,)


@each_model
def test_one_grade_is_refused(model):
    with pytest.raises(ValueError, match=r"Every label is 'fair'.*one class"):
        model(order=list(WORDS)).fit(X[:3], ["fair", None, "fair"])


@pytest.mark.parametrize("model", [*PAPER_MODELS, SVORIMPlus])
@pytest.mark.parametrize("blank", [None, np.nan, "", " ", pd.NA])
def test_a_blank_grade_is_an_unlabelled_row(model, blank):
    fitted = model(order=list(WORDS)).fit(X, [blank] * 5 + list(WORDS[Y[5:]]))
    assert fitted.order_.tolist() == list(WORDS)
    assert fitted.objective_ == model().fit(X[5:], Y[5:]).objective_


@each_model
def test_twelve_separable_rows_of_thirty_features(model):
    wide = np.random.default_rng(0).normal(size=(12, 30))
    fitted = model().fit(wide, np.arange(12) % 3)
    assert np.isfinite(fitted.objective_) and np.isfinite(fitted.predict_proba(wide)).all()


@each_model
@pytest.mark.filterwarnings("error")
def test_constant_and_one_hot_columns(model):
    table = np.column_stack([X, np.ones(len(X)), np.eye(3)[np.arange(len(X)) % 3]])
    assert model().fit(table, Y).score(table, Y) > 0.6


@each_model
@pytest.mark.filterwarnings("error")
def test_constant_features_give_the_base_rates(model):
    y = np.tile([1, 0, 1, 2, 1], 6)
    fitted = model().fit(np.ones((30, 2)), y)
    np.testing.assert_allclose(fitted.predict_proba([[1, 1]]), [[0.2, 0.6, 0.2]], atol=0.05)


@each_model
def test_probabilities_beat_the_base_rates_on_new_rows(model):
    rows, y, *_ = random_problem(1, n=460, grades=3)
    chances = model().fit(rows[:60], y[:60]).predict_proba(rows[60:])
    assert -np.log(chances[np.arange(400), y[60:]]).mean() < 0.85 * np.log(3)
    assert chances.max(axis=1).mean() == pytest.approx(
        (chances.argmax(axis=1) == y[60:]).mean(), abs=0.13
    )


@pytest.mark.parametrize("model", [POM, SVORIM, LDLOR])
def test_every_vote_counts_once_and_ties_are_left_out(model):
    listed = Comparisons(A[:2], [0, 0, 0, 1, 0, 1], [1, 1, 1, 0, 1, 0], [1, 1, 1, 1, 0, 0])
    counted = Comparisons(A[:2], [1, 1], [0, 0], [-1, 1], weight=[3, 1])
    flipped = Comparisons(A[:2], [1, 1], [0, 0], [-1, 1], weight=[1, 3])
    first, second, other = (
        model(alpha=50).fit(X, Y, comparisons=v).objective_ for v in (listed, counted, flipped)
    )
    assert first == pytest.approx(second) and first != pytest.approx(other)


@each_voting_model
def test_cycles_groups_and_twins_fit_and_self_votes_warn(model):
    items = np.vstack([A[:6], A[5]])
    votes = Comparisons(items, [0, 1, 2, 3, 5, 4, 2], [1, 2, 0, 4, 6, 4, 2])
    with pytest.warns(UserWarning, match=r"Skipped 2 of 7 votes.*rows 5, 6"):
        fitted = model().fit(X, Y, comparisons=votes)
    clean = model().fit(X, Y, comparisons=Comparisons(items, votes.first[:5], votes.second[:5]))
    assert fitted.objective_ == clean.objective_


def test_nothing_is_its_own_neighbour():
    rows = np.array([[0.0], [0.0], [1.0]])
    assert nearest_rows(rows, rows, 5, skip_self=True).tolist() == [[1, 2], [0, 2], [0, 1]]
    assert DMLNN().fit(rows, [0, 1, 1]).predict(rows).tolist() == [1, 1, 1]


@each_model
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.where(np.eye(*X.shape, 2), np.nan, X), Y), "NaN in row 0, column 2"),
        ((X * 1e200, Y), "must be finite and smaller"),
        ((X, Y[1:]), "X has 30 rows, but y has 29"),
        ((X[:, 0], Y), "2D array"),
        ((X, Y + 0.5), "continuous"),
        ((X, Y, -np.ones(30)), "sample_weight is -1 in row 0"),
        ((X, Y, np.ones(3)), "3 values for 30 rows"),
    ],
)
def test_bad_arrays_are_refused(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model().fit(*arguments)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVORIM(C=-1), "C must be a positive number, not -1"),
        (SVORIM(C="1"), "C must be a positive number"),
        (POM(lam=np.nan), "lam must be"),
        (POM(penalty="L3"), "Unknown penalty"),
        (POM(penalty="l1", kernel="rbf"), "linear"),
        (LDLOR(kernel="rfb"), "Did you mean 'rbf'"),
        (DMLNN(n_neighbors=2.5), "whole number"),
        (SVORIMPlus(gamma=0), "gamma must be"),
        (POM(order=[0, 1]), r"y has 2 in row \d+, which is not among"),
        (POM(order=[0, 1, 1, 2]), "more than once"),
    ],
)
def test_bad_parameters_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"first": [0, -1]}, "first is -1 in row 1"),
        ({"second": [3, 0]}, "second is 3 in row 0"),
        ({"second": [0.5, 0]}, "second is 0.5 in row 0"),
        ({"second": [1]}, "first has 2 values, but second has 1"),
        ({"outcome": [1, 2]}, "outcome is 2 in row 1"),
        ({"outcome": [True, False]}, "read as a tie"),
        ({"weight": [1, np.nan]}, "weight is nan in row 1"),
        ({"ids": ["a", "b", "a"]}, "repeats 'a' in row 2"),
        ({"items": [[0], [np.nan], [1]]}, "NaN in row 1"),
    ],
)
def test_bad_comparisons_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Comparisons(**{"items": A[:3], "first": [0, 1], "second": [1, 2]} | arguments)


@each_voting_model
def test_comparisons_must_match_x(model):
    with pytest.raises(ValueError, match="3 features, but X has 4"):
        model().fit(X, Y, comparisons=(A[:, :3], B[:, :3]))
    sides = tuple(pd.DataFrame(side, columns=list("abdc")) for side in (A, B))
    with pytest.raises(ValueError, match="same order"):
        model().fit(pd.DataFrame(X, columns=list("abcd")), Y, comparisons=sides)
    with pytest.raises(ValueError, match="not on the scale of X"):
        model().fit(X, Y, comparisons=(A * 20 + 100, B * 20 + 100))
