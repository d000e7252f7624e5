"""Markup, formulas and escape codes in a user's words stay text in the terminal and in tables."""

import csv
import json
import logging
import unicodedata
import warnings
from contextlib import nullcontext
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from commands import Lab

import ordcore
from ordcore.api.messages import showing_progress
from ordcore.core import progress
from ordcore.core.errors import InputError
from ordcore.core.terminal import printable

# Clear the screen, set the title, a C1 code, reverse the text, rub out, and begin a new line.
CODES = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e\x08\rFORGED\nFORGED"
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", '=HYPERLINK("x")']
MARKUP = ["<b>bold</b>", "<r><t>rich</t></r>", "[red]red[/oops]", "{0} %s"]
WORDS = [*FORMULAS, *MARKUP, f"a{CODES}", "b\rFORGED"]
ITEMS, VOTES, GOOD = f"items{CODES}.csv", f"votes{CODES}.csv", "=good\x1b[5m"
READ = [ITEMS, "--label", "grade", "--order", f"poor,fair,{GOOD}", "--text", "notes"]
READ += ["--comparisons", VOTES]
PRICES = ["--spend", "60", "--label-cost", "5", "--comparison-cost", "1"]


def assert_only_text(told):
    """The codes are there to be read, and none is there to be obeyed."""
    assert r"\x1b[" in told
    assert not {each for each in told if unicodedata.category(each) in ("Cc", "Cf")} - {"\n"}
    assert not [line for line in told.split("\n") if line.lstrip().startswith("FORGED")]


def cells_of(file):
    """As a spreadsheet program reads them. None of them may be a formula."""
    if file.suffix == ".xlsx":
        cells = [cell for sheet in openpyxl.load_workbook(file) for row in sheet for cell in row]
        assert not [cell.value for cell in cells if cell.data_type == "f"]
        return {cell.value for cell in cells}
    with file.open(newline="", encoding="utf-8") as text:
        rows = list(csv.reader(text))
    assert len(set(map(len, rows))) == 1
    cells = {cell for row in rows for cell in row}
    risky = [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert pd.to_numeric(pd.Series(risky), errors="coerce").notna().all(), risky
    return {cell.removeprefix("'") for cell in cells}


@pytest.fixture
def tables(cli, items, votes):
    """The example with such ids, texts, raters, grades, categories, headers and names of files."""
    items = items[(items["grade"] != "") | (items.index < 100)]
    votes = votes[votes["item_a"].isin(items["id"]) & votes["item_b"].isin(items["id"])]
    names = dict(zip(votes["item_a"].unique(), WORDS, strict=False))
    items = items.replace({"id": names, "grade": {"good": GOOD}, "milk": {"cow": f"cow{CODES}"}})
    items["notes"] = [WORDS[at % len(WORDS)] for at in range(len(items))]
    items = items.rename(columns={"salt": f"=salt{CODES}"})
    votes = pd.concat([votes] * 4, ignore_index=True).replace({"item_a": names, "item_b": names})
    votes["rater"] = [WORDS[at % len(WORDS)] for at in range(len(votes))]
    # The summary names a rater who always picks one side.
    votes.loc[::3, ["rater", "choice"]] = f"a{CODES}", "a"
    votes[f"unused{CODES}"] = "x"
    for table, name in ((items, ITEMS), (votes, VOTES)):
        table.to_csv(name, index=False, quoting=csv.QUOTE_ALL)
    return items, votes


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("command", ["grade", "rank", "predict", "suggest", "budget"])
def test_each_command_shows_and_writes_them_as_text(cli, tables, command, kind):
    out, raters = Path(f"out{CODES}.{kind}"), Path(f"raters.{kind}")
    if command == "predict":
        cli(["grade", *READ, "--out", "first.csv", "--save-model", f"model{CODES}"])
        tables[0].assign(milk=f"yak{CODES}").to_csv(ITEMS, index=False, quoting=csv.QUOTE_ALL)
    arguments = {
        "grade": [*READ, "--raters", str(raters), "--by", "milk", "--shares", f"shares.{kind}"],
        "rank": [VOTES, "--raters", str(raters), "--pairs", f"pairs.{kind}"],
        "predict": [f"model{CODES}", ITEMS],
        "suggest": [*READ, "--spend", "400"],
        "budget": [*READ, *PRICES, "--method", "LDLOR-R"],
    }
    told = cli([command, *arguments[command], "--out", str(out)])
    assert_only_text(told.out + told.err)
    found = {file: cells_of(file) for file in Path().glob(f"[ors]*.{kind}")}
    for file in [out, raters] if command in ("grade", "rank") else [out]:
        assert command == "budget" or found[file] >= {*FORMULAS, *MARKUP}
    if command == "rank":
        assert cells_of(Path(f"pairs.{kind}")) >= {*FORMULAS, *MARKUP}


@pytest.mark.parametrize(
    "arguments",
    [
        ["rank", f"absent{CODES}.csv"],
        ["rank", VOTES, "--items", "items.csv"],
        ["rank", VOTES, "--drop-rater", "nobody"],
        ["grade", ITEMS, "--label", "absent"],
        ["grade", ITEMS, "--label", "grade", "--order", "poor,fair,good"],
    ],
)
def test_an_error_is_one_line_of_text(cli, tables, arguments):
    told = cli([*arguments, "--out", "out.csv"], 2).err
    assert_only_text(told)
    assert told.count("\n") == 1


def test_python_shows_them_as_text(tables, caplog):
    stages = []
    with caplog.at_level(logging.INFO, "ordcore"):
        graded = ordcore.grade(
            ITEMS, "grade", order=["poor", "fair", GOOD], text="notes", comparisons=VOTES
        )
        ranked = ordcore.rank(VOTES, out=f"out{CODES}.csv")
    graded.save("model")
    with pytest.warns(UserWarning) as warned:
        predicted = ordcore.load("model").predict(tables[0].assign(milk=f"yak{CODES}"))
    with pytest.raises(InputError) as error:
        ordcore.rank(f"absent{CODES}.csv")
    with (
        progress.watched_by(lambda stage: nullcontext(stages.append(stage.title))),
        progress.stage(f"Reading {VOTES}"),
    ):
        pass
    for told in (
        *(
            repr(ordcore.load("model")),
            ranked.summary,
            repr(ranked),
            repr(graded),
            graded.summary + repr(predicted),
        ),
        *("\n".join(caplog.messages), str(error.value), *stages),
        "\n".join(str(each.message) for each in warned),
    ):
        assert_only_text(told)
    assert set(ranked.table["id"]) >= set(WORDS)


def test_a_librarys_warning_is_shown_as_text():
    with pytest.warns(RuntimeWarning) as warned, showing_progress():
        warnings.warn(CODES, RuntimeWarning, stacklevel=1)
    assert_only_text(str(warned[0].message))


def test_the_commands_of_a_study_show_them_as_text(tables, tmp_path):
    tables[0].assign(**{f"empty{CODES}": ""}).to_csv("a.csv", index=False, quoting=csv.QUOTE_ALL)
    dataset = {"path": "a.csv", "target": "grade", "order": ["poor", "fair", GOOD]}
    section = {"datasets": ["mine"], "methods": ["LDLOR"], "folds": 2, "measures": ["mae"]}
    config = {"studies": ["comparisons"], "comparisons": section | {"label_share": 1}}
    lab = Lab.new(tmp_path, config | {"datasets": {"mine": dataset | {"ignore": ["notes"]}}})
    assert_only_text(lab.run().output)
    assert_only_text(lab.call("archive", "results", "--out", f"a{CODES}.zip").output)
    moved = lab.out.rename(tmp_path / f"results{CODES}")
    assert_only_text(lab.call("status", moved).output)
    traced = lab.call("trace", moved / "scores.csv", "--json").stdout
    assert json.loads(traced)["state"] == "intact"
    lab.configure(datasets={"mine": {"target": "milk"}})
    assert_only_text(lab.run(status=2).output)
    assert_only_text(lab.call("status", "results").output)


def test_ordinary_words_of_any_script_are_unchanged():
    words = "Zoë 日本語 שלום\u200f می\u200cروم 👩\u200d🔬 C:\\new"
    assert printable(words) == words
    assert printable("a\n\x7f\x85\u2028\u2066\udc9b") == r"a\n\x7f\x85\u2028\u2066\udc9b"
