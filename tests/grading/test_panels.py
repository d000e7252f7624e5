"""Questions shared among raters, and the files that come back."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from problems import ROOT
from scipy.sparse.csgraph import connected_components

import ordcore
from ordcore.core.errors import InputError

ITEMS = pd.DataFrame({"id": [f"item {at}" for at in range(40)]})
READ = "items.csv --label grade --order poor,fair,good --text notes"
ORDER = "poor,fair,good"


def answered(table):
    """The higher id wins, and "rater 2" is the kinder grader."""
    first, second = (table[side].str[5:].astype(float) for side in ("item_a", "item_b"))
    position = ((first + 12 * (table.get("rater") == "rater 2")) // 14).clip(0, 2).astype(int)
    is_label = table["question"] == "label"
    return table.assign(
        choice=np.where(is_label, "", np.where(first > second, "a", "b")),
        grade=np.where(is_label, np.array(ORDER.split(","))[position], ""),
    )


@pytest.mark.parametrize("n_raters", [2, 3, 6, 11])
def test_shares_are_even_linked_and_within_the_spend(n_raters):
    result = ordcore.suggest(ITEMS, spend=200, label_cost=5, labels=12, raters=n_raters)
    table = result.table
    assert table["question"].value_counts().to_dict() == {"label": 12, "compare": 140}
    assert np.ptp(table["rater"].value_counts()) <= 1
    asked = table[["item_a", "item_b"]].fillna("").apply(lambda row: "|".join(sorted(row)), axis=1)
    times = pd.crosstab(asked, table["rater"]).to_numpy()
    assert times.shape[1] == n_raters and times.max() == 1 and times.sum(axis=1).max() == 2
    assert connected_components(times.T @ times)[0] == 1
    assert f"{(times.sum(axis=1) == 2).sum()} questions go to two raters" in result.summary


@pytest.mark.parametrize("raters", [0, 2.5, "raters.csv", 9])
def test_a_number_of_raters_that_cannot_be_is_refused(raters):
    with pytest.raises(InputError, match="raters"):
        ordcore.suggest(ITEMS, spend=5, raters=raters)


def test_no_share_is_written_if_one_would_replace_answers(cli):
    Path("q-2.csv").write_text("winner,loser\n001,002\n")
    assert (
        "q-2.csv is not an output"
        in cli("suggest items.csv --spend 9 --raters 2 --out q.csv", 2).err
    )
    assert not Path("q-1.csv").exists()


def test_a_folder_of_answers_makes_its_raters_graders(tmp_path):
    ordcore.suggest(ITEMS, spend=200, labels=24, raters=3, out=tmp_path / "q.csv")
    for path in list(tmp_path.iterdir()):
        answered(pd.read_csv(path)).to_csv(path, index=False)
    (tmp_path / "q.html").touch()
    (tmp_path / "~$q.xlsx").touch()
    marks = pd.concat(map(pd.read_csv, tmp_path.glob("*.csv"))).groupby("item_a")["grade"]
    assert marks.nunique().max() == 2
    read = {"order": ORDER, "comparisons": tmp_path, "method": "BT"}
    result = ordcore.grade(ITEMS, **read)
    assert result.graders.set_index("grader")["severity"].idxmin() == "rater 2"
    assert result.graders["marks"].tolist() == [8, 8, 8] and "not votes: q.html" in repr(result)
    without = ordcore.grade(ITEMS, **read, drop_rater="Rater 2")
    assert without.graders["grader"].tolist() == ["rater 1", "rater 3"]
    with pytest.raises(InputError, match="is also an input"):
        result.save(tmp_path / "q-1.csv")


def test_two_copies_of_a_sheet_count_once_or_are_refused_if_they_differ():
    table = answered(ordcore.suggest(ITEMS, spend=200, raters=2).table)
    once, twice = ordcore.rank(table), ordcore.rank([table, table[:30]])
    assert twice.table.equals(once.table) and "saved twice: 30" in repr(twice)
    with pytest.raises(InputError, match="nothing shows which is the later"):
        ordcore.rank([table, table[:30].assign(choice="tie")])
    for other in ({"rater": "rater 9"}, {"ordcore_round": "r2"}):
        assert "saved twice" not in repr(ordcore.rank([table, table[:30].assign(**other)]))


def test_copies_that_name_no_rater_both_count_with_a_note(caplog):
    table = answered(ordcore.suggest(ITEMS, spend=200).table)
    ordcore.rank([table, table[:30]])
    assert "30 of its questions are also answered in votes 1" in caplog.text


def test_a_rater_who_always_takes_one_side_is_still_read_as_sided():
    table = ordcore.suggest(ITEMS, spend=80, raters=2).table.assign(choice="a")
    assert "Sided: item_a" in repr(ordcore.rank(table))


def test_a_later_version_is_refused():
    table = answered(ordcore.suggest(ITEMS, spend=20, raters=2).table)
    with pytest.raises(InputError, match="upgrade ordcore"):
        ordcore.rank(table.assign(ordcore_format=3))


@pytest.mark.parametrize("sample", ["questions-2-answers.csv", "questions-2-form.xlsx"])
def test_released_answers_are_read(cli, sample):
    votes = "--comparisons", str(ROOT / "tests/samples" / sample)
    told = cli(["grade", *READ.split(), *votes, "--method", "BT", "--out", "out.csv"]).out
    assert f"{sample}: 9 votes used, 3 of them ties" in told and "42 given" in told
    assert "Sided: item_a" in told and "Raters: 1" in told and "Not used" not in told


def test_a_released_share_of_a_plain_table_is_read_once_answered():
    table = pd.read_csv(ROOT / "tests/samples/questions-2-share.csv", dtype=str).assign(choice="b")
    result = ordcore.rank(table)
    assert result.raters[["rater", "votes"]].to_numpy().tolist() == [["rater 1", 5]]
    assert "Sided: item_a" in repr(result)
