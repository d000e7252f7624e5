"""Scores, counts of wins, probabilities and ranks across a row are read as the votes they are."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saving import frame, saved, voted_items_of, votes_in, written
from scipy.special import expit, logit

import ordcore
from ordcore.core.errors import InputError
from ordcore.inputs.votes.shapes import SHAPES

IDS = ["007", "7", "é ü", "x,y;z", "模型"]


def tally(source, **keywords):
    """The total weight of each vote, which is written with its winner first."""
    voted = voted_items_of(source, **keywords)
    votes, ids, totals = voted.votes, voted.items.ids, Counter()
    for at, outcome in enumerate(votes.outcome):
        pair = [ids[votes.first[at]], ids[votes.second[at]]]
        totals[">".join(pair[::outcome]) if outcome else "=".join(sorted(pair))] += votes.weight[at]
    return dict(totals)


def order(source, **keywords):
    return ordcore.rank(source, **keywords).table["id"].tolist()


def in_every_shape(votes):
    """From (first, second, outcome): a header, its rows, and any --vote-columns, for each shape."""

    def rows(*cells):
        """The cells are those for a loss, a tie and a win of the first item."""
        return [[a, b, *cells[outcome + 1]] for a, b, outcome in votes]

    counts, sides = Counter(votes), "first=p,second=q"
    pairs = dict.fromkeys(vote[:2] for vote in votes)
    totals = [[*pair, *(counts[*pair, each] for each in (1, -1, 0))] for pair in pairs]
    ranks = rows((2, 1), (1, 1), (1, 2))
    flags = rows((False, True, False), (False, False, True), (True, False, False))
    yield "item_a item_b choice", rows(["b"], ["tie"], ["a"]), None
    yield "model_a model_b winner", rows(["A<B"], ["B=A"], ["B<A"]), None
    yield "winner loser tie", [[*(a, b)[:: each or 1], each == 0] for a, b, each in votes], None
    yield (
        "left right label weight",
        [[a, b, "=ab"[c].replace("=", "tie"), n] for (a, b, c), n in counts.items()],
        None,
    )
    yield "home_team away_team home_score away_score", rows((2, 10), (0, 0), (3, 1)), None
    yield (
        "p q s t",
        rows((9.5, 9), (7, 7), (-3, 1)),
        f"{sides},first_score=s,second_score=t,better=lower",
    )
    yield "player1 player2 win1 win2 ties", totals, None
    yield "p q s t u", totals, f"{sides},first_wins=s,second_wins=t,ties=u"
    yield "model_a model_b winner_model_a winner_model_b winner_tie", flags, None
    yield (
        "p q s t u",
        rows(("", "x", ""), ("", "", "x"), ("x", "", "")),
        f"{sides},first_wins=s,second_wins=t,ties=u",
    )
    yield "model_a model_b prob_a", rows([0], [0.5], [1]), None
    yield "p q s", rows(["100%"], ["50%"], ["0%"]), f"{sides},second_probability=s"
    yield "generator_1 generator_2 preference", rows([2], [1.5], [1]), None
    yield (
        "ranking item rank",
        [
            [at, *each]
            for at, (a, b, *r) in enumerate(ranks)
            for each in zip((a, b), r, strict=True)
        ],
        None,
    )
    across = [[{a: r, b: s}.get(id) for id in IDS] for a, b, r, s in ranks]
    yield IDS, across, {"rank_of": f"{IDS[0]}..{IDS[-1]}", "unranked": "absent"}
    if all(outcome for _, _, outcome in votes):
        yield (
            "s t",
            [(a, b)[::outcome] for a, b, outcome in votes],
            "place=s,place=t,unranked=absent",
        )


@settings(max_examples=30)
@given(
    votes=st.lists(
        st.builds(
            lambda ids, outcome: (*ids[:2], outcome), st.permutations(IDS), st.integers(-1, 1)
        ),
        min_size=1,
        max_size=20,
    ),
    form=st.sampled_from(["csv", "tsv", "jsonl", "json", "parquet", "DataFrame"]),
)
def test_the_same_votes_in_every_shape_give_the_same_table(tmp_path_factory, votes, form):
    expected = Counter(
        ">".join((a, b)[::outcome]) if outcome else "=".join(sorted((a, b)))
        for a, b, outcome in votes
    )
    for header, rows, columns in in_every_shape(votes):
        table = pd.DataFrame(rows, columns=header.split() if isinstance(header, str) else header)
        source = saved(table, tmp_path_factory.mktemp("votes"), form)
        assert tally(source, vote_columns=columns) == expected, header


@given(st.lists(st.permutations(["pear", "fig", "lime", "plum"]), min_size=1, max_size=12))
def test_the_same_rankings_in_every_shape_give_the_same_table(rankings):
    ranks = pd.DataFrame([{id: at for at, id in enumerate(each, 1)} for each in rankings])
    long = ranks.reset_index(names="ranking").melt("ranking", var_name="item", value_name="rank")
    expected = pytest.approx(tally(long))
    for table, columns in (
        (long.assign(rank=long["rank"] - 1), "better=lower"),
        (ranks, {"rank_of": list(ranks)}),
        (10 - ranks, {"rank_of": list(ranks), "better": "higher"}),
        (ranks.replace(4, 0), {"rank_of": list(ranks), "if_unplaced": 0}),
        (
            ranks.add_prefix("Rank these [").add_suffix("]"),
            {"rank_of": [f"Rank these [{id}]" for id in ranks]},
        ),
        (ranks.add_suffix("_rank"), {"rank_of": [f"{id}_rank" for id in ranks]}),
        (pd.DataFrame(rankings, columns=["1st", "2nd", "3rd", "4th"]).iloc[:, ::-1], None),
        (
            pd.DataFrame(
                rankings, columns=[f"{n} choice" for n in ("First", "Second", "Third", "Fourth")]
            ),
            None,
        ),
        (pd.DataFrame({"order": [";".join(each) + ";" for each in rankings]}), "place=order"),
    ):
        assert tally(table, vote_columns=columns) == expected, list(table)


@given(st.lists(st.integers(1, 999), min_size=1, max_size=20))
def test_the_same_probabilities_in_every_shape_give_the_same_table(thousandths):
    chance = np.array([*thousandths, 300]) / 1000
    sides, spare = {"model_a": "x", "model_b": "y"}, np.minimum(chance, 1 - chance)
    for table, columns in (
        (sides | {"prob_a": chance}, None),
        (sides | {"probability_b": 1 - chance}, None),
        (sides | {"prob_a": chance - spare, "prob_b": 1 - chance - spare}, None),
        (sides | {"sure": [f"{each:.1%}" for each in chance]}, "first_probability=sure"),
        ({"generator_1": "x", "generator_2": "y", "preference": 2 - chance}, None),
    ):
        votes = voted_items_of(pd.DataFrame(table), vote_columns=columns).votes
        assert votes.probability.tolist() == chance.tolist()
        assert votes.outcome.tolist() == np.sign(chance - 0.5).tolist()


def test_a_match_is_one_vote_but_counts_of_wins_are_many():
    rows = " p,q,14,6 q,r,12,8 p,r,17,3"
    assert tally(frame("home,away,home_score,away_score" + rows)) == {"p>q": 1, "q>r": 1, "p>r": 1}
    wins = frame("player1,player2,win1,win2" + rows)
    assert tally(wins) == {"p>q": 14, "q>p": 6, "q>r": 12, "r>q": 8, "p>r": 17, "r>p": 3}
    assert order(wins) == ["p", "q", "r"]


def test_a_count_beside_wins_is_their_total_unless_each_row_is_one_vote():
    assert tally(frame("item_a,item_b,wins_a,wins_b,count p,q,3,1,4")) == {"p>q": 3, "q>p": 1}
    assert tally(frame("item_a,item_b,wins_a,wins_b,count p,q,0,1,4")) == {"q>p": 4}


def test_rows_of_wins_that_hold_no_vote_are_counted_once_each():
    table = frame("player1,player2,win1,win2 p,q,1, p,q,0,0 p,q,, p,p,3,4")
    skipped = {"no answer": 1, "an item compared with itself": 1, "a count of 0": 1}
    assert (tally(table), voted_items_of(table).files[0].skipped) == ({"p>q": 1}, skipped)


def test_a_plain_answer_goes_before_any_scores_beside_it():
    for header in ("model_a,model_b,winner,score_a,score_b", "team1,team2,winner,score1,score2"):
        assert votes_in(frame(f"{header} x,y,y,9,1")) == ["x<y"]
    assert votes_in(frame("winner,loser,home,away,home_score,away_score y,x,x,y,9,1")) == ["y>x"]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("item_a,item_b,score_a,score_b x,y,70,72", None, "better=lower.*first_wins=score_a"),
        (
            "home,away,s,t x,y,70,72",
            "first_score=s,second_score=t",
            "better=higher or better=lower",
        ),
        ("player1,player2,win1,win2 x,y,3,1", "better=lower", "better.* It is for the two scores"),
        ("ranking,item,rank 1,x,1 1,y,2", "better=higher", "upside down"),
        ("item_a,item_b,score_a,score_b x,y,7,2", "better=more", "better=higher or better=lower"),
        ("home,away,home_score,away_score,home_wins,away_wins x,y,1,0,9,12", None, "several ways"),
        ("home,away,winner,home_wins,away_wins x,y,x,9,12", None, "several ways"),
        ("model_a,model_b,wins_a,wins_b x,y,3,1", "first=model_b,second=model_a", "not say enough"),
        ("p,q,s,t x,y,3,1", "first=p,second=q,first_score=s,second_wins=t", "mixes kinds"),
        ("item_a,item_b,choice,t x,y,a,1", "ties=t", "ties.* It is for counts of wins"),
        ("player1,player2,win1,win2 x,y,3,-1", None, "row 1: the count '-1' in column 'win2'"),
        ("player1,player2,win1,win2 x,y,NA,6", None, "the count 'NA' in column 'win1'"),
        ("player1,player2,win1,win2,n x,y,3,1,4", "count=n", "already count its votes"),
        ("item_a,item_b,probability x,y,0.7", None, "first_probability.*second_probability"),
        ("item_a,item_b,preference x,y,0.7", None, "first_probability=COL.*preference=COL"),
        ("item_a,item_b,prob_a x,y,70", None, "'70' in column 'prob_a' is not from 0 to 1"),
        ("item_a,item_b,prob_a,prob_b x,y,0.7,0.6", None, "add up to more than 1"),
        ("generator_1,generator_2,preference x,y,1.2 x,y,0.7", None, "row 2.*not from 1 to 2"),
        ("generator_1,generator_2,preference x,y,1 x,y,0", None, "row 2.*not from 1 to 2"),
        ("rank1,rank2,rank3 2,3,1", None, r"place=rank1\.\.rank3 .* rank_of=rank1\.\.rank3"),
        ("x,y,z 1,2,DNF", "rank_of=x..z", "'DNF'.*if_unplaced=WORD"),
        ("x,y,z 1,2,3", "rank_of=x..w", "column of votes: 'w'"),
    ],
)
def test_numbers_that_could_mean_something_else_are_refused(text, columns, message):
    with pytest.raises(InputError, match=message):
        voted_items_of(frame(text), vote_columns=columns)


def test_the_error_for_ranks_across_a_row_gives_the_keys_that_read_them():
    rows = [[1, 2, 3]] * 9 + [[1, 3, 2]] * 4 + [[2, 1, 3]] * 3
    table = pd.DataFrame(rows, columns=["apple", "berry", "cherry"]).reset_index(names="respondent")
    with pytest.raises(InputError) as error:
        voted_items_of(table)
    keys = "rank_of=apple,rank_of=berry,rank_of=cherry"
    assert f"that is {keys}." in str(error.value)
    assert all(",".join(shape.roles) in str(error.value) for shape in SHAPES)
    assert order(table, vote_columns=keys) == ["apple", "berry", "cherry"]


FRUIT = ["plum", "quince", "pear", "fig", "lime"]


def rankings_of_fruit(*ranks):
    rows = [[at, *each] for at, row in enumerate(ranks) for each in zip(FRUIT, row, strict=True)]
    return pd.DataFrame(rows, columns=["ranking", "item", "rank"])


@pytest.mark.parametrize(
    ("code", "ranks"),
    [
        (0, [[1, 2, 3, 4, 5]] * 5 + [[1, 2, 3, 4, 0]] * 25),
        (0, [[1, 2, 3, 4, 0]] * 20 + [[1, 2, 3, 0, 4]] * 10),
        (0, [[1, 2, 3, 0, 0]] * 20 + [[1, 2, 3, 4, 0]] * 10),
        (-99, [[1, 2, 3, 4, -99]] * 30),
    ],
)
def test_a_code_for_unplaced_is_not_taken_for_the_best_rank(code, ranks):
    table = rankings_of_fruit(*ranks)
    with pytest.raises(InputError, match=f"add if_unplaced={code} "):
        voted_items_of(table)
    assert order(table, vote_columns=f"if_unplaced={code}") == FRUIT
    assert tally(table, vote_columns=f"if_skip={code}") == tally(table[table["rank"] != code])


@pytest.mark.parametrize("spread", [0.0, 0.5, 3.0])
def test_ranks_that_count_from_zero_need_no_option(spread):
    random = np.random.default_rng(0)
    ranks = (spread * np.arange(5) + random.gumbel(size=(60, 5))).argsort().argsort()
    assert tally(rankings_of_fruit(*ranks)) == tally(rankings_of_fruit(*(ranks + 1)))


COUNTED = " x,y,30 y,x,1 y,z,20 z,y,2 z,x,1"


@pytest.mark.parametrize("header", ["weight", "Votes", "n_votes", "Freq", "number.of.votes"])
def test_a_column_that_plainly_counts_votes_is_used(header):
    table = frame(f"winner,loser,{header}{COUNTED}")
    assert order(table) == ["x", "y", "z"]
    assert set(tally(table, vote_columns="count=none").values()) == {1}


@pytest.mark.parametrize(
    "text",
    [f"winner,loser,n{COUNTED}", f"winner,loser,wins{COUNTED}", "winner,loser,weight x,y,7.5"],
)
def test_a_column_that_may_count_votes_is_asked_about(text):
    table = frame(text)
    name = table.columns[-1]
    with pytest.raises(InputError, match=f"add count={name} .* add count=none"):
        voted_items_of(table)
    assert tally(table, vote_columns=f"count={name}")["x>y"] == float(table[name][0])


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("winner,loser,weight x,y,heavy y,z,light", {}),
        ("winner,loser,n " + " ".join(f"x,{at},{at}" for at in range(12)), {}),
        ("winner,loser,weight x,y,74 y,z,86", {"by": "weight"}),
        ("home,away,home_goals,away_goals,total x,y,3,1,4", {}),
        ("ranking,item,rank,votes 1,x,1,90 1,y,2,40", {}),
    ],
)
def test_a_column_that_cannot_count_votes_is_left_alone(text, keywords):
    assert set(tally(frame(text), **keywords).values()) == {1}


def test_a_second_download_of_a_few_counts_or_probabilities_counts_once(tmp_path):
    for text in (
        "player1,player2,win1,win2\np,q,14,6\nq,r,12,8",
        "item_a,item_b,prob_a\np,q,0.9\nq,r,0.7\np,r,0.4\nr,q,0.15",
    ):
        paths = [written(tmp_path, text, name) for name in ("votes.csv", "votes (1).csv")]
        assert tally(paths) == tally(paths[0])


def judged(random, true, count):
    """A machine's exact probabilities, and a person's answers that are drawn from them."""
    first = random.integers(len(true), size=count)
    second = (first + random.integers(1, len(true), size=count)) % len(true)
    chance = expit(true[first] - true[second]).round(6)
    return pd.DataFrame(
        {
            "item_a": [f"s{at}" for at in first],
            "item_b": [f"s{at}" for at in second],
            "choice": np.where(random.random(count) < chance, "a", "b"),
            "machine": chance,
        }
    )


def error_of(table, true):
    scores = table.set_index("id")["score"][[f"s{at}" for at in range(len(true))]]
    return np.std(scores.to_numpy() - true)


def test_a_probability_counts_as_that_share_of_a_win():
    chance = np.random.default_rng(0).beta(7, 3, 400)
    table = pd.DataFrame({"generator_1": "old", "generator_2": "new", "preference": 2 - chance})
    board = ordcore.rank(table).table.set_index("id")["score"]
    assert board["old"] - board["new"] == pytest.approx(logit(chance.mean()), abs=0.02)


def test_a_proxy_may_give_probabilities_in_a_column_or_in_a_file_of_its_own():
    random = np.random.default_rng(0)
    true = random.normal(size=60)
    table = judged(random, true, 4000)
    table.loc[400:, "choice"] = ""
    people = table.drop(columns="machine")
    with pytest.raises(InputError, match="proxy_probability=first or second"):
        voted_items_of(table, proxy="machine")
    result = ordcore.rank(table, proxy="machine", vote_columns="proxy_probability=first").table
    assert error_of(result, true) < 0.6 * error_of(ordcore.rank(people).table, true)
    own = table.drop(columns="choice").rename(columns={"machine": "prob_a"}).assign(judge="machine")
    turned = table.assign(machine=1 - table["machine"])
    for votes, columns in (([people, own], None), (turned, "proxy_probability=second")):
        again = ordcore.rank(votes, proxy="machine", vote_columns=columns).table
        np.testing.assert_allclose(again["score"], result["score"], atol=1e-3)


@pytest.fixture(scope="module")
def essays():
    """Items, of which 30 have grades; their true scores; and votes on all of them."""
    random = np.random.default_rng(0)
    true = random.normal(size=120) * 1.5
    grade = np.where(np.arange(120) < 30, np.digitize(true, [-0.8, 0.8]), np.nan)
    items = {
        "id": [f"s{at}" for at in range(120)],
        "noise": random.normal(size=120),
        "grade": grade,
    }
    votes = judged(random, true, 1200).drop(columns="choice").rename(columns={"machine": "prob_a"})
    is_early = votes["item_a"].isin(items["id"][:90]) & votes["item_b"].isin(items["id"][:90])
    return pd.DataFrame(items), true, votes[is_early], votes[~is_early]


def test_probabilities_grade_items_and_place_late_ones_by_a_saved_model(essays, tmp_path):
    items, true, early, late = essays
    result = ordcore.grade(items[:90], "grade", comparisons=early, save_model=tmp_path / "model")
    assert np.corrcoef(result.table["score"][30:], true[30:90])[0, 1] > 0.97
    model, new = ordcore.load(tmp_path / "model"), items[90:].drop(columns="grade")
    soft, hard = (
        np.corrcoef(model.predict(new, comparisons=votes).table["score"], true[90:])[0, 1]
        for votes in (late, late.assign(prob_a=late["prob_a"].round()))
    )
    assert soft > max(hard, 0.97)


def test_predict_says_that_a_missing_control_is_the_models(essays, tmp_path):
    items, _, early, late = essays
    lengths = np.random.default_rng(0).normal(size=(2, len(early)))
    early = early.assign(length_a=lengths[0], length_b=lengths[1])
    path = tmp_path / "model"
    ordcore.grade(items[:90], "grade", comparisons=early, control="length", save_model=path)
    with pytest.raises(InputError, match=r"corrects each vote for 'length'.*length_a") as error:
        ordcore.load(path).predict(items[90:].drop(columns="grade"), comparisons=late)
    assert "--control" not in str(error.value)
