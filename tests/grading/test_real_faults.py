"""`ordcore grade` on files with outliers, copies, ties and biased raters."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

GRADE = "grade mine.csv --label grade --out out.csv"


def simulate(n_features=5):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, n_features)).round(4)).add_prefix("x")
    quality = table["x0"] + table["x1"] + 0.6 * rng.normal(size=300)
    true = np.digitize(quality, [-0.7, 0.7])
    given = np.where(table.index < 40, true, np.nan)
    return table.assign(id=[f"i{row}" for row in table.index], grade=given), quality, true


def estimates(told):
    found = re.findall(r"^  (.+?) +MAE (\S+) \(95% interval (\S+) to (\S+)\)", told, re.M)
    return {name: list(map(float, numbers)) for name, *numbers in found}


def write_votes(quality, among, count, bias=0.0):
    rng = np.random.default_rng(1)
    a, b = rng.integers(among, size=(2, count))
    lead = 3 * (quality.to_numpy()[a] - quality.to_numpy()[b]) + bias + rng.logistic(size=count)
    sides = {"item_a": [f"i{row}" for row in a], "item_b": [f"i{row}" for row in b]}
    pd.DataFrame(sides | {"choice": np.where(lead > 0, "a", "b"), "rater": "judge"}).to_csv(
        "cast.csv", index=False
    )


@pytest.mark.parametrize("method", ["FUSION", "POM"])
def test_outliers_are_named_and_count_as_blanks_in_training_and_afterwards(cli, method):
    table, found = simulate()[0], []
    for code in (np.nan, -999):
        table.loc[[3, 100], "x0"] = code
        table.to_csv("mine.csv", index=False)
        told = cli(f"{GRADE} --method {method} --save-model model").out
        found.append(Path("out.csv").read_text())
    assert "row 5 (-999 in 'x0'), row 102" in told and found[0] == found[1]
    assert "row 5 (-999" in cli("predict model mine.csv --out again.csv").err
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("out.csv"))
    assert "far from all" not in cli(f"{GRADE} --method LDLOR --numeric x0").out


def test_equal_rows_stay_in_one_fold_unless_the_other_items_have_twins_too(cli):
    table, _, true = simulate(20)
    pd.concat([table, table[:40].assign(id=table["id"] + "b")]).to_csv("mine.csv", index=False)
    told = cli(GRADE).out
    error = np.abs(pd.read_csv("out.csv")["grade"][:300] - true)[40:].mean()
    mae, low, high = estimates(told)["FUSION"]
    assert "40 graded rows repeat another's features" in told and low < error < high
    assert mae == pytest.approx(error, abs=0.1)
    table[["id", "grade"]].join(table[["x0", "x1"]].round()).to_csv("mine.csv", index=False)
    assert "repeat another's" not in cli(f"{GRADE} --method LDLOR").out


@pytest.mark.parametrize("method", ["FUSION", "BT"])
def test_the_error_is_given_apart_for_compared_and_new_items(cli, method):
    table, quality, true = simulate()
    table.drop(columns="x1").to_csv("mine.csv", index=False)
    write_votes(quality, 150, 2500)
    told = cli(f"{GRADE} --comparisons cast.csv --method {method} --save-model model").out
    found, errors = estimates(told), np.abs(pd.read_csv("out.csv")["grade"] - true)
    compared, new = found["on compared items"], found["on new items"]
    assert compared[1] <= errors[40:150].mean() <= compared[2] < errors[150:].mean() <= new[2]
    assert found[method][0] == pytest.approx((110 * compared[0] + 150 * new[0]) / 260, abs=0.011)
    cli("predict model mine.csv --out again.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("out.csv"))
    table.drop(columns="id").to_csv("bare.csv", index=False)
    status = 2 if method == "BT" else 0
    assert "has no column 'id'" in cli("predict model bare.csv --out again.csv", status).err


def test_a_bias_for_a_side_is_named_or_with_sided_removed(cli):
    table, quality, _ = simulate()
    table.to_csv("mine.csv", index=False)
    write_votes(quality, 100, 1500, bias=1.5)
    assert "rater 'judge' (first in" in cli(f"{GRADE} --comparisons cast.csv").err
    done = cli(f"{GRADE} --comparisons cast.csv --sided")
    assert re.search(r"now removed: judge \+1\.\d\d", done.out) and "Warning" not in done.err
    Path("cast.csv").write_text("winner,loser\ni1,i2\n")
    assert "lists the winner first" in cli(f"{GRADE} --comparisons cast.csv --sided", 2).err


def test_ties_that_a_method_ignores_are_counted_as_ignored(cli):
    simulate()[0].to_csv("mine.csv", index=False)
    Path("cast.csv").write_text("item_a,item_b,choice\ni1,i2,a\ni1,i3,tie\ni4,i5,tie\n")
    told = cli(f"{GRADE} --comparisons cast.csv --method DMLNN-R").out
    assert "1 vote used, and 2 ties ignored by DMLNN-R" in told


def test_a_code_for_missing_is_a_blank_in_new_items_and_refused_among_grades(cli):
    table, found = simulate()[0], []
    table.to_csv("mine.csv", index=False)
    cli(f"{GRADE} --method POM --save-model model")
    for code in (np.nan, -999):
        table.assign(x0=table["x0"].mask(table.index > 295, code)).to_csv("new.csv", index=False)
        told = cli("predict model new.csv --out again.csv").err
        found.append(Path("again.csv").read_text())
    assert "row 298 (-999 in 'x0')" in told and found[0] == found[1]
    table.fillna(-999).to_csv("mine.csv", index=False)
    assert "the grade -999 in column 'grade' looks like a code" in cli(GRADE, 2).err
