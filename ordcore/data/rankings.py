"""Rankings and best-worst choices as weighted pairs.

The pairs of one ranking are not independent: an item that a rater overrates wins several at once.
So they share a weight, 2 * pairs / sum((wins - losses)^2), at which the curvature of their
likelihood equals the variance of its slope, as for independent votes. It is 3 / (size + 1) for a
whole ranking.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows
from ordcore.core.errors import InputError

# In a long ranking each item meets only this many others, so that the pairs grow linearly.
MAX_PARTNERS = 32


def break_into_pairs(rankings: Iterable[Any], best_worst: bool) -> dict[str, Any]:
    """The columns of a table of votes. `ranking` numbers the rankings from 0."""
    if isinstance(rankings, str | dict) or hasattr(rankings, "columns"):
        raise InputError("rankings must be a list, in which each ranking is a list of row numbers.")
    parts = []
    for number, ranking in enumerate(rankings):
        rows, place = _rows_and_places(ranking, number)
        if best_worst and place[-1] != len(rows) - 1:
            raise InputError(f"Ranking {number} has a tie, which a best-worst choice cannot have.")
        above, below, weight = _pairs_of_places(len(rows), best_worst)
        outcome = (place[above] != place[below]).astype(np.int64)
        same = np.ones(len(above), np.int64)
        parts.append((rows[above], rows[below], outcome, weight * same, number * same))
    if not parts:
        raise InputError("There are no rankings.")
    columns = map(np.concatenate, zip(*parts, strict=True))
    return dict(zip(("first", "second", "outcome", "weight", "ranking"), columns, strict=True))


def _rows_and_places(ranking: Any, number: int) -> tuple[Any, Ints]:
    """The items in the order listed, and the place of each. Tied items share one."""
    if isinstance(ranking, str | set | dict) or not isinstance(ranking, Iterable):
        raise InputError(f"Ranking {number} is {ranking!r}, and not a list of row numbers.")
    places = [list(each) if isinstance(each, set) else np.atleast_1d(each) for each in ranking]
    rows = np.array([row for each in places for row in each])
    if len(rows) < 2:
        raise InputError(f"Ranking {number} has fewer than two items.")
    if len(np.unique(rows)) < len(rows):
        raise InputError(f"Ranking {number} names an item twice: {rows.tolist()}.")
    return rows, np.repeat(np.arange(len(places)), list(map(len, places)))


@cache
def _pairs_of_places(size: int, best_worst: bool) -> tuple[Ints, Ints, float]:
    if best_worst:
        above = np.append(np.zeros(size - 1, np.int64), np.arange(1, size - 1))
        below = np.append(np.arange(1, size), np.full(size - 2, size - 1))
    elif size <= MAX_PARTNERS + 1:
        above, below = np.triu_indices(size, 1)
    else:
        # Steps round a circle, from the next place to the furthest, so that wins fall with place.
        # They are uneven, or neighbours would have opponents of just the same scores, and tie.
        n_steps = MAX_PARTNERS // 2
        spare = (size - 1) // 2 - n_steps
        shares = (np.arange(n_steps) + np.arange(n_steps) ** 2 * 2**0.5 % 1) / n_steps
        steps = 1 + np.arange(n_steps) + (spare * shares).astype(np.int64)
        places = np.tile(np.arange(size), len(steps))
        above, below = np.sort([places, (places + steps.repeat(size)) % size], axis=0)
    return above, below, float(pair_weights(above, below, np.zeros_like(above))[0])


def pair_weights(above: Ints, below: Ints, ranking: Ints) -> Floats:
    """For each pair, the weight that those of its ranking share. Any may have been left out."""
    firsts, entry = distinct_rows([np.tile(ranking, 2), np.append(above, below)])
    net_wins = np.bincount(entry, np.repeat([1, -1], len(above)))
    squares = np.bincount(np.tile(ranking, 2)[firsts], net_wins**2)
    return np.asarray(2 * np.bincount(ranking)[ranking] / squares[ranking])
