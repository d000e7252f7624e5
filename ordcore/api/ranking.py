"""`ordcore.rank`."""

from typing import TYPE_CHECKING

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, Names, Sources, VoteColumns, as_path, request_of
from ordcore.api.messages import announce, at_work
from ordcore.core.messages import announced
from ordcore.grading.rank.poll import read_poll
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind, sheet_bytes

if TYPE_CHECKING:
    from ordcore.api.results.ranks import Ranks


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
) -> "Ranks":
    """Rank items by their votes alone.

    Each table is a path or a DataFrame, and each keyword is the option of `ordcore rank` of that
    name: docs/ranking.md describes them. Nothing is written unless a keyword names a file.

    >>> import pandas as pd
    >>> votes = pd.DataFrame({"winner": ["b", "b", "c"], "loser": ["c", "a", "a"]})
    >>> rank(votes).table["id"].tolist()
    ['b', 'c', 'a']
    """
    request = request_of(locals() | {"comparisons": votes})
    out, raters, report = map(as_path, (out, raters, report))
    outputs.check_outputs([out, raters, report], request.files)
    check_kind(out, raters)
    with at_work():
        poll = read_poll(request)
        notes = [*poll.notes, *(note for file in poll.files for note in file.notes)]
        announce(poll.describe(), notes)
        with announced("Ranking"):
            # Slow to import, so a mistake above is reported without them.
            from ordcore.api.results.ranks import Ranks
            from ordcore.grading.rank import rank as ranking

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
