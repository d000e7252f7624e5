"""The cumulative link model with a random effect: each group adds sd * u to its marks' scores.

Each u is standard normal, and is integrated out by adaptive Gauss-Hermite quadrature. With one
point, that is Laplace's approximation. The sd is the last parameter, and its sign means nothing.
"""

import numpy as np
from scipy.special import logsumexp

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import totals
from ordcore.latent.regression.cumulative import CumulativeModel
from ordcore.latent.regression.links import Probabilities
from ordcore.latent.regression.maximum import IMPOSSIBLE, Point

MAX_STEPS, SETTLED = 200, 1e-10


class MixedModel:
    def __init__(self, fixed: CumulativeModel, group: Ints, n_points: int) -> None:
        """`group` numbers the marks' groups from 0."""
        self.fixed, self.group, self.n_points = fixed, group, n_points

    def at(self, parameters: Floats) -> Point:
        bounds = self.fixed.bounds(parameters)
        if not (bounds[0] < bounds[1]).all():
            return IMPOSSIBLE
        value, slopes, of_sd = self._integral(bounds, parameters[-1])
        if not (np.isfinite(value) and np.isfinite(slopes).all()):
            return IMPOSSIBLE
        return Point(value, np.append(self.fixed.gradient(slopes), of_sd), None)

    def slopes(self, parameters: Floats) -> Floats:
        """The derivatives of the log likelihood in each mark's bounds."""
        return self._integral(self.fixed.bounds(parameters), parameters[-1])[1]

    @np.errstate(
        invalid="ignore", over="ignore", divide="ignore"
    )  # A step too far gives NaN, and is halved.
    def _integral(self, bounds: Floats, sd: float) -> tuple[float, Floats, float]:
        """The log likelihood, its derivatives in the bounds, and that in the sd."""
        mode, at_mode = self._find_modes(bounds, sd)
        # The first three derivatives of each mark's log probability as both bounds shift, and
        # those of the first two in each bound.
        m1, m2, m3 = (each.sum(axis=0) for each in (at_mode.first, at_mode.second, at_mode.third))
        d1, d2, d3 = map(self._totals, (m1, m2 - m1**2, m3 - 3 * m1 * m2 + 2 * m1**3))
        d1_by_bound = at_mode.second - m1 * at_mode.first
        d2_by_bound = at_mode.third - m2 * at_mode.first - 2 * m1 * d1_by_bound

        points, weights = np.polynomial.hermite_e.hermegauss(self.n_points)
        width = (1 - sd**2 * d2) ** -0.5
        nodes = mode + points[:, None] * width
        probabilities = [
            self._probabilities(bounds, sd * u) if len(nodes) > 1 else at_mode for u in nodes
        ]
        logs = np.array([self._totals(each.logs) for each in probabilities]) - nodes**2 / 2
        logs += (np.log(weights / weights.sum()) + points**2 / 2)[:, None]
        shares = np.exp(logs - (integrals := logsumexp(logs, axis=0)))
        node_d1 = np.array([self._totals(each.first.sum(axis=0)) for each in probabilities])
        slopes = sum(
            s[self.group] * each.first for s, each in zip(shares, probabilities, strict=True)
        )
        of_sd = -(shares * nodes * node_d1).sum(axis=0)

        # The nodes move too. With h(u) = log P(the marks | u) - u^2 / 2, the mode moves by
        # width^2 times the change in h'(mode), and the width by width^3 / 2 times that in h''.
        by_node = shares * (-sd * node_d1 - nodes)
        by_curvature = -0.5 * width**3 * (points @ by_node + 1 / width)
        by_slope = width**2 * (by_node.sum(axis=0) + by_curvature * sd**3 * d3)
        slopes -= (
            sd * by_slope[self.group] * d1_by_bound + sd**2 * by_curvature[self.group] * d2_by_bound
        )
        of_sd += by_curvature * sd * (sd * mode * d3 - 2 * d2) - by_slope * (d1 - sd * mode * d2)
        return float((integrals + np.log(width)).sum()), self.fixed.weight * slopes, of_sd.sum()

    def _find_modes(self, bounds: Floats, sd: float) -> tuple[Floats, Probabilities]:
        """Find each group's likeliest u, by Newton steps that are halved if too long."""
        modes, step = np.zeros((2, self.group.max() + 1))
        best = np.full(len(modes), -np.inf)
        for _ in range(MAX_STEPS):
            probabilities = self._probabilities(bounds, sd * (trial := modes + step))
            value = self._totals(probabilities.logs) - trial**2 / 2
            is_better = value > best - 1e-12 * np.abs(value)
            modes, best = np.where(is_better, trial, modes), np.where(is_better, value, best)
            m1, m2 = probabilities.first.sum(axis=0), probabilities.second.sum(axis=0)
            newton = (-sd * self._totals(m1) - trial) / (1 + sd**2 * self._totals(m1**2 - m2))
            step = np.where(is_better, newton, step / 2)
            if not np.abs(step).max() > SETTLED:  # NaN ends it too.
                break
        return modes, probabilities

    def _probabilities(self, bounds: Floats, effects: Floats) -> Probabilities:
        return Probabilities(self.fixed.link, bounds - effects[self.group])

    def _totals(self, of_marks: Floats) -> Floats:
        return totals(self.group, self.fixed.weight * of_marks)
