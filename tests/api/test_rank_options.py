"""Controls, proxies, cohorts, anchors, boards and baselines."""

import numpy as np
import pandas as pd
import pytest
from problems import MIRROR, needs_mirror
from saving import frame
from scipy.special import expit

import ordcore
from benchmarks import intervals, judges
from benchmarks.intervals import cast
from benchmarks.simulated import random_pairs
from ordcore.core.errors import InputError


def rng(seed=0):
    return np.random.default_rng(seed)


def board(votes, **keywords):
    return ordcore.rank(votes, **keywords).table.set_index("id").sort_index()


def rmse(table, true):
    return np.sqrt(((table["score"] - (true - true.mean())) ** 2).mean())


def test_a_control_is_removed_whatever_the_layout_and_unit():
    votes, true = intervals.control(rng())[:2]
    expected = board(votes, control="length")
    assert rmse(expected, true) < 0.6 * rmse(board(votes), true)
    won = votes["choice"].to_numpy()[:, None] == "a"
    pairs = (votes[[f"{name}_a", f"{name}_b"]].to_numpy() for name in ("item", "length"))
    cells = np.hstack([np.where(won, each, each[:, ::-1]) for each in pairs]) * [1, 1, 1e-3, 1e-3]
    wins = pd.DataFrame(cells, columns=["winner", "loser", "Length winner", "Length loser"])
    result = ordcore.rank(wins, control="length")
    np.testing.assert_allclose(
        result.table.set_index("id").sort_index()["score"], expected["score"], atol=1e-6
    )
    assert result.effects.loc[0, "estimate"] == pytest.approx(3.0, abs=0.5)


def essays():
    random = rng()
    (true, words), (first, second) = random.normal(size=(2, 100)), random_pairs(100, 3000, random)
    seen = true + words
    items = pd.DataFrame({"id": range(100), "words": 500 + 100 * words})
    return items, cast(first, second, seen[first] - seen[second], random), true


def test_a_control_may_be_a_column_of_the_items():
    items, votes, true = essays()
    result = ordcore.rank(votes, items, control="words")
    assert np.corrcoef(result.table["score"], true[result.table["id"]])[0, 1] > 0.9
    assert result.effects.loc[0, "low"] < 0.01 < result.effects.loc[0, "high"]
    assert "'words' never changes within an item" in result.summary


def test_grade_removes_a_control_and_does_not_use_it_as_a_feature():
    items, votes, true = essays()
    items["mark"] = pd.Series(np.digitize(true, [-0.5, 0.5]))[:15]
    result = ordcore.grade(items, "mark", comparisons=votes, control="words")
    assert np.corrcoef(result.table["score"], true)[0, 1] > 0.9 and "Features: none" in repr(result)
    assert "logits for each unit of words" in result.summary
    with pytest.raises(InputError, match="POM-R would ignore --control"):
        ordcore.grade(
            items.assign(x=true), "mark", comparisons=votes, control="words", method="POM-R"
        )


@pytest.mark.parametrize(
    ("change", "controls", "message"),
    [
        ({}, ["width"], "has no columns width_a and width_b"),
        (
            {"length_b": lambda v: v["length_b"].where(v.index != 6)},
            ["length"],
            "row 7: the control 'length_b' is blank",
        ),
        ({"length_b": "long"}, ["length"], "is not a number"),
        ({"length_b": lambda v: v["length_a"]}, ["length"], "the same for both items"),
        (
            {"words_a": lambda v: v["length_a"] / 5, "words_b": lambda v: v["length_b"] / 5},
            ["length", "words"],
            "'words' follows from 'length'",
        ),
        (
            {"size_a": lambda v: v["item_a"] ** 2, "size_b": lambda v: v["item_b"] ** 2},
            ["size"],
            "never changes within an item",
        ),
    ],
)
def test_a_control_that_cannot_be_used_is_refused_with_the_cause(change, controls, message):
    votes = intervals.control(rng()).votes.query("item_a < 6 and item_b < 6").reset_index(drop=True)
    with pytest.raises(InputError, match=message):
        ordcore.rank(votes.assign(**change), control=controls)


def test_a_proxy_narrows_the_intervals_as_far_as_it_deserves():
    votes, true, keywords, _ = intervals.proxy(rng())
    people, result = board(votes[:500], sided=True), ordcore.rank(votes, **keywords)
    assert rmse(result.table.set_index("id").sort_index(), true) < 0.8 * rmse(people, true)
    worth = result.effects.set_index("kind").loc["proxy", "worth"]
    assert f"worth about {worth:,.0f} people's votes" in result.summary
    first, second = random_pairs(20, 500 + int(worth), random := rng(1))
    more = board(cast(first, second, true[first] - true[second], random, 0.6))
    assert more["se"].mean() == pytest.approx(result.table["se"].mean(), rel=0.1)
    assert result.raters["flag"].tolist() == ["", "proxy"]


@pytest.mark.parametrize("kind", ["random", "unrelated", "reversed"])
def test_a_bad_proxy_does_no_harm(kind):
    (votes, true, keywords, _), random = intervals.proxy(rng()), rng(1)
    own = {"random": 0 * true, "unrelated": 2 * random.normal(size=20), "reversed": -true}[kind]
    first, second = votes[["item_a", "item_b"]].to_numpy()[500:].T
    votes.loc[500:, "choice"] = cast(first, second, own[first] - own[second], random)[
        "choice"
    ].to_numpy()
    assert rmse(board(votes, **keywords), true) < 1.1 * rmse(board(votes[:500], sided=True), true)


def test_a_proxy_may_have_a_column_of_its_own_and_items_that_only_it_saw():
    votes, true, keywords, _ = intervals.proxy(rng())
    votes = votes.drop(votes[:500].query("item_a == 0 or item_b == 0").index)
    is_person = votes["rater"] == ""
    wide = votes.drop(columns="rater").assign(
        choice=votes["choice"].where(is_person), machine=votes["choice"].mask(is_person)
    )
    table = board(wide, **keywords)
    pd.testing.assert_frame_equal(table, board(votes, **keywords), atol=1e-6)
    assert abs(table["score"][0] - (true - true.mean())[0]) < 2.5 * table["se"][0] < 1


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        (
            "winner,loser,rater a,b,gpt-4 b,c,ann",
            "Unknown rater or column in --proxy: 'gpt4'. Did you mean 'gpt-4'",
        ),
        ("winner,loser a,b", "Unknown rater or column in --proxy: 'gpt4'"),
        ("winner,loser,rater a,b,GPT4", "All the votes are those of a proxy"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_refused_with_the_cause(votes, message):
    with pytest.raises(InputError, match=message):
        ordcore.rank(frame(votes), proxy="gpt4")


def test_grade_lets_people_overrule_a_proxy_and_budget_does_not_buy_its_votes():
    random = rng()
    (true, taste), (first, second) = random.normal(size=(2, 60)), random_pairs(60, 6600, random)
    is_person, seen = np.arange(6600) < 600, true + 1.5 * taste
    lead = 2 * np.where(is_person, true[first] - true[second], seen[first] - seen[second])
    votes = cast(first, second, lead, random).assign(rater=np.where(is_person, "ann", "gpt"))
    items = pd.DataFrame(
        {"id": range(60), "mark": pd.Series(np.digitize(true, [-0.5, 0.5]))[:20].reindex(range(60))}
    )
    aware, pooled = (
        np.corrcoef(
            ordcore.grade(items, "mark", comparisons=votes, proxy=proxy).table["score"], true
        )[0, 1]
        for proxy in ("gpt", None)
    )
    assert aware > 0.88 > pooled
    advice = ordcore.budget(
        items, "mark", comparisons=votes, proxy="gpt", spend=100, label_cost=5, comparison_cost=1
    )
    assert "600 comparisons" in advice.summary and "6,600" not in advice.summary


@needs_mirror
def test_real_judges_help_and_real_prompts_widen_the_errors():
    if not (MIRROR.parent / "arena_pairs.csv").exists():
        pytest.skip("there is no arena_pairs.csv beside the mirror")
    found = judges.proxies(MIRROR.parent, 8, seed=0)
    assert found["RMSE"]["GPT-4"] < 0.6 * found["RMSE"]["None"] and (found["Held"] > 0.85).all()
    ratios = judges.against_bootstrap(judges.mtbench(MIRROR.parent), 40, seed=0)["ratio"]
    assert ratios.mean() == pytest.approx(1, abs=0.25)


def test_stated_cohorts_keep_their_gap_within_one_file():
    files, true = intervals.linked_cohorts(rng())[:2]
    items = pd.DataFrame({"id": range(200), "year": 2024 + (np.arange(200) >= 100)})
    votes = pd.concat(files)
    result = ordcore.rank(votes, items, cohort="year")
    assert rmse(result.table.set_index("id").sort_index(), true) < 0.95 * rmse(board(votes), true)
    assert result.effects.loc[0, "name"] == "2025 against 2024"
    assert result.effects.loc[0, "low"] < 1 < result.effects.loc[0, "high"]
    apart = ordcore.rank(votes.query("(item_a < 100) == (item_b < 100)"), items, cohort="year")
    assert "No vote links the cohort 2024 to another" in apart.summary and apart.effects.empty
    with pytest.raises(InputError, match="--cohort names a column of --items"):
        ordcore.rank(votes, cohort="year")
    with pytest.raises(InputError, match="row 4: the cohort in column 'year' is blank"):
        ordcore.rank(votes, items.assign(year=items["year"].where(items.index != 3)), cohort="year")


def test_anchors_stay_fixed_and_place_the_others(tmp_path):
    (old, new), true = intervals.linked_cohorts(rng())[:2]
    known = pd.DataFrame({"id": range(100), "score": true[:100] + 5})
    table = board(new, anchors=known)
    np.testing.assert_allclose(table["score"][:10], known["score"][90:])
    errors = (table["score"] - true[90:] - 5)[10:]
    assert not table["se"][:10].any() and abs(errors.mean()) < 0.3
    assert (errors.abs() < 1.96 * table["se"][10:]).mean() > 0.88
    earlier = ordcore.rank(old, out=tmp_path / "old.xlsx").table.set_index("id").sort_index()
    np.testing.assert_allclose(
        board(new, anchors=tmp_path / "old.xlsx")["score"][:10], earlier["score"][90:]
    )


@pytest.mark.parametrize("max_exact", [600, 0])
def test_intervals_allow_for_the_errors_of_a_few_anchors(monkeypatch, max_exact):
    monkeypatch.setattr("ordcore.latent.posterior.MAX_EXACT", max_exact)
    held, of_leads = [], []
    for random in map(rng, range(60)):
        true, (first, second) = random.normal(size=10), random_pairs(10, 2000, random)
        known = pd.DataFrame({"id": [0], "score": true[0] + random.normal(0, 0.5), "se": 0.5})
        result = ordcore.rank(
            cast(first, second, true[first] - true[second], random), anchors=known
        )
        table = result.table.set_index("id").sort_index()
        held.append(((table["score"] - true).abs() < 1.96 * table["se"]).mean())
        of_leads.append(result.pairs["se"].max())
    assert table["se"][0] == 0.5 and 0.88 < np.mean(held) < 0.995
    assert max(of_leads) < 0.45  # An error that all items share is in no lead.


@pytest.mark.parametrize(
    ("anchors", "message"),
    [
        (
            "id,score p,1 q,2",
            "No anchor of anchors is in any vote.*have 'p', 'q', and the votes 'a'",
        ),
        ("id,rating a,1", "must have the columns id and score"),
        ("id,score a,1 a,2", "repeats row 1"),
        ("id,score a,1200 b,1000", "Divide Elo ratings"),
        ("id,score,component a,1,1 x,0,2", "several components"),
    ],
)
def test_anchors_that_cannot_be_used_are_refused_with_the_cause(anchors, message):
    with pytest.raises(InputError, match=message):
        ordcore.rank(frame("winner,loser a,b b,c x,y"), anchors=frame(anchors))


def test_items_that_meet_no_anchor_are_said_to_be_off_their_scale():
    result = ordcore.rank(frame("winner,loser a,b b,c x,y"), anchors=frame("id,score y,3"))
    assert result.table[["id", "component"]][:3].to_numpy().tolist() == [
        ["x", 1],
        ["y", 1],
        ["a", 2],
    ]
    assert "not on the anchors' scale" in result.summary


def test_items_that_are_on_no_board_are_listed_last():
    items = pd.DataFrame({"id": list("abcdef"), "school": list("xxyyyx")})
    votes = pd.DataFrame({"winner": list("ace"), "loser": list("bda")})
    result = ordcore.rank(votes, items, by="school")
    assert result.table["id"].tolist() == list("abcdef")
    assert result.table["votes"].tolist() == [1, 1, 1, 1, 0, 0]
    assert result.table[4:][["rank", "school"]].isna().all(axis=None)
    assert "2 items have no votes on any board" in result.summary


def test_each_board_is_the_ranking_of_its_own_votes(tmp_path):
    one, other = (intervals.independent(rng(seed), 6, 300).votes for seed in range(2))
    votes = pd.concat(
        [one.assign(Topic="maths"), other.assign(Topic="code"), one[:1].assign(Topic="")]
    )
    result = ordcore.rank(votes, by="topic", report=tmp_path / "page.html")
    for topic, own in (("maths", one), ("code", other)):
        for name in ("table", "pairs"):
            rows = getattr(result, name).query(f"Topic == {topic!r}").drop(columns="Topic")
            pd.testing.assert_frame_equal(
                rows.reset_index(drop=True), getattr(ordcore.rank(own), name)
            )
    assert "Where Topic is 'code'" in result.summary and "on no board: 1." in repr(result)
    with pytest.raises(InputError, match="Did you mean 'Topic'"):
        ordcore.rank(votes, by="topics")


def test_boards_may_go_by_a_column_of_the_items():
    result = ordcore.rank(
        frame("winner,loser a,b b,x y,x"), frame("id,set a,1 b,1 x,2 y,2"), by="set"
    )
    assert result.table[["id", "rank"]].to_numpy().tolist() == [
        ["a", 1],
        ["b", 2],
        ["y", 1],
        ["x", 2],
    ]


def test_the_chance_of_beating_a_baseline_is_the_share_won_over_prompts_and_ties():
    random = rng()
    own, prompt = 1.0 + random.normal(0, 1.5, 1000), np.arange(8000) % 1000
    votes = cast(np.full(8000, "new"), np.full(8000, "old"), own[prompt], random, 1.0)
    table = board(votes.assign(prompt=prompt), baseline="old")
    share = votes["choice"].map({"a": 1, "tie": 0.5, "b": 0}).mean()
    assert table["chance"].tolist() == pytest.approx([share, 0.5], abs=0.01)
    assert table["chance_low"]["new"] < share < table["chance_high"]["new"]
    np.testing.assert_allclose(expit((table["rating"] - 1000) * np.log(10) / 400), table["chance"])
    with pytest.raises(InputError, match="Did you mean 'old'"):
        ordcore.rank(votes, baseline="olde")


def test_of_very_many_items_only_neighbours_are_paired():
    result = ordcore.rank(intervals.independent(rng(), 700, 7000).votes)
    assert result.pairs["first"].tolist() == result.table["id"][:-1].tolist()
    assert (result.pairs["lead"] >= 0).all() and "699 pairs of neighbours" in result.summary


def test_a_proxy_says_nothing_of_the_gap_between_sets_that_it_never_compared():
    held = []
    for random in map(rng, range(12)):
        true = 0.7 * random.normal(size=40) + 2.0 * (np.arange(40) >= 20)
        first, second = np.array(random_pairs(20, 8600, random)) + 20 * (np.arange(8600) % 2)
        second[:20] = (second[:20] + 20) % 40
        votes = cast(first, second, true[first] - true[second], random)
        table = board(votes.assign(rater=np.where(np.arange(8600) < 600, "", "gpt")), proxy="gpt")
        held.append(((table["score"] - (true - true.mean())).abs() < 1.96 * table["se"]).mean())
    assert np.mean(held) > 0.9


def test_an_item_that_only_a_proxy_saw_is_named_and_suggested():
    votes = frame("winner,loser,rater a,b,ann b,a,ann a,b,gpt a,c,gpt b,c,gpt")
    assert "Only a proxy voted on 'c'" in ordcore.rank(votes, proxy="gpt").summary
    asked = ordcore.suggest(frame("id a b c"), comparisons=votes, proxy="gpt", spend=5).table
    assert sorted(map("".join, map(sorted, asked[["item_a", "item_b"]].to_numpy()))) == ["ac", "bc"]


@pytest.mark.parametrize("factor", [-1, 8])
def test_anchors_that_the_votes_contradict_are_refused(factor):
    (old, new), _ = intervals.linked_cohorts(rng())[:2]
    anchors = ordcore.rank(old).table
    assert "Anchors: " in repr(ordcore.rank(new, anchors=anchors))
    with pytest.raises(InputError, match="contradict the anchors"):
        ordcore.rank(new, anchors=anchors.eval(f"score = {factor} * score"))


@pytest.mark.parametrize("columns", [["id", "score"], ["id", "score", "se"]])
def test_many_new_votes_do_not_contradict_anchors_that_are_merely_imprecise(columns):
    for random in map(rng, range(8)):
        true, (first, second) = 1.3 * random.normal(size=70), random_pairs(40, 400, random)
        anchors = ordcore.rank(cast(first, second, true[first] - true[second], random)).table[::8]
        first, second = random.choice(anchors["id"], 1000), random.integers(40, 70, 1000)
        new = cast(first, second, true[first] - true[second], random)
        assert len(ordcore.rank(new, anchors=anchors[columns]).table) == 35


def test_one_wild_value_of_a_control_is_refused():
    votes = intervals.control(rng()).votes
    votes.loc[4, "length_a"] = 99_999
    with pytest.raises(InputError, match="row 5: the items differ in 'length' by"):
        ordcore.rank(votes, control="length")


def test_a_control_must_vary_in_the_peoples_own_votes():
    votes = intervals.control(rng()).votes.assign(rater=["ann", "gpt"] * 1000)
    votes.loc[::2, "length_a"] = votes["length_b"]
    with pytest.raises(InputError, match="the same for both items"):
        ordcore.rank(votes, control="length", proxy="gpt")


def test_a_file_for_each_model_ranks_as_one_file_of_them_all():
    random, true = rng(), np.linspace(-3, 3, 6)
    files = [
        cast(np.full(300, at + 1), np.zeros(300, int), np.full(300, lead), random)
        for at, lead in enumerate(true)
    ]
    apart, together = ordcore.rank(files), ordcore.rank(pd.concat(files, ignore_index=True))
    assert "The level of" not in apart.summary
    pd.testing.assert_frame_equal(apart.table, together.table)


def test_a_value_on_which_only_a_proxy_voted_does_not_cost_the_other_boards():
    votes = frame("winner,loser,rater,topic a,b,ann,x b,a,ann,x a,b,gpt,x a,c,gpt,y")
    result = ordcore.rank(votes, proxy="gpt", by="topic")
    assert result.table["topic"].dropna().tolist() == ["x", "x"]
    assert "Only a proxy voted where topic is 'y'" in repr(result)


@pytest.mark.filterwarnings("error")
def test_votes_without_noise_are_ranked_unless_their_counts_leave_the_scores_arbitrary():
    votes = pd.DataFrame(np.transpose(np.triu_indices(150, 1)), columns=["winner", "loser"])
    assert ordcore.rank(votes).table["id"].tolist() == list(range(150))
    with pytest.raises(InputError, match="did not settle"):
        ordcore.rank(votes.assign(count=10**6))
