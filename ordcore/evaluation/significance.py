"""Statistical tests over paired scores. Where one cannot be made, it gives the reason in words."""

from typing import Literal

import numpy as np
from scipy import stats

from ordcore.core.arrays import Floats

# Scores that differ by less are equal, and differ only by rounding.
PLACES = 10
MIN_PAIRS = 3
ALPHA = 0.05
# With fewer datasets, Friedman's test and the normal approximation of Wilcoxon's are unreliable.
ENOUGH_DATASETS = 10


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
