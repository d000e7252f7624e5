"""One ranking of items: their scores and errors, the ranges of their ranks, and their leads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows, occurring, totals
from ordcore.core.errors import InputError
from ordcore.core.normal import Z
from ordcore.data.votes import Comparisons
from ordcore.grading.rank.reliability import separation_reliability, split_half_reliability
from ordcore.grading.rows import ranks_within, whole_if_possible
from ordcore.inputs.anchors import Anchors
from ordcore.latent.fit_votes import MIN_RATERS, fit_votes
from ordcore.latent.identification import controls_of_items
from ordcore.latent.merged_votes import merge_votes
from ordcore.latent.model import VoteModel
from ordcore.latent.posterior import Posterior
from ordcore.solvers.paired.answers import PROBIT_SCALE

# The draws from which the ranges of ranks come: fewer where there are very many items.
MOST_DRAWS, FEWEST_DRAWS, DRAWN_SCORES = 2000, 256, 1_024_000
# With more pairs than this, only neighbours in the ranking are listed.
MAX_PAIRS = 200_000
LEVEL = 0.05
BASELINE_RATING, POINTS_PER_LOGIT = 1000.0, 400 / np.log(10)


@dataclass
class Board:
    # The value of the column that the boards go by, or None for a board of all the votes.
    value: str | None
    votes: Comparisons
    model: VoteModel
    # Whether as many raters oppose the others as agree with them, so that all count alike.
    is_split: bool
    # The standard error that came with each anchor's score. Any other item has 0.
    anchor_errors: Floats

    @classmethod
    def fit(cls, value: str | None, votes: Comparisons, anchors: Anchors | None) -> "Board":
        merged = merge_votes(votes)
        assert merged is not None
        fixed = None if anchors is None else anchors.scores[merged.rows]
        errors = np.zeros(merged.n_items) if anchors is None else anchors.errors[merged.rows]
        can_judge = (
            len(occurring(len(merged.raters), merged.rater[~merged.votes.is_of_proxy]))
            >= MIN_RATERS
        )
        model = fit_votes(merged, anchors=fixed, judges_raters=can_judge)
        slopes = model.fit.slopes
        if is_split := slopes.majority() < 0.5 and slopes.values.min() < -0.5:
            model = fit_votes(merged, anchors=fixed, judges_raters=False)
        if not all(fit.is_settled for fit in model.fits):
            raise InputError(
                "The fit to the votes did not settle, so its scores and errors would be arbitrary. "
                "That takes very many votes on each pair that never contradict each other. If a "
                "column of counts has no real counts, add --vote-columns count=none."
            )
        return cls(value, votes, model, bool(is_split), errors)

    @cached_property
    def posterior(self) -> Posterior:
        if not self.anchor_errors.any():
            return self._given_anchors
        is_linked = self._is_free & (self.model.component == 0)
        return self._given_anchors.with_anchors(self.anchor_errors, ~self._is_free, is_linked)

    @cached_property
    def _given_anchors(self) -> Posterior:
        n_draws = np.clip(DRAWN_SCORES // self.model.merged.n_items, FEWEST_DRAWS, MOST_DRAWS)
        return self.model.posterior(int(n_draws))

    @cached_property
    def errors(self) -> Floats:
        scores = self.model.scores
        of_scale = self.model.scale_error * (scores - scores.mean())
        return np.where(
            self._is_free, np.sqrt(self.posterior.variances + of_scale**2), self.anchor_errors
        )

    @cached_property
    def ranks(self) -> Ints:
        """For each item: its rank, its best and its worst."""
        scores, component = self.model.scores, self.model.component
        point = ranks_within(component, scores.round(12))
        low, high = _ranges_of_ranks(scores, self.posterior.draws, component)
        return np.column_stack([point, np.minimum(low, point), np.maximum(high, point)])

    @cached_property
    def order(self) -> Ints:
        """The items, from the best of the first set."""
        return np.lexsort([self.ranks[:, 0], self.model.component])

    @property
    def separation(self) -> float:
        if not self._is_free.any():
            return np.nan
        free = self._is_free
        return separation_reliability(self.model.scores[free], self._given_anchors.variances[free])

    @cached_property
    def split_half(self) -> float:
        return split_half_reliability(self.model)

    def columns(self) -> dict[str, Any]:
        """Those of the table, in the order of the model's items."""
        return {
            "rank": self.ranks[:, 0],
            "score": self.model.scores,
            "se": self.errors,
            "rank_low": self.ranks[:, 1],
            "rank_high": self.ranks[:, 2],
            "votes": whole_if_possible(_votes_on_each(self.model.merged.votes)),
            "component": self.model.component + 1,
        }

    def against(self, baseline: int) -> dict[str, Floats]:
        """Each item's chance of beating one of the table's rows, and the rating that gives it."""
        model, items = self.model, np.arange(self.model.merged.n_items)
        at = int((model.merged.rows == baseline).argmax())
        meets = (model.component == model.component[at]) & (model.merged.rows[at] == baseline)
        lead = np.where(meets, model.scores - model.scores[at], np.nan)
        reach = Z * np.sqrt(self.posterior.of_leads(items, np.full(len(items), at)))
        chances = {
            ending: self.chances(lead + side * reach)
            for ending, side in (("", 0), ("_low", -1), ("_high", 1))
        }
        return {f"chance{ending}": each for ending, each in chances.items()} | {
            f"rating{ending}": BASELINE_RATING
            + POINTS_PER_LOGIT * logit(each.clip(1e-12, 1 - 1e-12))
            for ending, each in chances.items()
        }

    def chances(self, leads: Floats) -> Floats:
        """With a typical rater and any prompt, and no side or control. A tie is half a win."""
        fit = self.model.fit
        scale = (1 + 2 * PROBIT_SCALE * fit.prompt_variance()[0]) ** -0.5
        margin = fit.cuts.typical()[0][:1].sum()
        return np.asarray(expit(scale * (leads - margin)) + expit(scale * (leads + margin))) / 2

    @cached_property
    def pairs(self) -> dict[str, Any]:
        """Pairs of items that meet, the better first. Significance is by Bonferroni's method."""
        order, component = self.order, self.model.component
        sizes = np.bincount(component)
        below = sizes.cumsum()[component[order]] - 1 - np.arange(len(order))
        below = below if self.lists_all_pairs else np.minimum(below, 1)
        upper = np.repeat(np.arange(len(order)), below)
        lower = upper + 1 + np.arange(len(upper)) - (below.cumsum() - below)[upper]
        is_estimated = self._is_free[order[upper]] | self._is_free[order[lower]]
        return self.compare(order[upper[is_estimated]], order[lower[is_estimated]])

    def compare(self, first: Ints, second: Ints) -> dict[str, Any]:
        """The columns of `pairs`, for these pairs of the model's items."""
        lead = self.model.scores[first] - self.model.scores[second]
        error = np.sqrt(self.posterior.of_leads(first, second))
        p = 2 * ndtr(-np.abs(lead) / (error + 1e-12))
        return {
            "first": first,
            "second": second,
            "lead": lead,
            "se": np.hypot(error, self.model.scale_error * lead),
            "chance": self.chances(lead),
            "p": p,
            "significant": p * self._n_pairs < LEVEL,
        }

    @property
    def lists_all_pairs(self) -> bool:
        return self._n_pairs <= MAX_PAIRS

    @property
    def controls_of_items(self) -> list[str]:
        return controls_of_items(self.model.merged)

    @property
    def has_unknown_side(self) -> bool:
        """Whether the votes have sides, but cannot show a bias for one."""
        fit = self.model.fit
        return bool(fit.merged.shown_side.any() and not fit.side.any())

    @property
    def unlinked_cohorts(self) -> list[str]:
        """Those that were stated, and whose items meet no other's."""
        merged = self.model.merged
        if merged.votes.cohorts is None or len(merged.cohorts) == 1:
            return []
        cohort, component = np.unique([merged.cohort, self.model.component], axis=1)
        linked = cohort[np.bincount(component)[component] > 1]
        return [name for at, name in enumerate(merged.cohorts) if at not in linked]

    @property
    def repeating_raters(self) -> Ints:
        """Those whose votes lose a tenth of their weight, or more, for being repeats."""
        fit = self.model.fit
        assert fit.repeats is not None
        weight = fit.merged.votes.weight
        whole, counted = (
            np.bincount(fit.merged.rater, w) for w in (weight, weight * fit.repeats.factors)
        )
        return np.flatnonzero(counted < 0.9 * whole)

    @property
    def _n_pairs(self) -> int:
        sizes = np.bincount(self.model.component)
        return int((sizes * (sizes - 1) // 2).sum())

    @property
    def _is_free(self) -> Any:
        return np.isnan(self.model.fit.items.anchors)


def _ranges_of_ranks(scores: Floats, errors: Any, component: Ints) -> Ints:
    """The middle 95% of each item's ranks within its component, over draws of the errors."""
    sizes, ranks = np.bincount(component), np.empty(errors.shape, np.int32)
    places = np.arange(len(component)) - np.repeat(sizes.cumsum() - sizes, sizes) + 1
    # One sort by these keys takes the components in turn, and each from its best item.
    keys = component * (1 + np.ptp(scores) + np.ptp(errors)) - scores
    for row, error in zip(ranks, errors, strict=True):
        row[np.argsort(keys - error)] = places
    ends = np.quantile(np.arange(len(ranks)), [0.025, 0.975], method="nearest").astype(int)
    return np.sort(ranks.T.copy(), axis=1).T[ends].astype(np.int64)


def _votes_on_each(votes: Comparisons) -> Floats:
    """A ranking counts once for each of its items."""
    n_items, counts = len(votes.items), votes.counts()
    if votes.ranking is None:
        return totals(votes.first, counts, n_items) + totals(votes.second, counts, n_items)
    item = np.append(votes.first, votes.second)
    ballot = np.where(votes.ranking >= 0, votes.ranking, -1 - np.arange(len(counts)))
    once = distinct_rows([item, np.tile(ballot, 2)]).firsts
    return totals(item[once], np.tile(counts, 2)[once], n_items)
