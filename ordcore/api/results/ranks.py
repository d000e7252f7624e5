"""What `rank` gives."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ordcore.api.keywords import FilePath
from ordcore.api.messages import showing_progress
from ordcore.api.results.base import Result
from ordcore.grading.rank import rank as ranking
from ordcore.report.grading.inputs import describe_voted_items
from ordcore.report.grading.ranks import describe_ranking
from ordcore.report.grading.row_tables import PREVIEW_ROWS, people_tables
from ordcore.report.grading.sheets import as_frame
from ordcore.report.pages.tables import PageTable

if TYPE_CHECKING:
    import pandas as pd


class Ranks(Result):
    """What `rank` gives.

    Attributes
    ----------
    table : DataFrame
        A row for each item, from the best: its id, rank, score, standard error and range of ranks.
    raters : DataFrame
    effects : DataFrame
        The controls, sides, ties, prompts, proxies and cohorts, with their errors.
    pairs : DataFrame
        Each pair's lead and chance of winning, and whether the lead is significant.
    reliability : dict
        "separation" and "split_half". The second is NaN if the votes are too few to halve.
    summary : str
    """

    def __init__(self, found: ranking.Ranking, inputs: list[Path]) -> None:
        super().__init__(found.rows, [], describe_voted_items(found.voted), inputs)
        self._ranking = found

    # These take many more fits than the table does, so they wait until they are asked for.
    @cached_property
    def reliability(self) -> dict[str, float]:
        with showing_progress():
            whole = self._ranking.whole
            return {"separation": whole.separation, "split_half": whole.split_half}

    @cached_property
    def effects(self) -> "pd.DataFrame":
        with showing_progress():
            return as_frame(self._ranking.effect_rows)

    @cached_property
    def pairs(self) -> "pd.DataFrame":
        return as_frame(self._ranking.pair_rows)

    @cached_property
    def raters(self) -> "pd.DataFrame":
        with showing_progress():
            return as_frame(self._ranking.rater_rows)

    def _summary_lines(self) -> list[str]:
        with showing_progress():
            return describe_ranking(self._ranking)

    def report(self, path: FilePath) -> None:
        """Write an HTML page with the ranking, its intervals and the raters."""
        self._write({Path(path): self._page_bytes})

    def _page_bytes(self, _: Path) -> bytes:
        from ordcore.report.grading.rank_page import ranking_page  # Slow to import.

        return ranking_page(self._ranking)

    def _more_tables(self) -> list[PageTable]:
        return people_tables(self._ranking.rater_rows, None, 2 * PREVIEW_ROWS)
