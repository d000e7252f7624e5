"""How to spend more: learning curves on the user's own data, and a surface fitted to them.

    error(n labels, m votes) = floor + a / n^p + b / (n + vote_value * m)^p + c / (1 + m / m0)

The first part is what only labels can fix, such as the thresholds. The second is the score, to
which a vote adds a share of a label. The third is what only votes can show, such as an item's own
quality beyond its features. Resampling the labelled items gives the uncertainty.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

from ordcore.core.arrays import Floats, Ints
from ordcore.core.likeness import design_effect
from ordcore.core.messages import announced
from ordcore.core.randomness import stream
from ordcore.data.votes import Comparisons
from ordcore.grading.advice.prices import Prices
from ordcore.grading.grade.estimates import interval
from ordcore.grading.grade.folds import label_folds
from ordcore.grading.grade.learner import HeldOut, Learner
from ordcore.grading.project import Project
from ordcore.grading.rows import Rows
from ordcore.models.fusion.questions import count_open_pairs

MIN_LABELS, MIN_VOTES = 15, 40
LABEL_SHARES, VOTE_SHARES = (0.3, 0.55, 1.0), (0.0, 0.1, 0.35, 1.0)
POWERS, VOTE_VALUES = (0.5, 1.0), (0.0, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7)
# The values tried for m0, as shares of the votes.
HALVING_SHARES = (0.03, 0.15)
RESAMPLES = 200
# From so many groups on, it is the groups that are resampled.
MIN_GROUPS = 5
CURVES_HEADER = ["kind", "labels", "comparisons", "mae", "low", "high"]


@dataclass
class Curves:
    """At each measured point, each labelled item's held-out losses (points by items)."""

    labels: Floats
    votes: Floats
    errors: Floats
    # The ranked probability score, which follows the error with far less noise.
    smooth_errors: Floats
    # Of each labelled item.
    groups: Ints

    def intervals(self) -> list[tuple[float, float]]:
        return [interval(row, design_effect(row, self.groups)) for row in self.errors]


class Surfaces(NamedTuple):
    """Rows of (floor, a, b, c, p, vote_value, m0), one for each resample."""

    fits: Floats

    def __call__(self, labels: Floats, votes: Floats) -> Floats:
        *coef, power, vote_value, halving = self.fits.T[:, :, None]
        terms = _terms(labels, votes, power, vote_value, halving)
        return np.asarray(sum(size * term for size, term in zip(coef, terms, strict=True)))


def _terms(
    labels: Floats, votes: Floats, power: Any, vote_value: Any, halving: Any
) -> list[Floats]:
    score = (labels + vote_value * votes) ** -power
    return [np.ones(len(labels)), labels**-power, score, 1 / (1 + votes / halving)]


@dataclass
class Advice:
    """Ways to spend the money, from all on comparisons to all on labels."""

    labels: Ints
    votes: Ints
    # Resamples by allocations.
    errors: Floats
    error_now: Floats
    # For each allocation, the money that is left once every pair has been compared.
    unspent: Floats

    @property
    def best(self) -> int:
        return int(self.errors.mean(axis=0).argmin())

    def forecast(self, allocation: int | None) -> tuple[float, float, float]:
        """The error, and the ends of its 80% interval. None stands for buying nothing."""
        errors = self.error_now if allocation is None else self.errors[:, allocation]
        low, high = np.quantile(errors, [0.1, 0.9])
        return float(errors.mean()), float(low), float(high)

    @property
    def plausible_labels(self) -> tuple[int, int]:
        """The range of the best number of labels, in 80% of the resamples."""
        low, high = np.quantile(
            self.labels[self.errors.argmin(axis=1)], [0.1, 0.9], method="nearest"
        )
        return int(min(low, self.labels[self.best])), int(max(high, self.labels[self.best]))

    @property
    def is_clear(self) -> bool:
        low, high = self.plausible_labels
        return high - low <= 0.6 * self.labels.max()


def has_enough(project: Project) -> bool:
    """For learning curves."""
    n_votes = 0.0 if project.votes is None else project.votes.n_bought
    return bool(len(project.labelled) >= MIN_LABELS and n_votes >= MIN_VOTES)


def learning_curves(project: Project, method: str) -> Curves:
    """Cross-validate on nested subsets of the labels and the votes, several times over."""
    votes, labelled = project.votes, project.labelled
    assert votes is not None
    # Each fit with a teacher and a student takes several times as long.
    repeats = int(np.clip(200 // len(labelled), 1, 4 if project.privileged is None else 2))
    shape = len(VOTE_SHARES), len(LABEL_SHARES)
    losses, sizes = np.zeros((2, *shape, len(project.ids))), np.zeros((2, *shape))
    # With none of the votes, or all, every round would learn the same from them.
    of_proxies = votes.where(votes.is_of_proxy) if votes.is_of_proxy.any() else None
    shared = {
        share: Learner(project, method, each, project.privileged)
        for share, each in ((0.0, of_proxies), (1.0, votes))
    }
    for repeat in range(repeats):
        rng, folds = stream("budget", repeat), label_folds(project, repeat)
        orders = [rng.permutation(train) for train, _ in folds]
        subsets = zip(VOTE_SHARES, _thinned(votes, rng), strict=True)
        title = f"Learning curves, round {repeat + 1} of {repeats}"
        with announced(title, shape[0] * shape[1] * len(folds)) as counter:
            for at, (vote_share, subset) in enumerate(subsets):
                learner = shared.get(vote_share) or Learner(
                    project, method, subset, project.privileged
                )
                for (column, share), (order, (_, test)) in product(
                    enumerate(LABEL_SHARES), zip(orders, folds, strict=True)
                ):
                    train = order[: max(2, round(share * len(order)))]
                    found = learner.predict(train, test)
                    losses[:, at, column, test] += _losses(found, project.position[test]) / repeats
                    counts = np.array(
                        [len(train), subset.n_bought if vote_share and subset else 0.0]
                    )
                    sizes[:, at, column] += counts / (repeats * len(folds))
                    counter.done += 1
    errors, smooth_errors = losses[..., labelled].reshape(2, -1, len(labelled))
    n_labels, n_votes = sizes.reshape(2, -1)
    return Curves(n_labels, n_votes, errors, smooth_errors, project.group[labelled])


def _losses(found: HeldOut, true: Ints) -> Floats:
    """Two rows: each item's absolute error, and its ranked probability score."""
    steps = np.arange(found.probabilities.shape[1])
    missed = found.probabilities.cumsum(axis=1) - (true[:, None] <= steps)
    return np.array([np.abs(found.position - true), (missed**2).sum(axis=1)])


def _thinned(votes: Comparisons, rng: np.random.Generator) -> list[Comparisons | None]:
    """Each subset lies within the next. A count is thinned vote by vote, and a proxy's all stay."""
    whole, weights, above = np.floor(votes.weight), [], 1.0
    count, remainder_kept_below = whole.astype(np.int64), rng.random(len(whole))
    for share in reversed(VOTE_SHARES):
        count, above = rng.binomial(count, share / above), share
        thinned = count + (votes.weight - whole) * (remainder_kept_below < share)
        weights.append(np.where(votes.is_of_proxy, votes.weight, thinned))
    return [votes.changed(weight=each) if each.any() else None for each in reversed(weights)]


def fit_surfaces(curves: Curves) -> Surfaces:
    rng, n_items, fits = stream("resample"), curves.errors.shape[1], []
    groups, unit = np.unique(curves.groups, return_inverse=True)
    unit = unit if len(groups) >= MIN_GROUPS else np.arange(n_items)
    # The points with most labels are nearest to what is being forecast.
    weight = curves.labels / curves.labels.max()
    shapes = list(product(POWERS, VOTE_VALUES, curves.votes.max() * np.array(HALVING_SHARES)))
    designs = [
        np.column_stack(_terms(curves.labels, curves.votes, *shape)) * weight[:, None]
        for shape in shapes
    ]
    for _ in range(RESAMPLES):
        shares = rng.dirichlet(np.ones(unit.max() + 1))[unit]
        shares /= shares.sum()
        target, options = _smoothed(curves.errors @ shares, curves.smooth_errors @ shares), []
        for shape, design in zip(shapes, designs, strict=True):
            coef, misfit = nnls(design, target * weight)
            coef[0] += 0.1 / n_items  # No errors among a few labels is not an error of 0.
            options.append((misfit, [*coef, *shape]))
        fits.append(min(options)[1])
    return Surfaces(np.array(fits))


def _smoothed(errors: Floats, smooth_errors: Floats) -> Floats:
    """Each point's error, moved halfway to what its smooth error suggests."""
    centred = smooth_errors - smooth_errors.mean()
    slope = max(centred @ errors / (centred @ centred + 1e-12), 0.0)
    return np.asarray(0.5 * (errors + errors.mean() + slope * centred))


def advise(project: Project, surfaces: Surfaces, prices: Prices, spend: float) -> Advice:
    """It never advises more labels than there are items, nor more comparisons than pairs."""
    votes, n_labels, n_items = project.votes, len(project.labelled), len(project.ids)
    assert votes is not None
    most = min(int(spend / prices.label + 1e-9), n_items - n_labels)
    labels = np.unique(np.linspace(0, most, 101).round().astype(np.int64))
    n_open = count_open_pairs(project.asked_pairs(), project.group)
    affordable = np.floor((spend - labels * prices.label) / prices.comparison + 1e-9)
    more = affordable.clip(0, n_open).astype(np.int64)
    now = np.array([n_labels * 1.0]), np.array([votes.weight.sum()])
    errors, error_now = surfaces(now[0] + labels, now[1] + more), surfaces(*now)[:, 0]
    return Advice(
        labels, more, errors, error_now, np.asarray((affordable - more) * prices.comparison)
    )


def curves_rows(project: Project, curves: Curves, advice: Advice) -> Rows:
    votes = project.votes
    assert votes is not None
    rows = [
        ["measured", round(labels), round(n_votes), float(errors.mean()), *map(float, ends)]
        for labels, n_votes, errors, ends in zip(
            curves.labels, curves.votes, curves.errors, curves.intervals(), strict=True
        )
    ]
    n_ways = len(advice.labels)
    for at in sorted({*range(0, n_ways, n_ways // 10 + 1), advice.best, n_ways - 1}):
        n_labels = len(project.labelled) + int(advice.labels[at])
        totals = n_labels, round(votes.weight.sum() + advice.votes[at])
        kind = "extrapolated, advised" if at == advice.best else "extrapolated"
        rows.append([kind, *totals, *advice.forecast(at)])
    return Rows(CURVES_HEADER, rows)
