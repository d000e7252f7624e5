"""The shares by a column's values, and the boundaries between grades."""

import numpy as np
import pandas as pd
import pytest

import ordcore
from benchmarks import group_means
from ordcore.core.errors import InputError

WORDS = ["bad", "poor", "fair", "good", "great"]


def systems(seed=0, n_labels=100):
    items = group_means.simulated("simulated, biased scores", np.random.default_rng(seed))
    true = items.pop("target")
    return items.assign(grade=true.where(items.index < n_labels)), true


def test_shares_have_their_columns_and_agree_with_the_means(tmp_path):
    items, _ = systems()
    items["grade"] = items["grade"].map(dict(enumerate(WORDS, 1)))
    result = ordcore.grade(items, "grade", order=WORDS, by="system", shares=tmp_path / "s.csv")
    found, ends = result.shares, ("", "_low", "_high")
    measures = ["mean", *(f"share_{word}" for word in WORDS)]
    assert list(found) == [
        "system",
        "items",
        "labels",
        *(m + end for m in measures for end in ends),
    ]
    assert (found["items"].sum(), found["labels"].sum()) == (1000, 100)
    np.testing.assert_allclose(found[measures[1:]] @ np.arange(1, 6), found["mean"])
    assert all(found[m].between(found[f"{m}_low"], found[f"{m}_high"]).all() for m in measures)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "s.csv")["mean"], found["mean"])
    assert "Mean grade by system, from 1 for bad to 5 for great" in result.summary
    pd.testing.assert_frame_equal(result.table, ordcore.grade(items, "grade", order=WORDS).table)
    shuffled = ordcore.grade(
        items.sample(frac=1, random_state=0), "grade", order=WORDS, by="system"
    )
    pd.testing.assert_frame_equal(shuffled.shares, found, atol=0.01)


def test_with_every_item_graded_the_shares_are_plain_counts():
    items = systems(n_labels=1000)[0][:200]
    items["grade"] *= 10
    items["system"] = items["system"].map(
        {"s0": "A", "s3": "A", "s1": "a ", "s2": "B"}
    )  # The others are blank.
    found = ordcore.grade(items, "grade", by="system").shares.fillna({"system": ""})
    expected = items.groupby(items["system"].str.strip().str.upper().fillna(""))["grade"].mean()
    for column in ("mean", "mean_low", "mean_high"):
        np.testing.assert_allclose(found.set_index("system")[column][expected.index], expected)


def test_the_means_hold_though_the_scores_are_unfair_to_some_systems():
    name = "simulated, very biased scores"
    rows = pd.DataFrame(
        group_means.one_draw(name, None, np.random.default_rng(s)) for s in range(8)
    )
    assert rows["Means held"].mean() > 0.85 and rows["Shares held"].mean() > 0.9
    assert rows["Error"].mean() < 0.6 * rows["Of the labels alone"].mean()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shares": "s.csv"}, "needs --by"),
        ({"by": "a"}, "at most 200"),
        ({"by": "grade"}, "named both"),
    ],
)
def test_a_wrong_column_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        ordcore.grade(systems()[0], "grade", **options)


@pytest.mark.parametrize("method", ["FUSION", "POM", "DMLNN"])
def test_boundaries_rise_and_name_the_nearest_items(method):
    result = ordcore.grade(systems()[0].drop(columns="system"), "grade", method=method)
    found, scores = (
        result.boundaries,
        result.table.set_index(result.table["row"].astype(str))["score"],
    )
    assert found[["lower_grade", "upper_grade"]].to_numpy().tolist() == [
        [k, k + 1] for k in range(1, 5)
    ]
    assert found["score"].is_monotonic_increasing
    assert found["score"].between(found["low"], found["high"], inclusive="neither").all()
    for _, cut in found[1:3].iterrows():
        assert scores[cut["item_below"]] == scores[scores < cut["score"]].max()
        assert scores[cut["item_above"]] == scores[scores >= cut["score"]].min()


def test_a_boundarys_interval_holds_the_cut_that_all_the_grades_show():
    held = []
    for seed in range(10):
        items, true = systems(seed, 60)
        result = ordcore.grade(items.drop(columns="system"), "grade", order=range(1, 6))
        link = ordcore.POM(lam=0).fit(result.table[["score"]], true)
        found = result.boundaries
        held += list(pd.Series(link.thresholds_ / link.coef_).between(found["low"], found["high"]))
        assert found["high"][1] - found["low"][1] < found["score"][3] - found["score"][1]
    assert np.mean(held) >= 0.9
