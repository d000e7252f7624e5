"""An output replaces only an earlier output of ours, to which nobody has added."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from problems import ROOT

import ordcore
from ordcore.core.errors import InputError
from ordcore.report.grading.sheets import KINDS

SAMPLES = ROOT / "tests/samples"
ORDER = ["poor", "fair", "good"]
ASKED = "question,item_a,item_b,choice,grade"
RANKS = "id,rank,score,se,rank_low,rank_high,votes,component"
POLICY = '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; img-src data:;'


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def simulated():
    """Items and votes. The last id, in an input, would be taken for a summary under the table."""
    rng, ids = np.random.default_rng(0), np.array([*(f"i{at}" for at in range(23)), "total"])
    x = np.linspace(-2, 2, 24)
    marks = np.array(ORDER)[np.digitize(x, [-0.7, 0.7])]
    items = pd.DataFrame({"id": ids, "x": x + rng.normal(size=24), "set, kind": ["u", "v"] * 12})
    items = items.assign(one=marks, two=np.roll(marks, 1))
    items.loc[::4, ["one", "two"]] = None
    a, step = rng.integers(24, size=200), rng.integers(1, 24, size=200)
    b = (a + step) % 24
    choice = np.where(x[a] - x[b] + rng.logistic(size=200) > 0, "a", "b")
    votes = pd.DataFrame({"item_a": ids[a], "item_b": ids[b], "choice": choice})
    return items, votes.assign(rater=rng.choice(list("pqr"), 200), topic=["s", "t"] * 100)


@pytest.fixture(scope="module")
def ranks(simulated):
    return ordcore.rank(simulated[1])


def assert_replaced(ranks, name):
    ranks.save(name)
    ranks.save(fresh := Path(f"fresh{Path(name).suffix}"))
    if fresh.suffix == ".xlsx":
        pd.testing.assert_frame_equal(pd.read_excel(name), pd.read_excel(fresh))
    else:
        assert Path(name).read_bytes() == fresh.read_bytes()


def assert_kept(write, name, reason="is not an output of ordcore"):
    before = Path(name).read_bytes()
    with pytest.raises(InputError, match=f"^{name} {reason}"):
        write(name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("kind", KINDS)
def test_every_table_of_every_command_can_be_written_again(simulated, kind):
    items, votes = simulated
    read = {"order": ORDER, "comparisons": votes}

    def files(*names):
        return {name: f"{name}{kind}" for name in names}

    graded = files("out", "raters", "graders", "shares", "boundaries")
    ranked = files("out", "raters", "effects", "pairs")
    for _ in range(2):
        ordcore.rank(votes, by="topic", baseline="i3", **ranked)
        ordcore.grade(items, ["one", "two"], by="set, kind", save_model="model", **read, **graded)
        ordcore.load("model").predict(items, out=f"out{kind}")
        for raters in (1, 2):
            ordcore.suggest(items, ["one", "two"], spend=6, raters=raters, out=f"ask{kind}", **read)
    assert len(list(Path().iterdir())) == 11


@pytest.mark.parametrize("kind", [".csv", ".xlsx"])
def test_tables_with_groups_can_be_written_again(cli, kind):
    cli("example . --job outputs")
    read = "outputs.parquet --label quality --order bad,ok,great --id model --group prompt_id"
    for line in 2 * [
        f"grade {read} --method LDLOR --out out{kind}",
        f"suggest {read} --spend 10 --out ask{kind}",
        f"rank battles.jsonl --group prompt_id --out ranks{kind}",
    ]:
        assert "Wrote" in cli(line).out


def test_a_form_that_shows_texts_and_pictures_can_be_written_again():
    for _ in range(2):
        shown = {"text": "notes", "images": "photo", "ignore": "grade"}
        ordcore.suggest(SAMPLES / "pictures/items.csv", spend=4, out="ask.xlsx", **shown)
    assert {"picture a", "b: notes"} < set(pd.read_excel("ask.xlsx"))


def test_our_pages_are_replaced(simulated, ranks):
    questions = ordcore.suggest(simulated[0][["id"]][:9], spend=5)
    for write in (ranks.report, questions.save, ranks.report):
        before = Path("page.html").read_bytes() if Path("page.html").exists() else b""
        write("page.html")
        assert Path("page.html").read_bytes() != before


@pytest.mark.parametrize(
    "name",
    [
        "model-1-FUSION.csv",
        "model-1-POM-R.ordcore",
        "model-3-groups.csv",
        "model-3-BT.ordcore",
        "questions-1.csv",
        "questions-2-share.csv",
    ],
)
def test_a_released_output_is_replaced(ranks, name):
    assert_replaced(ranks, shutil.copy(SAMPLES / name, name))


@pytest.mark.parametrize(
    "content",
    [
        "",
        "rater,votes,agreement,misfit,side_bias,flag\np,3,0.5,1.0,,\n",
        "kind,labels,comparisons,mae,low,high\nmeasured,8,0,0.5,0.4,0.6\n",
        f"{RANKS}\n",
        f'<!doctype html>\n<html lang="en">\n<head>\n{POLICY}">',
        '<!doctype html>\n<html lang="en">\n<head>\n<meta name="generator" content="ordcore">',
    ],
)
def test_an_empty_file_or_one_in_a_released_shape_is_replaced(ranks, content):
    Path("out.csv").write_text(content)
    assert_replaced(ranks, "out.csv")


@pytest.mark.parametrize(
    "content",
    [
        b"id,grader,grade\na,p,good\n",
        b"HITId,WorkerId,Input.left,Input.right,Answer.pick,Approve,Reject\n1,w,a,b,left\n",
        b"id,rank,score\na,1,0.5\n",
        b"id,grade,source,score,p_good\na,good,teacher,1,1\n",
        "id;note\né;bien\n".encode("cp1252"),
        "winner\tloser\na\tb\n".encode("utf-16"),
        b'{"winner": "a", "loser": "b"}\n',
        b'{\n "winner": "a"\n}',
        b'[{"winner": "a", "loser": "b"}]',
        b"<!doctype html>\n<title>My essay</title>",
        b"\n\nA note.",
        b"PK\x03\x04 cut short",
        b"PAR1 cut short",
        (SAMPLES / "pictures/0.png").read_bytes(),
        (SAMPLES / "results-1.zip").read_bytes(),
        (SAMPLES / "vector-1.npz").read_bytes(),
    ],
    ids=lambda content: ascii(content[:16]),
)
def test_any_other_file_is_kept(ranks, content):
    Path("mine").write_bytes(content)
    assert_kept(ranks.save, "mine")
    assert_kept(ranks.report, "mine")


@pytest.mark.parametrize(
    "option",
    [
        *(f"grade --{name}" for name in ("out", "save-model", "report", "raters", "graders")),
        *(f"grade --{name}" for name in ("shares", "boundaries")),
        *(f"rank --{name}" for name in ("out", "raters", "report", "effects", "pairs")),
        *(f"budget --spend 9 --label-cost 3 --comparison-cost 1 --{n}" for n in ("out", "report")),
        "suggest --spend 9 --out",
        "predict model --out",
    ],
)
def test_every_option_keeps_a_file_of_marks(cli, option):
    Path("marks.csv").write_text(marks := "id,grader,grade\n001,p,good\n")
    out = "" if option.endswith("--out") else "--out out.csv"
    assert "marks.csv is not an output" in cli(f"{option} marks.csv items.csv {out}", 2).err
    assert Path("marks.csv").read_text() == marks


def edit(name, change):
    kind = Path(name).suffix
    if kind == ".xlsx":
        change(pd.read_excel(name, dtype=object)).to_excel(name, index=False)
    elif kind == ".parquet":
        change(pd.read_parquet(name)).to_parquet(name, index=False)
    elif kind == ".jsonl":
        change(pd.read_json(name, lines=True)).to_json(name, orient="records", lines=True)
    else:
        sep = "\t" if kind == ".tsv" else ","
        change(pd.read_csv(name, sep=sep)).to_csv(name, sep=sep, index=False)


@pytest.mark.parametrize("kind", KINDS)
def test_an_answer_or_a_column_that_was_added_is_kept(simulated, ranks, kind):
    questions = ordcore.suggest(simulated[0][["id"]][:9], spend=5)
    questions.save(name := f"ask{kind}")
    edit(name, lambda table: table.assign(choice=[None] * 4 + ["b"]))
    assert_kept(questions.save, name, "has answers in it")
    for at, result in enumerate((ranks, questions)):
        result.save(name := f"{at}{kind}")
        edit(name, lambda table: table.assign(mine=range(len(table))))
        assert_kept(result.save, name, "(has a column 'mine'|is not an output)")
    shutil.copy(SAMPLES / "model-3-FUSION.csv", "grades.csv")
    edit("grades.csv", lambda table: table.assign(agreed="yes"))
    assert_kept(ranks.save, "grades.csv")


def test_the_boards_of_a_ranking_are_not_taken_for_an_added_column(simulated, ranks):
    boards = ordcore.rank(simulated[1], by="topic")
    boards.save("out.csv")
    assert_replaced(ranks, "out.csv")
    boards.save("out.csv")
    edit("out.csv", lambda table: table.assign(mine="seen"))
    assert_kept(boards.save, "out.csv", "has a column 'mine'")


@pytest.mark.parametrize("addition", ["sheet", "comment", "cell"])
def test_a_workbook_that_was_added_to_is_kept(ranks, addition):
    ranks.save("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    if addition == "sheet":
        book.create_sheet()["A1"] = "My notes"
    elif addition == "comment":
        book.active["A2"].comment = openpyxl.comments.Comment("Check this.", "")
    else:
        book.active["L3"] = "Check this."
    book.save("out.xlsx")
    assert_kept(ranks.save, "out.xlsx")


def test_released_answers_and_a_note_beside_a_row_are_kept(ranks):
    for name in ("questions-2-answers.csv", "questions-2-form.xlsx"):
        assert_kept(ranks.save, shutil.copy(SAMPLES / name, name), "has answers in it")
    Path("ask.csv").write_text(f"{ASKED}\ncompare,a,b,,,the first smelled odd\n")
    assert_kept(ranks.save, "ask.csv")


def test_the_example_replaces_no_file_that_differs(cli):
    cli("example .")
    Path("votes.csv").write_text("mine")
    assert "would be overwritten" in cli("example .", 2).err
    assert Path("votes.csv").read_text() == "mine"


def test_an_archive_replaces_only_an_archive(lab):
    target = lab.folder / "study.zip"
    for earlier in (b"", *((SAMPLES / f"archive-{n}.zip").read_bytes() for n in (1, 2)), None):
        if earlier is not None:
            target.write_bytes(earlier)
        assert "Wrote" in lab.call("archive", "results", "--out", target).stdout
    with zipfile.ZipFile(target, "a") as archive:
        archive.writestr("my notes.txt", "Mine.")
    for other in (target.read_bytes(), (SAMPLES / "results-1.zip").read_bytes(), b"Mine."):
        target.write_bytes(other)
        assert "not replaced" in lab.call("archive", "results", "--out", target, status=2).stderr
        assert target.read_bytes() == other


@pytest.mark.parametrize("addition", ["hidden sheet", "row"])
def test_an_added_row_or_hidden_sheet_is_kept(simulated, addition):
    result = ordcore.rank(simulated[1], out="ranks.xlsx")
    book = openpyxl.load_workbook("ranks.xlsx")
    if addition == "row":
        book.active.append(["late", 3])
    else:
        book.create_sheet("marks").append(["i1", "good"])
        book["marks"].sheet_state = "hidden"
    book.save("ranks.xlsx")
    before = Path("ranks.xlsx").read_bytes()
    with pytest.raises(InputError, match="has been added to"):
        result.save("ranks.xlsx")
    assert Path("ranks.xlsx").read_bytes() == before


def test_no_page_is_written_under_the_name_of_a_pdf(simulated):
    with pytest.raises(InputError, match="print it"):
        ordcore.rank(simulated[1], report="ranks.pdf")


@pytest.mark.parametrize("kind", KINDS)
def test_outputs_in_a_folder_of_votes_are_no_votes_and_can_be_written_again(simulated, ranks, kind):
    Path("votes").mkdir()
    simulated[1].to_csv("votes/first.csv", index=False)
    files = {name: f"votes/{name}{kind}" for name in ("out", "raters", "effects", "pairs")}
    for _ in range(2):
        pd.testing.assert_frame_equal(ordcore.rank("votes", **files).table, ranks.table)


@pytest.mark.parametrize("kind", KINDS)
def test_a_corrected_cell_is_kept(ranks, kind):
    ranks.save(name := f"out{kind}")
    edit(name, lambda table: table.assign(rank=[2, 1, *table["rank"][2:]]))
    assert_kept(ranks.save, name, "has been changed since ordcore wrote it")
    Path(name).unlink()
    ranks.save(name)
    assert_replaced(ranks, name)


def test_an_output_that_was_moved_and_corrected_is_copied_before_it_is_replaced(ranks):
    ranks.save("first.csv")
    shutil.copy("first.csv", "same.csv")
    Path("first.csv").rename("moved.csv")
    edit("moved.csv", lambda table: table.assign(rank=[2, 1, *table["rank"][2:]]))
    Path("moved.csv").chmod(0o600)
    corrected = Path("moved.csv").read_bytes()
    for name in ("same.csv", "moved.csv", "moved.csv"):
        assert_replaced(ranks, name)
    (copy,) = Path().glob("*.bak")
    assert copy.read_bytes() == corrected and copy.stat().st_mode & 0o777 == 0o600
