"""Every format gives the same table, and what is odd in one is read rightly or named."""

import datetime
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from saving import FORMATS, project_of, saved, votes_in, written

from ordcore.core.errors import InputError
from ordcore.features.reading import columns_of
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.reader import Reader

WORDS = st.text("abZé模ß'\",;|<&_ 7", min_size=1, max_size=8).map(lambda text: f"w{text}w")


def cheeses(n_rows=30):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"c{at}" for at in range(n_rows)],
            "milk": rng.choice(["cow", "goat"], n_rows),
            "age": rng.integers(5, 60, n_rows),
            "salt": rng.normal(2, 0.4, n_rows).round(2),
            "grade": ([1, None, 2] * n_rows)[:n_rows],
        }
    )


def assert_same(project, expected):
    assert project.ids == expected.ids and project.position.tolist() == expected.position.tolist()
    np.testing.assert_allclose(project.X, expected.X, atol=1e-9)


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=12)
@given(
    rows=st.lists(
        st.tuples(WORDS, st.none() | st.floats(-1e9, 1e9), st.integers(-(10**12), 10**12)),
        min_size=1,
        max_size=4,
    )
)
def test_each_format_keeps_texts_numbers_and_blanks(tmp_path_factory, form, rows):
    table = pd.DataFrame(rows, columns=["text", "real", "whole"]).astype({"real": float})
    table["text"] = table["text"].str.replace(" +", " ", regex=True)
    table.insert(0, "id", [f"{at:03}" for at in range(len(rows))])
    source = saved(table, tmp_path_factory.mktemp("forms"), form)
    sheet = Reader().read(source, [["id", "text"]], "table")
    assert ("ods" in sheet.form) == (form == "ods")
    assert sheet.columns["id"] == list(table["id"]) and sheet.columns["text"] == list(table["text"])
    for name in ("real", "whole"):
        np.testing.assert_allclose(numbers_in(sheet, name), table[name], rtol=1e-14)


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "DataFrame"])
@pytest.mark.parametrize(
    "footer",
    [
        lambda table: [["Source: lab book 3"]],
        lambda table: [[None], ["Quelle"]],
        lambda table: [["Grand total", None, table["age"].sum(), table["salt"].sum()]],
        lambda table: [["Moyenne", None, table["age"].mean().round(1), table["salt"].mean()]],
        lambda table: [[None, None, table["age"].sum(), table["salt"].sum()]],
        lambda table: [["合計", None, table["age"].sum()], ["* measured twice, in May"]],
    ],
)
def test_notes_and_summaries_under_a_table_are_left_out(tmp_path, form, footer):
    table = cheeses()
    rows = [row + [None] * (5 - len(row)) for row in footer(table)]
    longer = pd.DataFrame([*table.to_numpy(), *rows], columns=table.columns)
    project = project_of(saved(longer, tmp_path, form), "grade")
    assert_same(project, project_of(table, "grade"))
    assert "under the table" in project.sheet.notes[0]


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), n_rows=st.integers(6, 60), blank=st.sets(st.integers(1, 4)))
def test_an_ordinary_last_row_is_kept_whatever_it_lacks(seed, n_rows, blank):
    table = cheeses(80).sample(n_rows, random_state=seed).astype(object)
    table.iloc[-1, list(blank)] = None
    assert len(Reader().read(table, [["grade"]], "items").lines) == n_rows


@pytest.mark.parametrize("name", ["control", "Mary Jo Lee"])
def test_an_unusual_name_in_the_last_row_is_still_an_item(name):
    rng = np.random.default_rng(0)
    for _ in range(20):
        columns = {"stars": rng.integers(1, 6, 30), "raw": rng.integers(2, size=30)}
        table = cheeses()[["id", "grade"]].assign(**columns).replace({"c29": name})
        assert project_of(table, "grade").ids[-1] == name
    votes = pd.DataFrame({"winner": ["Ann", "Ed"] * 5 + [name, "mean"], "loser": "Bo"})
    assert len(votes_in(votes)) == 12 and votes_in(votes[:11])[-1] == f"{name}>Bo"


def test_a_note_among_long_names_is_left_out_and_a_doubtful_row_is_named():
    table = cheeses().assign(
        id=[f"Farm {letter} cheese" for letter in "abcdefghijklmnopqrstuvwxyzéèêë"]
    )
    for text, n_items, fate in (("Source: lab report", 30, "Left out"), ("Lab report", 31, "Kept")):
        project = project_of(pd.concat([table, pd.DataFrame({"id": [text]})]), "grade")
        assert len(project.ids) == n_items and project.sheet.notes[0].startswith(fate)


@pytest.mark.parametrize(
    "values", [["Market 1", "Junior 2"], ["1:10", "1:20"], ["[64, 32, 16]", "[128]"]]
)
def test_categories_that_look_like_dates_or_embeddings(values):
    project = project_of(cheeses().assign(kind=values * 15), "grade")
    assert project.encoding.blocks[-1].levels == sorted(map(str.lower, values))


@pytest.mark.parametrize(
    "dates",
    [
        ["07.2024", "01.2024"],
        ["2024-07-01", "2024-01-15"],
        ["1/7/24", "15/1/24"],
        ["Jul-24", "Jan-24"],
        [20240701, 20240115],
        [datetime.datetime(2024, 7, 1, 9), datetime.datetime(2024, 1, 15)],
    ],
)
@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_date_is_no_number_or_category_unless_the_user_says_so(tmp_path, dates, form):
    path = saved(cheeses().assign(made=dates * 15), tmp_path, form)
    project = project_of(path, "grade")
    assert (
        "made" not in columns_of(project.encoding.blocks)
        and "'made' holds dates" in project.sheet.notes[0]
    )
    assert project_of(path, "grade", categorical="made").X.shape[1] == project.X.shape[1] + 2


@pytest.mark.parametrize(("encoding", "word"), [("cp1250", "Řeřicha"), ("cp1251", "Сыр")])
def test_a_legacy_encoding_is_shown_as_read_and_can_be_named(tmp_path, encoding, word):
    table = cheeses().assign(id=lambda each: word + each["id"])
    path = written(tmp_path, table.to_csv(index=False).encode(encoding))
    note = project_of(path, "grade").sheet.notes[0]
    assert word.encode(encoding).decode("cp1252") in note and "--encoding" in note
    assert project_of(path, "grade", encoding=encoding).ids == list(table["id"])
    with pytest.raises(InputError, match="Unknown encoding 'cp125'"):
        project_of(path, "grade", encoding="cp125")


@settings(max_examples=100)
@given(st.text(st.characters(min_codepoint=0xA1, categories=["L"]), min_size=1, max_size=4))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, word):
    path = written(tmp_path_factory.mktemp("utf"), f"id,x\n{word},1\n")
    assert Reader().read(path, [["id"]], "file").columns["id"] == [word]


@pytest.mark.parametrize("form", ["xlsx", "ods"])
def test_sheets_are_chosen_by_their_columns_or_by_name(tmp_path, form):
    table, path = cheeses(), tmp_path / f"book.{form}"
    votes = pd.DataFrame({"winner": ["c1"], "loser": ["c2"]})
    with pd.ExcelWriter(str(path)) as book:
        for title, each in {"Votes": votes, "May": table[:20], "June": table[20:]}.items():
            each.to_excel(book, sheet_name=title, index=False)
    with pytest.raises(InputError, match=r"several sheets \(May, June\). Choose one with --sheet"):
        project_of(path, "grade")
    project = project_of(path, "grade", sheet="may", comparisons=path)
    assert len(project.ids) == 20 and len(project.votes.first) == 1
    assert project.sheet.notes == ["Other sheets, which were not read: June. --sheet chooses one."]
    with pytest.raises(InputError, match=r"names 'July'.*The sheets are May, Votes, June"):
        project_of(path, "grade", sheet=["May", "July"])


def by_xlsxwriter(path, change):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["id", "x", "grade"], ["a", 1, 1], ["b", 2, 2], ["c", 4]]):
            sheet.write_row(at, 0, row)
        change(book, sheet)
    return path


def test_what_other_programs_write_into_a_workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    by_xlsxwriter(path, lambda book, sheet: sheet.write("A2", "one\r\ntwo"))
    assert project_of(path, "grade").ids[0] == "one\r\ntwo"
    by_xlsxwriter(path, lambda book, sheet: sheet.write_formula("B2", "=2+3", None, 5))
    assert project_of(path, "grade").encoding.scaling.mean == pytest.approx([11 / 3])
    by_xlsxwriter(path, lambda book, sheet: sheet.write("XFD1048576", "", book.add_format()))
    assert project_of(path, "grade").ids == list("abc")
    for change, message in (
        (lambda book, sheet: sheet.write("B2", "=2+3"), "never computed, such as in B2"),
        (lambda book, sheet: sheet.write_formula("B2", "=1/0", None, "#DIV/0!"), "'#DIV/0!'"),
        (lambda book, sheet: sheet.write("XFD1048576", "x"), "stray cell far from the table"),
    ):
        with pytest.raises(InputError, match=message):
            project_of(by_xlsxwriter(path, change), "grade")


def test_a_formula_with_no_value_is_refused_and_one_that_gives_no_text_is_a_blank(tmp_path):
    path = by_xlsxwriter(tmp_path / "a.xlsx", lambda book, sheet: sheet.write("C4", "=A1", None, 7))
    for cell, is_computed in ((b'"C4" t="str"', True), (b'"C4"', False)):
        changes = {b"<v>7</v>": b"<v></v>", b'"C4"': cell, b'fullCalcOnLoad="1"': b""}
        changed = written(tmp_path, with_changes(path, changes), "b.xlsx")
        if is_computed:
            assert project_of(changed, "grade").position.tolist() == [0, 1, -1]
        else:
            with pytest.raises(InputError, match="never computed, such as in C4"):
                project_of(changed, "grade")


@pytest.mark.parametrize("cell", ["Z500000", "XFD1048576"])
def test_a_stray_cell_on_another_sheet_does_no_harm(tmp_path, cell):
    path = tmp_path / "book.xlsx"
    by_xlsxwriter(path, lambda book, _: [book.add_worksheet("Scratch").write(cell, "x")])
    project = project_of(path, "grade")
    assert project.ids == list("abc") and "not read: Scratch" in project.sheet.notes[0]
    with pytest.raises(InputError, match="sheet Scratch, spans more than"):
        project_of(path, "grade", sheet="Scratch")


def with_changes(path, changes):
    """The bytes of a workbook, with parts of its XML replaced."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(buffer, "w") as after:
        for member in before.namelist():
            content = before.read(member)
            for old, new in changes.items():
                content = content.replace(old, new)
            after.writestr(member, content)
    return buffer.getvalue()


def test_a_strict_workbook_is_read(tmp_path):
    names = {
        b"schemas.openxmlformats.org/spreadsheetml/2006/main": b"purl.oclc.org/ooxml/spreadsheetml/main",  # noqa: E501
        b"schemas.openxmlformats.org/officeDocument/2006/rel": b"purl.oclc.org/ooxml/officeDocument/rel",  # noqa: E501
    }
    path = written(tmp_path, with_changes(saved(cheeses(), tmp_path, "xlsx"), names), "strict.xlsx")
    assert b"purl.oclc.org" in zipfile.ZipFile(path).read("xl/workbook.xml")
    assert_same(project_of(path, "grade"), project_of(cheeses(), "grade"))


def test_inner_records_become_columns(tmp_path):
    records = [
        {"id": row.id, "grade": row.grade, "lab": {"milk": row.milk, "x": {"age": row.age}}}
        for row in cheeses().astype(object).replace({np.nan: None}).itertuples()
    ]
    for form in ("jsonl", "parquet", "DataFrame"):
        project = project_of(saved(pd.DataFrame(records), tmp_path, form), "grade")
        assert columns_of(project.encoding.blocks) == ["lab.milk", "lab.x.age"]
        assert_same(project, project_of(cheeses().drop(columns="salt"), "grade"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"x": 1, "grade": 1}\n{"x": 2, "gra', "line 2, character 10: Unterminated string"),
        ('{"x": 1, "grade": 1}\n[1, 2]', "row 2 is not a record"),
        ('{"x": 1, "grade": 1, "x": 2}', "two values for 'x'"),
        ('{"a.b": 1, "a": {"b": 2}}', "two fields called 'a.b'"),
        ('{"x": {"0": 1, "1": 2}, "grade": {"0": 1, "1": 2}}', 'orient="records"'),
        (b"\x1f\x8b\x08", "is compressed"),
        ("x,grade\né,1\n".encode() + b"\xe9,2\n", "is UTF-8, except on line 3"),
        (b"PAR1 and nothing else", "damaged, or is not a Parquet file"),
        (b"\xd0\xcf\x11\xe0 and nothing else", "damaged or encrypted"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        project_of(written(tmp_path, content), "grade")


def test_a_frames_index_and_ordered_categories_are_used():
    scale = pd.CategoricalDtype(["poor", "fair", "good"], ordered=True)
    table = cheeses().assign(grade=pd.Series(["good", None, "poor"] * 10, dtype=scale))
    project = project_of(table.set_index("id"), "grade")
    assert_same(project, project_of(table.astype(object), "grade", order="poor,fair,good"))


@pytest.mark.parametrize("width", [3, 300])
def test_embeddings_are_the_same_in_any_form(tmp_path, width):
    table = cheeses()[["id", "grade"]]
    vectors = np.random.default_rng(0).normal(size=(30, width)).astype(np.float32)
    np.save(tmp_path / "vectors.npy", vectors)
    expected = project_of(table, "grade", features=tmp_path / "vectors.npy")
    assert expected.X.shape == (30, min(width, 29))
    assert_same(project_of(table, "grade", features=vectors), expected)
    for form in ("csv", "parquet", "jsonl", "DataFrame"):
        source = saved(table.assign(vector=vectors.tolist()), tmp_path, form)
        assert_same(project_of(source, "grade"), expected)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((29, 4)), "has 29 rows, but items has 30"),
        (np.ones(30), r"the shape \(30,\)"),
        (np.where(np.eye(30, k=-4), np.nan, 1), "row 5 has NaN"),
        (np.ones((30, 8193)), "The limits are 8,192 in a row"),
        (np.array([{}] * 30), "not a whole .npy array of numbers"),
    ],
)
def test_a_bad_array_is_refused(tmp_path, array, message):
    np.save(tmp_path / "vectors.npy", array)
    with pytest.raises(InputError, match=message):
        project_of(cheeses(), "grade", features=tmp_path / "vectors.npy")


def test_a_list_of_another_length_is_refused_by_its_row():
    vectors = [[at, 1.0, 2.0] for at in range(29)] + [[1.0, 2.0]]
    with pytest.raises(InputError, match="row 30: column 'v' has 2 numbers, and not a list of 3"):
        project_of(cheeses().assign(v=list(map(json.dumps, vectors))), "grade")


@pytest.mark.parametrize(
    "dtype",
    [
        *(object, "string[python]", "string[pyarrow]", "category", "Int64", ">i8", "uint8"),
        *(pd.ArrowDtype(kind) for kind in (pa.string_view(), pa.large_string(), pa.int32())),
    ],
)
def test_a_frames_repeated_ids_are_read_alike_in_any_dtype(dtype):
    cells = ["7", "12", "7", "3", "12"]
    is_whole = pd.api.types.pandas_dtype(dtype).kind in "iu"
    frame = pd.DataFrame(
        {"id": pd.Series(list(map(int, cells)) if is_whole else cells, dtype=dtype)}
    )
    assert Reader().read(frame, [["id"]], "items").columns["id"] == cells
