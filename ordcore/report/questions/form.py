"""The workbook in which a rater answers questions: it shows the items, and has drop-down lists."""

import io
import math
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs

from ordcore.core.errors import InputError
from ordcore.core.terminal import printable
from ordcore.grading.advice.sharing import Question
from ordcore.inputs.votes.question_sheets import HEADER, RATER
from ordcore.report.grading.sheets import MAX_XLSX_TEXT, exceeds_a_cell
from ordcore.report.questions.pictures import ShownPicture, shown_picture
from ordcore.report.questions.questionnaire import MAX_QUESTION, Questionnaire

CHOICE, GRADE = HEADER.index("choice"), HEADER.index("grade")
# In pixels. A picture is stored at twice the size shown, so that it can be zoomed.
PICTURE_SIDE, MARGIN, LINE_HEIGHT, CHARACTER_WIDTH, MAX_ROW_HEIGHT = 360, 6, 20, 7, 545
# In characters.
TEXT_WIDTHS = 20, 70
CUT = " [The rest does not fit in a cell.]"
STYLES = {
    "header": {"bold": True, "bg_color": "#D7DDE5"},
    "plain": {},
    "answer": {"bg_color": "#FFF6D6", "border": 1},
}


def question_forms(questionnaire: Questionnaire) -> tuple[list[bytes], list[str]]:
    """A workbook for each rater, and remarks for whoever hands them out."""
    shown = _Shown(questionnaire)
    forms = [_form(questionnaire, rater, shown) for rater in range(len(questionnaire.shares))]
    remarks = []
    if shown.n_cut:
        remarks.append(
            f"Texts cut at a cell's limit of {MAX_XLSX_TEXT:,} characters: {shown.n_cut:,}. Each "
            "says so. A page (.html) shows them whole."
        )
    if n_tall := sum(shown.height(item) > MAX_ROW_HEIGHT for item in shown.texts):
        remarks.append(
            f"Items with more text than a row can show: {n_tall:,}. A rater must open the cell "
            "to read on. A page (.html) shows it all."
        )
    if questionnaire.has_labels and not questionnaire.scale:
        remarks.append("There is no list of grades to choose from. For one, give --order.")
    return forms, remarks


class _Shown:
    """What the columns for one side show of each item."""

    def __init__(self, questionnaire: Questionnaire) -> None:
        project = questionnaire.project
        items = {item for question in questionnaire.questions for item in question}
        whole = {item: questionnaire.texts(item) if project.roles.texts else [] for item in items}
        self.titles = project.roles.texts
        self.texts = {item: list(map(_within_a_cell, texts)) for item, texts in whole.items()}
        self.n_cut = sum(exceeds_a_cell(text) for texts in whole.values() for text in texts)
        self.widths = [
            min(max(TEXT_WIDTHS[0], *map(len, column)), TEXT_WIDTHS[1])
            for column in zip(*self.texts.values(), strict=True)
        ] or [TEXT_WIDTHS[0]] * len(self.titles)
        self.pictures: dict[int, ShownPicture] = {
            item: shown_picture(project.pictures[item], 2 * PICTURE_SIDE, "PNG")
            for item in sorted(items)
            if project.pictures
        }

    def scale(self, item: int) -> float:
        return min(1.0, PICTURE_SIDE / max(self.pictures[item].size))

    def height(self, item: int) -> int:
        """In pixels, and only an estimate: a workbook's reader breaks the lines."""
        n_lines = [
            sum(max(1, math.ceil(len(line) / width)) for line in text.splitlines())
            for text, width in zip(self.texts[item], self.widths, strict=True)
        ]
        picture = self.pictures[item].size[1] * self.scale(item) if self.pictures else 0
        return round(max(LINE_HEIGHT * max([1, *n_lines]), picture)) + 2 * MARGIN


def _form(questionnaire: Questionnaire, rater: int, shown: _Shown) -> bytes:
    table, share = questionnaire.rows(rater, has_version=True), questionnaire.shares[rater]
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        # The format of text keeps a grade such as 1-2 from becoming a date.
        common = {"num_format": "@", "text_wrap": True, "valign": "top", "bottom": 1}
        styles = {name: book.add_format(common | style) for name, style in STYLES.items()}
        sheet = book.add_worksheet("Sheet")
        sheet.freeze_panes(1, len(HEADER))
        visible = ["question", "choice", "grade", RATER]
        visible += questionnaire.header if questionnaire.shows_only_ids else []
        for column, name in enumerate(table.header):
            cells = [name, *(questionnaire.scale if column == GRADE else table.column(name))]
            width = min(max(len(str(cell or "")) for cell in cells) + 3, TEXT_WIDTHS[1])
            sheet.set_column(column, column, width, None, {"hidden": name not in visible})
            _write(sheet, 0, column, name, styles["header"])
        for row, (question, cells) in enumerate(zip(share, table.rows, strict=True), 1):
            answer = GRADE if len(question) == 1 else CHOICE
            for column, cell in enumerate(cells):
                _write(sheet, row, column, cell, styles["answer" if column == answer else "plain"])
        if not questionnaire.shows_only_ids:
            _show_items(sheet, len(table.header), share, shown, styles)
        _add_lists(book, sheet, share, questionnaire)
    return buffer.getvalue()


def _show_items(
    sheet: Any, column: int, share: list[Question], shown: _Shown, styles: dict[str, Any]
) -> None:
    for row, question in enumerate(share, 1):
        sheet.set_row_pixels(row, min(max(map(shown.height, question)), MAX_ROW_HEIGHT))
    # The place of each column of text, or None for the picture.
    parts = [*([None] if shown.pictures else []), *range(len(shown.titles))]
    for part, (side, letter) in ((part, each) for part in parts for each in enumerate("ab")):
        title = "picture" if part is None else shown.titles[part]
        width = PICTURE_SIDE if part is None else CHARACTER_WIDTH * shown.widths[part]
        sheet.set_column_pixels(column, column, width + 2 * MARGIN)
        # Another mark for the picture, since a column of text may be called that too.
        name = f"{title} {letter}" if part is None else f"{letter}: {title}"
        _write(sheet, 0, column, name, styles["header"])
        for row, question in enumerate(share, 1):
            item = question[side] if side < len(question) else None
            text = None if item is None or part is None else shown.texts[item][part]
            _write(sheet, row, column, text, styles["plain"])
            if item is not None and part is None:
                options = {"image_data": io.BytesIO(shown.pictures[item].content)}
                place = dict.fromkeys(("x_scale", "y_scale"), shown.scale(item))
                place |= {"x_offset": MARGIN, "y_offset": MARGIN, "object_position": 1}
                sheet.insert_image(row, column, name, options | place | {"description": name})
        column += 1


def _add_lists(book: Any, sheet: Any, share: list[Question], questionnaire: Questionnaire) -> None:
    scale = questionnaire.scale
    n_labels = sum(len(question) == 1 for question in share)
    if n_labels and scale:
        # On a sheet of its own, because a list in place can have no commas and little length.
        grades = book.add_worksheet("scale")
        grades.hide()
        for row, grade in enumerate(scale):
            _write(grades, row, 0, grade, book.add_format({"num_format": "@"}))
        rule = {
            "source": f"=scale!{xl_range_abs(0, 0, len(scale) - 1, 0)}",
            "input_message": "Which grade does it get? The list goes from low to high.",
        }
        sheet.data_validation(1, GRADE, n_labels, GRADE, {"validate": "list", **rule})
    if n_labels < len(share):
        # The library drops the whole list if its message is longer than a workbook allows.
        # It does not escape control characters there, which would make the file unreadable.
        question = printable(" ".join(questionnaire.pair_question.split()))
        message = f"{question[:MAX_QUESTION]} Choose a, b or tie."
        choices = {"source": ["a", "b", "tie"], "input_message": message}
        rows = n_labels + 1, len(share)
        sheet.data_validation(rows[0], CHOICE, rows[1], CHOICE, {"validate": "list", **choices})


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any) -> None:
    """Always as text, even if it begins with =."""
    if not (text := "" if cell is None else str(cell)):
        sheet.write_blank(row, column, None, style)
    elif exceeds_a_cell(text):
        raise InputError(f"{text[:30]!r}... is too long for a cell. End the name in .csv.")
    elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _within_a_cell(text: str) -> str:
    if not exceeds_a_cell(text):
        return text
    start = text.encode("utf-16-le")[: 2 * (MAX_XLSX_TEXT - len(CUT))]
    return start.decode("utf-16-le", errors="ignore") + CUT
