"""What `grade` gives."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ordcore.api.keywords import FilePath
from ordcore.api.results.base import Result, index_of
from ordcore.grading.grade import grade as grading
from ordcore.grading.grade.estimates import NO_ESTIMATE
from ordcore.grading.grade.saving import saved_model
from ordcore.grading.rows import Rows
from ordcore.inputs.options import Options
from ordcore.report.grading.grades import (
    describe_estimates,
    describe_graders,
    describe_shares,
    verdict,
)
from ordcore.report.grading.row_tables import PREVIEW_ROWS, people_tables, preview
from ordcore.report.grading.sheets import KINDS, UNWRITABLE, as_frame
from ordcore.report.pages.tables import PageTable

if TYPE_CHECKING:
    import pandas as pd


class GradeResult(Result):
    """What `grade` gives.

    Attributes
    ----------
    table : DataFrame
        A row for each item: its grade, probabilities, rank, range and flag for review.
    estimates : DataFrame
        The cross-validated `mae`, its 95% interval from `low` to `high`, and `mze`, the share of
        wrong grades. The first row is the model's. It is blank if the labels cannot show the error;
        `summary` then says why.
    shares : DataFrame
        For each value of the column `by`: the mean grade and each grade's share, with intervals.
    boundaries : DataFrame
        Each cut between grades on the scale of `score`, its interval, and the nearest items.
    raters, graders : DataFrame
        Empty if there are no votes, or no several graders.
    summary : str
    """

    def __init__(self, found: grading.Grading, read: list[str], options: Options) -> None:
        findings = describe_estimates(found) + describe_graders(found) + describe_shares(found)
        findings += verdict(found)
        index = index_of(options.items, found.project.sheet.lines, len(found.project.items))
        inputs = [*options.files, *(picture.path for picture in found.project.pictures)]
        super().__init__(found.rows, findings, read, inputs, index)
        self._grading = found

    @cached_property
    def estimates(self) -> "pd.DataFrame":
        import pandas as pd  # Slow to import.

        found = self._grading.estimates or {self._grading.method: NO_ESTIMATE}
        return pd.DataFrame(list(found.values()), index=list(found))

    @cached_property
    def raters(self) -> "pd.DataFrame":
        return as_frame(self._grading.rater_rows or Rows(["rater"], []))

    @cached_property
    def graders(self) -> "pd.DataFrame":
        return as_frame(self._grading.grader_rows or Rows(["grader"], []))

    @cached_property
    def shares(self) -> "pd.DataFrame":
        return as_frame(self._grading.share_rows or Rows(["items"], []))

    @cached_property
    def boundaries(self) -> "pd.DataFrame":
        return as_frame(self._grading.boundary_rows)

    def save(self, path: FilePath) -> None:
        """Write the model, for `ordcore.load`; or the table, if the name ends as a table's does."""
        if Path(path).suffix.lower() in (*KINDS, *UNWRITABLE):
            super().save(path)
        else:
            self._write({Path(path): self._model_bytes})

    def report(self, path: FilePath) -> None:
        """Write an HTML page with every item, those to review, and the diagnostics."""
        self._write({Path(path): self._page_bytes})

    def _model_bytes(self, _: Path) -> bytes:
        return saved_model(self._grading).to_bytes()

    def _page_bytes(self, _: Path) -> bytes:
        from ordcore.report.grading.grade_page import grading_page  # Slow to import.

        return grading_page(self._grading)

    def _more_tables(self) -> list[PageTable]:
        found, most = self._grading, 2 * PREVIEW_ROWS
        shares = [preview("Shares", found.share_rows, "shares", most)] if found.share_rows else []
        return [*shares, *people_tables(found.rater_rows, found.grader_rows, most)]
