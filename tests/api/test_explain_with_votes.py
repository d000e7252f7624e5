"""Votes join the grades only where they agree, and the intervals then hold a known truth."""

import numpy as np
import pandas as pd
import pytest

import ordcore
from benchmarks.effects import EFFECTS, Kind, one_draw, simulate
from ordcore.core.errors import InputError


def simulated(seed=0, **changes):
    return simulate(Kind(**changes), np.random.default_rng(seed))


def measure(kind, n_draws, seed):
    streams = (np.random.default_rng([seed, draw]) for draw in range(n_draws))
    return pd.DataFrame(row for rng in streams for row in one_draw(kind, rng))


def explain(items, votes, **keywords):
    return ordcore.explain(items, label="grade", comparisons=votes, **keywords)


def test_intervals_hold_and_are_narrower():
    found = measure(Kind(250, 70, 1000), 150, seed=2)
    assert len(found) == 750 and 0.925 <= found["held"].mean() <= 0.975
    assert found["width"].median() < 0.85


def test_votes_on_the_graded_items_do_not_count_those_items_twice():
    """Were the two taken as independent, the error of a column with no effect would fall by 29%."""
    widths = measure(Kind(150, 150, 3000), 10, seed=2).groupby("term")["width"].mean()
    assert 0.85 < widths["x3"] < 1.05


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"taste": (0, 0, 0, 1.5, 0)},
            "do not tell the same story (p < 0.0001). They differ most in 'x3'",
        ),
        ({"sharpness": -0.8}, "The votes favour the items that the columns give lower grades"),
    ],
)
def test_votes_that_disagree_are_left_out(changes, words):
    items, votes = simulated(n_grades=200, **changes)
    result = explain(items, votes)
    assert words in result.summary and not result.agreement["used"]
    pd.testing.assert_frame_equal(result.table, explain(items, None).table, atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"n_votes": 40}, "too few or too mixed"), ({"sharpness": 0.0}, "too few or too mixed")],
)
def test_votes_that_say_little_are_left_out(changes, words):
    result = explain(*simulated(**changes))
    assert words in result.summary and not result.agreement["used"]


def test_votes_do_not_shrink_the_intervals_where_the_grades_give_them_no_size():
    items, votes = simulated(n_grades=40)
    items.loc[:39, "grade"] = np.arange(40) % 4
    result = explain(items, votes)
    assert "too loosely to say how large" in result.summary
    pd.testing.assert_frame_equal(result.table, explain(items, None).table, atol=1e-5)


def test_groups_that_have_both_grades_and_votes_do_not_count_twice():
    """A column of the groups is known only as well as their number allows, whatever the votes."""
    shares = []
    for seed in range(5):
        items, votes = simulated(seed, n_grades=400, n_groups=25, n_votes=4000)
        of_groups = np.random.default_rng(seed).normal(size=25)[items["site"]]
        result = explain(items.assign(x3=of_groups), votes, random="site")
        shares.append(result.table["se"][3] / result.grades_alone["se"][3])
    assert 0.87 < np.mean(shares) < 1.1


def test_votes_give_the_effect_of_a_level_that_has_no_grade():
    items, votes = simulated(n_grades=160)
    items.loc[items["x4"] == 1, "grade"] = np.nan
    result = explain(items, votes)
    assert result.table["low"][4] < EFFECTS[4] < result.table["high"][4] < 2
    assert result.grades_alone is None and result.agreement["df"] == 3
    with pytest.raises(InputError, match="'x4' does not vary enough among the graded items"):
        explain(items, votes.head(1))


def test_an_effect_that_no_vote_bears_on_is_left_to_the_grades():
    items, votes = simulated(n_grades=160)
    side = items.set_index("id")["x4"]
    result = explain(items, votes[votes["item_a"].map(side) == votes["item_b"].map(side)])
    shares = result.table["se"] / result.grades_alone["se"]
    assert result.agreement["df"] == 3 and shares[4] > 0.95 and shares[3] < 0.9


def test_votes_join_a_random_effect_and_a_nominal_column():
    items, votes = simulated(n_grades=200, n_groups=20)
    result = explain(items, votes, random="site", nominal="x4", link="probit")
    assert result.agreement["used"] and result.agreement["df"] == 3
    assert result.tests["df"].tolist() == [1, 1, 1, 1, 3, 1]
    assert result.tests["p"][:4].tolist() == pytest.approx(result.table["p"][:4].tolist())
    assert result.table["se"][3] < result.grades_alone["se"][3]


def test_an_item_with_a_blank_is_left_out_with_its_votes():
    items, votes = simulated()
    items.loc[[3, 300], "x0"] = np.nan
    kept = votes[~votes.isin(["item3", "item300"]).any(axis=1)]
    pd.testing.assert_frame_equal(
        explain(items, votes).table, explain(items.dropna(subset="x0"), kept).table
    )


def test_a_number_that_varies_only_among_the_ungraded_is_plotted_by_its_spread_there(tmp_path):
    items, votes = simulated(n_grades=200)
    items.loc[items["grade"].notna(), "x1"] = 0.0
    items["x1"] *= 100
    explain(items, votes, report=tmp_path / "page.html")
    assert f"x1 (per {items['x1'].std(ddof=0):.2g})" in (tmp_path / "page.html").read_text()
