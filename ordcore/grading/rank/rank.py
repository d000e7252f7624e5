"""Rank items by their votes alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows, occurring
from ordcore.core.errors import listing
from ordcore.core.randomness import stream
from ordcore.grading.rank.poll import Poll
from ordcore.grading.rank.raters import GUESSES, REVERSED, SIDED, rater_table
from ordcore.grading.rank.scores import Contests, Scores, fit_scores
from ordcore.grading.rows import Rows, ranks_within
from ordcore.inputs.votes.all_files import Votes, rater_spellings

# The draws from which the ranges of ranks come: fewer where there are very many items.
MOST_DRAWS, FEWEST_DRAWS, DRAWN_SCORES = 2000, 400, 2_000_000


@dataclass
class Ranking:
    poll: Poll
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

    @cached_property
    def rater_rows(self) -> Rows:
        with progress.stage("Judging the raters"):
            return rater_table(self.scores, rater_spellings(self.poll.files))

    @cached_property
    def rows(self) -> Rows:
        """Items with no votes come last, with blanks."""
        roster, votes, order = self.poll.roster, self.poll.votes, self.order
        ranked = self.scores.contests.items[order]
        rows = np.append(ranked, np.setdiff1d(np.arange(len(roster.ids)), ranked))

        def padded(values: Any) -> list[Any]:
            return [*values[order].tolist(), *[None] * (len(rows) - len(ranked))]

        columns: dict[str, Any] = {
            "id": [roster.written_ids[row] for row in rows],
            "rank": padded(self.ranks[:, 0]),
            "score": padded(self.scores.fit.strengths),
            "se": padded(self.errors),
            "rank_low": padded(self.ranks[:, 1]),
            "rank_high": padded(self.ranks[:, 2]),
            "votes": _votes_on_each(votes, len(roster.ids))[rows],
            "component": padded(self.scores.component + 1),
        }
        header, cells = list(columns), list(columns.values())
        if roster.group_column is not None:
            header.append(roster.group_column)
            cells.append([roster.written_groups[row] for row in rows])
        return Rows.of_columns(header, cells)

    def findings(self) -> list[str]:
        n_items, n_ranked = len(self.poll.roster.ids), len(self.errors)
        halves = "unknown" if np.isnan(self.split_half) else f"{self.split_half:.2f}"
        lines = [
            f"Ranked {n_ranked:,} items. Separation reliability {self.separation:.2f}; "
            f"split-half reliability {halves}."
        ]
        if not min(self.separation, self.split_half) >= 0.7:
            lines.append("With either below 0.7, a ranking is rough. More votes would firm it up.")
        if n_ranked < n_items:
            lines.append(f"{n_items - n_ranked:,} items have no votes, and so no rank.")
        return lines + self._on_components() + self._on_raters()

    def _on_components(self) -> list[str]:
        component, ids = self.scores.component, self.poll.roster.ids
        if not component.any():
            return []
        firsts = self.scores.contests.items[np.unique(component, return_index=True)[1]]
        sets = [
            f"{size:,} with {ids[row]!r}"
            for size, row in zip(np.bincount(component), firsts, strict=True)
        ]
        return [
            f"The items fall into {len(sets):,} groups that never meet ({listing(sets, 5)}). Ranks "
            "and scores hold only within a group; the column `component` numbers them."
        ]

    def _on_raters(self) -> list[str]:
        lines, rows = [], self.rater_rows
        names, flags = np.array(rows.column("rater"), object), np.array(rows.column("flag"))
        names[names == ""] = "(unnamed)"
        drop = "Their votes count like any others; --drop-rater NAME leaves them out."
        sided = (
            ""
            if self.scores.contests.sides
            else "If those are the sides shown, --sided removes it."
        )
        for flag, advice in ((GUESSES, drop), (REVERSED, drop), (SIDED, sided)):
            if flag in flags:
                lines.append(
                    f"Flagged as '{flag}': {listing(names[flags == flag])}. {advice}".strip()
                )
        if (sides := self.scores.contests.sides) is not None:
            weight = self.scores.contests.duels.weight * np.abs(sides.side)
            bias = np.average(self.scores.fit.biases[sides.rater], weights=weight)
            lines.append(f"Mean bias for the first side, now removed: {bias:+.2f} logits.")
        return lines


def rank(poll: Poll) -> Ranking:
    scores = fit_scores(poll.votes, poll.roster.ids)
    strengths, component = scores.fit.strengths, scores.component
    doubt = scores.doubt(int(np.clip(DRAWN_SCORES // len(strengths), FEWEST_DRAWS, MOST_DRAWS)))
    point = ranks_within(component, strengths.round(6))
    low, high = _ranges_of_ranks(strengths, doubt.draws, component)
    ranks = np.column_stack([point, np.minimum(low, point), np.maximum(high, point)])
    separation = separation_reliability(strengths, doubt.variances)
    return Ranking(poll, scores, np.sqrt(doubt.variances), ranks, separation)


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


def _votes_on_each(votes: Votes, n_items: int) -> Any:
    """A ranking counts once for each of its items."""
    sides, is_ranked = (votes.first, votes.second), votes.ranking >= 0
    weight = np.where(is_ranked, 0.0, votes.weight)
    count = np.bincount(sides[0], weight, n_items) + np.bincount(sides[1], weight, n_items)
    item = np.concatenate([side[is_ranked] for side in sides])
    once = distinct_rows([item, np.tile(votes.ranking[is_ranked], 2)]).firsts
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
    rng, duels, found = stream("halves"), scores.contests.duels, []
    n_items = len(scores.component)
    with progress.steps("Halving the votes", range(N_SPLITS)) as each_split:
        for _ in each_split:
            share = _share_in_one_half(scores.contests, rng)
            parts = share, 1 - share
            one, other = (
                occurring(n_items, duels.first[p > 0], duels.second[p > 0]) for p in parts
            )
            in_both = np.intersect1d(one, other, assume_unique=True)
            halves = np.array([scores.refit(part).strengths[in_both] for part in parts])
            if len(in_both) >= MIN_ITEMS and halves.std(axis=1).min() > 1e-9:
                found.append(max(np.corrcoef(halves)[0, 1], 0.0))
    return float(2 * np.median(found) / (1 + np.median(found))) if found else np.nan


def _share_in_one_half(contests: Contests, rng: np.random.Generator) -> Floats:
    """Of each duel. A count is split vote by vote, and a ranking stays whole."""
    count = np.maximum(contests.duels.weight.round(), 1).astype(np.int64)
    _, firsts, ranking = np.unique(contests.ranking, return_index=True, return_inverse=True)
    of_rankings = (rng.random(len(count)) < 0.5)[firsts[ranking]]
    return np.where(contests.ranking >= 0, of_rankings, rng.binomial(count, 0.5) / count)
