"""Tables of items in which some rows are empty, or missing."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from problems import user_dataset
from saving import project_of, voted_items_of

import ordcore
from ordcore.core.errors import InputError
from ordcore.features.reading import columns_of

UNKNOWN = "no votes and no features"
ANSWERS = ["cycles", "hours"]
IDS = [f"s{at:02}" for at in range(20)]
VOTES = pd.DataFrame(combinations(IDS, 2), columns=["loser", "winner"])


def survey(n_ungraded=1, n_dropouts=49):
    """50 graded people, then those who skipped only the grade, then those who answered nothing."""
    rng, n_answered = np.random.default_rng(0), 50 + n_ungraded
    hours = rng.normal(7, 1, n_answered).round(2)
    table = pd.DataFrame({"cycles": rng.choice(["Yes", "No"], n_answered), "hours": hours})
    table["grade"] = pd.Series(np.digitize(hours + rng.normal(0, 0.4, n_answered), [6.5, 7.5])[:50])
    table = table.reindex(range(n_answered + n_dropouts))
    return table.assign(id=[f"p{at}" for at in table.index], opened="2025-03-04 10:00")


def partial_list():
    """It lacks s02 and s17, and three of its 18 items have no grade."""
    table = pd.DataFrame({"id": IDS, "grade": np.arange(20) // 7}).drop([2, 17])
    return table.assign(grade=table["grade"].mask(table.index.isin([4, 10, 15])))


def test_people_who_answered_nothing_are_flagged_and_the_rest_graded(tmp_path):
    table = survey(n_ungraded=4)
    table.loc[50:53, "hours"] = [5.0, 5.5, 8.5, 9.0]
    result = ordcore.grade(table, "grade", save_model=tmp_path / "model")
    with pytest.warns(UserWarning, match="49 items"):
        again = ordcore.load(tmp_path / "model").predict(table)
    for found in (result.table, again.table):
        assert found["grade"][50:54].tolist() == [0, 0, 2, 2]
        assert (found["reason"] == UNKNOWN).tolist() == [False] * 54 + [True] * 49


@pytest.mark.parametrize("n_ungraded", [1, 30])
def test_dropouts_do_not_make_the_labels_or_a_new_batch_seem_unlike(tmp_path, n_ungraded):
    result = ordcore.grade(survey(n_ungraded, 300), "grade", save_model=tmp_path / "model")
    assert "Error in grades" in result.summary
    batch = survey(200, 0)[50:].drop(columns="grade")
    assert "Expected error" in ordcore.load(tmp_path / "model").predict(batch).summary


@pytest.mark.parametrize("n_ungraded", [1, 30])
def test_a_column_for_the_graded_alone_is_still_found_among_dropouts(n_ungraded):
    table = survey(n_ungraded)
    project = project_of(table.assign(points=10 * table["grade"] + 1), "grade")
    assert columns_of(project.encoding.blocks) == ANSWERS and len(project.dropouts) == 49
    assert "'points' is blank for 100% of the ungraded" in project.sheet.notes[0]


def test_a_value_that_every_row_has_is_no_answer():
    project = project_of(survey().assign(wave=2), "grade")
    assert columns_of(project.encoding.blocks)[:2] == ANSWERS and len(project.dropouts) == 49


def test_dropouts_do_not_hide_a_placeholder():
    table = survey(30)
    table["status"] = table["grade"].map({0: "C", 1: "B", 2: "A"}).fillna("pending")[:80]
    assert columns_of(project_of(table, "grade").encoding.blocks) == ANSWERS


def test_columns_that_no_ungraded_item_has_are_no_features():
    with pytest.raises(InputError, match="'hours' is blank for 100% of the ungraded"):
        project_of(survey(n_ungraded=0), "grade")


def test_an_item_with_votes_is_no_dropout():
    table = survey()
    votes = pd.DataFrame({"winner": table["id"][1:].to_numpy(), "loser": "p0"})
    project = project_of(table, "grade", comparisons=votes)
    assert not project.encoding.blocks and not len(project.dropouts)


def test_an_item_with_no_ticks_is_no_dropout():
    rows = np.arange(120)
    table = pd.DataFrame({"id": rows, "ripe": np.where(rows % 3, "", "x")})
    table["grade"] = pd.Series(rows[:60] % 2)
    project = project_of(table.assign(points=10 * table["grade"] + 1), "grade")
    assert columns_of(project.encoding.blocks) == ["ripe"] and not len(project.dropouts)


def test_a_study_takes_dropouts_for_no_sign_of_a_leak(tmp_path):
    table = survey()
    table.assign(points=10 * table["grade"] + 1).to_csv(tmp_path / "t.csv", index=False)
    data = user_dataset(tmp_path, {"path": "t.csv", "target": "grade"})
    assert columns_of(data.features.blocks) == ANSWERS and "'points' is blank" in data.notes[0]


@pytest.mark.parametrize("n_ungraded", [1, 30])
def test_a_column_that_dropouts_have_too_does_not_hide_them(tmp_path, n_ungraded):
    table = survey(n_ungraded)
    table["age"] = np.random.default_rng(1).integers(20, 70, len(table))
    project = project_of(table.assign(points=10 * table["grade"] + 1), "grade")
    assert columns_of(project.encoding.blocks) == [*ANSWERS, "age"] and len(project.dropouts) == 49
    ordcore.grade(table, "grade", save_model=tmp_path / "model")
    with pytest.warns(UserWarning, match="49 items"):
        again = ordcore.load(tmp_path / "model").predict(table).table
    assert (again["reason"] == UNKNOWN).sum() == 49


def test_columns_that_many_graded_items_lack_too_make_no_dropouts(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 3)), columns=["main", "lab1", "lab2"])
    table.loc[rng.random(400) < 0.5, ["lab1", "lab2"]] = np.nan
    table["grade"] = pd.Series(np.digitize(table["main"], [-0.6, 0.6])[:100])
    result = ordcore.grade(table, "grade", save_model=tmp_path / "model")
    again = ordcore.load(tmp_path / "model").predict(table[100:].drop(columns="grade"))
    assert "Error in grades" in result.summary and "Expected error" in again.summary
    assert UNKNOWN not in {*result.table["reason"], *again.table["reason"]}


def test_blanks_in_a_few_of_many_columns_or_in_ticks_make_no_dropout():
    table, rng = survey(30), np.random.default_rng(1)
    known = {name: rng.normal(size=len(table)) for name in "ab"}
    assert not len(project_of(table.assign(**known), "grade").dropouts)
    ticks = {name: rng.choice(["", "x"], len(table)) for name in ANSWERS}
    table = table.assign(**ticks, a=np.append(np.nan, known["a"][1:]))
    assert not len(project_of(table, "grade").dropouts)


def test_a_partial_list_is_completed_by_the_option_that_the_error_names():
    with pytest.raises(InputError, match=r"'s02', which is not among the items.*--add-items"):
        project_of(partial_list(), "grade", comparisons=VOTES)
    table = ordcore.grade(partial_list(), "grade", comparisons=VOTES, add_items=True).table
    assert len(table) == 20 and (table["source"] == "given").sum() == 15
    assert table.set_index("id")["grade"][["s02", "s04", "s10", "s17"]].tolist() == [0, 0, 1, 2]


def test_added_items_have_blank_features_and_are_in_no_set():
    table = partial_list().assign(size=lambda each: each.index % 5, room=["A", "B"] * 9)
    project = project_of(table, "grade", comparisons=VOTES, add_items=True, by="room")
    assert project.ids[18:] == ["s02", "s17"] and project.blanks == {"size": 2, "room": 2}
    assert project.by[0][project.by[1][-1]] is None
    assert "Items added to the list: 2 (s02, s17)." in project.sheet.notes


def test_marks_can_add_items_too():
    marks = pd.DataFrame({"item": IDS[:4], "grader": "G", "grade": [0, 0, 1, 1]})
    project = project_of(partial_list()[["id"]], grades=marks, comparisons=VOTES, add_items=True)
    assert project.ids[18:] == ["s02", "s17"] and project.position[18:].tolist() == [1, -1]


def test_rank_completes_a_partial_list():
    with pytest.raises(InputError, match="--add-items adds the others"):
        voted_items_of(VOTES, partial_list())
    items = partial_list().assign(room="A")
    assert ordcore.rank(VOTES, items=items, add_items=True).table["id"].tolist() == IDS[::-1]
    [(_, board)] = voted_items_of(VOTES, items, add_items=True, by="room").boards
    assert len(board.compared()) == 18


def test_a_list_of_anchors_can_be_said_to_be_whole():
    anchors = partial_list().dropna()
    assert len(project_of(anchors, "grade", comparisons=VOTES).ids) == 20
    with pytest.raises(InputError, match="not among the items"):
        project_of(anchors, "grade", comparisons=VOTES, add_items=False)


def test_items_that_need_a_text_cannot_be_added():
    table = partial_list().assign(essay="Some words.")
    with pytest.raises(InputError, match=r"not among the items\.$"):
        project_of(table, "grade", comparisons=VOTES, text="essay")
    with pytest.raises(InputError, match="With --text, items must have a row for every item"):
        project_of(table, "grade", comparisons=VOTES, text="essay", add_items=True)
