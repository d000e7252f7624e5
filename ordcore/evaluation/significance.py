"""Tests and effect sizes over paired scores. A test that cannot be made says why, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from ordcore.core.arrays import Floats

# Scores that differ by less are equal, and differ only by rounding.
PLACES = 10
MIN_PAIRS = 3
ALPHA = 0.05
# With fewer datasets, Friedman's test and the normal approximation of Wilcoxon's are unreliable.
ENOUGH_DATASETS = 10
# Of the Bayesian test: the weight of its prior, and its draws, which leave an error of about 0.002.
PRIOR_STRENGTH, N_DRAWS = 0.5, 50_000


def wilcoxon(
    first: Floats,
    second: Floats,
    alternative: Literal["less", "two-sided"],
    unit: str = "datasets",
    method: Literal["asymptotic", "auto"] = "asymptotic",
) -> float | str:
    """The p-value for "first is less than second" or "they differ". No continuity correction."""
    differences = np.round(np.asarray(first) - np.asarray(second), PLACES)
    differences = differences[~np.isnan(differences)]
    if len(differences) < MIN_PAIRS:
        return f"no test: fewer than {MIN_PAIRS} {unit}"
    if not differences.any():
        return "no test: all scores are equal"
    kept = differences[differences != 0]
    return float(
        stats.wilcoxon(kept, alternative=alternative, correction=False, method=method).pvalue
    )


def friedman(scores: Floats) -> float | str:
    """The p-value, from scores of shape (datasets, methods)."""
    scores = _complete(scores)
    if scores.shape[1] < 3:
        return "no test: fewer than 3 methods"
    if len(scores) < MIN_PAIRS:
        return f"no test: fewer than {MIN_PAIRS} datasets"
    if not np.ptp(scores, axis=1).any():
        return "no test: all scores are equal"
    return float(stats.friedmanchisquare(*scores.T).pvalue)


def mean_ranks(scores: Floats) -> Floats:
    """Rank 1 is the least error. Datasets that lack a score are left out."""
    scores = _complete(scores)
    if not len(scores):
        return np.full(scores.shape[1], np.nan)
    return np.asarray(stats.rankdata(scores, axis=1).mean(axis=0))


def critical_difference(scores: Floats) -> float | None:
    """Nemenyi's test: mean ranks further apart than this differ at the 5% level."""
    n, k = _complete(scores).shape
    if k < 2 or n < ENOUGH_DATASETS:
        return None
    return float(stats.studentized_range.ppf(0.95, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n)))


def holm(p_values: list[float | str]) -> list[float | str]:
    tested = sorted((p, at) for at, p in enumerate(p_values) if not isinstance(p, str))
    adjusted, floor = list(p_values), 0.0
    for rank, (p, at) in enumerate(tested):
        adjusted[at] = floor = max(floor, min(1.0, (len(tested) - rank) * p))
    return adjusted


def _complete(scores: Floats) -> Floats:
    return np.round(scores[~np.isnan(scores).any(axis=1)], PLACES)


class FoldDifferences(NamedTuple):
    """One method's score minus another's, on each fold of one dataset."""

    values: Floats
    # The number of test rows over that of training rows. The larger, the more the folds overlap.
    test_ratio: float


@dataclass(frozen=True)
class Difference:
    estimate: float
    # The 95% interval, with no correction for other tests.
    low: float
    high: float
    # The matched-pairs rank-biserial correlation: 1 if every difference is above zero, -1 if below.
    effect: float
    # Two-sided; or, in words, why there is no test.
    p: float | str

    @property
    def is_significant(self) -> bool:
        return not isinstance(self.p, str) and self.p < ALPHA


def across_folds(datasets: Sequence[FoldDifferences]) -> Difference:
    """The corrected resampled t-test of Nadeau and Bengio, which allows for the folds' overlap.

    Of several datasets it tests the mean, with Satterthwaite's degrees of freedom. That says how
    the methods do on these datasets, and nothing about others.
    """
    parts = [(known, ratio) for values, ratio in datasets if len(known := _known(values))]
    if not parts:
        return Difference(nan, nan, nan, nan, "no test: no scores")
    # A dataset of one fold has no spread to judge by, so it counts only if no other has more.
    parts = [(values, ratio) for values, ratio in parts if len(values) > 1] or parts
    estimate = float(np.mean([values.mean() for values, _ in parts]))
    effect = _rank_biserial(np.concatenate([values for values, _ in parts]))
    sizes = np.array([len(values) for values, _ in parts])
    if sizes.min() < 2:
        return Difference(estimate, nan, nan, effect, "no test: only one fold")
    variances = np.array([v.var(ddof=1) * (1 / len(v) + ratio) for v, ratio in parts])
    if not any(np.ptp(values) for values, _ in parts):
        reason = "equal differences" if effect else "all scores are equal"
        return Difference(estimate, nan, nan, effect, f"no test: {reason}")
    error = np.sqrt(variances.sum()) / len(parts)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    reach = float(stats.t.isf(ALPHA / 2, freedom) * error)
    p = float(2 * stats.t.sf(abs(estimate) / error, freedom))
    return Difference(estimate, estimate - reach, estimate + reach, effect, p)


def across_datasets(differences: Floats) -> Difference:
    """Wilcoxon's signed-rank test, with the Hodges-Lehmann estimate and its exact interval.

    All three leave out the datasets on which the methods tie.
    """
    known = _known(differences)
    if not len(known):
        return Difference(nan, nan, nan, nan, "no test: no scores")
    if not len(values := known[known != 0]):
        return Difference(0.0, nan, nan, 0.0, "no test: all scores are equal")
    first, second = np.triu_indices(len(values))
    averages = np.sort(values[first] + values[second]) / 2
    cut = _signed_rank_cut(len(values))
    low, high = (averages[cut - 1], averages[-cut]) if cut else (nan, nan)
    p = wilcoxon(known, np.zeros(len(known)), "two-sided", method="auto")
    return Difference(
        float(np.median(averages)), float(low), float(high), _rank_biserial(values), p
    )


def bayesian_signed_rank(differences: Floats, rope: float) -> tuple[float, float, float]:
    """The probabilities that differences mostly lie below -rope, within it, and above it.

    The prior is a Dirichlet process that is concentrated on no difference. See "Time for a Change:
    a Tutorial for Comparing Multiple Classifiers Through Bayesian Analysis" (Benavoli, Corani,
    Demšar and Zaffalon, 2017).
    """
    values = np.append(0.0, differences)
    strengths = np.append(PRIOR_STRENGTH, np.ones(len(differences)))
    weights = np.random.default_rng(0).dirichlet(strengths, N_DRAWS)
    midpoints = (values[:, None] + values) / 2
    below, above = (
        ((weights @ np.heaviside(np.round(side * midpoints - rope, PLACES), 0.5)) * weights).sum(
            axis=1
        )
        for side in (-1, 1)
    )
    likeliest = np.argmax([below, 1 - below - above, above], axis=0)
    lower, within, higher = (np.bincount(likeliest, minlength=3) / N_DRAWS).tolist()
    return lower, within, higher


def geometric_mean(ratios: Floats) -> tuple[float, float, float]:
    """With the ends of its 95% interval, from Student's t on the logarithms."""
    logs, reach = np.log(ratios), nan
    if len(logs) > 1:
        reach = stats.t.isf(ALPHA / 2, len(logs) - 1) * logs.std(ddof=1) / np.sqrt(len(logs))
    mean, low, high = np.exp(logs.mean() + np.array([0, -reach, reach])).tolist()
    return mean, low, high


def holm_corrected(differences: Sequence[Difference]) -> list[Difference]:
    adjusted = holm([each.p for each in differences])
    return [replace(each, p=p) for each, p in zip(differences, adjusted, strict=True)]


def _known(values: Floats) -> Floats:
    return np.round(values[~np.isnan(values)], PLACES)


def _rank_biserial(values: Floats) -> float:
    values = values[values != 0]
    ranks = stats.rankdata(np.abs(values))
    return float(ranks @ np.sign(values) / ranks.sum()) if len(values) else 0.0


def _signed_rank_cut(n: int) -> int:
    """How many of the smallest rank sums are significant, among `n` differences."""
    chances = np.ones(1)
    for rank in range(1, n + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return int((chances.cumsum() <= ALPHA / 2).sum())
