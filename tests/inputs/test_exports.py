"""Tables in the shapes that MTurk, SurveyMonkey and Qualtrics export."""

import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from problems import user_dataset
from saving import frame, project_of, votes_in, written

from ordcore.core.errors import InputError
from ordcore.features.reading import columns_of
from ordcore.inputs.tables.reader import Reader

MTURK = ["HITId", "Title", "AssignmentId", "WorkerId", "AssignmentStatus", "LifetimeApprovalRate"]
PAIR = {"first": "Input.left", "second": "Input.right", "choice": "Answer.pick"}
ESSAYS = pd.DataFrame({"id": [f"e{at}" for at in range(24)], "length": np.arange(24) * 7 % 19})
N_PEOPLE, N_GRADED = 60, 50
NIGHTS = [at * 7 % 11 for at in range(N_PEOPLE)]
RATINGS = [1 + at % 3 if at % 6 else "" for at in range(N_PEOPLE)]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def exported(rows, folder, form):
    if form == "xlsx":
        book = openpyxl.Workbook()
        book.active.append(["Notes on the survey"])
        sheet = book.create_sheet("Responses")
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
        book.save(folder / "export.xlsx")
        return folder / "export.xlsx"
    if form == "tsv":
        return written(folder, as_csv(rows, delimiter="\t").encode("utf-16"))
    path = written(folder, as_csv([["Our guests"], *rows] if form == "titled" else rows))
    return pd.read_csv(path) if form == "DataFrame" else path


def mturk(fields, rows):
    """Each row is a worker, a status and the fields. Only the header has Approve and Reject."""
    body = [
        [f"H{at}", "Read, then judge", f"A{at}", worker, status, "100% (9/9)", *cells]
        for at, (worker, status, *cells) in enumerate(rows)
    ]
    return as_csv([[*MTURK, *fields, "Approve", "Reject"], *body], quoting=csv.QUOTE_ALL)


def mturk_marks(answers=("Answer.logic", "Answer.style")):
    rows = [
        [f"W{(at + turn) % 5}", "Approved", f"e{at}", *[1 + at % 4, 4 - at % 4][: len(answers)]]
        for at in range(24)
        for turn in range(3)
    ]
    return mturk(["Input.id", *answers], [*rows, ["W9", "Rejected", "e0", *[4] * len(answers)]])


def qualtrics(questions, answers, form="csv", language="en"):
    """`questions` has each one's tag and text. Workbooks have no row of import ids."""
    tags = ["StartDate", "Status", "IPAddress", "Progress", "Duration (in seconds)", "ResponseId"]
    texts = {
        "en": ["Start Date", "Response Type", "IP Address", *tags[3:5], "Response ID"],
        "es": [
            "Fecha de inicio",
            "Tipo",
            "Dirección IP",
            "Progreso",
            "Duración",
            "ID de respuesta",
        ],
    }[language]
    rows = [[*tags, *questions], [*texts, *questions.values()]]
    if form != "xlsx":
        rows.append([json.dumps({"ImportId": tag}, separators=",:") for tag in rows[0]])
    return rows + [
        ["2025-03-04 10:00:00", "IP Address", f"192.0.2.{at}", 100, 40 + at % 9, f"R_{at}kQ", *each]
        for at, each in enumerate(answers)
    ]


def surveymonkey(questions, parts, answers):
    own = ["Respondent ID", "Collector ID", "Start Date", "IP Address", "Custom Data 1"]
    return [[*own, *questions], [*[""] * len(own), *parts]] + [
        [118000 - 13 * at, 4410, "03/04/2025 10:00:00 AM", f"192.0.2.{at}", "", *each]
        for at, each in enumerate(answers)
    ]


def assert_is_whole_survey(project, features, id):
    assert len(project.ids) == N_PEOPLE and len(project.labelled) == N_GRADED
    assert project.position.tolist() == [(rating or 0) - 1 for rating in RATINGS]
    assert columns_of(project.encoding.blocks) == features and project.items.id_column == id
    assert project.encoding.scaling.mean[0] == pytest.approx(np.mean(NIGHTS))


def test_dots_in_headers_are_ignored_but_an_exact_header_wins():
    assert votes_in(frame("Candidate.Chosen,Candidate.Not.Chosen x,y")) == ["x>y"]
    sheet = Reader().read(frame("a.b,ab,Q11 1,2,3"), [], "table")
    assert [sheet.get(name) for name in ("a.b", "ab", "AB", "Q1.1")] == ["a.b", "ab", "ab", None]


def test_mturk_may_leave_out_the_cells_of_approve_and_reject(tmp_path):
    rows = [["W1", "Submitted", "fir", "yew", pick] for pick in ("fir", "yew", "fir")]
    path = written(tmp_path, mturk(PAIR.values(), rows))
    assert votes_in(path, vote_columns=PAIR) == ["fir>yew", "fir<yew", "fir>yew"]


@pytest.mark.parametrize(
    ("cells", "length"), [(["fir", "yew fir"], 8), (["fir", "red", "yew", "fir"], 10)]
)
def test_an_mturk_row_with_a_separator_too_few_or_too_many_is_refused(tmp_path, cells, length):
    rows = [["W1", "Submitted", *each] for each in (cells, ["fir", "yew", "fir"])]
    with pytest.raises(InputError, match=f"row 2 has {length} cells, but the header has 11"):
        votes_in(written(tmp_path, mturk(PAIR.values(), rows)), vote_columns=PAIR)


def test_rows_that_all_lack_other_cells_are_refused(tmp_path):
    with pytest.raises(InputError, match="row 2 has 2 cells, but the header has 4"):
        project_of(written(tmp_path, "size, dry,grade,note\n1,1\n2,2\n"), "grade")


@pytest.mark.parametrize("charset", ["windows-1252", "utf-16", "iso-8859-1"])
@pytest.mark.parametrize("word", ["crème", "奶酪", "ÉÈ", "★★★"])
def test_a_charset_that_a_cell_names_is_not_obeyed(tmp_path, charset, word):
    rows = [["winner", "loser", "note"], ["a", "b", f"text/html; charset={charset}"]]
    rows += [["a", "b", "A remark that has only plain letters in it"]] * 90 + [[word, "a", ""]]
    assert votes_in(written(tmp_path, as_csv(rows)))[-1] == f"{word}>a"


@pytest.mark.parametrize("form", ["csv", "tsv", "titled", "xlsx", "DataFrame"])
@pytest.mark.parametrize("language", ["en", "es"])
def test_a_qualtrics_export_is_read_by_its_tags_or_its_questions(tmp_path, form, language):
    questions = {"Q1": "Nights, in all", "Q2": "Rate your stay"}
    rows = qualtrics(questions, zip(NIGHTS, RATINGS, strict=True), form, language)
    source = exported(rows, tmp_path, form)
    assert_is_whole_survey(project_of(source, "Q2"), ["Q1"], "ResponseId")
    assert_is_whole_survey(project_of(source, "Rate your stay"), ["Nights, in all"], rows[1][5])
    timed = project_of(source, "Q2", numeric="Duration (in seconds)")
    assert columns_of(timed.encoding.blocks) == ["Duration (in seconds)", "Q1"]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_grades_may_be_added_to_a_qualtrics_export(tmp_path, form):
    rows = qualtrics({"Q1": "Nights"}, zip(NIGHTS, strict=True), form, "es")
    added = ["grade", *[""] * (len(rows) - N_PEOPLE - 1), *RATINGS]
    source = exported([[*row, cell] for row, cell in zip(rows, added, strict=True)], tmp_path, form)
    assert_is_whole_survey(project_of(source, "grade"), ["Q1"], "ResponseId")


def test_qualtrics_older_export_names_its_own_columns_in_the_second_row(tmp_path):
    rows = [["V1", "V2", "Q1", "Q2", ""], ["ResponseID", "ResponseSet", "Nights", "Rate it", ""]]
    rows += [[f"R_{at}", "Default", NIGHTS[at], RATINGS[at], ""] for at in range(N_PEOPLE)]
    assert_is_whole_survey(project_of(exported(rows, tmp_path, "csv"), "Q2"), ["Q1"], "ResponseID")


@pytest.mark.parametrize("form", ["csv", "titled", "xlsx", "DataFrame"])
def test_a_surveymonkey_export_names_each_part_of_a_question(tmp_path, form):
    answers = [
        [NIGHTS[at], "Pool" * (at % 7 > 2), "Sauna" * (at % 5 > 1), RATINGS[at], at % 4]
        for at in range(N_PEOPLE)
    ]
    rows = surveymonkey(
        ["Nights, in all", "What did you use?", "", "Rate these", ""],
        ["Open-Ended Response", "Pool", "Sauna", "Bed", "Food"],
        answers,
    )
    source, used = exported(rows, tmp_path, form), "What did you use? - "
    features = ["Nights, in all", f"{used}Pool", f"{used}Sauna", "Rate these - Food"]
    assert_is_whole_survey(project_of(source, "Rate these - Bed"), features, "Respondent ID")
    features = ["Nights, in all", "Pool", "Sauna", "Food"]
    assert_is_whole_survey(project_of(source, "Bed"), features, "Respondent ID")


def test_a_surveymonkey_export_is_known_without_its_own_columns(tmp_path):
    rows = [["Nights", "Rate it"], ["Response", "Response"], *zip(NIGHTS, RATINGS, strict=True)]
    project = project_of(exported(rows, tmp_path, "csv"), "Rate it")
    assert_is_whole_survey(project, ["Nights"], None)


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_survey_may_hold_votes(tmp_path, form):
    answers = [["fir", "yew"], ["yew", "box"]]
    for rows, winner, loser in (
        (qualtrics({"Q1": "Better?", "Q2": "Worse?"}, answers, form), "Q1", "Q2"),
        (surveymonkey(["Better?", "Worse?"], ["Response"] * 2, answers), "Better?", "Worse?"),
    ):
        source, columns = exported(rows, tmp_path, form), {"winner": winner, "loser": loser}
        assert votes_in(source, vote_columns=columns) == ["fir>yew", "yew>box"]


@pytest.mark.parametrize(
    "text",
    [
        "ResponseId,Q1,Q2\nR_1,good,often\nR_2,poor,never",
        "ResponseId,Q1,Q2\npilot,4,often\nR_2,3,never",
        "Respondent ID,Collector ID,Q1\n11,7,Response\n12,7,Silence",
        "Respondent ID,Q1,Q2\n,good,often\n12,poor,never",
        "first,second\nResponse,Response\nResponse,Prompt",
        "id,kind,reply\n1,Response,Response\n2,Prompt,Prompt",
        "status,progress\nstatus,progress made\ndone,none",
    ],
)
def test_a_real_first_row_is_never_taken_for_a_header(tmp_path, text):
    path = written(tmp_path, text)
    for source in (path, pd.read_csv(path)):
        assert len(Reader().read(source, [], "table").lines) == 2


@pytest.mark.parametrize(
    "stated",
    [
        "grade=Answer.logic",
        "item=Input.id, grader=WorkerId, grade=answer logic",
        {"grade": "Answer.logic"},
    ],
)
def test_the_column_of_long_marks_can_be_named(tmp_path, stated):
    project = project_of(ESSAYS, grades=written(tmp_path, mturk_marks()), grade_columns=stated)
    assert len(project.marks.item) == 72 and len(set(project.marks.grader)) == 5
    assert project.position.tolist() == [at % 4 for at in range(24)]
    assert "file.csv: Skipped for a rejected assignment: 1" in project.sheet.notes


def test_the_only_answer_of_an_mturk_task_is_its_mark(tmp_path):
    project = project_of(ESSAYS, grades=written(tmp_path, mturk_marks(["Answer.logic"])))
    assert len(project.marks.item) == 72


def test_a_usual_header_of_the_grader_comes_before_a_workers_id():
    marks = frame("item,annotator,worker_id,grade e0,A,1,1 e1,B,1,2")
    assert list(project_of(ESSAYS, grades=marks).marks.grader) == ["A", "B"]


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        (None, "which is the grade.*--grade-columns grade=COL.*: Answer.logic, Answer.style.$"),
        ("mark=Answer.logic", "key in --grade-columns: 'mark'"),
        ("Answer.logic", "--grade-columns has 'Answer.logic' with no ="),
        ("grade=", "--grade-columns must give one column for the grade"),
        ("grade=Answer.logic,grade=Answer.style", "--grade-columns must give one column"),
        ("grade=WorkerId,grader=worker id", "--grade-columns gives one column two roles"),
        ("grade=Answer.logik", "Did you mean 'Answer.logic'"),
    ],
)
def test_unclear_columns_of_marks_are_refused(tmp_path, stated, message):
    with pytest.raises(InputError, match=message):
        project_of(ESSAYS, grades=written(tmp_path, mturk_marks()), grade_columns=stated)


def test_columns_of_marks_need_a_file_of_marks():
    with pytest.raises(InputError, match="--grade-columns is about a file of marks"):
        project_of(ESSAYS, "length", grade_columns="grade=length")


def test_a_studys_dataset_names_the_columns_of_its_marks(tmp_path):
    ESSAYS.to_csv(tmp_path / "essays.csv", index=False)
    written(tmp_path, mturk_marks(), "marks.csv")
    entry = {"path": "essays.csv", "grades": "marks.csv"}
    with pytest.raises(InputError, match="`grade_columns` grade=COL"):
        user_dataset(tmp_path, entry)
    data = user_dataset(tmp_path, entry | {"grade_columns": {"grade": "Answer.style"}})
    assert data.grades.position.tolist() == [3 - at % 4 for at in range(24)]
