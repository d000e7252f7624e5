"""Votes as tools export them give the same pairs, and nothing is guessed between two readings."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saving import FORMATS, frame, saved, voted_items_of, votes_in, written

from ordcore.core.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected", "is_sided"),
    [
        ("loser,winner,Judge\nx,y,J\ny,z,K", "y>x z>y", False),
        ("judge,chosen,notChosen,timeTaken\nJ,x,y,4\nK,z,y,5", "x>y z>y", False),
        ("judgeName,Candidate Chosen,candidate_not_chosen\nJ,x,y\nK,z,y", "x>y z>y", False),
        ("judge_id,NOT CHOSEN,Chosen\nJ,x,y\nK,z,y", "y>x y>z", False),
        ("model_a,model_b,winner,judge\nx,y,model_b,J\nx,z,tie (bothbad),K", "x<y x=z", True),
        ("Model A,Model B,Winner,judge\nx,y,Model A,J\nx,z,Tie,K", "x>y x=z", True),
        ("left,right,label,worker\nx,y,RIGHT,J\nx,z,draw,K", "x<y x=z", True),
        ("right,left,winner,worker\nx,y,x,J\nx,z,z,K", "y<x z>x", True),
        ("left,right,winner,loser,judge\nx,y,right,left,J\nx,z,tie,tie,K", "x<y x=z", True),
        ("winner,loser,grade,judge\nx,y,7,J\nx,z,8,K", "x>y x>z", False),
        ("winner,loser,tie,Taster\nx,y,False,J\nx,z,TRUE,K", "x>y x=z", False),
        ("item_a,item_b,choice,rater\nB,A,B,J\nA,C,C,K", "B>A A<C", False),
        ("item_a,item_b,choice,rater\nb,a,a,J\nc,d,b,K", "b>a c<d", False),
        ("item_a,item_b,choice,rater\nx,y,B>>A,J\nx,y,skip,L\nx,z,A>B,K", "x<y x>z", False),
        ("item_a,item_b,winner,rater\nx,y,y,J\nx,z,x,K", "x<y x>z", False),
        ("item_a,item_b,choice,rater\nx,y,left,J\nx,z,right,K", "x>y x<z", True),
        ("item_a,item_b,choice,rater\nx,y,B slightly better,J\nx,z,same,K", "x<y x=z", False),
    ],
)
def test_known_layouts(tmp_path, text, expected, is_sided):
    path = written(tmp_path, text)
    assert votes_in(path) == expected.split()
    file = voted_items_of(path).files[0]
    assert (file.votes.rater.tolist(), file.votes.sided) == (["J", "K"], is_sided)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (
            "WorkerId,AssignmentStatus,Input.one,Input.two,Answer.pick\n"
            "J,Approved,x,y,second\nL,Rejected,x,y,first\nK,Submitted,x,z,first",
            "first=Input.one,second=Input.two,choice=Answer.pick",
        ),
        (
            "INPUT:l\tINPUT:r\tOUTPUT:result\tASSIGNMENT:worker_id\nx\ty\tR\tJ\nx\tz\tL\tK",
            "first=INPUT:l,second=INPUT:r,choice=OUTPUT:result,rater=ASSIGNMENT:worker_id,"
            "if_first=L,if_second=R",
        ),
        ("left,right,winner,judge\nx,y,right,J\nx,y,unsure,L\nx,z,x,K", "if_skip=unsure"),
        ("left,right,winner,label,who\nx,y,right,a,J\nx,z,left,b,K", "choice=winner,rater=who"),
        (
            "p,q,better,worker\nx,y,2,J\nx,z,1,K",
            {"first": "p", "second": "q", "choice": "better", "if_first": 1, "if_second": 2},
        ),
    ],
)
def test_other_layouts_are_read_as_stated(tmp_path, text, columns):
    path = written(tmp_path, text)
    assert votes_in(path, vote_columns=columns) == ["x<y", "x>z"]
    assert voted_items_of(path, vote_columns=columns).files[0].votes.rater.tolist() == ["J", "K"]
    with pytest.raises(InputError, match="--vote-columns"):
        voted_items_of(path)


def test_label_studio(tmp_path):
    def answer(side, rater, **more):
        return {"completed_by": rater, "result": [{"value": {"selected": side}}], **more}

    tasks = [
        {"data": {"p": "x", "q": "y"}, "annotations": [answer("left", 1), answer("right", 2)]},
        {"data": {"p": "x", "q": "z"}, "annotations": [answer("left", 1, was_cancelled=True)]},
        {"data": {"p": "z", "q": "y"}, "annotations": []},
        {"data": {"p": "z", "q": "y"}, "annotations": [answer("right", {"id": 3})]},
    ]
    path, stated = written(tmp_path, json.dumps(tasks), "export.json"), "first=p,second=q"
    assert votes_in(path, vote_columns=stated) == ["x>y", "x<y", "z<y"]
    file = voted_items_of(path, vote_columns=stated).files[0]
    assert (file.votes.rater.tolist(), file.skipped, file.votes.sided) == (
        ["1", "2", "3"],
        {"no answer": 2},
        True,
    )


def test_skipped_rows_counts_and_exact_ids(tmp_path):
    text = "Item A;Item B;Choice;count\n007;7; A ;3\n007;7;7;1\n7;x;TIE;2\nx;x;a;1\n7;x;;\n7;x;b;0"
    path = written(tmp_path, text)
    voted = voted_items_of(path)
    assert votes_in(path) == ["007>7", "007<7", "7=x"] and voted.votes.weight.tolist() == [3, 1, 2]
    skipped = {"no answer": 1, "an item compared with itself": 1, "a count of 0": 1}
    assert voted.files[0].skipped == skipped and "'007' and '7'" in voted.notes[0]


def test_strengths_in_words_or_in_a_column_are_the_same():
    sides = {"left": list("xxyy"), "right": list("yzzx")}
    words = ["Left much better", "right_slightly_better", "same", "left is better"]
    choices = ["left", "right", "tie", "left"]
    for answers in (
        {"winner": words},
        {"winner": choices, "strength": [3, 1, 0, 2]},
        {"winner": choices, "strength": [-6, 2, 0, -4]},
        {"winner": choices, "strength": ["much", "slightly", "", "moderately"]},
    ):
        votes = voted_items_of(pd.DataFrame(sides | answers)).votes
        assert votes.outcome.tolist() == [1, -1, 0, 1]
        np.testing.assert_allclose(votes.strength, [1, 1 / 3, 0, 2 / 3])


def test_rankings_go_by_rater_and_may_tie():
    table = frame("ranking,item,rank,judge 1,y,2,J 1,x,1,J 1,z,2,J 1,z,1,K 1,x,10,K 2,x,1,K 2,y,,K")
    assert votes_in(table) == ["x>y", "x>z", "y=z", "z>x"]
    file = voted_items_of(table).files[0]
    assert file.votes.weight.tolist() == [0.75, 0.75, 0.75, 1]
    assert file.skipped == {"no answer": 1, "a ranking of one": 1}


def test_a_rankings_name_that_is_used_again_on_another_day():
    table = frame("day,ranking,item,rank 1,1,p,1 1,1,q,2 2,1,s,1 2,1,t,2")
    with pytest.raises(InputError, match="start again for each 'day'"):
        voted_items_of(table)
    assert votes_in(table, vote_columns="ranking=ranking,ranking=day") == ["p>q", "s>t"]


@pytest.mark.parametrize(
    "shown",
    [
        {"item1": ["w"], "item2": ["x"], "item3": ["y"], "item4": ["z"]},
        {"Option A": ["z"], "Option B": ["y"], "Option C": ["x"], "Option D": ["w"]},
        {"shown": ["w; x; y; z"]},
        {"items": [["w", "x", "y", "z"]]},
        {"options": ["['w', 'x', 'y', 'z']"]},
    ],
)
def test_best_worst_says_nothing_of_the_items_between(shown):
    table = pd.DataFrame({"Best": ["y"], "Worst": ["w"], **shown})
    assert sorted(votes_in(table)) == ["x>w", "y>w", "y>x", "y>z", "z>w"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("winner,loser\na,b\n7,a", "row 3: column 'winner' has the id '7'.*is it '007'"),
        ("item_a,item_b,choice\na,b,maybe", "row 2: the choice 'maybe'"),
        ("item_a,item_b,choice\nb,a,a", "could be a side or an item's id"),
        ("left,right,winner\na,b,0\na,b,1", "the choice '0'.*if_first"),
        ("left,right,winner,label\na,b,left,right", "can be read in several ways"),
        ("winner,loser,count\na,b,-1", "row 2: the count '-1'"),
        ("first,second\na,b", "must have the columns.*It has: first, second"),
        ("ranking,item,rank\n1,a,1\n1,a,2", "row 3: the item 'a' is already in this ranking"),
        ("ranking,item,rank\n1,a,1\n1,b,0\n1,007,0", "If 0 means unplaced"),
        ("winner,loser,count\n" + "".join(f"a,b,{at}\n" for at in range(12)), "numbers the rows"),
        ("best,worst,item1,item2\na,a,a,b", "both the best and the worst"),
        ("best,worst,item1,item2\na,007,a,b", "'007', which is not among the items shown"),
        ("best,worst\na,b", "which columns have the items shown"),
    ],
)
def test_bad_or_ambiguous_votes_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        voted_items_of(written(tmp_path, text), items=frame("id a b 007"))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("frist=left", "Did you mean 'first'"),
        ("first=left,second=left", "gives left twice"),
        ("first=left,best=right", "mixes kinds"),
        ("left", "with no ="),
        ("rater=judeg", "Did you mean 'judge'"),
        ("if_first=x", "both if_first and if_second"),
    ],
)
def test_a_mistake_in_the_stated_columns_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        voted_items_of(frame("left,right,winner,judge a,b,left,J"), vote_columns=columns)


def test_sides_are_not_taken_as_shown_where_the_winner_is_always_first():
    table = pd.DataFrame({"left": ["x", "y"] * 20, "right": ["z"] * 40, "winner": "left"})
    file = voted_items_of(table).files[0]
    assert not file.votes.sided and "same side wins every vote" in file.notes[0]


@settings(max_examples=40)
@given(
    votes=st.lists(
        st.tuples(
            st.permutations(["007", "7", "é ü", "=1+1", "x,y;z", "模型"]), st.integers(-1, 1)
        ),
        min_size=1,
        max_size=15,
    ),
    layout=st.sampled_from(
        [
            ("model_a", "model_b", "winner", ["model_b", "tie (bothbad)", "model_a"]),
            ("left", "right", "label", ["right", "draw", "left"]),
            ("item_a", "item_b", "choice", ["b", "same", "a"]),
        ]
    ),
    respell=st.sampled_from([str, str.upper, lambda text: f" {text.replace('_', ' ').title()} "]),
    form=st.sampled_from([each for each in FORMATS if each not in ("xlsx", "ods")]),
    order=st.permutations(range(4)),
)
def test_any_spelling_and_format_gives_the_same_votes(
    tmp_path_factory, votes, layout, respell, form, order
):
    *header, words = layout
    rows = [[*ids[:2], respell(words[outcome + 1]), 3.5] for ids, outcome in votes]
    table = pd.DataFrame(rows, columns=[*map(respell, header), "seconds"]).iloc[:, order]
    expected = [f"{ids[0]}{'<=>'[outcome + 1]}{ids[1]}" for ids, outcome in votes]
    assert votes_in(saved(table, tmp_path_factory.mktemp("votes"), form)) == expected
