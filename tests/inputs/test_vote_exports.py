"""Each file has the headers, nesting and quirks of a tool's real export, and content of our own."""

import csv
import io
import json

import pytest
from saving import voted_items_of, votes_in, written

import ordcore
from ordcore.core.errors import InputError

# In each tool's words, these say oak > elm > ash.
TREES = [("elm", "oak", -1), ("elm", "ash", 1), ("ash", "oak", -1), ("oak", "elm", 1)]
TREE_VOTES = ["elm<oak", "elm>ash", "ash<oak", "oak>elm"]


def as_csv(rows, **style):
    csv.writer(text := io.StringIO(), **style).writerows(rows)
    return text.getvalue()


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def reading(path, **keywords):
    return voted_items_of(path, **keywords).files[0]


@pytest.mark.parametrize(
    ("answers", "columns"),
    [
        ({"Answer.better": ("1", "2")}, "choice=Answer.better,if_first=1,if_second=2"),
        (
            {"Answer.a.on": ("true", "false"), "Answer.b.on": ("false", "true")},
            "first_wins=Answer.a.on,second_wins=Answer.b.on",
        ),
    ],
)
def test_mturk_leaves_out_the_cells_of_approve_and_reject(tmp_path, answers, columns):
    header = [
        *("HITId", "HITTypeId", "Title", "Reward", "AssignmentId", "WorkerId", "AssignmentStatus"),
        *("WorkTimeInSeconds", "LifetimeApprovalRate", "Input.a", "Input.b", *answers),
    ]
    votes = [(*vote, "Submitted") for vote in TREES] + [("ash", "oak", 1, "Rejected")]
    rows = [
        [f"H{at}", "T1", "Pick a tree", "$0.05", f"A{at}", f"W{at}", status, 9, "100% (4/4)", a, b]
        + [cells[outcome < 0] for cells in answers.values()]
        for at, (a, b, outcome, status) in enumerate(votes)
    ]
    text = as_csv([[*header, "Approve", "Reject"], *rows], quoting=csv.QUOTE_ALL)
    path, columns = written(tmp_path, text), f"first=Input.a,second=Input.b,{columns}"
    assert votes_in(path, vote_columns=columns) == TREE_VOTES
    assert reading(path, vote_columns=columns).skipped == {"a rejected assignment": 1}
    assert ordcore.rank(path, vote_columns=columns).table["id"].tolist() == ["oak", "elm", "ash"]


def test_toloka(tmp_path):
    header = ["INPUT:a", "INPUT:b", "OUTPUT:result", "GOLDEN:result", "HINT:text"]
    header += ["ASSIGNMENT:assignment_id", "ASSIGNMENT:worker_id", "ASSIGNMENT:status"]
    rows = [[a, b, "LR"[outcome < 0], "", "", "0001", "w1", "APPROVED"] for a, b, outcome in TREES]
    rows += [[""] * 8, ["ash", "oak", "L", "", "", "0002", "w2", "REJECTED"]]
    path = written(tmp_path, as_csv([header, *rows], delimiter="\t"), "assignments.tsv")
    columns = "first=INPUT:a,second=INPUT:b,choice=OUTPUT:result,if_first=L,if_second=R"
    assert votes_in(path, vote_columns=columns) == TREE_VOTES


def label_studio(folder, results, fields=("text1", "text2"), **more_data):
    """`results` gives an annotation's results from the place of the winner, which is 0 or 1."""
    tasks = [
        {
            "id": at,
            "annotations": [
                {"completed_by": at % 2, "result": results(outcome < 0), "was_cancelled": False}
            ],
            "predictions": [],
            "data": dict(zip(fields, pair, strict=True)) | more_data,
        }
        for at, (*pair, outcome) in enumerate(TREES)
    ]
    return written(folder, json.dumps(tasks), "project.json")


def pairwise(side):
    value = {"selected": ("left", "right")[side]}
    return [{"value": value, "from_name": "pw", "to_name": "text1", "type": "pairwise"}]


def choices(question, word):
    return [{"value": {"choices": [word]}, "from_name": question, "type": "choices"}]


@pytest.mark.parametrize("columns", [None, "first=text1,second=text2"])
@pytest.mark.parametrize(
    "data",
    [
        {"choice": "left"},
        {"label": "left"},
        {"winner": "ash", "loser": "oak"},
        {"rater": "Q", "count": 9},
    ],
)
def test_no_field_of_label_studios_tasks_overrules_the_raters(tmp_path, columns, data):
    path = label_studio(tmp_path, pairwise, **data)
    assert votes_in(path, vote_columns=columns) == TREE_VOTES
    votes = reading(path, vote_columns=columns).votes
    assert (votes.rater.tolist(), votes.weight.tolist()) == (list("0101"), [1] * 4)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (("item_a", "item_b"), ("A", "B")),
        (("text1", "text2"), ("Text 1", "Text 2")),
        (("image1", "image2"), ("Left", "Right")),
    ],
)
def test_label_studios_choices(tmp_path, fields, words):
    path = label_studio(tmp_path, lambda side: choices("best", words[side]), fields, choice="a")
    assert votes_in(path) == TREE_VOTES


def test_of_several_questions_in_label_studio_the_user_names_the_vote(tmp_path):
    path = label_studio(
        tmp_path, lambda side: choices("taller", "AB"[side]) + choices("older", "A"), choice="a"
    )
    with pytest.raises(InputError, match=r"choices\.taller, choices\.older"):
        voted_items_of(path, vote_columns="first=text1,second=text2")
    columns = "first=text1,second=text2,choice=choices.taller"
    assert votes_in(path, vote_columns=columns) == TREE_VOTES


def test_arena_votes_that_were_not_anonymous_are_skipped(tmp_path):
    votes = [(*vote, True) for vote in TREES] + [("ash", "gum", 1, False)] * 3
    battles = [
        {"model_a": a, "model_b": b, "winner": "model_a" if outcome > 0 else "model_b"}
        | {"judge": "arena_user_1", "turn": 1, "anony": anony, "language": "English", "tstamp": 1.5}
        for a, b, outcome, anony in votes
    ]
    path = written(tmp_path, json.dumps(battles), "clean_battle.json")
    assert votes_in(path) == TREE_VOTES
    assert "Skipped for a rater who saw the names: 3" in repr(ordcore.rank(path))
    with pytest.raises(InputError, match="3 for a rater who saw the names"):
        voted_items_of(written(tmp_path, json.dumps(battles[4:]), "named.json"))


def test_the_arena_on_kaggle_has_a_column_for_each_outcome(tmp_path):
    header = ["id", "model_a", "model_b", "prompt", "response_a", "response_b"]
    header += ["winner_model_a", "winner_model_b", "winner_tie"]
    rows = [
        [
            at,
            a,
            b,
            f'["Question {at}"]',
            '["Yes."]',
            '["No."]',
            *(int(outcome == n) for n in (1, -1, 0)),
        ]
        for at, (a, b, outcome) in enumerate([*TREES, ("ash", "elm", 0)])
    ]
    path = written(tmp_path, as_csv([header, *rows]))
    assert votes_in(path) == [*TREE_VOTES, "ash=elm"] and reading(path).votes.sided


@pytest.mark.parametrize("named", [{"baseline": "base"}, {}])
def test_arena_hard_judges_each_pair_in_both_orders(tmp_path, named):
    verdicts = [("A<<B", "A>B"), ("B=A", "B<A"), ("B>>A", None)]
    records = [
        {"uid": f"q{at}", "judge": "machine", "model": "new", **named}
        | {"games": [each and {"score": each, "judgment": {"answer": "..."}} for each in games]}
        for at, games in enumerate(verdicts)
    ]
    path, base = (
        written(tmp_path, as_lines(records), "new.jsonl"),
        named.get("baseline", "baseline"),
    )
    assert votes_in(path) == [
        f"{base}<new",
        f"new>{base}",
        f"{base}=new",
        f"new>{base}",
        f"{base}<new",
    ]
    votes = reading(path).votes
    assert (3 * votes.strength).tolist() == [3, 2, 0, 2, 3]
    assert votes.cluster.tolist() == [0, 0, 1, 1, 2]


def test_mt_bench_judges_each_pair_in_both_orders(tmp_path):
    verdicts = [("model_1", "model_1"), ("model_2", "tie"), ("error", "model_2")]
    records = [
        {"question_id": 81 + at, "model_1": "x", "model_2": "y", "g1_winner": one, "g2_winner": two}
        | {"judge": ["machine", "pair-v2"], "g1_judgment": "...", "turn": 1}
        for at, (one, two) in enumerate(verdicts)
    ]
    path = written(tmp_path, as_lines(records), "pair.jsonl")
    assert votes_in(path) == ["x>y", "x>y", "x<y", "x=y", "x<y"]


def test_alpaca_eval(tmp_path):
    records = [
        {"instruction": f"Task {at}", "output_1": "Yes.", "generator_1": "old", "dataset": "ours"}
        | {"output_2": "No.", "generator_2": "new", "annotator": "machine", "preference": each}
        | {"raw_completion": each and {"logprobs": {"content": [{"token": "m"}]}, "text": "m"}}
        for at, each in enumerate([1.000012, 1.75, 2.0, 1.5, 0, None, -1])
    ]
    file = reading(written(tmp_path, json.dumps(records, indent=2), "annotations.json"))
    assert file.votes.probability.tolist() == [0.999988, 0.25, 0, 0.5, 0.5]
    assert (file.skipped, file.votes.sided) == ({"no answer": 2}, False)


def test_football_data_with_a_match_not_yet_played(tmp_path):
    text = (
        "Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,FTR,HTHG,HTAG,HTR,HS,AS,B365H,B365D,B365A\n"
        "E9,02/08/2025,15:00,Ashby,Brill,2,1,H,0,1,A,9,12,1.5,4,6\n"
        "E9,09/08/2025,15:00,Corfe,Ashby,0,10,A,0,3,A,2,20,5,4,1.6\n"
        "E9,16/08/2025,15:00,Brill,Corfe,1,1,D,1,0,H,7,7,2.5,3,2.9\n"
        "E9,23/08/2025,15:00,Brill,Ashby,,,,,,,,,3,3,2.2\n"
        ",,,,,,,,,,,,,,,\n"
    )
    path = written(tmp_path, text)
    assert votes_in(path) == ["Ashby>Brill", "Corfe<Ashby", "Brill=Corfe"]
    assert reading(path).skipped == {"no answer": 1}


def test_international_results_have_no_home_side_on_neutral_ground(tmp_path):
    def advantage(neutral):
        """The first team wins two matches in three, unless they are among the last 60."""
        teams = ["Ashby", "Brill", "Corfe"]
        scores = ["2,0", "1,0", "0,1"] * 30 + ["0,1"] * 60
        rows = [
            f"2025-08-02,{teams[at // 3 % 3]},{teams[(at // 3 + 1) % 3]},{each},Friendly,Deal,Deal,"
            + (neutral if at >= 90 else "FALSE")
            for at, each in enumerate(scores)
        ]
        header = "date,home_team,away_team,home_score,away_score,tournament,city,country,neutral"
        result = ordcore.rank(written(tmp_path, "\n".join([header, *rows])))
        return result.effects.loc[0, "estimate"]

    assert advantage("TRUE") > 0.4 and advantage("FALSE") < 0


@pytest.mark.parametrize(
    ("header", "is_sided"),
    [
        ('"player1","player2","win1","win2"', False),
        ('"home.team","away.team","home.wins","away.wins"', True),
    ],
)
def test_bradley_terry_2_as_r_writes_it(tmp_path, header, is_sided):
    path = written(tmp_path, f'"",{header}\n"1","p","q",4,3\n"2","q","r",0,6\n')
    votes = reading(path).votes
    assert votes_in(path) == ["p>q", "p<q", "q<r"]
    assert (votes.weight.tolist(), votes.sided) == ([4, 3, 6], is_sided)


def test_comparative_judgement_as_r_writes_it(tmp_path):
    text = (
        "Judge,Candidate.Chosen,Candidate.Not.Chosen,Time.Taken\nJ,s1,s2,8\nK,s2,s3,12\nK,s1,s3,5"
    )
    assert ordcore.rank(written(tmp_path, text)).table["id"].tolist() == ["s1", "s2", "s3"]


def test_qualtrics_rank_order(tmp_path):
    texts = [f"Rank the fruit - {id}" for id in ("fig", "lime", "pear")]
    rows = [
        ["StartDate", "Finished", "ResponseId", "Q1_1", "Q1_2", "Q1_3"],
        ["Start Date", "Finished", "Response ID", *texts],
        [
            json.dumps({"ImportId": id})
            for id in ("startDate", "finished", "_recordId", "QID1_1", "QID1_2", "QID1_3")
        ],
        ["2025-08-02 10:00:00", 1, "R_1", 2, 3, 1],
        ["2025-08-02 10:05:00", 0, "R_2", "", "", ""],
    ]
    path = written(tmp_path, as_csv(rows))
    assert votes_in(path, vote_columns=f"rank_of={texts[0]}..{texts[-1]}") == [
        "pear>fig",
        "pear>lime",
        "fig>lime",
    ]
    assert votes_in(path, vote_columns="rank_of=Q1_1..Q1_3") == [
        "Q1_3>Q1_1",
        "Q1_3>Q1_2",
        "Q1_1>Q1_2",
    ]


def test_ballots_with_counts_and_empty_places(tmp_path):
    text = "precinct,rank1,rank2,rank3,count\nNorth,oak,undervote,ash,12\nSouth,elm,,,5\n"
    file = reading(path := written(tmp_path, text), vote_columns="unranked=absent")
    assert votes_in(path, vote_columns="unranked=absent") == ["oak>ash"]
    assert (file.votes.weight.tolist(), file.skipped) == ([12], {"a ranking of one": 1})
