"""Ways of scaling the features, among which the data choose."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ordcore.core.arrays import Floats
from ordcore.core.outliers import are_outliers, is_missing_code, ordinary_range
from ordcore.solvers.paired.features import interpolate

N_KNOTS = 33
SAMPLE = 20_000
# A feature has a long tail if its standard deviation is this many times its interquartile range.
LONG_TAIL = 1.2


class View(NamedTuple):
    """Each feature is interpolated between knots, and is constant beyond them."""

    knots: Floats
    values: Floats

    def __call__(self, X: Floats) -> Floats:
        return interpolate(*(np.require(each, float, ["C", "W"]) for each in (X, *self)))


def make_views(X: Floats) -> list[View]:
    """Standardised; by rank, which shortens long tails; and as given, if the spreads differ much.

    In each, the rows have a mean square of 1.
    """
    X = X[:: len(X) // SAMPLE + 1]
    standard, spread = _standardised(X)
    views = [standard, _by_rank(X)]
    if spread.any() and spread.max() > 1.5 * np.median(spread[spread > 0]):
        views.append(View(standard.knots, standard.values * spread[:, None]))
    return [_normalised(view, X) for view in views]


def robust_view(X: Floats) -> View:
    """For when the data are too few to choose: standardised, but by rank where a tail is long."""
    X = X[:: len(X) // SAMPLE + 1]
    standard, ranks = _standardised(X)[0], _by_rank(X)
    viewed = standard(X)
    middle = np.subtract(*np.quantile(viewed, [0.75, 0.25], axis=0))
    is_long = (middle > 0) & (viewed.std(axis=0) > LONG_TAIL * middle)
    padding = (0, 0), (0, N_KNOTS - standard.knots.shape[1])
    parts = (
        np.where(is_long[:, None], by_rank, np.pad(plain, padding, mode="edge"))
        for plain, by_rank in zip(standard, ranks, strict=True)
    )
    return _normalised(View(*parts), X)


def _standardised(X: Floats) -> tuple[View, Floats]:
    """The view, and the size of its unit in each feature. Outliers have no part in either.

    A code for "missing" counts as average, and any other outlier as the most extreme other value.
    """
    limits = ordinary_range(X)
    outliers = are_outliers(X, limits)
    ordinary = np.where(outliers, np.nan, X)
    mean, spread = np.nanmean(ordinary, axis=0), np.nanstd(ordinary, axis=0)
    spread[spread <= 1e-12 * np.abs(mean) + 1e-100] = 0.0
    extremes = np.column_stack([np.nanmin(ordinary, axis=0), np.nanmax(ordinary, axis=0)])
    ends, has_outliers = mean[:, None] + np.outer(spread, [-6, 6]), outliers.any(axis=0)
    ends[has_outliers] = extremes[has_outliers]
    # An indicator of a rare category would otherwise dwarf the other features.
    two_valued = _has_two_values(ordinary) & (spread > 0)
    ends[two_valued] = extremes[two_valued]
    spread[two_valued] = np.diff(extremes[two_valued])[:, 0] / 2
    steps = (ends - mean[:, None]) / np.where(spread > 0, spread, np.inf)[:, None]
    knots, values = np.repeat(ends, 2, axis=1), np.repeat(steps, 2, axis=1)
    for at in np.flatnonzero(has_outliers):
        if is_missing_code(X[outliers[:, at], at]).all():
            knots[at, [0, 3]], values[at, [0, 3]] = limits[at], 0.0
    return View(knots, values), spread


def _has_two_values(X: Floats) -> Floats:
    inside = (np.nanmin(X, axis=0) < X) & (np.nanmax(X, axis=0) > X)
    return np.asarray(~inside.any(axis=0))


def _by_rank(X: Floats) -> View:
    ordered, two_valued = np.sort(X, axis=0), _has_two_values(X)
    varied = X.std(axis=0) > 1e-12 * np.abs(X.mean(axis=0)) + 1e-100
    levels = np.concatenate([[0, 0.005], np.linspace(0.02, 0.98, N_KNOTS - 4), [0.995, 1]])
    knots = ordered[np.round(levels * (len(X) - 1)).astype(int)].T.copy()
    values = np.empty(knots.shape)
    for at, column in enumerate(ordered.T):
        middle = column.searchsorted(knots[at], "left") + column.searchsorted(knots[at], "right")
        values[at] = ndtri(np.clip(middle / (2 * len(X)), 0.002, 0.998))
        if two_valued[at]:
            values[at] = 2.0 * (knots[at] > column[0])
    return View(knots, values * varied[:, None])


def _normalised(view: View, X: Floats) -> View:
    mapped = view(X)
    size = np.sqrt(mapped.var(axis=0).sum()) or 1.0
    return View(view.knots, (view.values - mapped.mean(axis=0)[:, None]) / size)
