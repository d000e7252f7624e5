"""The headers of SurveyMonkey's and Qualtrics' exports, which take up two or three rows.

A row counts as part of the header only by the marks that the tool itself puts there, so a first
row of real answers is never lost.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ordcore.core.errors import InputError
from ordcore.inputs.tables.sheet import Layouts, Sheet, folded, has_layout, unspaced

Rows = Sequence[Sequence[str]]
# The headers in these sets are as `unspaced` writes them.
RESPONSE_IDS = {"responseid", "respondentid"}
# What the tools record about each response, beside its answers.
RECORD_HEADERS = RESPONSE_IDS | {
    *("startdate", "enddate", "recordeddate", "datecreated", "datemodified", "ipaddress"),
    *("collectorid", "emailaddress", "firstname", "lastname", "customdata", "customdata1"),
    *("custom1", "status", "progress", "duration(inseconds)", "finished", "responseset", "name"),
    *("recipientlastname", "recipientfirstname", "recipientemail", "externalreference"),
    *("externaldatareference", "locationlatitude", "locationlongitude", "locationaccuracy"),
    *("distributionchannel", "userlanguage", "qrecaptchascore"),
}
# In English, Qualtrics' second row spells these out again.
SPELT_OUT = {"responseid", "startdate", "enddate", "recordeddate", "duration(inseconds)"}
IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
# SurveyMonkey writes one of these under a question that has a single column.
WHOLE_ANSWERS = {"response", "open-ended response"}

# Qualtrics' Status of a preview, a test or spam, in words and as its number.
NOT_RESPONSES = {"survey preview", "survey test", "spam", "survey preview spam", "imported spam"}
NOT_RESPONSES |= {"offline survey preview", "1", "2", "8", "9", "12", "17"}


class Survey(NamedTuple):
    tool: str
    # The header is the rows from `start` up to, but without, `end`.
    start: int
    end: int
    # The columns' names, and their other names in the header's second row.
    names: list[str]
    other_names: list[str]

    def header(self, sheet: Sheet, layouts: Layouts) -> list[str]:
        """The names that have the wanted columns. The sheet learns which columns are no answers."""
        is_other = has_layout(self.other_names, layouts) and not has_layout(self.names, layouts)
        header = self.other_names if is_other else self.names
        for name, title in zip(self.names, header, strict=True):
            if unspaced(name) in RECORD_HEADERS:
                sheet.record_columns.append(" ".join(title.split()))
            if (self.tool, name) == ("Qualtrics", "Status"):
                sheet.response_status = " ".join(title.split())
            if unspaced(name) in RESPONSE_IDS:
                sheet.response_id = " ".join(title.split())
        return header


def find_survey(rows: Rows) -> Survey | None:
    """From the first rows of a table, which may have a title above it."""
    rows = [row for row in rows if any(row)]
    filled = [sum(map(bool, row)) for row in rows]
    for start, row in enumerate(rows[:-1]):
        below = [[*each, *[""] * len(row)][: len(row)] for each in rows[start + 1 :]]
        if survey := _qualtrics(start, row, below) or _surveymonkey(start, row, below):
            return survey
        if 2 * filled[start] > max(filled):  # This row is too wide for a title.
            break
    return None


def remove_other_rows(sheet: Sheet) -> None:
    """Remove the rows that a tool adds to people's: Qualtrics' trials, and Canvas's full marks."""
    if name := sheet.response_status:
        is_kept = [folded(cell) not in NOT_RESPONSES for cell in sheet.columns[name]]
        what = "previews, tests or spam"
    elif "Points Possible" in (opening := list(sheet.columns.get("Student", [])[:3])):
        last = opening.index("Points Possible")
        is_kept = [row > last or bool(opening[row]) for row in range(len(sheet.lines))]
        is_kept[last], what = False, "the points possible"
    else:
        return
    if not any(is_kept):
        raise InputError(f"{sheet.name} has only rows of {what}.")
    if not all(is_kept):
        sheet.keep_rows(is_kept)
        sheet.notes.append(f"Rows of {what}, which are left out: {is_kept.count(False):,}.")


def possible_headers(rows: Rows) -> Rows:
    """Each of the first rows of a table, and the header that a survey's rows make together."""
    return [*rows, survey.names] if (survey := find_survey(rows)) else rows


def _qualtrics(start: int, tags: Sequence[str], below: Rows) -> Survey | None:
    """Under the questions' tags come their texts; and in CSV and TSV, a row of import ids."""
    if sum(map(bool, tags)) < sum(map(bool, below[0])):  # The tags would be a title.
        return None
    names, texts = list(tags), [text or tag for tag, text in zip(tags, below[0], strict=True)]
    if _are_import_ids(texts):
        return Survey("Qualtrics", start, start + 2, names, names)
    if is_legacy := (tags[0], texts[0]) == ("V1", "ResponseID"):
        pairs = zip(tags, texts, strict=True)
        names = [text if re.fullmatch(r"V\d+", tag) else tag for tag, text in pairs]
    if len(below) > 1 and _are_import_ids(below[1]):
        return Survey("Qualtrics", start, start + 3, names, texts)
    if is_legacy or _are_question_texts(tags, below):
        return Survey("Qualtrics", start, start + 2, names, texts)
    return None


def _are_import_ids(row: Sequence[str]) -> bool:
    """A column that the user added has none."""
    return any(map(IMPORT_ID.match, row))


def _are_question_texts(tags: Sequence[str], below: Rows) -> bool:
    """In another language, the row has only words, though the next has an id such as R_2Yx."""
    forms, texts = list(map(unspaced, tags)), below[0]
    if any(form in SPELT_OUT and form == unspaced(texts[at]) for at, form in enumerate(forms)):
        return True
    if "responseid" not in forms or len(below) < 2:
        return False
    at = forms.index("responseid")
    has_only_words = all(re.search(r"[^\W\d]", text) for text in texts if text)
    is_no_id = re.fullmatch(r"[^\d_]+", texts[at]) is not None
    return has_only_words and is_no_id and below[1][at].startswith("R_")


def _surveymonkey(start: int, questions: Sequence[str], below: Rows) -> Survey | None:
    """A question stands over the first of its columns, and the second row names each of them."""
    # In a workbook, a cell that is merged down a column is repeated.
    parts = ["" if part == each else part for each, part in zip(questions, below[0], strict=True)]
    is_whole = [
        folded(part) in WHOLE_ANSWERS and not any(row[at] == part for row in below[1:])
        for at, part in enumerate(parts)
    ]
    unnamed = {unspaced(each) for each, part in zip(questions, parts, strict=True) if not part}
    if unnamed & RESPONSE_IDS:
        is_header = any(is_whole) or "collectorid" in unnamed
    else:
        is_spanned = [not (one and other) for one, other in pairwise([*questions, "end"])]
        kinds = zip(parts, is_whole, is_spanned, strict=True)
        is_header = sum(is_whole) > 1 and all(any(kind) for part, *kind in kinds if part)
    if not is_header:
        return None
    parts = ["" if whole else part for part, whole in zip(parts, is_whole, strict=True)]
    names = list(_joined(questions, parts))
    other_names = [part or name for part, name in zip(parts, names, strict=True)]
    return Survey("SurveyMonkey", start, start + 2, names, other_names)


def _joined(questions: Sequence[str], parts: Sequence[str]) -> Iterator[str]:
    last = ""
    for question, part in zip(questions, parts, strict=True):
        last = question or last
        yield f"{last} - {part}" if part else question
