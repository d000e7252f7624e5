"""Fusion's standard errors and ranges, several graders, outliers, and its stored trees."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from benchmarks import simulated
from benchmarks.ablation import changed
from ordcore import Comparisons, Fusion
from ordcore.data.marks import Marks
from ordcore.models.consensus import find_consensus
from ordcore.models.fusion.grade_model import narrowest_ranges
from ordcore.models.fusion.labels.from_grades import fit_forest

IDS = np.arange(150)


def held_by_errors(problem):
    scores, errors = problem.fit(Fusion).latent(problem.X, IDS, return_std=True)
    line = np.polyfit(scores, problem.quality, 1)
    return (np.abs(np.polyval(line, scores) - problem.quality) < 1.96 * line[0] * errors).mean()


@pytest.mark.parametrize("n_votes", [300, 6000])
def test_standard_errors_hold_the_true_quality(n_votes):
    draws = (simulated.plain_votes(np.random.default_rng(seed), n_votes) for seed in range(3))
    assert 0.92 < np.mean(list(map(held_by_errors, draws))) < 0.995


def test_standard_errors_hold_with_many_labels_and_no_votes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1400, 4))
    quality = X[:, 0] + np.abs(X[:, 1])
    grade = np.digitize(quality + 0.4 * rng.normal(size=1400), [0, 0.8, 1.6])
    scores, errors = Fusion().fit(X[:400], grade[:400]).latent(X, return_std=True)
    line = np.polyfit(scores, quality, 1)
    assert (np.abs(np.polyval(line, scores) - quality) < 1.96 * line[0] * errors).mean() > 0.88


def test_ranges_hold_for_items_with_one_vote_among_items_with_many():
    rng = np.random.default_rng(0)
    quality, (first, second) = rng.normal(size=400), simulated.random_pairs(200, 6000, rng)
    first, second = np.append(first, range(200, 400)), np.append(second, range(200))
    outcome = np.sign(quality[first] - quality[second] + rng.logistic(size=6200))
    X, ids, grade = (
        np.empty((400, 0)),
        np.arange(400),
        np.digitize(quality, np.arange(-1.5, 2, 0.5)),
    )
    votes = Comparisons(X, first, second, outcome, ids=ids)
    low, high = (
        Fusion(order=range(8))
        .fit(X[:60], grade[:60], None, votes, ids[:60])
        .predict_range(X, ids)
        .T
    )
    assert ((low <= grade) & (grade <= high))[200:].mean() > 0.87


def test_grades_inferred_from_votes_stay_in_doubt_until_labels_confirm_them():
    problem = simulated.grade_votes(np.random.default_rng(0))
    renamed = problem.votes.ids + 1000
    sureness = []
    for ids in (problem.votes.ids, renamed):
        model = changed(problem, ids=ids).fit(Fusion)
        assert model.votes_mean_grades_
        sureness.append(model.predict_proba(problem.X, ids).max(axis=1).mean())
    assert sureness[0] > 0.95 > 0.9 > sureness[1]


def test_many_labels_on_coarse_features_all_count_and_a_common_far_value_is_kept():
    rng = np.random.default_rng(0)
    tick = np.arange(4000) % 2
    y = rng.random(4000) < np.where(tick, 0.85, 0.15)
    chances = Fusion().fit(tick[:, None], y).predict_proba([[0], [1]])[:, 1]
    np.testing.assert_allclose(chances, [y[0::2].mean(), y[1::2].mean()], atol=0.005)
    dose = np.where(np.arange(200) % 4, rng.uniform(0, 5, 200), 100)[:, None]
    grade = np.digitize(dose[:, 0], [2.5, 50])
    assert (Fusion().fit(dose[:60], grade[:60]).predict(dose) != grade).mean() < 0.1


def test_the_pairs_of_a_ranking_do_not_count_as_independent():
    problem = simulated.rankings(np.random.default_rng(0))
    assert held_by_errors(problem) > 0.92 > 0.8 > held_by_errors(changed(problem, weight=None))


def test_a_new_item_has_a_larger_error_and_a_wider_range_and_ranges_hold():
    problem = simulated.plain_votes(np.random.default_rng(0))
    model = problem.fit(Fusion)
    (known, low, high), (new, lowest, highest) = (
        (model.latent(problem.X, ids, return_std=True)[1], *model.predict_range(problem.X, ids).T)
        for ids in (IDS, IDS + 1000)
    )
    assert known.max() < new.min() and (high - low).mean() < (highest - lowest).mean() - 1
    assert ((low <= problem.grade) & (problem.grade <= high)).mean() > 0.9
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        model.predict_range(problem.X, IDS, level=90)


def test_a_range_is_the_narrowest_that_holds_the_level():
    chances = np.random.default_rng(0).dirichlet(np.full(6, 0.4), 200)
    centres = (chances.cumsum(axis=1) < 0.5).sum(axis=1)
    for row, centre, ends in zip(
        chances, centres, narrowest_ranges(chances, centres, 0.8), strict=True
    ):
        options = [
            (high - low, -row[low : high + 1].sum(), [low, high])
            for low, high in combinations_with_replacement(range(6), 2)
            if low <= centre <= high and row[low : high + 1].sum() >= 0.8
        ]
        assert min(options)[2] == ends.tolist()


def test_graders_severity_and_consistency_are_recovered():
    rng = np.random.default_rng(0)
    level, severity, noise = (
        rng.normal(size=2000),
        np.array([1, -0.6, -0.4]),
        np.array([0.3, 0.5, 1]),
    )
    item, grader = np.repeat(np.arange(2000), 2), (np.arange(4000) % 3)
    position = level[item] - severity[grader] + noise[grader] * rng.normal(size=4000)
    nothing = np.empty((2000, 0))
    found = find_consensus(Marks.of(item, position, grader), nothing, nothing)
    np.testing.assert_allclose(found.severities, severity, atol=0.06)
    np.testing.assert_allclose(found.consistencies, 1 / (1 + noise**2), atol=0.05)
    assert np.std(found.positions - level) < 0.6 * np.std(position.reshape(-1, 2).mean(1) - level)


def test_graders_who_share_no_item_are_compared_through_the_votes():
    problem = simulated.plain_votes(np.random.default_rng(0))
    rows = np.arange(60)
    is_severe = problem.quality[rows] > 0  # So the two graders' mean marks are much alike.
    marks = np.digitize(problem.quality[rows] - np.where(is_severe, 0.5, -0.5), simulated.CUTS)
    graders = np.where(is_severe, "severe", "kind")
    model = problem._replace(labelled=rows, marks=marks, graders=graders).fit(Fusion)
    assert model.grader_severity_["severe"] > 0.2 and model.grader_consistency_.keys() == {*graders}


def test_an_id_repeats_only_with_graders_and_with_the_same_features():
    X, y, ids = [[0], [0], [1], [2]], [0, 1, 1, 2], list("aabc")
    assert Fusion().fit(X, y, ids=ids, graders=list("pqpq")).grader_severity_["p"] > 0
    for rows, graders, message in (
        (X, None, "give Fusion `graders`"),
        ([[0], [9], [1], [2]], list("pqpq"), "Rows 0 and 1 have the id 'a', but other features"),
        (X, ["p", None, "p", "q"], "graders is blank in row 1"),
    ):
        with pytest.raises(ValueError, match=message):
            Fusion().fit(rows, y, ids=ids, graders=graders)


@pytest.mark.parametrize("fault", ["one row of 9999", "-999 for missing", "long tails"])
def test_outliers_and_long_tails_do_little_harm(fault):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5))
    grade = np.digitize(X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=400), [-0.6, 0.6])
    spoilt = np.exp(2 * X) if fault == "long tails" else X.copy()
    spoilt[-1] = 9999 if "9999" in fault else spoilt[-1]
    spoilt[(rng.random(X.shape) < 0.03) & ("missing" in fault)] = -999
    y = np.where(np.arange(400) < 40, grade, np.nan)
    clean, found = (np.abs(Fusion().fit(t, y).predict(t) - grade).mean() for t in (X, spoilt))
    assert found < clean + 0.05


@pytest.mark.parametrize("n_cuts", [1, 3])
def test_the_stored_forest_predicts_as_scikit_learns(monkeypatch, n_cuts):
    rng, fitted, fit = np.random.default_rng(0), [], ExtraTreesRegressor.fit
    monkeypatch.setattr(ExtraTreesRegressor, "fit", lambda *a: fitted.append(a[0]) or fit(*a))
    X = rng.normal(size=(300, 3))
    forest, _ = fit_forest(X[:150], 1.0 * (X[:150, :1] < np.arange(n_cuts)), rng)
    expected = fitted[0].predict(X).reshape(300, n_cuts)
    np.testing.assert_allclose(forest.cumulative(X), expected, atol=1 / 500)
    forest.check(3)
    with pytest.raises(ValueError, match="damaged"):
        forest._replace(children=0 * forest.children).check(3)


@pytest.mark.parametrize(("n_items", "n_marks"), [(5, 3), (60, 1)])
def test_consistency_is_blank_without_enough_shared_items(n_items, n_marks):
    rng, rows = np.random.default_rng(0), np.repeat(np.arange(n_items), n_marks)
    X, marks = rng.normal(size=(n_items, 4))[rows], rng.integers(3, size=len(rows))
    model = Fusion().fit(X, marks, ids=rows, graders=np.arange(len(rows)) % 3)
    assert np.isnan(list(model.grader_consistency_.values())).tolist() == [True] * 3
