"""Several sittings under one name, as the readers of answers take them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from problems import ROOT

import ordcore
from ordcore.api.keywords import as_options
from ordcore.data.items import Items
from ordcore.grading.reading import read_project
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import OptionNames
from ordcore.inputs.votes.all_files import read_votes

ITEMS = pd.DataFrame({"id": [f"item {at}" for at in range(30)]})


def share(**keywords):
    """The first of two raters' sheets, with answers at random."""
    table = ordcore.suggest(ITEMS, spend=300, raters=2, **keywords).table
    table = table[table["rater"] == "rater 1"]
    return table.assign(choice=np.random.default_rng(0).choice(["a", "b"], len(table)))


def votes_by_rater(tables):
    return Counter(read_project(as_options(items=ITEMS, comparisons=tables), False).votes.rater)


def test_sheets_that_differ_only_in_the_question_both_count():
    sheets = [share(), share(question="Which is clearer?")]
    assert votes_by_rater(sheets) == {"rater 1": 150, "rater 1 (2)": 150}


def test_namesakes_rank_as_two_people_do_and_not_as_one_who_repeats():
    first = share().assign(ordcore_round="r1/a")
    second = first.assign(ordcore_round="r1/b")
    scores = ordcore.rank([first, second]).table
    assert scores.equals(ordcore.rank([first, second.assign(rater="rater 2")]).table)
    assert "count for less" in repr(
        ordcore.rank(pd.concat([first, first.assign(ordcore_round="r2/b")]))
    )


@pytest.mark.parametrize("step", [1, -1])
def test_names_follow_the_sittings_and_avoid_those_in_use(step):
    sittings = [("r1/a", "x"), ("r1/b", "X"), ("r1/c", "x (2)"), ("r1/d", "x"), ("r2/e", "x")]
    sheet = share()
    tables = [
        sheet[20 * at : 21 * at + 1].assign(ordcore_round=round, rater=name)
        for at, (round, name) in enumerate(sittings)
    ]
    expected = {"x": 1 + 5, "x (3)": 2, "x (2)": 3, "x (4)": 4}
    assert votes_by_rater(tables[::step]) == expected
    assert votes_by_rater(pd.concat(tables[::step])) == expected


def test_a_name_in_an_option_stands_for_all_its_sittings():
    sheets = [share().assign(ordcore_round="r1/a"), share()[:40].assign(ordcore_round="r1/b")]
    sheets.append(share()[:30].assign(ordcore_round="r1/c", rater="other"))
    for name, left in (("Rater 1", [30]), ("rater 1 (2)", [30, 150])):
        assert ordcore.rank(sheets, drop_rater=name).raters["votes"].tolist() == left
    votes = read_project(as_options(items=ITEMS, comparisons=sheets, proxy="rater 1"), False).votes
    assert set(votes.rater[~votes.proxy]) == {"other"}


def test_a_studys_note_on_namesakes_names_nobody():
    sheets = [share().assign(ordcore_round=f"r1/{at}", rater="secret") for at in "ab"]
    finder = ItemFinder(Items([], []), adds_unknown_ids=True)
    reader = Reader(option=OptionNames(in_config=True))
    _, files = read_votes(as_options(None, comparisons=sheets), reader, finder, None)
    notes = " ".join(note for file in files for note in file.notes)
    assert "another sitting" in notes and "secret" not in notes


def test_a_name_that_ends_in_a_full_stop_gets_no_second():
    sheets = [share().assign(rater="rater A.", ordcore_round=round) for round in ("r1", "r2")]
    assert "count for less: rater A.\n" in repr(ordcore.rank(pd.concat(sheets))) + "\n"


def test_stored_answers_of_two_sittings_are_read(cli):
    read = "grade items.csv --label grade --order poor,fair,good --text notes --method BT"
    sample = ROOT / "tests/samples/questions-2-sittings.csv"
    told = cli([*read.split(), "--comparisons", str(sample), "--out", "out.csv"]).out
    assert "8 votes used" in told and "Raters: 2" in told and "Not used" not in told
