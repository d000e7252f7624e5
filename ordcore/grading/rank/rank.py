"""Rank items by their votes alone, and say how far the ranks would hold with other votes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows, occurring
from ordcore.core.randomness import stream
from ordcore.data.votes import Comparisons
from ordcore.grading.rank.raters import rater_table
from ordcore.grading.rank.reading import VotedItems
from ordcore.grading.rank.scores import Scores, fit_scores
from ordcore.grading.rows import Rows, ranks_within
from ordcore.models.merged_votes import MergedVotes

# The draws from which the ranges of ranks come: fewer where there are very many items.
MOST_DRAWS, FEWEST_DRAWS, DRAWN_SCORES = 2000, 400, 2_000_000


@dataclass
class Ranking:
    voted: VotedItems
    scores: Scores
    # For each item of `scores`: its standard error; and its rank, its best and its worst.
    errors: Floats
    ranks: Ints
    separation: float

    @cached_property
    def split_half(self) -> float:
        return split_half_reliability(self.scores)

    @property
    def order(self) -> Ints:
        """The items of `scores`, from the best of the largest connected set."""
        return np.lexsort([self.ranks[:, 0], self.scores.component])

    @property
    def mean_side_bias(self) -> float | None:
        """In logits, for the first side. None if no bias was removed."""
        if (sides := self.scores.merged.sides) is None:
            return None
        weight = self.scores.merged.duels.weight * np.abs(sides.side)
        return float(np.average(self.scores.fit.biases[sides.rater], weights=weight))

    @cached_property
    def rater_rows(self) -> Rows:
        with progress.stage("Judging the raters"):
            return rater_table(self.scores)

    @cached_property
    def rows(self) -> Rows:
        """Items with no votes come last, with blanks."""
        items, votes, order = self.voted.items, self.voted.votes, self.order
        ranked = self.scores.merged.rows[order]
        rows = np.append(ranked, np.setdiff1d(np.arange(len(items.ids)), ranked))

        def padded(values: Any) -> list[Any]:
            return [*values[order].tolist(), *[None] * (len(rows) - len(ranked))]

        columns: dict[str, Any] = {
            "id": [items.written_ids[row] for row in rows],
            "rank": padded(self.ranks[:, 0]),
            "score": padded(self.scores.fit.strengths),
            "se": padded(self.errors),
            "rank_low": padded(self.ranks[:, 1]),
            "rank_high": padded(self.ranks[:, 2]),
            "votes": _votes_on_each(votes, len(items.ids))[rows],
            "component": padded(self.scores.component + 1),
        }
        header, cells = list(columns), list(columns.values())
        if items.group_column is not None:
            header.append(items.group_column)
            cells.append([items.written_groups[row] for row in rows])
        return Rows.of_columns(header, cells)


def rank(voted: VotedItems) -> Ranking:
    scores = fit_scores(voted.votes)
    strengths, component = scores.fit.strengths, scores.component
    posterior = scores.posterior(
        int(np.clip(DRAWN_SCORES // len(strengths), FEWEST_DRAWS, MOST_DRAWS))
    )
    point = ranks_within(component, strengths.round(6))
    low, high = _ranges_of_ranks(strengths, posterior.draws, component)
    ranks = np.column_stack([point, np.minimum(low, point), np.maximum(high, point)])
    separation = separation_reliability(strengths, posterior.variances)
    return Ranking(voted, scores, np.sqrt(posterior.variances), ranks, separation)


def _ranges_of_ranks(strengths: Floats, errors: Any, component: Ints) -> Ints:
    """The middle 95% of each item's ranks within its component, over draws of the errors."""
    sizes, ranks = np.bincount(component), np.empty(errors.shape, np.int32)
    places = np.arange(len(component)) - np.repeat(sizes.cumsum() - sizes, sizes) + 1
    # One sort by these keys takes the components in turn, and each from its best item.
    keys = component * (1 + np.ptp(strengths) + np.ptp(errors)) - strengths
    for row, error in zip(ranks, errors, strict=True):
        row[np.argsort(keys - error)] = places
    ends = np.quantile(np.arange(len(ranks)), [0.025, 0.975], method="nearest").astype(int)
    return np.sort(ranks.T.copy(), axis=1).T[ends].astype(np.int64)


def _votes_on_each(votes: Comparisons, n_items: int) -> Any:
    """A ranking counts once for each of its items."""
    sides = votes.first, votes.second
    ranking = np.full(len(votes.first), -1) if votes.ranking is None else votes.ranking
    is_ranked = ranking >= 0
    weight = np.where(is_ranked, 0.0, votes.weight)
    count = np.bincount(sides[0], weight, n_items) + np.bincount(sides[1], weight, n_items)
    item = np.concatenate([side[is_ranked] for side in sides])
    once = distinct_rows([item, np.tile(ranking[is_ranked], 2)]).firsts
    count += np.bincount(item[once], minlength=n_items)
    return count.astype(np.int64) if (count == count.round()).all() else count


N_SPLITS, MIN_ITEMS = 9, 4


def separation_reliability(scores: Floats, variances: Floats) -> float:
    """The share of the true scores' variance that the estimates account for."""
    return float(np.mean(scores**2) / np.mean(scores**2 + variances))


def split_half_reliability(scores: Scores) -> float:
    """The median correlation of scores from two halves of the votes, stepped up to all of them.

    The step is Spearman and Brown's. It is NaN if too few items have votes in both halves.
    """
    rng, duels, found = stream("halves"), scores.merged.duels, []
    n_items = len(scores.component)
    with progress.steps("Halving the votes", range(N_SPLITS)) as each_split:
        for _ in each_split:
            share = _share_in_one_half(scores.merged, rng)
            parts = share, 1 - share
            one, other = (
                occurring(n_items, duels.first[p > 0], duels.second[p > 0]) for p in parts
            )
            in_both = np.intersect1d(one, other, assume_unique=True)
            halves = np.array([scores.refit(part).strengths[in_both] for part in parts])
            if len(in_both) >= MIN_ITEMS and halves.std(axis=1).min() > 1e-9:
                found.append(max(np.corrcoef(halves)[0, 1], 0.0))
    return float(2 * np.median(found) / (1 + np.median(found))) if found else np.nan


def _share_in_one_half(merged: MergedVotes, rng: np.random.Generator) -> Floats:
    """Of each duel. A count is split vote by vote, and a ranking stays whole."""
    count = np.maximum(merged.duels.weight.round(), 1).astype(np.int64)
    _, firsts, ranking = np.unique(merged.ranking, return_index=True, return_inverse=True)
    of_rankings = (rng.random(len(count)) < 0.5)[firsts[ranking]]
    return np.where(merged.ranking >= 0, of_rankings, rng.binomial(count, 0.5) / count)
