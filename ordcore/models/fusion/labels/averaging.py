"""Fit many cumulative-link models to the labels, and average them by their evidence.

    score = trust * one of the votes' scores + a correction from the features + the group's level

The models differ in their priors: which score they use and how far they trust it, from not at all;
whether the correction is absent, linear or smooth; and whether groups have levels of their own.
So votes that judge something else get no weight.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from ordcore.core.arrays import Floats, Ints
from ordcore.latent.marks import MarkFitter, Posterior
from ordcore.models.fusion.grade_model import PROBIT_SCALE, GradeModel
from ordcore.solvers.solution import Solution

# The prior mean and spread of the trust in the votes' score, and the prior odds of that much
# against none. Careless voters flatten the votes' logits, so a trust well above 1 can be right.
TRUSTS = ((0.3, 0.3, 1.0), (1.0, 0.4, 3.0), (2.5, 1.0, 1.5), (6.0, 2.5, 1.0))
TRUST_IN_LABELS_SCORE = TRUSTS[1]
# The prior spreads, in logits, of the linear and the smooth correction. A model that trusts no
# score may need the large ones too.
CORRECTIONS = ((0.0, 0.0), (1.5, 1.5), (0.7, 0.3), (2.0, 0.0), (5.0, 0.0))
LARGE_CORRECTIONS = ((4.0, 4.0), (12.0, 4.0), (10.0, 12.0))
# Votes that are trusted are as likely to need no correction as to need any of the four.
VOTES_SUFFICE = 4.0
# The prior spread of the groups' levels, and its odds. Each grouping has a spread of its own.
GROUP_SPREADS = ((0.0, 1.0), (1.5, 0.5), (5.0, 0.25))
# Every trust is tried with the first two corrections, and only those have group levels. After
# them, a trust that is this far behind in log evidence is given up.
N_FIRST, MAX_DEFICIT = 2, 10.0
# Models with less than this share of the best one's probability are dropped.
NEGLIGIBLE = 0.003


class Columns(NamedTuple):
    """How many features there are of each kind, in their order."""

    vote_scores: int
    label_scores: int
    linear: int
    smooth: int
    # For each grouping that has levels.
    groups: list[int]

    @property
    def n_scores(self) -> int:
        return self.vote_scores + self.label_scores


class Design(NamedTuple):
    features: Floats
    columns: Columns
    # For each row, the weight of its labels of each grade.
    counts: Floats
    # The variance of each row's own strength; and whether the row has none, being a new item.
    variances: Floats
    is_new: Floats
    # For each row and score, the further variance of an item with few votes or none.
    extra_variances: Floats
    # Each score's spread over all items.
    score_spreads: Floats
    # The prior odds that the votes run against the grades.
    reversed_odds: float

    def of_rows(self, rows: Any) -> "Design":
        names = ("features", "counts", "variances", "is_new", "extra_variances")
        return self._replace(**{name: getattr(self, name)[rows] for name in names})


@dataclass(eq=False)
class Trust:
    """The prior of the scores' coefficients. A spread of 0 leaves a score out."""

    means: Floats
    spreads: Floats
    odds: float

    @cached_property
    def used(self) -> Ints:
        return np.flatnonzero(self.spreads)

    @cached_property
    def is_weak(self) -> bool:
        """Whether the correction must do most of the work."""
        return bool(np.abs(self.means).sum() < 0.5)


class Reduced(NamedTuple):
    """A correction's features, in no more dimensions than there are labelled rows."""

    rows: Floats
    # From the coefficients of `rows`, which are standard normal, to those of the features.
    axes: Floats
    spreads: Floats


class Fit(NamedTuple):
    log_weight: float
    trust: Trust
    correction: Reduced
    prior_scale: float
    posterior: Posterior


class Average(NamedTuple):
    model: GradeModel
    log_evidence: float
    # The solution of the most probable model.
    solution: Solution


class Trusted(NamedTuple):
    """What one trust gives every model that has it."""

    # For each label: the scores that are used, and the variance of their sum.
    rows: Floats
    variances: Floats
    # The variance of that sum over all items.
    size: float


class Fitter:
    """Fits one model after another to the same labels."""

    def __init__(self, data: Design, tol: float) -> None:
        self._data, self._tol = data, tol
        self._row, position = np.nonzero(data.counts)
        self._marks = MarkFitter(position, data.counts[self._row, position], data.counts.shape[1])
        self._is_new, self._trusted = data.is_new[self._row], dict[Trust, Trusted]()

    def correction(self, linear: float, smooth: float, levels: list[float]) -> Reduced:
        """With these prior spreads. It has a row for each label."""
        columns = self._data.columns
        spreads = np.repeat(
            [linear, smooth, *levels], [columns.linear, columns.smooth, *columns.groups]
        )
        used = np.flatnonzero(spreads)
        rows = self._data.features[:, columns.n_scores + used] * spreads[used]
        directions = np.linalg.qr(rows.T)[0] if len(rows) < len(used) else np.eye(len(used))
        axes = np.zeros((len(spreads), directions.shape[1]))
        axes[used] = spreads[used, None] * directions
        return Reduced((rows @ directions)[self._row], axes, spreads)

    def fit(
        self, trust: Trust, correction: Reduced, size: float, levels: float, odds: float
    ) -> Fit:
        """`size` is the correction's prior variance, and `levels` that of an item's groups' levels.

        `odds` are the prior odds of the latter.
        """
        trusted, used = self._of_trust(trust), trust.used
        scale = (1 + PROBIT_SCALE * (trusted.variances + self._is_new * levels)) ** -0.5
        prior_scale = (1 + PROBIT_SCALE * (trusted.size + size + levels)) ** -0.5
        rows = np.concatenate([trusted.rows, correction.rows], 1)
        means, spreads = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
        means[: len(used)], spreads[: len(used)] = trust.means[used], trust.spreads[used]
        posterior = self._marks.fit(rows, scale, means, spreads, prior_scale, self._tol)
        log_weight = posterior.log_evidence + math.log(trust.odds * odds)
        return Fit(log_weight, trust, correction, prior_scale, posterior)

    def _of_trust(self, trust: Trust) -> Trusted:
        if trust not in self._trusted:
            data, squares = self._data, trust.means**2
            self._trusted[trust] = Trusted(
                data.features[:, trust.used][self._row],
                (data.variances + data.extra_variances @ squares)[self._row],
                float(squares @ data.score_spreads**2),
            )
        return self._trusted[trust]


def average_models(data: Design, corrects: bool, tol: float) -> Average:
    trusts, log_weights, total_odds = list(_trusts(data)), [], 0.0
    # The best log weight of each trust, and of all.
    best, top = [-np.inf] * len(trusts), -np.inf
    fitter, kept = Fitter(data, tol), list[Fit]()
    corrections = (
        CORRECTIONS + LARGE_CORRECTIONS if corrects and data.columns.linear else CORRECTIONS[:1]
    )
    for number, (linear, smooth) in enumerate(corrections):
        choices = GROUP_SPREADS if number < N_FIRST else GROUP_SPREADS[:1]
        for chosen in product(choices, repeat=len(data.columns.groups)):
            spreads = [spread for spread, _ in chosen]
            of_groups = math.prod(odds for _, odds in chosen)
            correction = fitter.correction(linear, smooth, spreads)
            levels = sum(spread**2 for spread in spreads)
            for at, trust in enumerate(trusts):
                if (linear, smooth) in LARGE_CORRECTIONS and not trust.is_weak:
                    continue
                relies_on_votes = number == 0 and trust.means[: data.columns.vote_scores].any()
                odds = of_groups * (VOTES_SUFFICE if relies_on_votes else 1.0)
                total_odds += odds * trust.odds
                if number >= N_FIRST and not trust.is_weak and best[at] < top - MAX_DEFICIT:
                    continue
                fit = fitter.fit(trust, correction, linear**2 + smooth**2, levels, odds)
                log_weights.append(fit.log_weight)
                best[at], top = max(best[at], fit.log_weight), max(top, fit.log_weight)
                kept.append(fit)
            least = top + math.log(NEGLIGIBLE)
            kept = [each for each in kept if each.log_weight >= least]
    kept.sort(key=lambda fit: -fit.log_weight)
    log_evidence = logsumexp(log_weights) - np.log(total_odds)
    return Average(_pooled(kept), float(log_evidence), kept[0].posterior.solution)


def _trusts(data: Design) -> Iterator[Trust]:
    n_votes, n_scores = data.columns.vote_scores, data.columns.n_scores
    position = data.counts @ np.arange(data.counts.shape[1])
    weight, unit = data.counts.sum(axis=1), np.eye(n_scores)
    trend = (position - weight * position.sum() / weight.sum()) @ data.features[:, :n_votes]
    none = Trust(np.zeros(n_scores), np.zeros(n_scores), 1.0)
    of_votes, of_labels = [none], [none]
    for score, (mean, spread, odds) in product(range(n_votes), TRUSTS):
        of_votes.append(Trust(mean * unit[score], spread * unit[score], odds / n_votes))
        if trend[score] < 0:
            turned_odds = data.reversed_odds * odds / n_votes
            of_votes.append(Trust(-mean * unit[score], spread * unit[score], turned_odds))
    if data.columns.label_scores:
        mean, spread, odds = TRUST_IN_LABELS_SCORE
        of_labels.append(Trust(mean * unit[-1], spread * unit[-1], odds))
    for one, other in product(of_votes, of_labels):
        yield Trust(one.means + other.means, one.spreads + other.spreads, one.odds * other.odds)


def _pooled(fits: list[Fit]) -> GradeModel:
    """Pool the models whose logits are on about the same scale, so that few have to be stored."""
    pools = defaultdict(list)
    for fit in fits:
        share = np.exp(fit.log_weight - fits[0].log_weight)
        pools[round(2 * np.log2(fit.prior_scale)), fit.trust.means.sum() < 0].append((share, fit))
    shares, means, covariances = map(np.array, zip(*map(_moments, pools.values()), strict=True))
    return GradeModel(shares / shares.sum(), means, covariances)


def _moments(pool: list[tuple[float, Fit]]) -> tuple[float, Floats, Floats]:
    """The total share of the fits, and the mean and covariance of their mixture."""
    by_correction = defaultdict(list)
    for share, fit in pool:
        by_correction[id(fit.correction)].append((share, fit))
    total = sum(share for share, _ in pool)
    sums = zip(*map(_summed_moments, by_correction.values()), strict=True)
    mean, second_moment = (reduce(np.add, parts) / total for parts in sums)
    return total, mean, second_moment - np.outer(mean, mean)


def _summed_moments(fits: list[tuple[float, Fit]]) -> tuple[Floats, Floats]:
    """The first and second moments on all the features, of fits with one correction, by share.

    They are summed before they are expanded, as there may be far more features than labels.
    """
    example = fits[0][1]
    n_scores, (_, axes, spreads) = len(example.trust.spreads), example.correction
    n_others = len(example.posterior.factor) - len(example.trust.used)
    first, second = np.zeros(n_scores + n_others), np.zeros((n_scores + n_others,) * 2)
    for share, fit in fits:
        used = np.concatenate([fit.trust.used, np.arange(n_scores, len(first))])
        mode = fit.posterior.solution.variables
        first[used] += share * mode
        second[used[:, None], used] += share * (fit.posterior.covariance + mode[:, None] * mode)
    # Directions that no label touches keep their prior, so the whole prior is put back below.
    total, reduced = sum(share for share, _ in fits), n_scores + np.arange(axes.shape[1])
    second[reduced, reduced] -= total
    features, n_cuts = n_scores + np.arange(len(spreads)), n_others - axes.shape[1]

    def expanded(table: Floats) -> Floats:
        middle = axes @ table[n_scores:-n_cuts]
        return np.concatenate([table[:n_scores], middle, table[-n_cuts:]])

    second = expanded(expanded(second).T)
    second[features, features] += total * spreads**2
    return expanded(first), second
