"""The votes as arrays for the model: equal votes merged, in an order that is not the files'."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows
from ordcore.data.names import as_keys, numbered
from ordcore.data.votes import SHOWN, WINNER_FIRST, Comparisons

# Finer strengths of preference, such as a slider's, are cut into this many levels.
MAX_STRENGTHS = 5
SEVERAL_FILES = "the shared items"
# Fewer items than this that are in one file alone, such as the model that it tests, are no cohort.
MIN_OWN_ITEMS = 3


@dataclass
class MergedVotes:
    # A row for each set of equal votes, with their total weight, and with the winner first. The
    # items are those that have a vote, sorted by features and id.
    votes: Comparisons
    # The row that each of those items had in the whole table.
    rows: Ints
    # 0 for a tie, and from 1 for ever stronger preferences.
    level: Ints
    # Numbers the sets of answers that raters could choose from, which may differ between files.
    scale: Ints
    # 1 if the winner was listed first, -1 if it was second, 0 if the file always lists it first.
    side: Floats
    # The raters' names, of which "" stands for none; and for each row an index into them.
    raters: list[str]
    rater: Ints
    # The same for each item's cohort. Unless `votes.cohorts` states them, they are the files.
    cohorts: list[str]
    cohort: Ints

    @property
    def n_items(self) -> int:
        return len(self.rows)

    @cached_property
    def ids(self) -> NDArray[np.str_] | None:
        return None if self.votes.ids is None else as_keys(self.votes.ids)

    @cached_property
    def shown_side(self) -> Floats:
        """As `side`, where the order is known to be the one that the rater saw; and else 0."""
        return self.side * (self.votes.side == SHOWN)

    @cached_property
    def won(self) -> Floats:
        """The first item's share of a win. A tie is half a win."""
        stated, plain = self.votes.probability, 0.5 + 0.5 * self.votes.outcome
        return plain if stated is None else np.where(np.isnan(stated), plain, stated)

    def as_shares(self) -> Self:
        """With each answer as a probability. A slight preference is little more than a tie."""
        strength = self.level / max(self.level.max(), 1)
        if self.votes.probability is not None:
            strength[~np.isnan(self.votes.probability)] = 1.0
        return replace(
            self, votes=self.votes.changed(probability=0.5 + (self.won - 0.5) * strength)
        )

    def where(self, kept: NDArray[np.bool_]) -> Self:
        """Some of the votes, on the same items and with the same lists of names."""
        arrays: Any = {name: vars(self)[name][kept] for name in ("level", "scale", "side", "rater")}
        return replace(self, votes=self.votes.where(kept), **arrays)

    def without_cohorts(self) -> Self:
        return replace(self, cohorts=[""], cohort=0 * self.cohort)


def merge_votes(votes: Comparisons) -> MergedVotes | None:
    """None if no vote counts."""
    votes = votes.with_identities()
    votes = votes.where((votes.weight > 0) & (votes.first != votes.second))
    if not len(votes.first):
        return None
    rows = votes.compared()
    names = [] if votes.ids is None else [as_keys(votes.ids[rows])]
    rows = rows[np.lexsort([rows, *names, *votes.items[rows].T])]
    votes, nobody = votes.among(rows), np.zeros(len(votes.first), np.int64)
    raters, rater = ([""], nobody) if votes.rater is None else numbered(votes.rater)
    files, file = [""], nobody
    if votes.file is not None and votes.file[0] != votes.file[-1]:
        files, file = numbered(votes.file)
    cohorts = _cohorts(votes, files, file)
    votes, level = votes.changed(file=None, line=None, extra={}), _levels(votes)
    scale = _scales(level, file) if len(files) > 1 else nobody
    # A tie has no winner, so the item of the lower row comes first.
    is_turned = votes.outcome < 0
    if not votes.outcome.all():
        is_turned |= (votes.outcome == 0) & (votes.first > votes.second)
    side = (1 - 2 * is_turned.view(np.int8)) * (votes.side != WINNER_FIRST)
    votes = votes.turned(is_turned)
    if votes.controls is None:  # Votes are hardly ever equal in those.
        keys = [votes.first, votes.second, rater, level, scale, votes.side == SHOWN, side]
        keys += [each for each in (votes.cluster, votes.ranking) if each is not None]
        if votes.probability is not None:
            keys.append(np.unique(votes.probability, return_inverse=True)[1])
        kept, row = distinct_rows(keys)
        votes = votes.where(kept).changed(weight=np.bincount(row, votes.weight))
        level, scale, side, rater = level[kept], scale[kept], side[kept], rater[kept]
    return MergedVotes(votes, rows, level, scale, side.astype(float), raters, rater, *cohorts)


def _levels(votes: Comparisons) -> Ints:
    level, is_decided = np.abs(votes.outcome), votes.outcome != 0
    if votes.strength is None or not is_decided.any():
        return level
    strength, weight = votes.strength[is_decided], votes.weight[is_decided]
    tops = np.unique(strength)
    if len(tops) > MAX_STRENGTHS:
        shares = np.arange(1, MAX_STRENGTHS + 1) / MAX_STRENGTHS
        tops = np.unique(np.quantile(strength, shares, weights=weight, method="inverted_cdf"))
    level[is_decided] = 1 + tops[:-1].searchsorted(strength)
    return level


def _scales(level: Ints, file: Ints) -> Ints:
    """Files that have the same levels share a scale."""
    is_used = np.zeros((file.max() + 1, level.max() + 1), bool)
    is_used[file, level] = True
    return np.asarray(np.unique(is_used, axis=0, return_inverse=True)[1][file])


def _cohorts(votes: Comparisons, files: list[str], file: Ints) -> tuple[list[str], Ints]:
    """The items that link files are a cohort of their own, so the files' order has no effect."""
    if votes.cohorts is not None:
        return numbered(votes.cohorts)
    if len(files) == 1:
        return [""], np.zeros(len(votes.items), np.int64)
    lowest, highest = np.full(len(votes.items), len(files)), np.full(len(votes.items), -1)
    for item in (votes.first, votes.second):
        np.minimum.at(lowest, item, file)
        np.maximum.at(highest, item, file)
    home = np.where(lowest == highest, lowest, len(files))
    is_lone = (np.bincount(home)[home] < MIN_OWN_ITEMS) & (lowest == highest)
    used, cohort = np.unique(np.where(is_lone, len(files), home), return_inverse=True)
    names = [*files, "the other items" if is_lone.any() else SEVERAL_FILES]
    return [names[at] for at in used], cohort
