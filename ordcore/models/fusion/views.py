"""Ways of scaling the features, among which the data choose."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ordcore.core.arrays import Floats

N_KNOTS = 33
SAMPLE = 20_000


class View(NamedTuple):
    """Each feature is interpolated between knots, and is constant beyond them."""

    knots: Floats
    values: Floats

    def __call__(self, X: Floats) -> Floats:
        mapped = np.empty(X.shape)
        for at, (knots, values) in enumerate(zip(self.knots, self.values, strict=True)):
            mapped[:, at] = np.interp(X[:, at], knots, values)
        return mapped


def make_views(X: Floats) -> dict[str, View]:
    """Standardised; by rank, which tames long tails; and as given, if the spreads differ much.

    In each, the rows have a mean square of 1.
    """
    X = X[:: len(X) // SAMPLE + 1]
    mean, spread = X.mean(axis=0), X.std(axis=0)
    varied = spread > 1e-12 * np.abs(mean) + 1e-100
    ends = np.stack([mean - 6 * spread, mean + 6 * spread], axis=1)
    steps = np.outer(varied, [-6.0, 6.0])
    # An indicator of a rare category would otherwise dwarf the other features.
    two_valued = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
    ends[two_valued] = np.stack([X.min(axis=0), X.max(axis=0)], axis=1)[two_valued]
    steps[two_valued] /= 6.0
    views = {"standard": View(ends, steps), "ranks": _by_rank(X, varied, two_valued)}
    if varied.any() and spread[varied].max() > 1.5 * np.median(spread[varied]):
        views["given"] = View(ends, ends * varied[:, None])
    return {name: _normalised(view, X) for name, view in views.items()}


def _by_rank(X: Floats, varied: Floats, two_valued: Floats) -> View:
    ordered = np.sort(X, axis=0)
    levels = np.concatenate([[0, 0.005], np.linspace(0.02, 0.98, N_KNOTS - 4), [0.995, 1]])
    knots = ordered[np.round(levels * (len(X) - 1)).astype(int)].T.copy()
    values = np.empty(knots.shape)
    for at, column in enumerate(ordered.T):
        middle = column.searchsorted(knots[at], "left") + column.searchsorted(knots[at], "right")
        values[at] = ndtri(np.clip(middle / (2 * len(X)), 0.002, 0.998)) * varied[at]
        if two_valued[at]:
            values[at] = 2.0 * (knots[at] > column[0])
    return View(knots, values)


def _normalised(view: View, X: Floats) -> View:
    mapped = view(X)
    size = np.sqrt(mapped.var(axis=0).sum()) or 1.0
    return View(view.knots, (view.values - mapped.mean(axis=0)[:, None]) / size)
