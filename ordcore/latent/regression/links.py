"""The links, and the likelihood of a mark under each.

A link is the distribution F of the noise in a score. A mark is given if that noise lies between two
bounds, so its probability is F(high) - F(low). It is kept as a logarithm, for far outliers.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ordcore.core.arrays import Floats

# Stands for the open end of the lowest or the highest grade.
FAR = 1e12
# The lower bound counts against the probability, and the upper one for it.
SIGNS = np.array([[-1.0], [1.0]])


class Link(NamedTuple):
    # log F(x); or log(1 - F(x)), where the second argument is true.
    log_tail: Callable[[Floats, Any], Floats]
    # The logarithm of the density, and its first and second derivatives.
    log_density: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    curvature: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]


def _exp(x: Floats) -> Floats:
    """It neither overflows nor underflows."""
    return np.asarray(np.exp(x.clip(-300.0, 50.0)))


def _logistic_tail(x: Floats, is_upper: Any) -> Floats:
    return np.asarray(np.minimum(x * (1.0 - 2.0 * is_upper), 0.0) - np.log1p(_exp(-np.abs(x))))


def _gumbel_tail(x: Floats, is_upper: Any) -> Floats:
    return np.where(is_upper, -_exp(x), np.where(x < -40.0, x, np.log(-np.expm1(-_exp(x)))))


LINKS = {
    "logit": Link(
        _logistic_tail,
        lambda x: -np.abs(x) - 2.0 * np.log1p(_exp(-np.abs(x))),
        lambda x: np.tanh(-0.5 * x),
        lambda x: 0.5 * (np.tanh(0.5 * x) ** 2 - 1.0),
        special.logit,
    ),
    "probit": Link(
        lambda x, is_upper: special.log_ndtr(x * (1.0 - 2.0 * is_upper)),
        lambda x: -0.5 * (x * x + np.log(2.0 * np.pi)),
        np.negative,
        lambda x: np.full(x.shape, -1.0),
        special.ndtri,
    ),
    "cloglog": Link(
        _gumbel_tail,
        lambda x: x - _exp(x),
        lambda x: 1.0 - _exp(x),
        lambda x: -_exp(x),
        lambda share: np.log(-np.log1p(-share)),
    ),
}


class Probabilities:
    """The marks' probabilities, from a row of lower bounds and a row of upper ones."""

    def __init__(self, link: Link, bounds: Floats) -> None:
        self._link, self._bounds = link, bounds
        # Subtract in the nearer tail, where small probabilities keep their digits.
        low, high = link.log_tail(bounds, bounds[0] > 0)
        with np.errstate(divide="ignore", over="ignore"):
            self.logs = np.maximum(low, high) + np.log(-np.expm1(-np.abs(high - low)))

    # The probability's first three derivatives in each bound, as shares of the probability.
    @cached_property
    def first(self) -> Floats:
        return SIGNS * _exp(self._link.log_density(self._bounds) - self.logs)

    @cached_property
    def second(self) -> Floats:
        return self.first * self._link.slope(self._bounds)

    @cached_property
    def third(self) -> Floats:
        link, bounds = self._link, self._bounds
        return self.first * (link.slope(bounds) ** 2 + link.curvature(bounds))
