"""`ordcore.grade`."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ordcore.api.keywords import FilePath, Names, Sources, VoteColumns, as_path, request_of
from ordcore.api.result import Result, announce, index_of, known_warnings_ignored
from ordcore.core.errors import InputError
from ordcore.grading import diagnostics, outputs
from ordcore.grading import grade as grading
from ordcore.grading.description import describe, notes_of
from ordcore.grading.learner import choose_method
from ordcore.grading.reading import read_project
from ordcore.grading.request import Request
from ordcore.grading.rows import Rows
from ordcore.inputs.reader import Source
from ordcore.pipeline.summary import Table
from ordcore.report.row_tables import PREVIEW_ROWS, people_tables
from ordcore.report.sheets import KINDS, UNWRITABLE, as_frame, check_kind, sheet_bytes


class Grades(Result):
    """What `grade` gives.

    Attributes
    ----------
    table : DataFrame
        A row for each item: its grade, probabilities, rank, range and flag for review.
    estimates : DataFrame
        The cross-validated `mae`, its 95% interval from `low` to `high`, and `mze`, the share of
        wrong grades. The first row is the model's.
    raters, graders : DataFrame
        Empty if there are no votes, or no several graders.
    summary : str
    """

    def __init__(self, found: grading.Grading, read: list[str], request: Request) -> None:
        findings = diagnostics.describe_estimates(found) + diagnostics.describe_graders(found)
        findings += diagnostics.verdict(found)
        index = index_of(request.items, found.project.roster)
        inputs = [*request.files, *(picture.path for picture in found.project.pictures)]
        super().__init__(found.rows, findings, read, inputs, index)
        self._grading = found

    @cached_property
    def estimates(self) -> pd.DataFrame:
        found = self._grading.estimates
        return pd.DataFrame(list(found.values()), index=list(found))

    @cached_property
    def raters(self) -> pd.DataFrame:
        return as_frame(self._grading.rater_rows or Rows(["rater"], []))

    @cached_property
    def graders(self) -> pd.DataFrame:
        return as_frame(self._grading.grader_rows or Rows(["grader"], []))

    def save(self, path: FilePath) -> None:
        """Write the model, for `ordcore.load`; or the table, if the name ends as a table's does."""
        if Path(path).suffix.lower() in (*KINDS, *UNWRITABLE):
            super().save(path)
        else:
            self._write({Path(path): self._model_bytes})

    def report(self, path: FilePath) -> None:
        """Write an HTML page with the items to review, the ranking and the diagnostics."""
        self._write({Path(path): self._page_bytes})

    def _model_bytes(self, _: Path) -> bytes:
        return self._grading.saved().to_bytes()

    def _page_bytes(self, _: Path) -> bytes:
        from ordcore.report.grading_pages import grading_page  # Matplotlib is slow to import.

        return grading_page(self._grading)

    def _more_tables(self) -> list[Table]:
        return people_tables(self._grading.rater_rows, self._grading.grader_rows, 2 * PREVIEW_ROWS)


def grade(
    items: Source,
    label: Names = None,
    *,
    order: str | Iterable[Any] | None = None,
    comparisons: Sources = None,
    grades: Source | None = None,
    id: str | None = None,
    group: str | None = None,
    vote_columns: VoteColumns = None,
    sided: bool | None = None,
    drop_rater: Names = None,
    text: Names = None,
    encoder: FilePath | None = None,
    images: str | None = None,
    image_encoder: FilePath | None = None,
    features: Any = None,
    privileged: Names = None,
    ignore: Names = None,
    numeric: Names = None,
    categorical: Names = None,
    sheet: Names = None,
    encoding: str | None = None,
    method: str | None = None,
    out: FilePath | None = None,
    save_model: FilePath | None = None,
    report: FilePath | None = None,
    raters: FilePath | None = None,
    graders: FilePath | None = None,
) -> Grades:
    """Give every item a grade, from a few labels plus any votes.

    Each table is a path or a DataFrame, and each keyword is the option of `ordcore grade` of that
    name: docs/grading.md describes them. Nothing is written unless a keyword names a file.

    >>> items = pd.DataFrame({"id": list("abcde"), "grade": ["poor", None, "good", None, "good"]})
    >>> votes = pd.DataFrame({"winner": list("cdecdea"), "loser": list("aaabbbb")})
    >>> result = grade(items, "grade", order=["poor", "good"], comparisons=votes)
    >>> result.table["grade"].tolist()
    ['poor', 'poor', 'good', 'good', 'good']
    """
    request = request_of(locals())
    method = choose_method(method, bool(request.comparisons), bool(request.privileged))
    out, raters, graders, save_model, report = map(
        as_path, (out, raters, graders, save_model, report)
    )
    outputs.check_outputs([out, save_model, report, raters, graders], request.files)
    check_kind(out, raters, graders)
    with known_warnings_ignored():
        project = read_project(request)
        if raters and project.joined_votes is None:
            raise InputError("--raters needs votes, in --comparisons.")
        if graders and project.panel is None:
            raise InputError("--graders needs several graders: repeat --label, or give --grades.")
        read = describe(project, method)
        announce(read, notes_of(project))
        found = grading.grade(project, method)
    result = Grades(found, read, request)
    result._write(
        {
            out: result._table_bytes,
            save_model: result._model_bytes,
            report: result._page_bytes,
            raters: lambda path: sheet_bytes(path, found.rater_rows or Rows([], [])),
            graders: lambda path: sheet_bytes(path, found.grader_rows or Rows([], [])),
        }
    )
    return result
