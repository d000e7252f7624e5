"""Check the arrays that a caller gives to `Comparisons`, and turn them into its columns."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import as_numbers, as_weights, require_finite
from ordcore.core.errors import InputError, unknown_name
from ordcore.data.names import as_keys, numbered


def item_table(items: Any) -> Floats:
    """A number of rows gives a table with no columns."""
    if items is None or (isinstance(items, Integral) and int(items) < 2):
        raise InputError(f"items must be a table, or len(X) for the rows of X, not {items!r}.")
    if isinstance(items, Integral):
        return np.empty((int(items), 0))
    table = as_numbers(items, "The table of compared items", 2)
    require_finite(table, "The table of compared items")
    return table


def strengths(values: ArrayLike, outcome: Ints) -> Floats:
    strength = as_weights(values, len(outcome), "strength", "votes")
    if len(bad := np.flatnonzero((strength == 0) != (outcome == 0))):
        raise InputError(
            f"strength is {strength[bad[0]]:g} in row {bad[0]}, where outcome is "
            f"{outcome[bad[0]]}. A tie has the strength 0, and any other vote a positive one."
        )
    return strength


def row_numbers(values: ArrayLike, name: str, n_items: int) -> Ints:
    if np.asarray(values).dtype.kind in "bUS":
        raise InputError(f"{name} must hold row numbers of the items, not text or booleans.")
    numbers = as_numbers(values, name, 1)
    bad = np.flatnonzero(~((numbers >= 0) & (numbers < n_items) & (numbers == np.floor(numbers))))
    if len(bad):
        raise InputError(
            f"{name} is {numbers[bad[0]]:g} in row {bad[0]} of the votes, but the items' rows "
            f"are numbered from 0 to {n_items - 1}."
        )
    return numbers.astype(np.int64)


def outcomes(values: ArrayLike, count: int) -> Ints:
    meaning = "1 (first is above), 0 (a tie) or -1 (second is above)"
    if np.asarray(values).dtype == bool:
        raise InputError(f"outcome is boolean, so False would be read as a tie. Use {meaning}.")
    outcomes = as_numbers(values, "outcome", 1)
    if len(outcomes) != count:
        raise InputError(f"outcome has {len(outcomes)} values for {count} votes.")
    bad = np.flatnonzero(~np.isin(outcomes, (-1, 0, 1)))
    if len(bad):
        raise InputError(f"outcome is {outcomes[bad[0]]:g} in row {bad[0]}. Use {meaning}.")
    return outcomes.astype(np.int64)


def refuse_zeros_for_losses(items: Floats, first: Ints, second: Ints, outcome: Ints) -> None:
    """0 may stand for a loss if it is about half the votes, or if it goes with a better second."""
    is_win = outcome == 1
    if is_win.all() or (outcome < 0).any():
        return
    net_wins = np.bincount(first, is_win, len(items)) - np.bincount(second, is_win, len(items))
    scaled = (items - items[0]) / (items.std(axis=0) + 1e-300)
    qualities = np.array([net_wins, scaled @ (net_wins @ scaled)])
    leads = qualities[:, first[~is_win]] - qualities[:, second[~is_win]]
    # In real ties, each lead is as likely to have either sign.
    is_second_better = (leads.sum(axis=1) < -3.5 * np.linalg.norm(leads, axis=1)).any()
    if is_second_better or (len(outcome) >= 30 and 0.35 < is_win.mean() < 0.65):
        raise InputError(
            f"outcome has only 1 and 0, so {1 - is_win.mean():.0%} of the votes would be ties. "
            "If 0 means that the second item won, use -1. If they are ties, give any one win with "
            "its items swapped, and -1."
        )


def probabilities(values: ArrayLike, count: int) -> Floats:
    chances = _one_for_each_vote(values, "probability", count)
    if len(bad := np.flatnonzero((chances < 0) | (chances > 1))):
        raise InputError(f"probability is {chances[bad[0]]:g} in row {bad[0]}, not from 0 to 1.")
    return chances


def clusters(names: NDArray[Any]) -> Ints:
    """A number for each name, and -1 for a blank."""
    distinct, number = numbered(names)
    return number - ("" in distinct[:1])


def controls(columns: Any, count: int) -> NDArray[Any] | None:
    if not hasattr(columns, "items"):
        raise InputError("controls must be a dict or a DataFrame, with a column for each control.")
    return as_fields(
        {
            str(name): _one_for_each_vote(values, f"The control {name!r}", count)
            for name, values in columns.items()
        }
    )


def as_fields(columns: Mapping[str, Floats]) -> NDArray[Any] | None:
    """A structured array of the columns, or None if there is none."""
    if not columns:
        return None
    table = np.column_stack(list(columns.values())).astype(np.float64, copy=False)
    return table.view([(name, np.float64) for name in columns])[:, 0]


def proxy_rows(proxies: Any, rater: NDArray[Any] | None) -> NDArray[np.bool_]:
    if rater is None:
        raise InputError("proxy names raters, so it needs `rater` too.")
    raters, number = numbered(rater)
    names = as_keys(np.atleast_1d(np.asarray(proxies, object))).tolist()
    for name in (name for name in names if name not in raters):
        raise unknown_name("rater in proxy:", name, raters)
    return np.isin(number, [raters.index(name) for name in names])


def _one_for_each_vote(values: ArrayLike, name: str, count: int) -> Floats:
    numbers = as_numbers(values, name, 1)
    if len(numbers) != count:
        raise InputError(f"{name} has {len(numbers)} values for {count} votes.")
    if len(bad := np.flatnonzero(~np.isfinite(numbers))):
        raise InputError(f"{name} is blank or infinite in row {bad[0]}.")
    return numbers
