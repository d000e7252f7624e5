"""The votes merged into arrays for the solvers, in an order that does not depend on the files'.

A duel is all of one rater's votes on one pair of items: their total weight, and the share won.
A model knows a compared item again by its id.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows
from ordcore.core.errors import listing
from ordcore.data.names import as_keys, as_names, numbered
from ordcore.data.votes import SHOWN, WINNER_FIRST, Comparisons
from ordcore.models.training_set import identities
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.paired.strengths import Sides

Ids = NDArray[np.str_] | None
# A strength of preference at this quantile, or above, counts as a whole win.
FULL_STRENGTH = 0.95


def as_ids(ids: Any, n_rows: int) -> Ids:
    return None if ids is None else as_keys(as_names(ids, n_rows, "ids", "rows"))


class IdIndex:
    """Looks ids up among some others. A blank id is nobody's."""

    def __init__(self, among: Ids) -> None:
        self._place = {
            id: at for at, id in enumerate([] if among is None else among.tolist()) if id
        }

    def __call__(self, ids: NDArray[np.str_]) -> Ints:
        """The place of each, or -1."""
        return np.array([self._place.get(id, -1) for id in ids.tolist()], np.int64)


def warn_unless_linked(ids: Ids, labelled: Ints, votes: Comparisons) -> None:
    """For a fit that uses no features, and so needs labels on some of the compared items."""
    if votes.ids is None or not len(votes.first):
        return
    compared = as_keys(votes.ids)[votes.compared()]
    if ids is None or (IdIndex(compared)(ids[labelled]) < 0).all():
        theirs = "X has no ids" if ids is None else f"X has {listing(ids[labelled].tolist(), 3)}"
        warnings.warn(
            "No labelled item has a vote, so nothing ties the votes to the grades. Do the ids "
            f"match? The votes have {listing(compared.tolist(), 3)}, and {theirs}.",
            stacklevel=4,
        )


@dataclass
class MergedVotes:
    # One vote of each duel, for its rater, ranking and further columns. The items are those that
    # have a vote, sorted by features and id.
    votes: Comparisons
    # The row that each of those items had in the whole table.
    rows: Ints
    duels: Duels
    # The share of each duel's weight that was ties.
    tied: Floats
    # The share won, if a slight preference counts as little more than a tie.
    won_by_strength: Floats
    # The raters' names, of which "" stands for none; and for each duel an index into them.
    raters: list[str]
    rater: Ints
    # 1 if the duel's first item was listed first, -1 if it was second, 0 if there are no sides.
    side: Floats

    @cached_property
    def items(self) -> Floats:
        return with_a_column(self.votes.items)

    @cached_property
    def ids(self) -> Ids:
        return None if self.votes.ids is None else as_keys(self.votes.ids)

    @cached_property
    def places_of(self) -> IdIndex:
        return IdIndex(self.ids)

    @cached_property
    def sides(self) -> Sides | None:
        """Those that are known to have been shown, so that their bias is to be removed."""
        is_shown = self.votes.side == SHOWN
        return Sides(np.where(is_shown, self.side, 0.0), self.rater) if is_shown.any() else None

    @cached_property
    def ranking(self) -> Ints:
        """The number of each duel's ranking, or -1."""
        return np.full(len(self.rater), -1) if self.votes.ranking is None else self.votes.ranking

    @cached_property
    def ballot(self) -> Ints:
        """A number for each duel, shared by those that must be held out together."""
        if self.votes.ranking is None:
            return np.arange(len(self.rater))
        ballots = _ballots(self.votes, self.rater)
        _, leaders, inverse = np.unique(ballots, return_index=True, return_inverse=True)
        return np.asarray(leaders[inverse])


def merge_votes(votes: Comparisons, by_answer: bool = False) -> MergedVotes | None:
    """None if no vote counts.

    With `by_answer`, only votes with the same answer and sides are one duel.
    """
    if votes.ids is None:
        item = identities(votes.items, votes.first, votes.second)
        votes = votes.changed(first=item[votes.first], second=item[votes.second])
    votes = votes.where((votes.weight > 0) & (votes.first != votes.second))
    if not len(votes.first):
        return None
    rows = votes.compared()
    names = [] if votes.ids is None else [as_keys(votes.ids[rows])]
    rows = rows[np.lexsort([rows, *names, *votes.items[rows].T])]
    votes = votes.among(rows)
    raters, rater = [""], np.zeros(len(votes.first), np.int64)
    if votes.rater is not None:
        raters, rater = numbered(votes.rater)
    direction = 2 * (votes.first < votes.second) - 1
    side = direction * (votes.side != WINNER_FIRST)
    lead: Any = direction * votes.outcome
    if votes.strength is not None:
        lead = lead * _margins(votes.strength, votes.weight)
    if by_answer:
        answer = lead if votes.strength is None else np.unique(lead, return_inverse=True)[1]
        merge_keys = [rater, answer, votes.side == SHOWN, side]
        merge_keys += [] if votes.ranking is None else [votes.ranking]
    else:
        merge_keys = [rater, direction * (votes.side == SHOWN)]
        merge_keys += [] if votes.ranking is None else [_ballots(votes, rater)]
    duels, vote, duel = as_duels(votes, merge_keys)

    def mean(values: Any) -> Floats:
        return np.asarray(np.bincount(duel, votes.weight * values) / duels.weight)

    return MergedVotes(
        votes.where(vote),
        rows,
        duels,
        np.zeros(len(vote)) if votes.outcome.all() else mean(votes.outcome == 0),
        duels.won if votes.strength is None else mean(0.5 + 0.5 * lead),
        raters,
        rater[vote],
        side[vote].astype(np.float64),
    )


def as_duels(votes: Comparisons, merge_keys: Sequence[Any] = ()) -> tuple[Duels, Ints, Ints]:
    """One duel for the votes on a pair of items that agree in each of the arrays in `merge_keys`.

    It also gives one vote of each duel, and the duel of each vote.
    """
    first, second = votes.first, votes.second
    pair = np.minimum(first, second), np.maximum(first, second)
    vote, duel = distinct_rows([*pair, *merge_keys])
    total = np.asarray(np.bincount(duel, votes.weight), np.float64)
    share = 0.5 + np.where(first < second, 0.5, -0.5) * votes.outcome
    won = np.bincount(duel, votes.weight * share) / total
    low, high = (side[vote].astype(np.uint32) for side in pair)
    return Duels(low, high, won, total, np.zeros(len(won))), vote, duel


def with_a_column(X: Floats) -> Floats:
    """A table with no columns becomes one of zeros."""
    return X if X.shape[1] else np.zeros((len(X), 1))


def _ballots(votes: Comparisons, rater: Ints) -> Ints:
    """Each ranking is one ballot, and so are one rater's other votes on a pair."""
    assert votes.ranking is not None
    pair = distinct_rows([*np.sort([votes.first, votes.second], axis=0), rater]).codes
    return np.where(votes.ranking >= 0, votes.ranking, votes.ranking.max() + 1 + pair)


def _margins(strength: Floats, weight: Floats) -> Floats:
    """Each strength as a share of a whole win."""
    decided = strength > 0
    if not decided.any():
        return strength
    full = np.quantile(
        strength[decided], FULL_STRENGTH, weights=weight[decided], method="inverted_cdf"
    )
    return np.asarray(np.minimum(strength / full, 1.0))
