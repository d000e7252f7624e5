"""Files that could be read in a wrong way are read in the right one, or are asked about."""

import json

import pandas as pd
import pytest
from saving import voted_items_of

import ordcore
from ordcore.api.keywords import as_options
from ordcore.core.errors import InputError
from ordcore.grading.reading import read_project

ITEMS = pd.DataFrame({"id": [f"i{at}" for at in range(12)], "x": [at**2 for at in range(12)]})
GRADES = [1, 2, 3] * 4


def table(header, *rows):
    return pd.DataFrame([row.split(",") for row in rows], columns=header.split(","))


def order(votes, **keywords):
    return ordcore.rank(votes, **keywords).table["id"].tolist()


@pytest.mark.parametrize(
    ("votes", "keys"),
    [
        (table("rank1,rank2,rank3,count", "apple,,,60", "fig,apple,pear,3"), {}),
        (table("apple,fig,pear,count", "1,,,60", "2,1,3,3"), {"rank_of": "apple..pear"}),
    ],
)
def test_a_partial_ballot_needs_to_be_told_from_a_race(votes, keys):
    with pytest.raises(InputError, match=r"unranked=last.*unranked=absent"):
        order(votes, vote_columns=keys)
    assert order(votes, vote_columns=keys | {"unranked": "last"}) == ["apple", "fig", "pear"]
    assert order(votes, vote_columns=keys | {"unranked": "absent"}) == ["fig", "apple", "pear"]


def test_of_two_places_on_a_ballot_the_higher_counts():
    result = ordcore.rank(table("rank1,rank2,rank3", "fig,pear,fig"))
    assert result.table["id"].tolist() == ["fig", "pear"] and "two places: 1" in repr(result)


@pytest.mark.parametrize(
    "header", ["model_a,model_b,prob_a,prob_b,verdict", "player1,player2,wins1,wins2,result"]
)
def test_a_forecast_or_a_career_is_not_taken_for_the_result_beside_it(header):
    votes, (first, second, *_, result) = table(header, "p,q,0,1,p"), header.split(",")
    with pytest.raises(
        InputError, match=(keys := f"first={first},second={second},choice={result}")
    ):
        order(votes)
    assert order(votes, vote_columns=keys) == ["p", "q"]


def test_a_probability_beside_teams_is_no_vote():
    with pytest.raises(InputError, match="must have the columns"):
        order(table("team1,team2,prob1,prob2", "p,q,0.2,0.8"))


def test_a_matchs_winner_goes_before_its_score():
    assert order(table("home,away,home_score,away_score,winner", "p,q,1,1,q")) == ["q", "p"]


def test_a_wrestlers_weight_counts_no_votes():
    votes = table("winner,loser,weight", "p,q,125", "q,r,133")
    with pytest.raises(InputError, match="count=none"):
        order(votes)
    assert voted_items_of(votes, vote_columns="count=none").votes.weight.tolist() == [1, 1]


def test_each_key_has_its_effect_or_is_refused():
    votes = table("home,away,home_score,away_score,margin", "p,q,2,1,1", "p,q,-99,0,1")
    assert voted_items_of(votes, vote_columns="if_skip=-99").votes.outcome.tolist() == [1]
    for key in ("strength=margin", "if_unplaced=0", "ties=margin", "unranked=last"):
        with pytest.raises(InputError, match=f"has {key.partition('=')[0]}, which"):
            order(votes, vote_columns=key)


@pytest.mark.parametrize("total", ["count", "n"])
def test_a_proxy_votes_once_beside_a_row_of_totals(total):
    rows = table(f"model_a,model_b,wins_a,wins_b,{total},judge_x", "p,q,30,10,40,a", "q,r,9,3,12,b")
    votes = voted_items_of(rows, proxy="judge_x").votes
    assert votes.weight[votes.proxy].tolist() == [1, 1] and votes.weight.sum() == 54


def test_totals_that_list_the_stronger_first_show_no_bias_for_a_side():
    rows = [f"m{one},m{other},16,4,5" for one in range(6) for other in range(one + 1, 6)]
    assert "side" not in ordcore.rank(table("model_a,model_b,wins_a,wins_b,ties", *rows)).summary


def test_a_sheet_of_items_or_fixtures_is_not_taken_for_the_votes(tmp_path):
    items = ITEMS.assign(rank1=1, rank2=2, assessor="a", grade=GRADES)
    sheets = {"Items": items, "Fixtures": table("home,away,home_score,away_score", "i0,i1,1,0")}
    sheets |= {"Votes": table("winner,loser", "i1,i0"), "Key": table("grade,meaning", "1,poor")}
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for title, sheet in sheets.items():
            sheet.to_excel(book, sheet_name=title, index=False)
    assert order(path) == ["i1", "i0"] and order(path, sheet="Fixtures") == ["i0", "i1"]
    with pytest.raises(InputError, match=r"several sheets \(Items, Key\)"):
        read_project(as_options(path, label="grade"))
    project = read_project(as_options(path, label="grade", comparisons=path, sheet="Items"))
    assert project.vote_files[0].form.endswith("Votes")


@pytest.mark.parametrize("tag", ["choices", "rating"])
def test_label_studios_marks_are_the_annotations_and_no_field_of_the_task(tmp_path, tag):
    def task(id, grade):
        value = {tag: [str(grade)] if tag == "choices" else grade}
        annotation = {"completed_by": 1, "result": [{"from_name": "mark", "value": value}]}
        return {"data": {"id": id, "label": 4 - grade}, "annotations": [annotation]}

    (path := tmp_path / "marks.json").write_text(json.dumps(list(map(task, ITEMS["id"], GRADES))))
    assert (read_project(as_options(ITEMS, grades=path)).position + 1).tolist() == GRADES


@pytest.mark.parametrize("statuses", [("IP Address", "Survey Preview", "Spam"), "018"])
def test_qualtrics_previews_and_spam_are_no_votes(statuses):
    real, *others = statuses
    rows = [f"{real},R_1,1,2", *(f"{status},R_{status},2,1" for status in others)]
    votes = table("Status,ResponseId,Q1_1,Q1_2", "Response Type,Response ID,fig,pear", *rows)
    result = ordcore.rank(votes, vote_columns="rank_of=Q1_1..Q1_2")
    assert result.table["id"].tolist() == ["Q1_1", "Q1_2"] and "left out: 2" in repr(result)


def test_canvas_row_of_points_possible_is_no_pupil(tmp_path):
    rows = [f"p{at},{at**2},{grade}" for at, grade in enumerate(GRADES)]
    lines = ["Student,Quiz,Essay", ",,Manual Posting", "    Points Possible,200,5", *rows]
    (path := tmp_path / "grades.csv").write_text("\n".join(lines))
    project = read_project(as_options(path, label="Essay", id="Student"))
    assert len(project.ids) == 12 and project.grades.scale == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("grades", "is_code"),
    [
        *(([1, 2, code], True) for code in (-99, -9, 99, 999)),
        ([0, 60, -99], True),
        *((grades, True) for grades in ([1, 2, 3, 4, 8, 9], [0, 1, 2, 9], [-1, 1, 2, 3])),
        *((grades, False) for grades in ([-1, 0, 1], [-2, -1, 0, 1, 2, 3], [4, 5, 6, 9])),
        *((grades, False) for grades in ([1, 5, 9], [0, 1, 9], [20, 45, 99], [-9, -3, 3])),
    ],
)
def test_a_code_for_missing_is_no_grade(grades, is_code):
    options = as_options(ITEMS.assign(grade=grades * (12 // len(grades))), label="grade")
    if is_code:
        with pytest.raises(InputError, match="looks like a code"):
            read_project(options)
    else:
        assert read_project(options).grades.size == len(grades)
