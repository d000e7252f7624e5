"""`grade` on labels that are no random sample, and on columns that give the grade away."""

import numpy as np
import pandas as pd
import pytest

import ordcore
from benchmarks import picked_labels
from benchmarks.picked_labels import KINDS, Kind, simulated_world
from ordcore.grading.grade.balance import are_picked_by_grade, grade_weights
from ordcore.grading.grade.grade import grade

WORLD = simulated_world(KINDS["4 features, 5 grades"], np.random.default_rng(0))


def labelled(rows):
    items = pd.DataFrame(WORLD.X, columns=list("abcd")).assign(id=[f"i{n}" for n in range(500)])
    return items.assign(grade=pd.Series(WORLD.grade).where(items.index.isin(rows)))


@pytest.mark.parametrize("way", ["clear examples", "extremes only"])
def test_easy_labels_get_no_promise_until_the_drawn_items_are_graded(tmp_path, way):
    rows = picked_labels.WAYS[way](WORLD, np.random.default_rng(1))
    result = ordcore.grade(labelled(rows), "grade", order=range(5), report=tmp_path / "page.html")
    assert "No error can be promised" in result.summary and "MAE" not in result.summary
    assert "clearer examples" in result.summary and result.estimates.isna().all(axis=None)
    assert result.boundaries[["low", "high"]].isna().all(axis=None)
    assert "Expect it to be off" not in (tmp_path / "page.html").read_text()
    result.save(tmp_path / "model")
    again = ordcore.load(tmp_path / "model").predict(labelled([])[:100])
    assert "No error can be promised" in again.summary

    drawn = result.table[result.table["reason"].eq("drawn at random, to measure the error")]
    first = result.summary.partition("run again: ")[2].partition(",")[0]  # The expert skips it.
    assert len(drawn) == 30 and all(id in result.summary for id in drawn["id"])
    items = labelled([*rows, *drawn.index[drawn["id"] != first]])
    result = ordcore.grade(items.sample(frac=1, random_state=0), "grade", order=range(5))
    _, low, high, _ = result.estimates.iloc[0]
    errors = np.abs(result.table["grade"].sort_index() - WORLD.grade)[items["grade"].isna()]
    assert 0.1 < low <= errors.mean() <= high and "drawn at random" in result.summary


def test_labels_from_one_end_of_a_column_are_named_by_it():
    items = labelled(np.argsort(WORLD.X[:, 3])[:60])
    assert "differ from the rest in 'd'" in ordcore.grade(items, "grade", order=range(5)).summary


@pytest.mark.parametrize("way", ["at random", "by suggest", "equal numbers"])
def test_other_ways_get_an_interval_that_holds(way):
    rows = [
        picked_labels.one_draw("4 features, 5 grades", way, np.random.default_rng(seed))
        for seed in range(5)
    ]
    assert sum(row.get("Held", 0) for row in rows) >= 4


def test_four_anchors_of_each_grade_do_not_inflate_the_rare_grades():
    counts = []
    for seed in range(6):
        rng, kind = (
            np.random.default_rng(seed),
            Kind(300, 0, 3000, 20, (0.05, 0.25, 0.4, 0.25, 0.05), 1),
        )
        world = simulated_world(kind, rng)
        found = grade(world.project(picked_labels.equal_numbers(world, rng)), "FUSION")
        counts.append(np.isin(found.rows.column("grade"), ["0", "4"]).sum())
    assert 24 < np.mean(counts) < 44  # There are 30. Without the weights it is over 55.


def test_the_weights_are_the_true_shares_drawn_a_little_towards_equal_ones():
    rng, shares = np.random.default_rng(0), np.array([0.7, 0.2, 0.1])
    x = 3.0 * rng.choice(3, 20_000, p=shares) + rng.normal(size=20_000)
    chances = np.exp(-0.5 * (x[:, None] - [0, 3, 6]) ** 2)  # Exact, were the grades equally common.
    weights = grade_weights(np.arange(3), chances / chances.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(weights / 3, (shares + 0.03) / 1.09, atol=0.015)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([4, 4, 4, 4, 4], True),
        ([5, 4, 4, 5, 4], True),
        ([10, 10, 10, 10, 3], True),
        ([9, 17, 14], False),
        ([42, 41, 40, 40, 37], False),
        ([2, 6, 6, 6, 4], False),
        ([10, 0, 10], False),
    ],
)
def test_which_counts_were_picked(counts, expected):
    assert are_picked_by_grade(np.repeat(range(len(counts)), counts), len(counts)) == expected


@pytest.mark.parametrize(
    ("given", "otherwise"),
    [([5, 10, 15, 20, 25], 0), (list("vwxyz"), "pending"), ([1, 2, 3, 4, 5], None)],
)
def test_a_column_that_was_filled_in_by_grading_is_left_out(given, otherwise):
    items = labelled(range(60))
    filled = np.where(items["grade"].notna(), np.array(given, object)[WORLD.grade], otherwise)
    found = ordcore.grade(items.assign(points=filled), "grade")
    assert "Column 'points' is" in repr(found) and "left out" in repr(found)
    pd.testing.assert_frame_equal(found.table, ordcore.grade(items, "grade").table)


@pytest.mark.parametrize("placeholder", [0, "pending"])
def test_a_placeholder_in_a_privileged_column_is_a_blank(placeholder):
    items = labelled(range(60))
    hint = pd.Series(WORLD.quality + 5, dtype=object)
    blank, filled = (
        ordcore.grade(
            items.assign(lab=hint.where(items.index < 60, each)), "grade", privileged="lab"
        )
        for each in (None, placeholder)
    )
    pd.testing.assert_frame_equal(filled.table, blank.table)
    assert "count as blanks" in repr(filled) and "count as blanks" not in repr(blank)


def test_a_rare_feature_is_not_taken_for_such_a_column():
    flaw = 1.0 * (np.arange(500) % 40 == 0)
    items = labelled([*range(1, 20), *range(0, 320, 40)]).assign(flaw=flaw)
    assert "left out" not in repr(ordcore.grade(items, "grade"))


def test_such_a_column_is_found_among_few_ungraded_items():
    items = labelled(range(60))[:64]
    assert "left out" in repr(
        ordcore.grade(items.assign(pay=(items["grade"] + 1).fillna(0)), "grade")
    )


def test_an_earlier_output_gives_only_its_given_grades():
    items = labelled(range(60)).rename(columns={"b": "p_value"})
    first = ordcore.grade(items, "grade")
    merged = items.drop(columns="grade").merge(first.table, on="id")
    again = ordcore.grade(merged, "grade")
    assert "440 grades were predicted by that run" in repr(again)
    pd.testing.assert_frame_equal(again.table, first.table)
    for label in ("grade_x", "grade_y"):
        joined = ordcore.grade(items.merge(first.table, on="id"), label)
        pd.testing.assert_frame_equal(joined.table, first.table)
    merged.loc[101, "source"] = "checked"
    source = ordcore.grade(merged, "grade").table["source"]
    assert np.flatnonzero(source == "given").tolist() == [*range(60), 101]


@pytest.mark.parametrize("gap", [-1.5, 1.5])
def test_a_class_that_no_label_places_gets_wide_ranges_and_no_promise(gap):
    rng, of_class = np.random.default_rng(0), np.arange(120) // 60
    quality = rng.normal(size=120) + gap * of_class
    true, first = np.digitize(quality, [-1.2, -0.4, 0.4, 1.2]), rng.integers(120, size=900)
    second = (first + rng.integers(1, 60, 900)) % 60 + 60 * of_class[first]
    wins = 2 * (quality[first] - quality[second]) > rng.logistic(size=900)
    votes = pd.DataFrame({"item_a": first, "item_b": second, "choice": np.where(wins, "a", "b")})
    items = pd.DataFrame({"id": range(120)}).assign(grade=pd.Series(true[:30]))
    with pytest.warns(UserWarning, match="groups that have no label"):
        result = ordcore.grade(items, "grade", order=range(5), comparisons=votes)
    low, high = result.table[["low", "high"]].astype(int).to_numpy().T
    assert ((low <= true) & (true <= high))[60:].mean() >= 0.9
    assert "No error can be promised" in result.summary and "no chain of votes" in result.summary


@pytest.mark.parametrize("how", ["group", "ignore"])
@pytest.mark.parametrize("is_random", [False, True])
def test_a_class_that_few_votes_link_to_the_labels_gets_no_promise(is_random, how):
    rng, of_class = np.random.default_rng(0), np.arange(120) // 60
    quality = rng.normal(size=120) + 1.5 * of_class
    true, first = np.digitize(quality, [-1.2, -0.4, 0.4, 1.2]), rng.integers(120, size=900)
    second = (first + rng.integers(1, 60, 900)) % 60 + 60 * of_class[first]
    second[:30] = (first[:30] + 60) % 120
    wins = 2 * (quality[first] - quality[second]) > rng.logistic(size=900)
    votes = pd.DataFrame({"item_a": first, "item_b": second, "choice": np.where(wins, "a", "b")})
    grade = pd.Series(true)[::4] if is_random else pd.Series(true)[:60:2]
    items = pd.DataFrame({"id": range(120), "class": of_class}).assign(grade=grade)
    result = ordcore.grade(items, "grade", order=range(5), comparisons=votes, **{how: "class"})
    assert ("No error can be promised" in result.summary) != is_random
