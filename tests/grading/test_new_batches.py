"""`predict` on batches that are unlike the first, that reuse its ids, or that bring votes."""

import numpy as np
import pandas as pd
import pytest
from problems import ROOT
from scipy.special import expit

import ordcore
from benchmarks import late_items
from ordcore.core.errors import InputError
from ordcore.data.votes import Comparisons
from ordcore.latent.frozen import VoteEffects, place_items
from ordcore.latent.merged_votes import merge_votes


def batch(seed, n=200, prefix="i"):
    rng = np.random.default_rng(seed)
    items = pd.DataFrame({"height": rng.normal(170, 10, n), "kind": rng.choice(list("pq"), n)})
    quality = (items["height"].to_numpy() - 170) / 10 + rng.normal(size=n)
    return items.assign(id=[f"{prefix}{row}" for row in range(n)]), quality


def votes_between(ids, quality, first, second, bias=0.0):
    rng = np.random.default_rng(0)
    lead = 2 * (quality[first] - quality[second]) + bias + rng.logistic(size=len(first))
    sides = {"left": np.array(ids)[first], "right": np.array(ids)[second]}
    return pd.DataFrame(sides | {"winner": np.where(lead > 0, "left", "right")})[first != second]


def fitted(folder, items, quality, bias=0.0):
    grades = pd.Series(np.digitize(quality, [-0.8, 0.8])).where(items.index < 50)
    votes = votes_between(
        items["id"], quality, *np.random.default_rng(1).integers(200, size=(2, 2000)), bias
    )
    result = ordcore.grade(items.assign(grade=grades), "grade", comparisons=votes)
    result.save(folder / "model")
    return result, ordcore.load(folder / "model")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("first"), *batch(0), bias=1.5)


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize("change", [lambda x: x / 2.54, lambda x: x * 10, lambda x: x + 17])
def test_a_changed_column_is_named_and_no_error_is_promised(first, change):
    new = batch(1, 60, "n")[0]
    assert "Expected error" in first[1].predict(new).summary
    with pytest.warns(UserWarning, match="differ .* in 'height'. Check any units"):
        found = first[1].predict(new.assign(height=change(new["height"])))
    assert found.table["review"].all() and "MAE" not in found.summary


def test_a_centred_batch_in_other_units_is_not_taken_for_the_first(tmp_path):
    X = np.random.default_rng(0).normal(size=(2, 200, 2))
    old, new = (pd.DataFrame(each - each.mean(axis=0), columns=["a", "b"]) for each in X)
    ordcore.grade(old.assign(grade=1 * (old["a"] > 0)[:40]), "grade").save(tmp_path / "model")
    with pytest.warns(UserWarning, match="differ .* in 'a'"):
        ordcore.load(tmp_path / "model").predict(new.assign(a=new["a"] / 10))


def test_small_shifts_that_add_up_in_the_score_are_noticed(tmp_path):
    old, new = (
        pd.DataFrame(X).add_prefix("x") for X in np.random.default_rng(0).normal(size=(2, 400, 6))
    )
    ordcore.grade(old.assign(grade=1 * (old.sum(axis=1) > 0.3)[:80]), "grade").save(
        tmp_path / "model"
    )
    assert (
        "unlike the earlier ones in their scores"
        in ordcore.load(tmp_path / "model").predict(new + 0.33).summary
    )


def test_a_released_model_notices_a_shift_too():
    model = ordcore.load(ROOT / "tests/samples/model-3-FUSION.ordcore")
    new = pd.read_csv(ROOT / "tests/samples/new-items.csv", dtype={"id": str})[10:]
    with pytest.warns(UserWarning) as caught:
        assert "MAE" not in model.predict(new.assign(salt=new["salt"] * 10)).summary
    assert "differ from those that the model was fitted to in 'salt'" in str(caught[-1].message)


def test_one_far_item_is_flagged_and_the_others_keep_their_promise(first):
    new = batch(1, 60, "n")[0]
    new.loc[7, "height"] = 1.7
    with pytest.warns(UserWarning, match="'height' is far outside what training saw, in row 8"):
        found = first[1].predict(new)
    assert found.table["reason"][7] == "a value is far from those in training"
    assert "new items (59 here)" in found.summary


def test_reused_ids_get_no_old_votes_though_a_coarse_feature_matches(tmp_path):
    (old, quality), new = batch(0), batch(1)[0].drop(columns="height")
    result, model = fitted(tmp_path, old.drop(columns="height"), quality)
    with pytest.warns(UserWarning, match="200 items have the id of a compared item"):
        found = model.predict(new).table
    np.testing.assert_array_equal(
        found["score"], model.predict(new.assign(id="n" + new["id"])).table["score"]
    )
    old.loc[0, "kind"] = "pq".replace(old.loc[0, "kind"], "")  # One correction is no new batch.
    with pytest.warns(UserWarning, match="1 item has the id"):
        np.testing.assert_allclose(model.predict(old).table["score"][1:], result.table["score"][1:])


def test_late_items_are_placed_and_no_earlier_grade_changes(first):
    (old, of_old), (new, of_new), (result, model) = batch(0), batch(1, 60, "n"), first
    items, quality = pd.concat([old, new], ignore_index=True), np.append(of_old, of_new)
    # Each late item is always on the left, so only the first fit can tell what that is worth.
    late, earlier = (
        np.repeat(np.arange(200, 260), 12),
        np.random.default_rng(2).integers(200, size=720),
    )
    votes = votes_between(items["id"], quality, np.append(late, 3), np.append(earlier, 4), 1.5)
    found, true = model.predict(items, comparisons=votes), np.digitize(of_new, [-0.8, 0.8])
    columns = ["score", "p_0", "p_1", "p_2", "se"]
    pd.testing.assert_frame_equal(found.table[columns][:200], result.table[columns])
    errors, without = found.table["grade"][200:] - true, model.predict(new).table["grade"] - true
    assert errors.abs().mean() < 0.6 * without.abs().mean() and abs(errors.mean()) < 0.12
    assert "by their votes: 60 items" in found.summary and "1 vote is between" in found.summary
    alone = model.predict(new[::-1], comparisons=votes[::-1]).table[::-1]
    np.testing.assert_allclose(alone["score"], found.table["score"][200:], atol=1e-6)


def test_many_late_votes_of_a_poor_proxy_do_not_make_the_model_sure(tmp_path):
    (items, quality), rng = batch(0, 400), np.random.default_rng(3)
    view, true = 2 * (quality + 2 * rng.normal(size=400)), np.digitize(quality, [-0.8, 0.8])
    people, judge = (
        votes_between(items["id"], each, *rng.integers(250, size=(2, n))).assign(rater=name)
        for each, n, name in ((quality, 2000, "me"), (view, 5000, "llm"))
    )
    early = items[:250].assign(grade=pd.Series(true[:60]))
    options = {"comparisons": pd.concat([people, judge]), "proxy": "llm"}
    ordcore.grade(early, "grade", save_model=tmp_path / "model", **options)
    pairs = np.repeat(np.arange(250, 400), 40), rng.integers(250, size=6000)
    late = votes_between(items["id"], view, *pairs).assign(rater="llm")
    without, placed = (
        ordcore.metrics.log_loss(true[250:], found.table.filter(like="p_"))
        for found in (
            ordcore.load(tmp_path / "model").predict(items[250:], comparisons=v)
            for v in (None, late)
        )
    )
    assert placed < without


def test_late_votes_that_cannot_be_placed_say_why(first, tmp_path):
    new, votes = batch(1, 2, "n")[0], pd.DataFrame({"winner": ["n0"], "loser": ["n1"]})
    with pytest.warns(UserWarning, match="No votes link 2 of the late items"):
        assert first[1].predict(new, comparisons=votes).table["review"].all()
    with pytest.raises(InputError, match="'nobody', which is not among the items"):
        first[1].predict(new, comparisons=votes.assign(loser="nobody"))
    ordcore.grade(batch(0)[0].assign(grade=np.arange(200) % 3), "grade").save(tmp_path / "plain")
    with pytest.raises(InputError, match="no scale of votes"):
        ordcore.load(tmp_path / "plain").predict(new, comparisons=votes)


@pytest.mark.parametrize("name", ["two_classes", "grade_votes", "graded_votes", "unequal_raters"])
def test_late_items_do_about_as_well_as_in_a_refit(name):
    rows = pd.DataFrame(late_items.one_draw(name, None, np.random.default_rng(s)) for s in range(3))
    assert rows["Gap"].mean() < 0.06 and rows["Late"].mean() < 0.7 * rows["Without votes"].mean()


def test_a_late_items_strength_is_its_posterior_mean():
    """Against a sum over a grid, for one item that meets six whose strengths are known."""
    known, outcome = np.array([-1.0, 0.0, 0.5, 1.0, 2.0, 1.5]), np.array([1, 1, 0, 1, -1, -1])
    votes = Comparisons(np.arange(7.0)[:, None], [6] * 6, range(6), outcome, sided=True)
    none, side, margin = np.empty(0, str), 0.4, 0.3
    effects = VoteEffects(
        none,
        np.ones(1),
        np.array([side]),
        np.zeros(1),
        np.array([margin]),
        none,
        np.empty(0),
        np.array(0.0),
    )
    prior = np.append(known, 0.0), np.append(np.full(6, 1e-6), 2.0)
    mean, variance = place_items(merge_votes(votes), effects, *prior, np.arange(7) == 6)
    grid = np.linspace(-8, 8, 2001)
    wins, losses = (expit(sign * (grid[:, None] - known + side) - margin) for sign in (1, -1))
    chances = np.choose(outcome + 1, [losses, 1 - wins - losses, wins])
    density = chances.prod(axis=1) * np.exp(-(grid**2) / (2 * 2.5))  # With the shared level's.
    expected = np.average(grid, weights=density)
    assert mean[6] == pytest.approx(expected, abs=0.02)
    assert variance[6] == pytest.approx(
        np.average((grid - expected) ** 2, weights=density), rel=0.1
    )
