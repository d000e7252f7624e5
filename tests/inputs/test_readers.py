"""Files as people save them give the clean file's values, or a message that names the cause."""

import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saving import project_of, written

from ordcore.core.errors import InputError
from ordcore.features.reading import columns_of
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.reader import Reader

ORDER = ["none", "très", "good"]


def workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


@settings(max_examples=150)
@given(
    values=st.lists(st.none() | st.integers(-(10**9), 10**9), min_size=5, max_size=12),
    form=st.sampled_from(
        [(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (",", ","), ("xlsx", ".")]
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    blank=st.sampled_from(["", "NA", "n/a", "-", "?"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([None, "Grade", "Tasting, spring; 2nd round"]),
    flags=st.lists(st.booleans(), min_size=5, max_size=5),
)
def test_any_way_of_saving_gives_the_same_values(
    tmp_path_factory, values, form, encoding, blank, newline, title, flags
):
    (delimiter, mark), (grouped, percent, padded, shouting, gaps) = form, flags
    values = [123456, *values[:2], 7 * 10**10, *values[2:]]

    def number(value):
        text = f"{value / 100:{',' * grouped}.2f}" + "%" * percent
        return text.translate(str.maketrans(",.", ".,")) if mark == "," else text

    rows = [["id", "size", "kind", "grade"]] + [
        [
            f"{at:03}",
            blank if value is None else number(value),
            "éx"[at % 2],
            [*ORDER, blank][at % 4],
        ]
        for at, value in enumerate(values)
    ]
    rows = [[f" {cell} " if padded else cell for cell in row] for row in rows]
    rows = [
        [cell.upper() if shouting and at % 2 == 0 else cell for cell in row]
        for at, row in enumerate(rows)
    ]
    if gaps:
        rows = [["", *row[:2], "", *row[2:], ""] for row in rows]
        rows[3:3] = [[], [""] * 7]
    rows = ([[title], []] if title else []) + rows
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter[0], lineterminator=newline).writerows(rows)
    content = workbook(rows) if delimiter == "xlsx" else text.getvalue().encode(encoding)
    project = project_of(written(tmp_path_factory.mktemp("t"), content), "Grade", order=ORDER)

    assert project.ids == [f"{at:03}" for at in range(len(values))]
    assert project.position.tolist() == [[0, 1, 2, -1][at % 4] for at in range(len(values))]
    assert [getattr(block, "levels", None) for block in project.encoding.blocks] == [
        None,
        ["x", "é"],
    ]
    known = [value / (10_000 if percent else 100) for value in values if value is not None]
    assert project.encoding.scaling.mean[0] == pytest.approx(np.mean(known), abs=1e-6)
    assert sum(project.blanks.values()) == values.count(None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('x,y\n"1,234",1\n987,2', [1234, 987]),
        ("x;y\n1.234;0,5\n987;2", [1234, 987]),
        ("x;y\n1,234;0,5\n987;2", [1.234, 987]),
        ("x;y\n1 234,5;1\n\u22122e3;2", [1234.5, -2000]),
        ("x,y\n12%,1\n0,2", [0.12, 0]),
        ("sep=;\nx;y\n$1.50;1\n-$2;2", [1.5, -2]),
    ],
)
def test_numbers(tmp_path, text, expected):
    assert (
        numbers_in(Reader().read(written(tmp_path, text), [["x"]], "file"), "x").tolist()
        == expected
    )


def test_a_workbooks_numbers_and_padded_ids(tmp_path):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook([["id", "x", "grade"], [7, 1.234, 1], [8, "2,5", 2.0]]))
    )
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    project = project_of(tmp_path / "a.xlsx", "grade")
    assert (project.ids, project.grades.scale) == (["007", "8"], ["1", "2"])
    assert project.encoding.scaling.mean[0] == pytest.approx((1.234 + 2.5) / 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,grade\n1,1\n2,2\nbroken,1", "row 4: 'broken' in the numeric column 'x'"),
        ("x;grade\n1,234;1\n2,345;2", "could be 1234 or 1.234"),
        ("x;grade\n1,5;1\n2,5;2\n2.25;2", "row 4: '2.25'.*another decimal mark"),
        ("x,grade\n5%,1\n7,2", "mixes % and plain numbers"),
        ("x,grade\n1,1\n1e999,2", "row 3: 1e999"),
        ("x,grade\n1,poor\n2,Good\n3,good", "are words.*--order. Found: Good, poor"),
        ("x,grade\n1,1\n2,2\n3,#REF!", "row 4: the grade '#REF!' is not a number"),
        ("x,grade\n1,1\n2,1\n3,", "only one grade, '1'"),
        ("x,grades\n1,1\n2,2", "Did you mean 'grades'"),
        ("x,grade\n1,1\n2,5,2", "row 3 has 3 cells, but the header has 2"),
        ("x,y,grade\n1,1,1\n2,2", "row 3 has 2 cells"),
        ("x,X ,grade\n1,1,1", "two columns called 'X'"),
        ("x,,grade\n1,1,1", "column 2 has values but no header"),
        ('x,grade\n"1,1\n2,2', "line 2: a quotation mark"),
        ("x,grade\n1,1\nx,grade\n2,2", "row 3 repeats the header"),
        ("id,x,grade\na,1,1\nb,2,2\na,3,1", "row 4: the id 'a' repeats row 2"),
        ("x,y,grade\n1,5,1\n2,6,2\n" + "3,,\n" * 5, "'y' is blank for 100% of the ungraded"),
        ("x,grade\n" + "n.d.,1\n" * 9 + "1.5,2\n2.5,2\n3,2", "'n.d.' in the numeric column"),
        ("x,grade\n1 wk,1\n2 wk,2\n3 wk,1", "numbers followed by 'wk'"),
        ("x\tgrade\n950\t1\n1.020\t2", "could be 1.02 or 1020"),
        ("id,x,grade\na,1,1\nb,2,2\nTotal,3,", "row 4 looks like a summary"),
        ('x,y,grade\n1,"big,1\n2,small,2\n3,12",1\n4,a,2', "row 2: a stray quotation mark"),
        ("x,grade\n", "no rows"),
        ("", "is empty"),
        ("x,grade\n1,1\n2\0,2", "NUL characters"),
        (b"x,grade\n\x81\x8d\xf0\xee\xf8\xee,1", "Save it as UTF-8, or name its encoding"),
        (b"PK\x03\x04junk", "not an xlsx"),
        (workbook([["x", "grade"], ["=1+1", 1]]), "never computed"),
        pytest.param(
            "w,grade\n" + "".join(f"w{at}x,{at % 2}\n" for at in range(100_000)),
            "100,000 different values",
            id="unique",
        ),
        pytest.param(
            "w,grade\n" + "".join(f"w{at // 5}x,{at % 2}\n" for at in range(10_000)),
            "2,000 indicators",
            id="many",
        ),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_a_bad_or_ambiguous_file_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        project_of(written(tmp_path, content), "grade")


def test_row_numbers_and_ids_are_not_features(tmp_path):
    rows = "".join(
        f"{at},{at + 1},{at * at + 7},{at * 37 % 100:03},{at % 4},{at % 2}\n" for at in range(12)
    )
    path = written(tmp_path, ",n,sample_id,lot,x,grade\n" + rows)
    project = project_of(path, "grade")
    assert columns_of(project.encoding.blocks) == ["x"] and project.items.id_column == "sample_id"
    assert len(project.sheet.notes) == 3
    assert project_of(path, "grade", numeric="n", categorical="x").X.shape[1] == 1 + 4


def test_signs_can_be_grades(tmp_path):
    path = written(tmp_path, "x,grade\n1,-\n2,+\n2,?\n3,0.0")
    assert project_of(path, "grade", order=["-", "0", "+"]).position.tolist() == [
        0,
        2,
        -1,
        1,
    ]


def test_signs_ticks_and_merged_cells_are_categories(tmp_path):
    rows = [
        ["mould", "raw", "milk", "grade"],
        ["-", "x", "cow", 1],
        ["+", None, None, 2],
        ["-", None, "ewe", None],
    ]
    book = openpyxl.load_workbook(io.BytesIO(workbook(rows)))
    book.active.merge_cells("C2:C3")
    book.save(tmp_path / "a.xlsx")
    project = project_of(tmp_path / "a.xlsx", "grade")
    assert (project.X > 0).astype(int).tolist() == [
        [0, 1, 1, 1, 0],
        [1, 0, 0, 1, 0],
        [0, 1, 0, 0, 1],
    ]
    assert not project.blanks


def test_notes_on_the_graded_items_alone_are_refused(tmp_path):
    path = written(tmp_path, "x,notes,grade\n" + "1,very sour,1\n2,very rich,2\n3,,\n" * 5)
    with pytest.raises(InputError, match="'notes' is blank for 100% of the ungraded"):
        project_of(path, "grade", text=["notes"])


def test_a_full_stop_makes_no_new_category_and_an_underscore_is_a_space(tmp_path):
    project = project_of(written(tmp_path, "milk,The Grade\ncow,1\nCow.,2\newe,1"), "the_grade")
    assert project.encoding.blocks[0].levels == ["cow", "ewe"]
