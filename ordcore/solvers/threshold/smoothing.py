"""Stage one: Newton steps on smoothed hinges, to find out which terms end near their kink.

The smoothing shrinks as the steps do. Only terms in the band have curvature, and a sample of
those is enough for a direction, since the line search uses every term.
"""

from collections.abc import Callable
from math import inf, sqrt
from typing import NamedTuple

from ordcore.core.arrays import Floats
from ordcore.solvers.threshold.exact_hinges import ExactHinges
from ordcore.solvers.threshold.problem import Band, Problem, node_scores
from ordcore.solvers.threshold.smoothed import Smoothed

MAX_STEPS = 60
# If the first step shows that a start is poor, the smoothing widens to as much as this.
WIDEST_WARM_MU = 0.5


class Approach(NamedTuple):
    z: Floats
    mu: float
    n_steps: int
    # Whether a light family was left with too many terms in the band.
    cut_short: bool


def approach(
    problem: Problem, z: Floats, mu: float, mu_floor: float, band_size: int, light: float
) -> Approach:
    """Step until no family has more than `band_size` terms in the band.

    A family with less than the share `light` of the band's cost may have more. Narrowing the band
    for its sake would leave the others with hardly any curvature, and take many steps.
    """
    smoothed = Smoothed(problem, z, mu, min(band_size * 3 // 2, 200 * len(z)))
    exact, n_items = ExactHinges(problem), len(problem.items)
    for steps in range(1, MAX_STEPS + 1):
        gradient, hessian = smoothed.model()
        direction, exact_slope, longest = exact.direction(z, gradient, hessian, mu)
        first_slope = float(gradient.dot(direction)) + exact_slope
        if not first_slope < 0.0:
            break
        shift = node_scores(problem.items, direction)
        step = _line_search(smoothed.line(direction, shift, exact_slope), first_slope, longest)
        z = z + step * direction
        # How far a typical slack moved. A short step along a long direction shows a poor model.
        on_items, on_free = shift[:n_items], shift[n_items:]
        move = sqrt(on_items.dot(on_items) / n_items + on_free.dot(on_free) / max(len(on_free), 1))
        move *= max(step, sqrt(step))
        in_band = _fullest(smoothed.bands(), light)
        if move < mu and (in_band <= band_size or mu <= mu_floor):
            break
        if steps == 1 and move > mu and mu <= WIDEST_WARM_MU:
            mu = min(move, WIDEST_WARM_MU)
        elif in_band > band_size:
            # Narrowing the band moves the optimum too, so only a tiny move allows a big cut.
            gradual = min(max(4.0 * move, 0.05 * mu), 0.2 * mu)
            mu = min(mu, max(move, gradual, 0.7 * mu * band_size / in_band, mu_floor))
        smoothed.move(z, step, mu)
    cut_short = mu > mu_floor and _fullest(smoothed.bands(), 0.0) > band_size
    return Approach(z, mu, steps, cut_short)


def _fullest(bands: list[list[Band]], light: float) -> int:
    """The most terms that one family has in the band, light families apart."""
    counts = [sum(count for *_, count in family) for family in bands]
    if len(bands) < 2:
        return sum(counts)
    costs = [sum(cost.sum() for _, _, cost, _ in family) for family in bands]
    least = light * sum(costs)
    return max(count for count, cost in zip(counts, costs, strict=True) if not cost < least)


def _line_search(slope_at: Callable[[float], float], first_slope: float, longest: float) -> float:
    """A step up to `longest` at which the slope is nearly zero, by safeguarded secants."""
    low, low_slope, high, high_slope, step = 0.0, first_slope, inf, inf, 1.0
    for _ in range(60):
        slope = slope_at(step)
        if abs(slope) <= -0.25 * first_slope or (slope < 0.0 and step == longest):
            return step
        if slope < 0.0:
            low, low_slope = step, slope
        else:
            high, high_slope = step, slope
        if high == inf:
            step = min(2.0 * step, longest)
        else:
            share = low_slope / (low_slope - high_slope) if high_slope < inf else 0.5
            step = low + (high - low) * min(max(share, 0.05), 0.7)
    return low
