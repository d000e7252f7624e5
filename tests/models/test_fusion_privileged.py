"""Fusion with features that are known only in training."""

import numpy as np
import pandas as pd
import pytest

import ordcore
from benchmarks import privileged_features
from ordcore import Comparisons, Fusion
from ordcore.data.marks import Marks
from ordcore.models.fusion.fitter import FusionFitter

ROWS = np.arange(1000)


def problem(seed):
    """The grade bends with the features. The privileged column shows it nearly without noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 6))
    quality = X[:, 0] + X[:, 1] * (X[:, 2] > 0) + 0.5 * rng.normal(size=1000)
    hint = quality[:, None] + 0.2 * rng.normal(size=(1000, 1))
    return X, hint, np.digitize(quality, [-1.2, -0.4, 0.4, 1.2]), quality


def error(X, y, hint, n_known, **more):
    known = np.where(ROWS[:, None] < n_known, hint, np.nan)
    model = Fusion(order=range(5)).fit(X, np.where(ROWS < 30, y, np.nan), privileged=known, **more)
    return np.abs(model.predict(X[400:]) - y[400:]).mean()


def test_they_pay_where_ungraded_items_have_them_and_noise_does_no_harm():
    errors = []
    for seed in range(6):
        X, hint, y, _ = problem(seed)
        noise = np.random.default_rng(seed + 100).normal(size=(1000, 3))
        cases = (hint, 0), (hint, 30), (hint, 400), (noise, 400)
        errors.append([error(X, y, *case) for case in cases])
    without, of_labelled, of_more, of_noise = np.mean(errors, axis=0)
    assert of_labelled < 1.01 * without and of_more < 0.9 * without and of_noise < 1.03 * without


def test_they_add_to_votes():
    errors = []
    for seed in range(4):
        (X, hint, y, quality), rng = problem(seed), np.random.default_rng(seed)
        first, second = rng.integers(50, size=150), rng.integers(50, 100, size=150)
        outcome = np.sign(2 * (quality[first] - quality[second]) + rng.logistic(size=150))
        more = {"comparisons": Comparisons(1000, first, second, outcome), "ids": ROWS}
        errors.append([error(X, y, hint, n, **more) for n in (0, 400)])
    assert np.mean(errors, axis=0)[1] < 0.95 * np.mean(errors, axis=0)[0]


def test_tuned_passes_on_the_ungraded_rows_and_their_ids():
    X, hint, y, _ = (each[:150] for each in problem(0))
    given = {"privileged": hint, "ids": ROWS[:150], "comparisons": Comparisons(150, [1, 2], [3, 4])}
    y = np.where(ROWS[:150] < 30, y, np.nan)
    tuned = ordcore.Tuned(Fusion(), {"trees": [False]}).fit(X, y, **given)
    alone = Fusion(trees=False).fit(X, y, **given)
    np.testing.assert_array_equal(tuned.predict_proba(X), alone.predict_proba(X))


def test_with_too_few_of_them_nothing_changes():
    X, hint, y, _ = problem(0)
    assert error(X, y, hint, 4) == error(X, y, 0 * hint, 400) == error(X, y, hint, 0)


def test_a_held_out_items_privileged_values_have_no_part_in_its_prediction():
    X, hint, y, _ = problem(0)
    found = [
        FusionFitter(X, None, Marks.of(ROWS[:40], y[:40]), 5, None, None, each)
        .held_out(ROWS[10:40], ROWS[:10])[0]
        .chances
        for each in (hint, np.where(ROWS[:, None] < 10, -hint, hint))
    ]
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("name", ["HO5", "machine_cpu"])
def test_the_benchmark_runs(name):
    assert 0 < privileged_features.one_draw(name, None, np.random.default_rng(0))["And more"] < 1.5


def test_every_command_takes_them_with_votes(tmp_path):
    (X, hint, y, quality), rng = problem(0), np.random.default_rng(0)
    items = pd.DataFrame(X[:120]).add_prefix("x").assign(id=ROWS[:120])
    items["hint"], items["grade"] = pd.Series(hint[:80, 0]), pd.Series(y[:33])
    pairs = rng.integers(60, size=200), rng.integers(60, 120, size=200)
    pairs = np.where(quality[pairs[0]] > quality[pairs[1]], pairs, pairs[::-1])
    read = {"comparisons": pd.DataFrame({"winner": pairs[0], "loser": pairs[1]}), "order": range(5)}
    result = ordcore.grade(items, "grade", privileged="hint", save_model=tmp_path / "m", **read)
    assert result.estimates.index[0] == "FUSION"
    assert "without the votes and the privileged columns" in result.estimates.index
    again = ordcore.load(tmp_path / "m").predict(items.drop(columns="hint")).table
    pd.testing.assert_frame_equal(again, result.table)
    assert len(ordcore.suggest(items.drop(columns="grade"), privileged="hint", spend=5).table) == 5
    for command, prices in (
        (ordcore.suggest, {"spend": 60, "label_cost": 5}),
        (ordcore.budget, {"spend": 60, "label_cost": 5, "comparison_cost": 1}),
    ):
        taught = command(items, "grade", privileged="hint", **read, **prices).table
        assert not taught.equals(command(items, "grade", ignore="hint", **read, **prices).table)
