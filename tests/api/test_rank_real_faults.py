"""What real votes do that would mislead a plain ranking. `rank` is right with no option."""

import numpy as np
import pandas as pd
import pytest
from saving import frame

import ordcore
from benchmarks import intervals
from benchmarks.intervals import cast
from benchmarks.simulated import random_pairs


def rng():
    return np.random.default_rng(0)


def errors(result, true):
    """Of each score, in standard errors."""
    table = result.table
    return (table["score"] - (true[table["id"]] - true[table["id"]].mean())) / table["se"]


@pytest.mark.parametrize("kind", [kind for kind in intervals.KINDS if "Equal" not in kind])
def test_intervals_hold(kind):
    found = intervals.means(kind, 12 if "cohorts" in kind or "5 votes" in kind else 30, seed=1)
    assert 0.9 <= found["Score held"] <= 0.98 and found["False lead"] <= 0.07
    assert found.get("Effect held", 1) >= 0.8


@pytest.mark.parametrize("kind", [kind for kind in intervals.KINDS if "Equal" in kind])
def test_among_equal_models_a_difference_is_seldom_claimed(kind):
    assert (intervals.means(kind, 60, seed=1)[["False lead", "False ranges"]] <= 0.07).all()


def against_a_baseline():
    model, random = np.repeat(["birch", "cedar", "elm"], 200), rng()
    wins = np.repeat([0.5, 1.5, 2.5], 200) + random.logistic(size=600) > 0
    winner = np.where(wins, "model_b", "model_a")
    return pd.DataFrame({"model_a": "anchor", "model_b": model, "winner": winner})


@pytest.mark.parametrize("sided", [None, True, False])
def test_a_baseline_that_is_always_first_is_weak_and_no_side_is_blamed(sided):
    result = ordcore.rank(against_a_baseline(), sided=sided)
    assert result.table["id"].tolist() == ["elm", "cedar", "birch", "anchor"]
    assert result.raters["side_bias"].isna().all() and "--sided" not in result.summary
    assert ("cannot tell it from their strength" in result.summary) == (sided is not False)
    assert "side" not in set(result.effects["kind"])


def test_the_estimators_fit_no_side_there_either():
    votes = against_a_baseline()
    ids = pd.Index(["anchor", "birch", "cedar", "elm"])
    outcome = 2 * votes["winner"].eq("model_a") - 1
    first, second = (ids.get_indexer(votes[side]) for side in ("model_a", "model_b"))
    given = ordcore.Comparisons(np.empty((4, 0)), first, second, outcome, ids=ids, sided=True)
    for estimator in (ordcore.Fusion, ordcore.BradleyTerry):
        model = estimator().fit(given.items, [None, 0, None, 1], comparisons=given, ids=ids)
        assert not model.side_bias_ and model.latent(given.items, ids).argmin() == 0


def test_a_ladder_whose_lower_rung_is_always_first_has_no_side():
    lower = np.arange(1200) % 6
    votes = cast(lower, lower + 1, np.full(1200, -1.0), rng())
    assert ordcore.rank(votes, sided=True).table["id"].tolist() == [6, 5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize("header", ["prompt", "Prompt ID", "question_id"])
def test_errors_and_split_halves_go_by_prompt(header):
    votes = intervals.shared_prompts(rng(), 0.0, 30, 6000).votes.rename(
        columns={"prompt_id": header}
    )
    result, blind = ordcore.rank(votes), ordcore.rank(votes.drop(columns=header))
    assert not result.pairs["significant"].any() and blind.pairs["significant"].any()
    assert result.reliability["split_half"] < 0.5 < blind.reliability["split_half"]
    named = ordcore.rank(votes.rename(columns={header: "topic"})[::-1], cluster="topic")
    pd.testing.assert_frame_equal(named.table, result.table, atol=1e-6)


def two_years():
    files, true = intervals.linked_cohorts(rng())[:2]
    return files, true, true[100:].mean() - true[:100].mean()


def test_two_files_with_few_links_keep_their_gap_in_either_order():
    files, _, gap = two_years()
    one, other = (ordcore.rank(each) for each in (files, files[::-1]))
    scores = one.table.set_index("id")["score"].sort_index()
    assert scores[100:].mean() - scores[:100].mean() == pytest.approx(gap, abs=0.3)
    np.testing.assert_allclose(other.table.set_index("id")["score"].sort_index(), scores, atol=1e-6)
    level = one.effects.set_index("name").loc["votes 2 against votes 1"]
    assert 0 < level["low"] < gap < level["high"]


def test_files_whose_items_do_not_differ_are_as_one_file():
    votes = intervals.independent(rng(), 100, 300).votes
    parts, whole = ordcore.rank([votes[:150], votes[150:]]), ordcore.rank(votes)
    pd.testing.assert_frame_equal(parts.table, whole.table)


def test_grade_gives_the_better_year_its_top_grades():
    files, true, _ = two_years()
    grade = pd.Series(np.digitize(true, [-0.7, 0.3, 1.3]))
    items = pd.DataFrame(
        {"id": range(200), "mark": grade.where(grade.index % 2 + grade.index // 90 == 0)}
    )

    def share_of_top(votes):
        return (ordcore.grade(items, "mark", comparisons=votes).table["grade"][100:] == 3).mean()

    assert share_of_top(files) == pytest.approx((grade[100:] == 3).mean(), abs=0.12)


@pytest.mark.parametrize(
    ("kind", "share", "flag"),
    [
        ("reversed", 0.6, "votes the other way round"),
        ("reversed", 0.3, "votes the other way round"),
        ("guessing", 0.6, "close to guessing"),
        ("another taste", 0.6, "disagrees with the others"),
        ("sound", 0.9, ""),
        ("sound", 0.995, ""),
    ],
)
def test_one_busy_rater_does_not_overrule_six_others(kind, share, flag):
    random = rng()
    true, (first, second) = random.normal(size=40), random_pairs(40, 3000, random)
    taste = 0.8 * true + 1.2 * random.normal(size=40)
    own = {"reversed": -true, "guessing": 0 * true, "another taste": taste, "sound": true}[kind]
    rater = random.choice(7, 3000, p=[share, *[(1 - share) / 6] * 6])
    lead = np.where(rater == 0, own[first] - own[second], true[first] - true[second])
    result = ordcore.rank(cast(first, second, lead, random).assign(rater=rater))
    assert np.corrcoef(result.table["score"], true[result.table["id"]])[0, 1] > 0.9
    assert (errors(result, true).abs() < 1.96).mean() >= 0.85
    assert result.raters["flag"].tolist() == [flag, *[""] * 6] and flag in result.summary


@pytest.mark.parametrize("n_raters", [2, 4])
def test_two_equal_camps_are_reported_and_neither_wins(n_raters):
    votes = intervals.independent(rng(), 20, 2000).votes.assign(rater=np.arange(2000) % n_raters)
    votes.loc[1::2, "choice"] = votes["choice"].map({"a": "b", "b": "a"})
    result = ordcore.rank(votes)
    assert "two equal camps" in result.summary and not result.pairs["significant"].any()


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("kind", ["a second download", "exports so far", "overlaps", "sorted anew"])
def test_copies_count_once(tmp_path, kind, named):
    votes = intervals.independent(rng(), 60, 400).votes
    votes = votes.assign(rater=np.arange(400) % 5) if named else votes
    parts = {
        "a second download": [votes, votes],
        "exports so far": [votes[:30], votes[:200], votes],
        "overlaps": [votes[:250], votes[150:]],
        "sorted anew": [votes, votes[:300].sort_values("item_a")],
    }[kind]
    for at, part in enumerate(parts):
        part.to_csv(tmp_path / f"votes ({at}).csv", index=False)
    result, once = ordcore.rank(tmp_path), ordcore.rank(votes)
    assert "Skipped for a copy of a row of votes" in repr(result)
    assert result.table["votes"].sum() == 800
    assert result.reliability["separation"] == pytest.approx(
        once.reliability["separation"], abs=0.02
    )


@pytest.mark.parametrize("n_items", [3, 40])
def test_files_that_share_votes_by_chance_or_by_design_are_no_copies(n_items):
    random = rng()
    true, pairs = random.normal(size=n_items), random_pairs(n_items, 300, random)
    files = [
        cast(*pairs, true[pairs[0]] - true[pairs[1]], random)[:size] for size in (300, 300, 40)
    ]
    assert ordcore.rank(files).table["votes"].sum() == 2 * 640


@pytest.mark.parametrize("repeating", [[0], range(5)])
def test_a_raters_repeats_add_nothing(repeating):
    votes = intervals.independent(rng(), 240, 1600).votes.assign(rater=np.arange(1600) % 5)
    again = votes[votes["rater"].isin(repeating)]
    result, once = ordcore.rank(pd.concat([votes, again, again])), ordcore.rank(votes)
    assert result.reliability == pytest.approx(once.reliability, abs=0.05)
    assert result.table["se"].mean() == pytest.approx(once.table["se"].mean(), rel=0.05)
    assert "count for less: 0" in result.summary


def test_one_judges_many_votes_on_few_systems_all_count():
    votes = intervals.independent(rng(), 5, 3000).votes
    pd.testing.assert_frame_equal(
        ordcore.rank(votes.assign(judge="gpt")).table, ordcore.rank(votes).table, atol=1e-6
    )


@pytest.mark.parametrize("size", [34, 300, 3000])
def test_one_long_race_keeps_its_order(size):
    runners = rng().permutation(size)
    table = ordcore.rank(pd.DataFrame({"ranking": 1, "item": runners, "rank": range(size)})).table
    assert table["id"].tolist() == runners.tolist() and table["rank"].tolist() == [
        *range(1, size + 1)
    ]


def test_counted_rankings_are_counted():
    votes = frame(
        "ranking,item,rank,count,rater 1,a,1,70,x 1,b,2,70,x 1,c,3,70,x 2,b,1,30,y 2,a,2,30,y"
    )
    result = ordcore.rank(votes)
    assert "100 rankings used" in repr(result) and result.raters["votes"].tolist() == [70, 30]
    assert result.table.set_index("id")["votes"].to_dict() == {"a": 100, "b": 100, "c": 70}


def test_grades_summary_and_table_give_a_rater_one_bias():
    random = rng()
    size, (first, second) = random.normal(size=80), random_pairs(80, 900, random)
    rater = np.arange(900) % 3
    votes = cast(first, second, 2 * (size[first] - size[second]) + 1.0 * (rater == 0), random)
    mark = pd.Series(np.digitize(size, [-0.5, 0.5]))[:20]
    items = pd.DataFrame(
        {"id": range(80), "size": size + random.normal(size=80), "mark": mark.reindex(range(80))}
    )
    result = ordcore.grade(items, "mark", comparisons=votes.assign(rater=rater), sided=True)
    biases = result.raters.set_index("rater")["side_bias"]
    assert biases.iloc[0] == pytest.approx(1.0, abs=0.3)
    assert all(f"{name} {bias:+.2f}" in result.summary for name, bias in biases.items())


@pytest.mark.parametrize(("busy", "third"), [("good", 0.0), ("good", 1.0), ("", -1.0)])
def test_one_reversed_rater_does_not_turn_a_busy_one_round(busy, third):
    random, sizes = rng(), [5000, 200 if busy else 20, 200 if third == 0 else 10]
    true, (first, second) = np.linspace(-1.5, 1.5, 20), random_pairs(20, sum(sizes), random)
    lead = np.repeat([1, -1, third], sizes) * (true[first] - true[second])
    table = ordcore.rank(
        cast(first, second, lead, random).assign(rater=np.repeat([busy, "x", "y"], sizes))
    ).table
    assert np.corrcoef(table["score"], true[table["id"]])[0, 1] > 0.95


def test_a_crowd_of_single_votes_overrules_a_busy_reversed_rater():
    votes, true = intervals.independent(rng(), 20, 3000)[:2]
    votes.loc[1000:, "choice"] = votes["choice"].map({"a": "b", "b": "a"})
    table = ordcore.rank(votes.assign(rater=np.arange(3000).clip(max=1000))).table
    assert np.corrcoef(table["score"], true[table["id"]])[0, 1] > 0.95


@pytest.mark.parametrize("bias", [0.0, 2.0])
def test_raters_whose_tastes_differ_are_reported(bias):
    random = rng()
    true, (first, second) = random.normal(size=8), random_pairs(8, 3000, random)
    is_machine = np.arange(3000) >= 600
    lead = true[first] - true[second] + bias * is_machine * (1.0 * (first == 0) - (second == 0))
    votes = cast(first, second, lead, random).assign(judge=np.where(is_machine, "gpt", "human"))
    assert ("name each in --proxy" in ordcore.rank(votes).summary) == bool(bias)


def test_one_linking_item_leaves_the_gap_between_files_in_doubt():
    random, held = rng(), []
    for _ in range(12):
        true, files = random.normal(size=120) + (np.arange(120) >= 60), []
        for items in (np.arange(60), np.arange(59, 120)):
            first, second = items[np.array(random_pairs(len(items), 600, random))]
            files.append(cast(first, second, true[first] - true[second], random))
        held.append((errors(ordcore.rank(files), true).abs() < 1.96).mean())
    assert np.mean(held) > 0.91


def test_copies_on_few_items_count_once_if_shuffled_or_dated():
    votes = intervals.independent(rng(), 6, 1000).votes
    assert ordcore.rank([votes, votes.sample(frac=1, random_state=0)]).table["votes"].sum() == 2000
    dated = [votes[:600].assign(exported="Monday"), votes.assign(exported="Friday")]
    assert ordcore.rank(dated).table["votes"].sum() == 2000


def test_people_who_agree_on_a_shuffled_sheet_of_easy_pairs_all_count():
    sheet = pd.DataFrame(np.transpose(np.triu_indices(10, 1)), columns=["winner", "loser"])
    files = [sheet.sample(frac=1, random_state=seed) for seed in range(10)]
    assert ordcore.rank(files).table["votes"].sum() == 900
