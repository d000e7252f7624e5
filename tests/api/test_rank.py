"""`ordcore.rank`, against peers, sampling and simulations whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from problems import MIRROR, needs_mirror
from saving import frame

import ordcore
from benchmarks.ranks import KINDS, Kind, agreement, coverage, decidable, flags, simulate
from ordcore.core.errors import InputError
from ordcore.latent import posterior

USUAL = Kind(40, 1200, 1.5)


def scores_of(votes, **keywords):
    return ordcore.rank(votes, **keywords).table.set_index("id")["score"].sort_index()


def test_ranks_agree_with_plain_bradley_terry():
    votes, _ = simulate(USUAL._replace(tie=0.4), np.random.default_rng(0))
    found = agreement(decidable(votes))
    assert min(found["choix"], found["evalica"]) > 0.998 and found["Items"] == 40


@needs_mirror
@pytest.mark.parametrize("name", ["argquality", "cow_lameness", "movie_reviews", "summaries"])
def test_ranks_of_real_votes_agree_with_plain_bradley_terry(name):
    if not (file := MIRROR.parent / f"{name}_pairs.csv").exists():
        pytest.skip(f"there is no {file.name} beside the mirror")
    votes = pd.read_csv(file, dtype=str)
    # Plain Bradley-Terry takes a tie for half a win, and we do not.
    found = agreement(decidable(votes[votes.get("choice", votes.iloc[:, 0]) != "tie"]))
    assert min(found["choix"], found["evalica"]) > 0.995


@pytest.mark.parametrize("kind", ["100 items, 500 votes", "100 items, 2,000 votes"])
def test_intervals_hold_and_reliabilities_are_near_the_truth(kind):
    rng = np.random.default_rng(0)
    found = pd.DataFrame(coverage(KINDS[kind], rng) for _ in range(15)).mean()
    assert found[["Score held", "Rank held"]].between(0.92, 0.98).all()
    np.testing.assert_allclose(found[["Separation", "Split-half"]], found["True"], atol=0.04)


def test_a_rater_who_guesses_50_votes_is_named():
    rng = np.random.default_rng(0)
    found = pd.DataFrame(flags(USUAL, rng) for _ in range(20)).mean()
    assert found["Guesser named"] >= 0.85 and found["Others named"] <= 0.01


def test_where_the_votes_show_little_no_rater_is_blamed():
    rng = np.random.default_rng(0)
    results = [ordcore.rank(simulate(Kind(40, 400, 0.3), rng)[0]) for _ in range(20)]
    assert sum((each.raters["flag"] != "").any() for each in results) <= 1
    assert all("a ranking is rough" in each.summary for each in results)


def test_reversed_and_lopsided_raters_are_named_as_written():
    votes, _ = simulate(USUAL, np.random.default_rng(0))
    is_reversed = votes["rater"] == "r1"
    votes.loc[is_reversed, "choice"] = votes["choice"].map({"a": "b", "b": "a"})
    votes.loc[(votes["rater"] == "r2") & (votes.index % 2 == 0), "choice"] = "a"
    votes["rater"] = votes["rater"].replace({"r1": "Judge Ä", "r2": "007"})
    raters = ordcore.rank(votes).raters.set_index("rater")
    assert raters["flag"]["Judge Ä"] == "votes the other way round" and raters["flag"]["007"]
    assert (raters["flag"] != "").sum() == 2 and raters["side_bias"].idxmax() == "007"
    assert raters["misfit"].idxmax() == raters["agreement"].idxmin() == "Judge Ä"
    assert raters["votes"].to_dict() == votes["rater"].value_counts().to_dict()
    np.testing.assert_allclose(
        scores_of(votes, drop_rater="judge ä"), scores_of(votes[~is_reversed])
    )


def test_an_arenas_side_bias_is_removed_by_default():
    rng = np.random.default_rng(0)
    better_is_first = rng.random(2000) < 0.1
    lead = np.where(better_is_first, 0.5, -0.5) + 1.2 + rng.logistic(size=2000)
    votes = pd.DataFrame(
        {
            "model_a": np.where(better_is_first, "better", "worse"),
            "model_b": np.where(better_is_first, "worse", "better"),
            "winner": np.where(lead > 0, "model_a", "model_b"),
        }
    )
    scores = scores_of(votes)
    assert scores["better"] - scores["worse"] == pytest.approx(0.5, abs=0.2)
    assert scores_of(votes, sided=False).idxmax() == "worse"


def test_unbeaten_items_groups_that_never_meet_and_items_with_no_votes():
    votes = frame("winner,loser,count a,b,50 b,c,50 x,y,1")
    result = ordcore.rank(votes, items=frame("id y x c b a unseen"))
    table = result.table.set_index("id")
    assert table.index.tolist() == [*"abcxy", "unseen"] and table["votes"]["b"] == 100
    assert table[["rank", "component"]][:5].T.to_numpy().tolist() == [
        [1, 2, 3, 1, 2],
        [1] * 3 + [2] * 2,
    ]
    assert np.isfinite(table[["score", "se"]][:5]).all(axis=None)
    assert table.loc["unseen", ["rank", "score"]].isna().all()
    assert "2 groups that never meet (3 with 'a', 2 with 'x')" in result.summary
    with pytest.raises(InputError, match="'x', which is not among the items"):
        ordcore.rank(votes, items=frame("id a b c y"))


def test_order_sides_and_counts_change_nothing():
    votes, _ = simulate(Kind(20, 150, 1.0, tie=0.3), np.random.default_rng(0))
    swapped = votes.rename(columns={"item_a": "item_b", "item_b": "item_a"})
    swapped["choice"] = swapped["choice"].replace({"a": "b", "b": "a"})
    counted = swapped.assign(count=1 + (votes.index < 50))[::-1]
    one, other = (ordcore.rank(each).table for each in (pd.concat([votes, votes[:50]]), counted))
    pd.testing.assert_frame_equal(one, other, atol=1e-6)


def test_with_a_group_an_id_names_an_item_within_it():
    votes = frame("prompt,winner,loser 1,a,b 2,b,a 2,b,c")
    table = ordcore.rank(votes, group="prompt").table.query("rank == 1")
    assert sorted(table["prompt"] + table["id"]) == ["1a", "2b"]


def test_sampled_ranges_of_ranks_are_near_the_exact_ones(monkeypatch):
    votes, _ = simulate(Kind(200, 1500, 1.5), np.random.default_rng(0))
    exact = ordcore.rank(votes).table.set_index("id")
    monkeypatch.setattr(posterior, "MAX_EXACT", 0)
    sampled = ordcore.rank(votes).table.set_index("id")
    differences = (sampled - exact)[["rank_low", "rank_high"]]
    assert (differences.abs().mean() < 2.5).all() and (differences.mean().abs() < 0.7).all()
