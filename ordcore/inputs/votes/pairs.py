"""What a row says about its two items. There is one function for each kind of answer."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, distinct_cells, folded
from ordcore.inputs.votes.choices import PLAIN, read_choices, read_strengths
from ordcore.inputs.votes.counts import NO, ONE_VOTE, YES, check_counts, tallies_in
from ordcore.inputs.votes.shapes import PROBABILITIES, SCORES, UNANSWERED, WINS, Layout

# Two probabilities that were rounded may add up to this much.
MAX_TOTAL = 1.011


class Answers(NamedTuple):
    """The votes in some rows of a sheet. A row has at least one, which may be UNANSWERED."""

    outcome: Ints
    strength: Floats | None = None
    probability: Floats | None = None
    # If a row can hold several votes: each vote's place among the rows, and how often it was cast.
    at: Ints | None = None
    weight: Floats | float = 1.0


def _choices(sheet: Sheet, layout: Layout, rows: Ints) -> Answers:
    """Each column of choices gives a vote."""
    columns = [read_choices(sheet, layout, name, rows) for name in layout.all_of("choice")]
    outcome = np.column_stack([outcome for outcome, _ in columns]).ravel()
    at, strength = np.arange(len(rows)).repeat(len(columns)), None
    if any(each is not None for _, each in columns):
        plain = np.full(len(rows), PLAIN)
        strength = np.column_stack([plain if each is None else each for _, each in columns]).ravel()
    elif "strength" in layout.columns:
        strength = _strength_column(sheet, layout, rows[at], outcome)
    return Answers(outcome, strength, at=at)


def _winners(sheet: Sheet, layout: Layout, rows: Ints) -> Answers:
    outcome = np.ones(len(rows), np.int64)
    if "tie" in layout.columns:
        outcome[are_yes(sheet, layout.columns["tie"], rows)] = 0
    if "strength" in layout.columns:
        return Answers(outcome, _strength_column(sheet, layout, rows, outcome))
    return Answers(outcome)


def _scores(sheet: Sheet, layout: Layout, rows: Ints) -> Answers:
    """One contest is one vote, whatever its margin."""
    names = [layout.columns[role] for role in SCORES]
    if "better" not in layout.settings:
        raise InputError(
            f"{sheet.name} does not say whether the higher or the lower of {names[0]!r} and "
            f"{names[1]!r} wins. Add better=higher or better=lower to "
            f"{sheet.option('vote_columns')}. If they count wins, and so each row is many votes, "
            f"give first_wins={names[0]},second_wins={names[1]} instead."
        )
    first, second = (numbers_in(sheet, name)[rows] for name in names)
    return Answers(
        _signs(first - second if layout.settings["better"] == "higher" else second - first)
    )


def _wins(sheet: Sheet, layout: Layout, rows: Ints) -> Answers:
    """A column for each outcome says how often that happened, which may be once or never."""
    names = [*(layout.columns[role] for role in WINS), *layout.all_of("ties")]
    table = np.column_stack([tallies_in(sheet, name)[rows] for name in names])
    # Beside a single mark a blank means no. Beside the other's wins it may be a lost number.
    has_several = np.nansum(table, axis=1) > ONE_VOTE
    for name, counts in zip(names, table.T, strict=True):
        is_needed = ~np.isnan(counts) | (has_several & (name in names[:2]))
        check_counts(sheet, name, rows, counts, is_needed)
    is_vote = table > 0
    is_vote[:, 0] |= ~is_vote.any(axis=1)  # So that the row is counted as skipped.
    at, column = np.nonzero(is_vote)
    outcome = np.array([1, -1, 0])[column.clip(max=2)]
    outcome[np.isnan(table[at]).all(axis=1)] = UNANSWERED
    return Answers(outcome, at=at, weight=np.nan_to_num(table[at, column]))


def _probabilities(sheet: Sheet, layout: Layout, rows: Ints) -> Answers:
    """With a column for each item, what they leave over is a tie, and so half a win."""
    found = {
        role: _numbers_from(sheet, layout.columns[role], rows, 0, 1)
        for role in PROBABILITIES
        if role in layout.columns
    }
    first, second = (found.get(role, 1 - sum(found.values())) for role in PROBABILITIES)
    if (is_bad := np.asarray(first + second > MAX_TOTAL)).any():
        raise InputError(
            f"{sheet.where(rows[is_bad.argmax()])}: the two probabilities add up to more than 1, "
            "so they cannot be each item's chance of beating the other."
        )
    return _soft_votes(np.asarray(1 + first - second) / 2)


def _preferences(sheet: Sheet, layout: Layout, rows: Ints) -> Answers:
    """As in AlpacaEval, which also writes 0 for a tie, and -1 where its judge gave no answer."""
    name = layout.columns["preference"]
    values = numbers_in(sheet, name)[rows]
    # Without any number above 1, those two are more likely another way to name the sides.
    is_code = np.isin(values, (0, -1)) & (values > 1).any()
    _numbers_from(sheet, name, rows[~is_code], 1, 2)
    return _soft_votes(2 - np.where(is_code, np.where(values == 0, 1.5, np.nan), values))


READERS: dict[str, Callable[[Sheet, Layout, Ints], Answers]] = {
    "choice": _choices,
    "winner": _winners,
    "scores": _scores,
    "wins": _wins,
    "probability": _probabilities,
    "preference": _preferences,
}


def read_answers(sheet: Sheet, layout: Layout, rows: Ints) -> Answers:
    """Where the answers are numbers, one that `if_skip` names counts as a blank."""
    if skips := {word for word, meaning in layout.answers.items() if meaning == UNANSWERED}:
        for name in layout.all_of(*SCORES, *WINS, *PROBABILITIES, "preference"):
            sheet.columns[name] = ["" if folded(at) in skips else at for at in sheet.columns[name]]
    return READERS[layout.kind](sheet, layout, rows)


def are_yes(sheet: Sheet, name: str, rows: Ints) -> NDArray[np.bool_]:
    firsts, codes = distinct_cells(sheet.cells_at(name, rows))
    words = [folded(cell) for cell in sheet.cells_at(name, rows[firsts])]
    for row, word in zip(rows[firsts], words, strict=True):
        if word not in (*YES, *NO) and not is_blank(word):
            raise InputError(f"{sheet.where(row)}: {word!r} in column {name!r} is not yes or no.")
    return np.array([word in YES for word in words], bool)[codes]


def _signs(lead: Floats) -> Ints:
    return np.where(np.isnan(lead), UNANSWERED, np.sign(lead)).astype(np.int64)


def _soft_votes(chance: Floats) -> Answers:
    """From the first item's chance. If that is always 0, 0.5 or 1, they are ordinary votes."""
    chance = chance.round(12)  # So that p and 1 - p give the same vote.
    is_plain = (np.isin(chance, (0, 0.5, 1)) | np.isnan(chance)).all()
    return Answers(_signs(chance - 0.5), probability=None if is_plain else chance)


def _numbers_from(sheet: Sheet, name: str, rows: Ints, low: int, high: int) -> Floats:
    values = numbers_in(sheet, name)[rows]
    if (is_bad := (values < low) | (values > high)).any():
        row = rows[is_bad.argmax()]
        raise InputError(
            f"{sheet.where(row)}: {sheet.columns[name][row]!r} in column {name!r} is not from "
            f"{low} to {high}. In {sheet.option('vote_columns')}, first_probability and "
            "second_probability take a number from 0 to 1, or a percentage with its sign; and "
            "preference takes one from 1 to 2."
        )
    return values


def _strength_column(sheet: Sheet, layout: Layout, rows: Ints, outcome: Ints) -> Floats | None:
    """A column that only has the name may be about something else, such as a cheese's strength."""
    try:
        return read_strengths(sheet, layout.columns["strength"], rows.tolist(), outcome)
    except InputError as error:
        if "strength" in layout.stated_roles:
            raise
        sheet.notes.append(f"Strengths of preference are not used. {error}")
        return None
