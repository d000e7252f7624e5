"""The workbook of questions, filled in and fed back."""

import shutil
import subprocess
import zipfile

import openpyxl
import pandas as pd
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook

import ordcore
from ordcore.api.keywords import as_options
from ordcore.data.votes import SHOWN
from ordcore.grading.reading import read_project

ORDER = ["1-2", "3, or so", "=top"]
TEXTS = [
    "=1+1",
    "<r>a & b</r>",
    "two long\nlines",
    "007",
    "https://example.invalid",
    "long " * 30 + "end",
]
ITEMS = pd.DataFrame({"id": ["007", "7", "=A1", "a", "b", 'é, "x"'], "essay": TEXTS})
READ = {"items": ITEMS, "text": "essay", "order": ORDER}


def resaved_by_libreoffice(path):
    if (program := shutil.which("soffice")) is None:
        pytest.skip("LibreOffice is not installed")
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    options = "--headless", "--convert-to", "xlsx", "--outdir", path.parent / "resaved"
    subprocess.run([program, profile, *options, path], check=True, timeout=120)
    return path.parent / "resaved" / path.name


@pytest.mark.parametrize("resave", [lambda path: path, resaved_by_libreoffice])
def test_a_form_shows_the_items_and_is_read_back(tmp_path, resave):
    ordcore.suggest(**READ, spend=15, labels=3, out=(path := tmp_path / "q.xlsx"))
    book, ids = openpyxl.load_workbook(path), ITEMS["id"].tolist()
    sheet, grades, votes = book.active, {}, []
    assert [cell.value for cell in sheet[1][:5]] == [
        "question",
        "item_a",
        "item_b",
        "choice",
        "grade",
    ]
    assert sheet.freeze_panes == "F2" and sheet.column_dimensions["B"].hidden
    lists = {str(each.sqref): each.formula1 for each in sheet.data_validations.dataValidation}
    assert lists == {"E2:E4": "scale!$A$1:$A$3", "D5:D19": '"a,b,tie"'}
    for at, (_, first, second, choice, grade, *_, text_a, text_b) in enumerate(sheet[2:19]):
        assert (text_a.value, text_a.data_type) == (TEXTS[ids.index(first.value)], "s")
        if second.value is None:
            grade.value, grade.data_type = book["scale"].cell(at + 1, 1).value, "s"
            grades[ids.index(first.value)] = at
        else:
            assert text_b.value == TEXTS[ids.index(second.value)] and text_b.alignment.wrap_text
            choice.value = ["a", "tie", "b"][at % 3]
            votes.append((ids.index(first.value), ids.index(second.value), 1 - at % 3))
    book.save(path)
    project = read_project(as_options(**READ, comparisons=resave(path)))
    found = project.votes
    assert list(zip(found.first, found.second, found.outcome, strict=True)) == votes
    assert {row: project.position[row] for row in project.labelled} == grades
    assert (found.side == SHOWN).all() and not found.extra


def test_markup_formulas_and_escape_codes_stay_text(tmp_path):
    words = ["<r><t>&amp;</t></r>", '=HYPERLINK("#A1")', "{=1+1}", "\x1b[31mred _x0041_"]
    read = {"items": pd.DataFrame({"id": words, "=A1": words}), "text": ["=A1"], "order": words}
    ordcore.suggest(**read, spend=6, labels=4, question=words[0], out=tmp_path / "q.xlsx")
    book = openpyxl.load_workbook(tmp_path / "q.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row if cell.value} == {
        "s"
    }
    book = CalamineWorkbook.from_path(tmp_path / "q.xlsx")
    assert book.get_sheet_by_name("scale").to_python() == [[word] for word in words]
    rows = book.get_sheet_by_index(0).to_python()[1:]
    assert {row[1] for row in rows} == set(words) and all(row[1:3] == row[-2:] for row in rows)


def test_a_text_beyond_a_cell_is_cut_with_a_word_to_both_people(tmp_path):
    items = pd.DataFrame({"id": ["x", "y"], "essay": ["\N{CHEESE WEDGE} " * 12_000, "short"]})
    result = ordcore.suggest(items, text="essay", spend=1, out=tmp_path / "q.xlsx")
    assert "32,767 characters: 1." in result.summary and "than a row can show" in result.summary
    cells = [str(cell.value) for cell in openpyxl.load_workbook(tmp_path / "q.xlsx").active[2]]
    assert max(cells, key=len).endswith("does not fit in a cell.]")


def test_each_picture_is_stored_once_and_an_unanswered_form_can_be_replaced(tmp_path):
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (900, 600), colour).save(tmp_path / f"{colour}.jpg")
    for _ in range(2):
        ordcore.suggest(tmp_path, spend=3, out=tmp_path / "q.xlsx")
    with zipfile.ZipFile(tmp_path / "q.xlsx") as archive:
        assert sum("media/" in name for name in archive.namelist()) == 3
        assert archive.read("xl/drawings/drawing1.xml").count(b"<xdr:pic>") == 6
