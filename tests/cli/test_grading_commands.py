import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from browser import needs_chromium, opened, out_of_view
from commands import ordcore
from problems import ROOT

ITEMS = "items.csv --label grade --order poor,fair,good --text notes"
BOTH = f"{ITEMS} --comparisons votes.csv"
PRICES = "--label-cost 10 --comparison-cost 1"
CHANCES = ["p_poor", "p_fair", "p_good"]
EARLIER = "id,grade,source,score,p_poor,p_good\n001,good,given,1.5,0.1,0.9\n"
FOR_REVIEW = ["rank", "se", "low", "high", "review", "reason"]


def read(name):
    return pd.read_csv(name, dtype={"id": str})


def save(table, name):
    table.to_csv(name, index=False)


def test_help_loads_neither_numba_nor_snakemake():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ordcore", "--help"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert "grade" in done.stdout and "typer" in done.stderr
    assert "numba" not in done.stderr and "snakemake" not in done.stderr


def test_text_that_the_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "votes.csv").write_text("winner,loser,Größe\na,b,1\n", encoding="utf-8")
    assert "Gr\\xf6" in ordcore("rank", "votes.csv", "--out", "out.csv", cwd=tmp_path).stdout


@pytest.mark.parametrize("method", ["FUSION", "POM-R", "svlor-r", "DMLNN-R", "LDLOR-R"])
def test_grade_and_then_predict(cli, items, method):
    told = cli(f"grade {BOTH} --method {method} --out out.csv --save-model model").out
    for fact in (
        "300 items",
        "Categories: milk (3)",
        "Blanks: 11",
        "600 votes used" if method == "FUSION" else "563 votes used, and 37 ties ignored",
        "in cycles",
        "without the votes",
        "always the median",
        "95% interval",
    ):
        assert fact in told
    out, given = read("out.csv"), items["grade"] != ""
    assert list(out.columns) == ["id", "grade", "source", "score", *CHANCES, *FOR_REVIEW]
    assert out["id"].equals(items["id"])
    assert (
        out["grade"][given].equals(items["grade"][given])
        and ((out["source"] == "given") == given).all()
    )
    np.testing.assert_allclose(out[CHANCES].sum(axis=1), 1)
    assert out.groupby("grade")["score"].mean().sort_values().index.tolist() == [
        "poor",
        "fair",
        "good",
    ]

    save(
        items.iloc[::-1, ::-1].drop(columns="grade").assign(extra="x").rename(columns=str.upper),
        "new.csv",
    )
    cli("predict model new.csv --out again.csv")
    again = pd.read_csv("again.csv").iloc[::-1].reset_index(drop=True)
    assert again["grade"][~given].equals(out["grade"][~given]) and set(again["source"]) == {
        "predicted"
    }
    np.testing.assert_allclose(again[["score", *CHANCES]], out[["score", *CHANCES]], atol=1e-7)


def test_row_order_sides_and_counts_change_nothing(cli, items, votes):
    save(pd.concat([votes, votes[:100]]), "votes.csv")
    cli(f"grade {BOTH} --out first.csv")
    save(items.sample(frac=1, random_state=0), "items.csv")
    swapped = votes.rename(columns={"item_a": "item_b", "item_b": "item_a"}).replace(
        {"choice": {"a": "b", "b": "a"}}
    )
    save(swapped.assign(count=1 + (votes.index < 100))[::-1], "votes.csv")
    cli(f"grade {BOTH} --out second.csv")
    pd.testing.assert_frame_equal(
        read("first.csv"), read("second.csv").sort_values("id", ignore_index=True), atol=1e-5
    )


def test_two_labels_an_absent_grade_and_groups_that_never_meet(cli):
    Path("few.csv").write_text("id,x,grade\na,1.5,poor\nb,5,good\nc,2,\nd,6,\n")
    Path("pairs.csv").write_text("winner,loser\nb,a\nd,c\nc,c\n")
    for method in ("FUSION", "SVORIM-R"):
        told = cli(
            "grade few.csv --label grade --order poor,fair,good --comparisons pairs.csv "
            f"--method {method} --out out.csv"
        ).out
        assert (
            "2 groups that never meet" in told
            and "compared with itself: 1" in told
            and "Do not rely" in told
        )
        assert list(read("out.csv").columns[4:7]) == CHANCES


def test_a_reversed_order_is_noticed(cli):
    assert (
        "Is --order"
        in cli(f"grade {BOTH.replace('poor,fair,good', 'good,fair,poor')} --out out.csv").out
    )


def test_a_code_in_a_privileged_column_is_a_blank(cli, items):
    row = items.index[items["grade"] != ""][0]
    for name, cell in (("code", "-999"), ("blank", "")):
        items.assign(ph=items["ph"].mask(items.index == row, cell)).to_csv("items.csv", index=False)
        told = cli(f"grade {ITEMS} --privileged ph --out {name}.csv").out
        assert ("-999 in 'ph'" in told) == (name == "code")
    assert Path("code.csv").read_text() == Path("blank.csv").read_text()


@pytest.mark.parametrize(("option", "method"), [("", "FUSION"), ("--method SVORIM+", "SVORIM+")])
def test_privileged_columns_are_not_needed_to_predict(cli, items, option, method):
    save(items.assign(ph=items["ph"].where(items["grade"] != "")), "items.csv")
    told = cli(f"grade {ITEMS} --privileged ph {option} --out out.csv --save-model model").out
    assert f"  {method} " in told and "without the privileged columns" in told
    save(items.drop(columns="ph"), "new.csv")
    cli("predict model new.csv --out again.csv")
    pd.testing.assert_frame_equal(read("again.csv"), read("out.csv"))


def test_predict_warns_of_new_categories_units_and_reused_ids(cli, items):
    cli(f"grade {BOTH} --out out.csv --save-model model")
    save(items.assign(milk="yak", salt=items["salt"].astype(float) * 1000), "new.csv")
    warned = cli("predict model new.csv --out again.csv").err
    assert (
        warned.count("'milk' has categories")
        == warned.count("'salt' is far outside")
        == warned.count("count as new")
        == 1
    )
    assert len(read("again.csv").drop(columns="reason").dropna()) == 300
    save(items.assign(age_weeks=items["age_weeks"] + "%"), "new.csv")
    assert "fitted to in 'age_weeks'" in cli("predict model new.csv --out again.csv").err
    save(items.drop(columns=["salt", "ph"]), "new.csv")
    assert "lacks 'salt', 'ph'" in cli("predict model new.csv --out again.csv", 2).err


@needs_chromium
def test_a_users_text_stays_text(cli, items, votes, tmp_path):
    names = {"001": "=1+1", "002": "<script>alert(1)</script>"}
    save(
        items.replace({"id": names, "grade": {"good": "<script>$\\x$"}}).rename(
            columns={"salt": "<script>%"}
        ),
        "items.csv",
    )
    save(votes.replace(names), "votes.csv")
    line = BOTH.replace("good", "<script>$\\x$")
    cli(f"grade {line} --method LDLOR-R --out out.csv --report page.html")
    page = Path("page.html").read_text()
    assert read("out.csv")["id"][0] == "'=1+1" and "&lt;script&gt;%" in page
    for part in (
        "Confusion matrix",
        "Features that matter",
        "Labels that most",
        "Votes that most",
        "Boundaries between the grades",
    ):
        assert part in page
    with opened(tmp_path / "page.html", 375) as tab:  # It fails if the id's script shows a dialog.
        assert not out_of_view(tab) and tab.locator("figure").first.is_visible()
    cli(f"grade {line} --method DMLNN-R --out out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--out items.csv", "also an input"),
        ("--out link.csv", "also an input"),
        ("--out out.csv --report votes.csv", "also an input"),
        ("--out out.csv --save-model ./out.csv", "another output"),
        ("--out .", "not a regular file"),
        ("--out out.csv --method POM", "would ignore the votes"),
        ("--out out.csv --method fuison", "Did you mean 'FUSION'"),
        ("--out out.csv --privileged ph --method SVORIM+", "would ignore the votes"),
        ("--out out.csv --privileged ph --method POM-R", "would ignore --privileged"),
        ("--out out.csv --ignore notes", "both in --text and in --ignore"),
        ("--out out.csv --comparisons votes.csv", "given twice"),
        ("--out out.csv --comparisons nowhere.csv", "Cannot read nowhere.csv"),
    ],
)
def test_a_mistake_leaves_every_file_as_it_was(cli, more, message):
    Path("out.csv").write_text(EARLIER)
    Path("link.csv").symlink_to("items.csv")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    told = cli(f"grade {BOTH} {more}", 2).err
    assert message in told and told.count("\n") == 1
    assert before == {file: file.read_bytes() for file in Path().iterdir()}


def test_a_failed_write_leaves_earlier_outputs_whole(cli, monkeypatch):
    Path("out.csv").write_text(EARLIER)
    calls = []

    def fill_up(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    assert (
        "No space left"
        in cli(f"grade {ITEMS} --method LDLOR --out out.csv --save-model model", 1).err
    )
    assert Path("out.csv").read_text() == EARLIER and len(list(Path().iterdir())) == 3


def test_suggested_questions_can_be_answered_and_fed_back(cli, items, votes):
    cli(f"suggest {BOTH} {PRICES} --spend 100 --labels 4 --out ask.csv")
    asked = pd.read_csv("ask.csv", dtype=str, keep_default_na=False)
    labels, pairs = asked[asked["question"] == "label"], asked[asked["question"] == "compare"]
    assert (len(labels), len(pairs)) == (4, 60)
    assert (items.set_index("id").loc[labels["item_a"], "grade"] == "").all()
    old, new = (
        {frozenset(pair) for pair in table[["item_a", "item_b"]].to_numpy()}
        for table in (votes, pairs)
    )
    assert len(new - old) == 60
    asked.loc[labels.index[:3], "grade"], asked.loc[pairs.index[:50], "choice"] = "Fair", "b"
    save(asked, "ask.csv")
    told = cli(f"grade {BOTH} --comparisons ask.csv --method LDLOR-R --out out.csv").out
    assert "43 given" in told and "ask.csv: 50 votes used" in told and "no answer: 10" in told
    assert "has answers in it" in cli(f"suggest {BOTH} {PRICES} --spend 100 --out ask.csv", 2).err


def test_a_file_of_answers_is_not_overwritten_even_if_it_is_broken(cli):
    for text in ("compare,001,002,a,", "compare,001,002,a,,smelled odd"):
        Path("ask.csv").write_text(f"question,item_a,item_b,choice,grade\n{text}")
        assert "has answers in it" in cli(f"grade {ITEMS} --out ask.csv", 2).err


def test_suggest_buys_more_of_what_is_cheaper(cli):
    counts = []
    for prices in ("--label-cost 2 --comparison-cost 1", "--label-cost 100 --comparison-cost 1"):
        cli(f"suggest {BOTH} {prices} --spend 200 --out ask.csv")
        counts.append(pd.read_csv("ask.csv")["question"].eq("label").mean())
    assert counts[0] > 5 * counts[1]


def test_budget_answers_plainly_and_marks_what_is_extrapolated(cli):
    told = cli(f"budget {BOTH} {PRICES} --spend 300 --out curves.csv --report page.html").out
    curves = pd.read_csv("curves.csv")
    measured, advised = (
        curves[curves["kind"] == "measured"],
        curves[curves["kind"] == "extrapolated, advised"].iloc[0],
    )
    assert (
        len(measured) == 12
        and measured["labels"].max() == 32
        and measured["comparisons"].max() == 600
    )
    assert 10 * (advised["labels"] - 40) + advised["comparisons"] - 600 == 300
    assert f"{advised['labels'] - 40} labels and {advised['comparisons'] - 600} comparisons" in told
    assert "extrapolated" in told and "extrapolated" in Path("page.html").read_text()
    assert "too few to tell" in cli(f"budget {ITEMS} {PRICES} --spend 300").out
