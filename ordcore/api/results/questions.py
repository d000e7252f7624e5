"""What `suggest` gives, and the files that it writes for raters."""

import re
from pathlib import Path

from ordcore.api.keywords import FilePath
from ordcore.api.messages import showing_progress
from ordcore.api.outputs import PAGES, check_destination
from ordcore.api.results.base import Result
from ordcore.core import progress
from ordcore.core.messages import NOTES
from ordcore.report.grading.sheets import sheet_bytes
from ordcore.report.questions.page import question_pages
from ordcore.report.questions.questionnaire import Questionnaire

FILL_IN = "Fill in `grade`, or `choice` (a, b or tie). Then add the file to the comparisons."
OPEN_PAGE = "A rater opens the page in a browser, and saves a file. Add that to the comparisons."
ON_AN_IPHONE = "An iPhone may not run it as an attachment. Put it on any web host, or send .xlsx."
ONLY_IDS = "Raters see only the ids. To show the items, name --text COL or --images COL."
LEADING_ZEROS = (
    "A spreadsheet program would drop the ids' leading zeros from a CSV. For one, use .xlsx."
)


class Questions(Result):
    """What `suggest` gives.

    Attributes
    ----------
    table : DataFrame
        A row for each question, to be filled in. With `raters`, a column says whose it is.
    summary : str
    """

    def __init__(
        self, questionnaire: Questionnaire, plan: list[str], read: list[str], inputs: list[Path]
    ) -> None:
        super().__init__(questionnaire.rows(), [*plan, FILL_IN], read, inputs)
        self._questionnaire, self._plan = questionnaire, plan

    def save(self, path: FilePath) -> None:
        """Write a page (.html), a form (.xlsx), or the table as .csv, .tsv, .parquet or .jsonl.

        With `raters`, each gets a file: questions.html becomes questions-1.html and so on.
        """
        path = Path(path)
        paths = check_destination(path, len(self._questionnaire.shares), self._inputs)
        with showing_progress(), progress.stage("Laying out the questions"):
            contents, remarks = self._contents(path)
        files = dict(zip(paths, contents, strict=True))
        self._write(dict.fromkeys(paths, files.__getitem__))
        advice = [OPEN_PAGE, ON_AN_IPHONE] if path.suffix.lower() in PAGES else [FILL_IN]
        self._findings = [*self._plan, *remarks, *advice]
        for remark in remarks:
            NOTES.warning(remark)

    def _contents(self, path: Path) -> tuple[list[bytes], list[str]]:
        """Each rater's file, and remarks on them."""
        questionnaire, kind = self._questionnaire, path.suffix.lower()
        if kind in PAGES:
            contents, remarks = question_pages(questionnaire)
        elif kind == ".xlsx":
            from ordcore.report.questions.form import question_forms  # Slow to import.

            contents, remarks = question_forms(questionnaire)
        else:
            sheets = map(questionnaire.rows, range(len(questionnaire.shares)))
            has_zeros = any(re.fullmatch(r"0\d+", id) for id in questionnaire.project.ids)
            remarks = [LEADING_ZEROS] if has_zeros and kind in (".csv", ".tsv") else []
            return [sheet_bytes(path, rows) for rows in sheets], remarks
        return contents, [ONLY_IDS, *remarks] if questionnaire.shows_only_ids else remarks
