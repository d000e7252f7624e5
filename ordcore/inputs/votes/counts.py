"""How many times each row's vote was cast, and which column says so."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.json_files import LABEL_STUDIO
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.votes.shapes import NO_COLUMN, WINS, Layout

MAX_COUNT = 1e9
# A row whose wins and ties add up to more than this has several votes. Shares may be rounded.
ONE_VOTE = 1.5
# A column of weights that are all so large may be a wrestler's class, or a horse's load.
LEAST_MASS = 10
YES, NO = ("1", "1.0", "true", "yes", "y", "x", "tie", "draw"), ("0", "0.0", "false", "no", "n")
# Whole numbers under one of these headers count votes.
COUNT_HEADERS = (
    *("count", "counts", "weight", "weights", "freq", "votes", "voters", "tally", "occurrences"),
    *("n_votes", "num_votes", "number_of_votes", "vote_count", "vote_weight", "total_votes"),
    *("n_voters", "num_voters", "number_of_voters", "n_times", "num_times", "multiplicity"),
)
# These may count votes, or may number the trials or describe the items, so we ask.
DOUBTFUL_HEADERS = (
    *("n", "num", "number", "frequency", "times", "total", "repeats", "wt", "sample_weight"),
    *("wins", "n_wins", "num_wins", "win_count", "times_won", "times_chosen", "respondents"),
)


def with_count_column(sheet: Sheet, layout: Layout, taken: Collection[str | None]) -> Layout:
    """The layout, with any column that plainly counts the votes and is not `taken`."""
    option = sheet.option("vote_columns")
    if layout.kind == "wins" and rows_are_totals(sheet, layout):
        if "count" in layout.columns:
            raise InputError(
                f"The wins in {sheet.name} already count its votes, so leave count out of {option}."
            )
        return layout
    if "count" in layout.columns or "count" in layout.settings or sheet.form == LABEL_STUDIO:
        return layout
    # Beside two scores, a total or a number is about the match.
    headers = (*COUNT_HEADERS, *(() if layout.kind == "scores" else DOUBTFUL_HEADERS))
    names = dict.fromkeys(filter(None, map(sheet.get, headers)))
    free = (name for name in names if name not in (*layout.columns.values(), *taken))
    if not (found := [name for name in free if _could_count(sheet, layout, name)]):
        return layout
    plain = [name for name in found if name in map(sheet.get, COUNT_HEADERS)]
    if len(plain) == 1 and _are_plain_counts(sheet, plain[0]):
        return replace(layout, columns={**layout.columns, "count": plain[0]})
    raise InputError(
        f"{sheet.name}: column {found[0]!r} may say how many times each vote was cast. If it does, "
        f"add count={found[0]} to {option}. If no column does, add count={NO_COLUMN}."
    )


def read_counts(sheet: Sheet, layout: Layout, rows: Ints, answered: NDArray[np.bool_]) -> Floats:
    if (name := layout.columns.get("count")) is None:
        return np.ones(len(rows))
    count = numbers_in(sheet, name)[rows]
    if len(count) >= 10 and (np.diff(count) == 1).all():
        raise InputError(
            f"{sheet.name}: column {name!r} numbers the rows, but that header means how many times "
            f"each vote was cast. Rename it, or add count={NO_COLUMN} to "
            f"{sheet.option('vote_columns')}."
        )
    check_counts(sheet, name, rows, count, answered)
    return count


def check_counts(
    sheet: Sheet, name: str, rows: Ints, count: Floats, is_needed: NDArray[np.bool_]
) -> None:
    if len(bad := rows[~((count >= 0) & (count <= MAX_COUNT)) & is_needed]):
        raise InputError(
            f"{sheet.where(bad[0])}: the count {sheet.columns[name][bad[0]]!r} in column {name!r} "
            f"is not a number from 0 to {MAX_COUNT:,.0f}."
        )


def tallies_in(sheet: Sheet, name: str) -> Floats:
    """A column of numbers, or of yes and no as 1 and 0. A blank is NaN."""
    words = {cell: folded(cell) for cell in set(sheet.columns[name])}
    if not all(word in (*YES, *NO) or is_blank(word) for word in words.values()):
        return numbers_in(sheet, name)
    value = {cell: np.nan if is_blank(word) else word in YES for cell, word in words.items()}
    return np.array([value[cell] for cell in sheet.columns[name]], float)


def rows_are_totals(sheet: Sheet, layout: Layout) -> bool:
    """Whether a row of wins can hold more than one vote. Any count beside them is their sum."""
    tallies = [tallies_in(sheet, name) for name in layout.all_of(*WINS, "ties")]
    return bool((np.nansum(tallies, axis=0) > ONE_VOTE).any())


def _are_plain_counts(sheet: Sheet, name: str) -> bool:
    values = numbers_in(sheet, name)
    may_be_mass = "weight" in folded(name) and not (values < LEAST_MASS).any()
    return not (may_be_mass or (values % 1 > 0).any())


def _could_count(sheet: Sheet, layout: Layout, name: str) -> bool:
    try:
        values = numbers_in(sheet, name)
    except InputError:
        # A few stray cells in a column of counts are mistakes, which the error names.
        cells = sheet.columns[name]
        is_mostly_numbers = 2 * sum(cell.isdigit() for cell in cells) > len(cells)
        if not (is_mostly_numbers and name in map(sheet.get, COUNT_HEADERS)):
            return False
        raise
    if layout.kind == "ranking":  # What varies within a ranking is about its items.
        keys = [sheet.columns[key] for key in layout.all_of("ranking", "rater", "group")]
        rankings = list(zip(*keys, strict=True))
        if not keys or len(set(zip(rankings, sheet.columns[name], strict=True))) > len(
            set(rankings)
        ):
            return False
    values = values[~np.isnan(values)]
    numbers_the_rows = len(values) >= 10 and (np.diff(values) == 1).mean() > 0.7
    return bool((values != 1).any() and values.min() >= 0 and not numbers_the_rows)
