"""`ordcore.rank`."""

from typing import TYPE_CHECKING, Any

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, Sources, as_options, as_path, takes_options
from ordcore.api.messages import announce, showing_progress
from ordcore.core import progress
from ordcore.core.messages import announced
from ordcore.grading.rank.reading import read_voted_items
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind, sheet_bytes

if TYPE_CHECKING:
    from ordcore.api.results.ranks import Ranks


@takes_options
def rank(
    votes: Sources,
    items: Source | None = None,
    *,
    out: FilePath | None = None,
    raters: FilePath | None = None,
    report: FilePath | None = None,
    effects: FilePath | None = None,
    pairs: FilePath | None = None,
    **keywords: Any,
) -> "Ranks":
    """Rank items by their votes alone.

    Each table is a path or a DataFrame, and each keyword is the option of `ordcore rank` of that
    name: docs/ranking.md describes them. Nothing is written unless a keyword names a file.

    >>> import pandas as pd
    >>> votes = pd.DataFrame({"winner": ["b", "b", "c"], "loser": ["c", "a", "a"]})
    >>> rank(votes).table["id"].tolist()
    ['b', 'c', 'a']
    """
    options = as_options(items, comparisons=votes, **keywords)
    out, raters, report, effects, pairs = map(as_path, (out, raters, report, effects, pairs))
    outputs.check_outputs([out, raters, report, effects, pairs], options.files)
    check_kind(out, raters, effects, pairs)
    with showing_progress():
        voted = read_voted_items(options)
        with progress.stage("Summing up the input"):
            # Slow to import, so a mistake above is reported without them.
            from ordcore.api.results.ranks import Ranks
            from ordcore.grading.rank import rank as ranking
            from ordcore.report.grading.inputs import describe_voted_items
        notes = [*voted.notes, *(note for file in voted.files for note in file.notes)]
        announce(describe_voted_items(voted), notes)
        with announced("Ranking"):
            found = ranking.rank(voted)
            result = Ranks(found, options.files)
    result._write(
        {
            out: result._table_bytes,
            raters: lambda path: sheet_bytes(path, found.rater_rows),
            report: result._page_bytes,
            effects: lambda path: sheet_bytes(path, found.effect_rows),
            pairs: lambda path: sheet_bytes(path, found.pair_rows),
        }
    )
    return result
