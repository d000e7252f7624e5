"""`ordcore.rank`."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from ordcore.api.keywords import FilePath, Names, Sources, VoteColumns, as_path, request_of
from ordcore.api.result import Result, announce
from ordcore.grading import outputs
from ordcore.grading.messages import PROGRESS
from ordcore.grading.ranking import rank as ranking
from ordcore.grading.ranking.poll import read_poll
from ordcore.inputs.reader import Source
from ordcore.pipeline.summary import Table
from ordcore.report.row_tables import PREVIEW_ROWS, people_tables
from ordcore.report.sheets import as_frame, check_kind, sheet_bytes


class Ranks(Result):
    """What `rank` gives.

    Attributes
    ----------
    table : DataFrame
        A row for each item, from the best: its id, rank, score, standard error and range of ranks.
    raters : DataFrame
    reliability : dict
        "separation" and "split_half". The second is NaN if the votes are too few to halve.
    summary : str
    """

    def __init__(self, found: ranking.Ranking, inputs: list[Path]) -> None:
        super().__init__(found.rows, found.findings(), found.poll.describe(), inputs)
        self._ranking = found
        self.reliability = {"separation": found.separation, "split_half": found.split_half}

    @cached_property
    def raters(self) -> pd.DataFrame:
        return as_frame(self._ranking.rater_rows)

    def report(self, path: FilePath) -> None:
        """Write an HTML page with the ranking, its intervals and the raters."""
        self._write({Path(path): self._page_bytes})

    def _page_bytes(self, _: Path) -> bytes:
        from ordcore.report.grading_pages import ranking_page  # Matplotlib is slow to import.

        return ranking_page(self._ranking)

    def _more_tables(self) -> list[Table]:
        return people_tables(self._ranking.rater_rows, None, 2 * PREVIEW_ROWS)


def rank(
    votes: Sources,
    items: Source | None = None,
    *,
    id: str | None = None,
    group: str | None = None,
    vote_columns: VoteColumns = None,
    sided: bool | None = None,
    drop_rater: Names = None,
    sheet: Names = None,
    encoding: str | None = None,
    out: FilePath | None = None,
    raters: FilePath | None = None,
    report: FilePath | None = None,
) -> Ranks:
    """Rank items by their votes alone.

    Each table is a path or a DataFrame, and each keyword is the option of `ordcore rank` of that
    name: docs/ranking.md describes them. Nothing is written unless a keyword names a file.

    >>> votes = pd.DataFrame({"winner": ["b", "b", "c"], "loser": ["c", "a", "a"]})
    >>> rank(votes).table["id"].tolist()
    ['b', 'c', 'a']
    """
    request = request_of(locals() | {"comparisons": votes})
    out, raters, report = map(as_path, (out, raters, report))
    outputs.check_outputs([out, raters, report], request.files)
    check_kind(out, raters)
    poll = read_poll(request)
    announce(poll.describe(), [*poll.notes, *(note for file in poll.files for note in file.notes)])
    PROGRESS.info("Ranking")
    found = ranking.rank(poll)
    result = Ranks(found, request.files)
    result._write(
        {
            out: result._table_bytes,
            raters: lambda path: sheet_bytes(path, found.rater_rows),
            report: result._page_bytes,
        }
    )
    return result
