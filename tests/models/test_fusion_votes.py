"""Fusion on what real raters do: sides, strengths, rankings, groups, reversals and repeats."""

import warnings

import numpy as np
import pandas as pd
import pytest
from problems import VOTING_MODELS

from benchmarks import simulated
from benchmarks.ablation import changed
from ordcore import BradleyTerry, Comparisons, Fusion
from ordcore.models.fusion.votes.graph import find_groups
from ordcore.solvers.paired.duels import Duels


def draw(simulate, seed=0):
    return simulate(np.random.default_rng(seed))


def error(problem, estimator=Fusion):
    rows = problem.unlabelled
    return np.abs(
        problem.fit(estimator).predict(problem.X[rows], rows) - problem.grade[rows]
    ).mean()


def scores(problem, estimator=Fusion):
    return problem.fit(estimator).latent(problem.X, np.arange(len(problem.X)))


def test_no_columns_are_as_good_as_constant_ones():
    problem = draw(simulated.plain_votes)
    votes, ones = problem.votes, np.ones((150, 2))
    constant = Comparisons(ones, votes.first, votes.second, votes.outcome, ids=votes.ids)
    expected = scores(problem)
    assert np.corrcoef(expected, problem.quality)[0, 1] > 0.9
    np.testing.assert_allclose(scores(problem._replace(X=ones, votes=constant)), expected)
    frame, rows = pd.DataFrame(index=range(150)), problem.labelled
    model = Fusion(order=range(5)).fit(frame.iloc[rows], problem.marks, None, votes, rows)
    np.testing.assert_allclose(model.latent(frame, frame.index), expected)
    with pytest.raises(ValueError, match="needs the ids"):
        model.predict(frame)


@pytest.mark.parametrize("n_links", [0, 1, 10])
def test_labels_place_classes_that_never_or_hardly_meet(n_links):
    problem, links = draw(simulated.two_classes), np.arange(n_links)
    votes = problem.votes
    sides = np.append(votes.first, links), np.append(votes.second, 60 + links)
    outcome = np.append(votes.outcome, np.ones(n_links))
    problem = problem._replace(votes=Comparisons(problem.X, *sides, outcome, ids=votes.ids))
    predicted = problem.fit(Fusion).predict(problem.X, np.arange(120)).reshape(2, 60)
    true = problem.grade.reshape(2, 60).mean(axis=1)
    assert true[0] - true[1] > 2
    np.testing.assert_allclose(predicted.mean(axis=1), true, atol=0.35)


def test_a_class_without_a_label_is_warned_of():
    problem, rows = draw(simulated.two_classes), np.arange(20)
    with pytest.warns(UserWarning, match="50% of the compared items are in groups that have no"):
        problem._replace(labelled=rows, marks=problem.grade[rows]).fit(Fusion)


@pytest.mark.parametrize(("n_items", "n_votes"), [(150, 1500), (5000, 5000), (5000, 100_000)])
def test_random_pairs_form_one_group(n_items, n_votes):
    rng, ones = np.random.default_rng(0), np.ones(n_votes + n_items)
    first, second = simulated.random_pairs(n_items, n_votes, rng)
    first, second = np.append(first, range(n_items)), np.append(second, np.roll(range(n_items), 1))
    assert not find_groups(Duels(first, second, ones, ones, ones), n_items, rng).any()


def groups_of_three(rng):
    """Within each group the longer item is better, but long groups are no better."""
    rows, quality = np.arange(300).reshape(100, 3), rng.normal(size=300)
    X = (quality + np.repeat(4 * rng.normal(size=100), 3))[:, None]
    first, second = rows.ravel(), np.roll(rows, 1, axis=1).ravel()
    outcome = np.sign(quality[first] - quality[second])
    return simulated.from_quality(quality, Comparisons(X, first, second, outcome, ids=first), rng)


def test_what_features_say_between_groups_is_checked_against_the_labels():
    problems = [draw(groups_of_three, seed) for seed in range(4)]
    assert sum(map(error, problems)) < sum(error(each, BradleyTerry) for each in problems)


def test_where_only_close_items_meet_their_leads_are_chained():
    problem = draw(simulated.close_pairs)
    assert error(problem) < 0.75 * error(problem, BradleyTerry)


def test_strengths_of_preference_help():
    problem = draw(simulated.graded_votes)
    with_them, without = (
        np.corrcoef(scores(each), problem.quality)[0, 1]
        for each in (problem, changed(problem, strength=None))
    )
    assert with_them > without + 0.03


# The fixed prior of Bradley-Terry shrinks all its logits, and so the bias of 1.5 too.
@pytest.mark.parametrize(("estimator", "bias"), [(Fusion, 1.5), (BradleyTerry, 1.2)])
def test_a_bias_for_the_first_side_is_estimated_and_removed(estimator, bias):
    problem = draw(simulated.biased_judge)
    assert problem.fit(estimator).side_bias_ == {"": pytest.approx(bias, abs=0.4)}
    missed = scores(problem, estimator)
    missed = problem.quality - np.polyval(np.polyfit(missed, problem.quality, 1), missed)
    assert abs(missed[:75].mean() - missed[75:].mean()) < 0.15


def test_a_system_that_is_mostly_shown_first_does_not_overtake_a_better_one():
    """Each answer is judged once, so only its system's column can show what the sides hide."""
    rng = np.random.default_rng(0)
    system = np.where(rng.random((1500, 1)) < 0.85, [1, 2], [2, 1])
    system[rng.random(1500) < 0.3, rng.integers(2)] = 0
    X, quality = np.eye(3)[system.ravel()], np.array([-1.5, 0.5, 1.0])[system.ravel()]
    first, second = np.arange(3000).reshape(-1, 2).T
    outcome = np.sign(quality[first] - quality[second] + 1.2 + rng.logistic(size=1500))

    def fit(sided):
        votes = Comparisons(X, first, second, outcome, ids=np.arange(3000), sided=sided)
        model = Fusion().fit(X[:12], quality[:12] > 0, comparisons=votes, ids=np.arange(12))
        return model.latent(np.eye(3))

    assert fit(True).argmax() == 2
    with pytest.warns(UserWarning, match=r"by the raters \(first in"):
        assert fit(False).argmax() == 1


def test_without_sided_a_lopsided_rater_is_named_and_sides_change_nothing():
    problem = draw(simulated.plain_votes)
    votes, rater = problem.votes, np.array(["ann", "bo", "cy"] * 500)
    with warnings.catch_warnings(action="error"):
        changed(problem, rater=rater).fit(Fusion)
    outcome = np.where((rater == "bo") & (np.arange(1500) % 2 == 0), -1, votes.outcome)
    with pytest.warns(UserWarning, match=r"by rater 'bo' \(second in 7\d% of votes\)\."):
        expected = scores(changed(problem, rater=rater, outcome=outcome))
    swap = np.random.default_rng(0).random(1500) < 0.5
    sides = np.where(swap, [votes.second, votes.first], [votes.first, votes.second])
    swapped = Comparisons(
        problem.X, *sides, np.where(swap, -outcome, outcome), None, rater, votes.ids
    )
    np.testing.assert_allclose(scores(problem._replace(votes=swapped)), expected)


@pytest.mark.parametrize("shares", [[0.06] * 5 + [0.7], [0.5, 0.5], [0.2, 0.2, 0.2, 0.4]])
def test_the_labels_say_which_raters_are_reversed(shares):
    problem, last = draw(simulated.plain_votes), len(shares) - 1
    rater = np.random.default_rng(1).choice(last + 1, 1500, p=shares)
    outcome = np.where(rater == last, -1, 1) * problem.votes.outcome
    spoilt = changed(problem, rater=rater, outcome=outcome)
    model = spoilt.fit(Fusion)
    assert [name for name, trust in model.rater_trust_.items() if trust < 0.3] == [str(last)]
    assert model.vote_trust_ > 1 and error(spoilt) < error(problem) + 0.05


def test_labels_that_say_nothing_do_not_turn_the_raters_round():
    problem, rater = draw(simulated.plain_votes), np.arange(1500) % 5
    outcome = np.where(rater < 2, -1, 1) * problem.votes.outcome
    for seed in range(4):
        marks = np.random.default_rng(seed).permutation(problem.marks)
        model = changed(problem, rater=rater, outcome=outcome)._replace(marks=marks).fit(Fusion)
        assert [name for name, trust in model.rater_trust_.items() if trust < 0.3] == ["0", "1"]


@pytest.mark.parametrize("estimator", [Fusion, BradleyTerry])
def test_ids_that_match_no_label_are_shown(estimator):
    problem = changed(draw(simulated.plain_votes), ids=[f"i{row}" for row in range(150)])
    with pytest.warns(UserWarning, match="Do the ids match\\? The votes have i0"):
        problem.fit(estimator)


def test_votes_that_all_run_backwards_are_used_and_reported():
    problem = draw(simulated.plain_votes)
    backwards = changed(problem, outcome=-problem.votes.outcome)
    assert backwards.fit(Fusion).vote_trust_ < -1 and error(backwards) < error(problem) + 0.05


@pytest.mark.parametrize("scale", [1e-9, 1e5, 1e40])
def test_the_scale_of_weights_and_counts_does_no_harm(scale):
    problem = changed(draw(simulated.plain_votes), rater=np.arange(1500) % 4)
    rows, votes = problem.labelled, changed(problem, weight=scale).votes
    model = Fusion(order=range(5)).fit(problem.X[rows], problem.marks, scale, votes, rows)
    found = np.abs(model.predict(problem.X, votes.ids) - problem.grade)[problem.unlabelled].mean()
    assert found < error(problem) + 0.06 and min(model.rater_trust_.values()) > 0.6


@pytest.mark.parametrize("estimator", [*VOTING_MODELS, BradleyTerry])
def test_a_count_equals_repeated_rows_and_tiny_weights_are_sound_or_named(estimator):
    rng = np.random.default_rng(0)
    X, (first, second) = rng.normal(size=(60, 3)), simulated.random_pairs(60, 200, rng)
    y, count = np.digitize(X[:, 0], [-0.5, 0.5]), rng.integers(1, 4, size=200)
    swap = X[first, 0] - X[second, 0] + 0.5 * rng.normal(size=200) < 0
    above, below = np.where(swap, [second, first], [first, second])
    counted = Comparisons(X, above, below, weight=count)
    expected = estimator().fit(X[:25], y[:25], None, counted).predict(X)
    above, below = above.repeat(count), below.repeat(count)
    for repeated in (Comparisons(X, above, below), (X[above], X[below])):
        assert (estimator().fit(X[:25], y[:25], None, repeated).predict(X) == expected).all()
    with warnings.catch_warnings(record=True, action="always") as caught:
        tiny = estimator().fit(X[:25], y[:25], 1e-6, counted).predict(X)
    assert (tiny == expected).all() or "sample_weight averages 1e-06" in str(caught[0].message)


def test_votes_are_read_as_grades_only_if_they_are():
    of_grades = draw(simulated.grade_votes)
    assert of_grades.fit(Fusion).votes_mean_grades_ and error(of_grades) < 0.06
    for simulate in (simulated.plain_votes, simulated.graded_votes, simulated.rankings):
        assert not draw(simulate).fit(Fusion).votes_mean_grades_


def test_votes_on_the_grades_of_another_scale_are_not_taken_for_ours():
    problem = draw(simulated.grade_votes)
    grade = np.digitize(problem.X[:, 1], simulated.CUTS)
    other = problem._replace(grade=grade, marks=grade[problem.labelled])
    assert not other.fit(Fusion).votes_mean_grades_ and error(other) < 0.4


def test_dropped_ties_do_not_spread_the_grades():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 2))
    grade = np.digitize(X[:, 0] + rng.normal(size=500), [-1.6, 1.6])
    first, second = simulated.random_pairs(500, 2500, rng)
    kept = grade[first] != grade[second]
    votes = Comparisons(X, first[kept], second[kept], np.sign(grade[first] - grade[second])[kept])
    model = Fusion(order=range(3)).fit(X[:20], grade[:20], comparisons=votes)
    assert model.votes_mean_grades_
    np.testing.assert_allclose(model.predict_proba(X).mean(0), np.bincount(grade) / 500, atol=0.06)


def test_where_votes_mean_grades_the_range_holds_for_items_with_few_of_them():
    held = []
    for rng in map(np.random.default_rng, range(4)):
        X, ids = rng.normal(size=(200, 3)), np.arange(200)
        y = np.digitize(X[:, 0] + rng.normal(size=200), [-2, -1.2, -0.4, 0.6, 1.4, 2.1])
        # The last 20 items have three pairs each, and the others about 60.
        first = np.append(rng.integers(180, size=6000), np.repeat(ids[180:], 3))
        second = rng.integers(180, size=len(first))
        outcome = np.sign(y[first] - y[second])
        votes = Comparisons(X, first, second, outcome, ids=ids).where(outcome != 0)
        model = Fusion(order=range(7)).fit(X[:40], y[:40], comparisons=votes, ids=ids[:40])
        low, high = np.transpose(model.predict_range(X[180:], ids[180:]))
        assert model.votes_mean_grades_
        held += list((low <= y[180:]) & (y[180:] <= high))
    assert np.mean(held) >= 0.9
