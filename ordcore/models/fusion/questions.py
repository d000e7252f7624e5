"""Which labels and comparisons would teach a fitted `Fusion` most.

Labels go to items whose grade is uncertain, spread along the score so that every threshold gets
some. A comparison sets an uncertain item against one that is surely of a grade it may have: the
answer is then nearly a label. Picks are drawn at random with these weights, since always taking
the most uncertain fills a batch with outliers and near-duplicates.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular

from ordcore.core.arrays import Floats, Ints
from ordcore.latent.terms import SCORES
from ordcore.models.fusion.fitter import FusionFit
from ordcore.models.ids import as_ids, with_a_column

SAMPLE = 2000


class Beliefs(NamedTuple):
    """The model's score and grade probabilities for each item that may be asked about."""

    scores: Floats
    chances: Floats

    @classmethod
    def of(cls, scores: Floats, chances: Floats, labelled: Ints, positions: Ints) -> Self:
        """A labelled item gets probability 1 for its given grade."""
        chances = chances.copy()
        chances[labelled] = np.eye(chances.shape[1])[positions]
        return cls(scores, chances)

    @property
    def uncertainty(self) -> Floats:
        return uncertainty(self.chances)


def uncertainty(chances: Floats) -> Floats:
    """For each item, P(below) * P(above), summed over the thresholds."""
    below = chances.cumsum(axis=1)[:, :-1].clip(max=1.0)
    return np.asarray((below * (1 - below)).sum(axis=1) + 1e-6)


def pick_labels(
    beliefs: Beliefs, labelled: Ints, count: int, rng: np.random.Generator
) -> list[int]:
    """The rows to label next: `count` of them, unless the unlabelled items run out."""
    weight, order = beliefs.uncertainty**2, np.argsort(beliefs.scores, kind="stable")
    weight[labelled] = 0.0
    picked: list[int] = []
    while len(picked) < count and weight.any():
        running, wanted = weight[order].cumsum(), count - len(picked)
        marks = (np.arange(wanted) + 1 - rng.random()) / wanted * running[-1]
        new = np.unique(order[running.searchsorted(marks.clip(max=running[-1]))])
        picked += new.tolist()
        weight[new] = 0.0
    return picked


def pick_pairs(
    beliefs: Beliefs, asked: Ints, count: int, rng: np.random.Generator, group: Ints | None = None
) -> list[tuple[int, int]]:
    """Pairs not among the rows of `asked`, the lower index first, and each within one `group`."""
    n = len(beliefs.scores)
    group = np.zeros(n, np.int64) if group is None else group
    seen = {(low, high) for low, high in np.sort(asked, axis=1).tolist() if low != high}
    count = min(count, count_open_pairs(asked, group))
    times = np.bincount(asked.ravel(), minlength=n)
    picked: list[tuple[int, int]] = []
    power = 1.0
    while len(picked) < count:
        before, size = len(picked), min(count - len(picked) + 5, n // 2)
        for pair in _draw_pairs(beliefs, group, times, size, power, rng):
            if pair[0] != pair[1] and pair not in seen and len(picked) < count:
                seen.add(pair)
                picked.append(pair)
                times[list(pair)] += 1
        if len(picked) == before:  # The good pairs are used up.
            power *= 0.5
    return picked


def count_open_pairs(asked: Ints, group: Ints) -> int:
    """How many pairs within a group are not among the rows of `asked`."""
    low, high = np.unique(np.sort(asked, axis=1), axis=0).T
    sizes = np.bincount(group)
    return int(
        (sizes * (sizes - 1) // 2).sum() - ((group[low] == group[high]) & (low != high)).sum()
    )


def _draw_pairs(
    beliefs: Beliefs, group: Ints, times: Ints, count: int, power: float, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    weight = (beliefs.uncertainty**3 / (1 + times) ** 2) ** power
    items = np.argsort(rng.exponential(size=len(weight)) / weight)[:count]
    members = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
    confidence = {
        each: ((beliefs.chances[members[each]] + 1e-9) ** (4 * power)).T.cumsum(axis=1)
        for each in np.unique(group[items])
    }
    for item in items.tolist():
        grade = beliefs.chances[item, :-1].cumsum().searchsorted(rng.random())
        running = confidence[group[item]][grade]
        partner = int(members[group[item]][running.searchsorted(rng.random() * running[-1])])
        yield min(item, partner), max(item, partner)


def reducible_variances(fit: FusionFit, X: Floats, ids: list[str]) -> tuple[float, float]:
    """How much variance more labels could remove, and how much more votes could.

    The variance is that of the items' distances from the thresholds. The fit must have had votes.
    """
    predictor, stage, step = fit.predictor, fit.grade_fit.strengths.stage, len(X) // SAMPLE + 1
    keys, X, grades = as_ids(ids, len(X)), with_a_column(X[::step]), predictor.grades
    assert stage is not None and keys is not None
    found, features = predictor(X, keys[::step]), predictor.features(X)
    weight = found.cumulative * (1 - found.cumulative) + 1e-9
    by_labels = sum(
        share * grades.margins(at, features)[1] for at, share in enumerate(grades.shares)
    )
    smooth, fit_to_votes = stage.fit.smooth, stage.model.fit
    whitened = solve_triangular(smooth.fit.factor, (smooth.basis(X) - smooth.centre).T, lower=True)
    places = stage.places_of(keys[::step])
    own = np.append(fit_to_votes.score_variances, fit_to_votes.variances.of_term[SCORES])
    in_score = (whitened**2).sum(axis=0) + own[places]
    trust = fit.attributes["vote_trust_"] ** 2 / (stage.candidates.values[:, 0].var() + 1e-9)
    by_votes = trust * np.average(in_score, weights=weight.sum(axis=1))
    return float(np.average(by_labels, weights=weight)), float(by_votes)
