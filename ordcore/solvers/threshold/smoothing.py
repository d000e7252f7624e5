"""Stage one: Newton steps on smoothed hinges, to find out which terms end near their kink.

The smoothing shrinks as the steps do. Only terms in the band have curvature, and a sample of
those is enough for a direction, since the line search uses every term.
"""

from collections.abc import Callable
from math import inf, sqrt

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import add_narrow_gram, cholesky, cholesky_solve
from ordcore.solvers.link.likelihood import label_losses
from ordcore.solvers.threads import thread_map
from ordcore.solvers.threshold.hinges import (
    advance,
    band,
    in_band,
    pair_band,
    pair_gradient,
    ranked,
    slacks,
    smoothed_pass,
    smoothed_slope,
)
from ordcore.solvers.threshold.interior import interior_point
from ordcore.solvers.threshold.problem import (
    Band,
    Problem,
    Terms,
    add_gradient,
    difference_rows,
    node_scores,
    smooth_model,
)

MAX_STEPS = 60
# If the first step shows that a start is poor, the smoothing widens to as much as this.
WIDEST_WARM_MU = 0.5
# A family with no more terms than this keeps its exact hinges.
FEW_TERMS = 32
# The share of the model's fall that a direction may miss.
ACCURACY = 0.01


def approach(
    problem: Problem, z: Floats, mu: float, mu_floor: float, band_size: int, light: float
) -> tuple[Floats, float, int, bool]:
    """Step until no family has more than `band_size` terms in the band.

    A family with less than the share `light` of the band's cost may have more. Narrowing the band
    for its sake would leave the others with hardly any curvature, and take many steps.
    Return z, mu, the number of steps, and whether such a family was left with too many terms.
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
    return z, mu, steps, cut_short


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


class Listed:
    """A chunk of a family of terms: its slacks, and how they change along the current line.

    `start` and `move` return the change in the gradient at each node.
    """

    band: Band

    def __init__(self, terms: Terms, sample_size: int) -> None:
        self._terms, self._sample_size = terms, sample_size

    def start(self, scores: Floats, mu: float) -> Floats:
        self._mu, self._n_nodes = mu, len(scores)
        self._slack, node_gradient = smoothed_pass(self._terms, scores, mu)
        self.band = band(self._terms, in_band(self._slack, mu), self._sample_size)
        return node_gradient

    def aim(self, shift: Floats) -> None:
        self._change = slacks(self._terms, shift, 0.0)

    def slope(self, step: float) -> float:
        return smoothed_slope(step, self._mu, self._terms.cost, self._slack, self._change)

    def move(self, step: float, mu: float) -> Floats:
        terms, old_mu, self._mu = self._terms, self._mu, mu
        change, inside = advance(terms, self._slack, self._change, step, old_mu, mu, self._n_nodes)
        self.band = band(terms, inside, self._sample_size)
        return change


class Pairs:
    """The same for the pairs of labels."""

    band: Band

    def __init__(self, problem: Problem, sample_size: int) -> None:
        self._labels, self._cost = problem.labels, problem.pair_cost
        self._sample_size = sample_size

    def start(self, scores: Floats, mu: float) -> Floats:
        n, self._mu, self._n_nodes = len(self._labels.grade), mu, len(scores)
        self._scores, self._gradient = scores[:n], np.zeros(n)
        self.aim(np.zeros(n))
        return self.move(0.0, mu)

    def aim(self, shift: Floats) -> None:
        self._shift, self._tried_step = shift[: len(self._scores)], inf

    def slope(self, step: float) -> float:
        self._tried_step = step
        self._ranked = ranked(self._labels, self._scores + step * self._shift)
        self._tried_gradient = pair_gradient(self._ranked, self._cost, self._mu, True)[1]
        return float(self._tried_gradient.dot(self._shift))

    def move(self, step: float, mu: float) -> Floats:
        if step != self._tried_step:  # Usually the line search has just sorted these scores.
            self.slope(step)
        gradient = self._tried_gradient
        if mu != self._mu:
            gradient = pair_gradient(self._ranked, self._cost, mu, True)[1]
        change = np.zeros(self._n_nodes)
        change[: len(gradient)] = gradient - self._gradient
        self._scores, self._gradient, self._mu = self._scores + step * self._shift, gradient, mu
        self.band = pair_band(self._ranked, self._cost, mu, self._sample_size)
        return change


class Smoothed:
    """All of the objective but the families that are too small to smooth.

    Slacks and gradients are updated and not computed afresh. Their rounding can only slow stage
    one, since the certificate uses none of them.
    """

    def __init__(self, problem: Problem, z: Floats, mu: float, sample_size: int) -> None:
        self.z, self._problem, self._mu = z, problem, mu
        self._families: list[list[Listed | Pairs]] = [
            [Listed(chunk, sample_size // len(chunks) + 1) for chunk in chunks]
            for chunks in (terms.chunks() for terms in problem.terms if not is_few(problem, terms))
        ]
        if problem.pair_cost > 0.0:
            self._families.append([Pairs(problem, sample_size)])
        scores = node_scores(problem.items, z)
        self._label_scores = scores[: len(problem.labels.grade)]
        self._hinge_gradient = np.zeros(len(z))
        self._add_to_gradient(lambda part: part.start(scores, mu))

    def bands(self) -> list[list[Band]]:
        """For each family, a sample from each chunk."""
        return [[part.band for part in family] for family in self._families]

    def model(self) -> tuple[Floats, Floats]:
        """The gradient, and the Hessian as the samples estimate it."""
        problem, mu, width = self._problem, self._mu, self._problem.items.shape[1]
        _, gradient, hessian = smooth_model(problem, self.z)
        gradient += self._hinge_gradient
        for family in self.bands():
            for first, second, cost, _ in family:
                rows = difference_rows(problem.items, len(hessian), first, second)
                add_narrow_gram(rows, cost * (0.5 / mu), hessian)
        if not problem.likelihood:
            # A threshold with no term in the band has no curvature: let it move by about mu.
            free = hessian.reshape(-1)[width * (len(gradient) + 1) :: len(gradient) + 1]
            free += np.where(free > 0, 0.01 / mu, 0.5 / mu) * np.abs(self._hinge_gradient[width:])
        return gradient, hessian

    def line(self, direction: Floats, shift: Floats, level: float) -> Callable[[float], float]:
        """`level` + the derivative along `direction`, which moves the scores by `shift`."""
        problem, z, width = self._problem, self.z, self._problem.items.shape[1]
        turn, of_free = direction[:width], direction[width:]
        level += float(problem.ridge * z[:width].dot(turn) + problem.pull.dot(of_free))
        growth = float(problem.ridge * turn.dot(turn))
        self._label_shift = of_labels = shift[: len(self._label_scores)]
        for family in self._families:
            thread_map(lambda part: part.aim(shift), family)

        def slope(step: float) -> float:
            total = level + step * growth
            for family in self._families:
                total += sum(thread_map(lambda part: part.slope(step), family))
            if not problem.likelihood:
                return total
            scores, cuts = self._label_scores + step * of_labels, z[width:] + step * of_free
            grade, weight, _ = problem.labels
            value, at_scores, at_cuts, _, _ = label_losses(grade, weight, weight[:0], scores, cuts)
            if value == inf:
                return inf
            return total + float(at_scores.dot(of_labels) + at_cuts.dot(of_free))

        return slope

    def move(self, z: Floats, step: float, mu: float) -> None:
        """Go to z, which is `step` along the last line, and smooth to `mu` from there on."""
        self.z, self._mu = z, mu
        if self._problem.likelihood:
            self._label_scores += step * self._label_shift
        self._add_to_gradient(lambda part: part.move(step, mu))

    def _add_to_gradient(self, change_of: Callable[[Listed | Pairs], Floats]) -> None:
        changes = [change for family in self._families for change in thread_map(change_of, family)]
        if changes:
            for change in changes[1:]:
                changes[0] += change
            add_gradient(self._problem.items, changes[0], self._hinge_gradient)


def is_few(problem: Problem, terms: Terms) -> bool:
    """A term for each threshold is few, however many grades there are."""
    return len(terms.cost) <= max(FEW_TERMS, problem.labels.n_grades)


class ExactHinges:
    """The families of a few terms, which are not smoothed.

    Such terms mostly stand for constraints, such as the order of the thresholds. Smoothed, they are
    so stiff that each one that enters the band cuts a step short. So the direction minimises the
    quadratic model plus their exact hinges, as in a proximal Newton method.
    """

    def __init__(self, problem: Problem) -> None:
        few = [terms for terms in problem.terms if is_few(problem, terms)]
        self._ridge, self._width, self._any = problem.ridge, problem.items.shape[1], bool(few)
        if few:
            parts = [(*terms[:3], np.full(len(terms.cost), terms.margin)) for terms in few]
            first, second, self._cost, self._margin = map(np.concatenate, zip(*parts, strict=True))
            n_variables = self._width + len(problem.pull)
            self._rows = difference_rows(problem.items, n_variables, first, second)

    def direction(
        self, z: Floats, gradient: Floats, hessian: Floats, mu: float
    ) -> tuple[Floats, float, float]:
        """Given the model of everything else at z, and about how far the slacks will move.

        Return the direction, a slope, and the step up to which the hinges grow no faster than that.
        """
        if not self._any:
            return -cholesky_solve(cholesky(hessian), gradient), 0.0, inf
        rows, cost = self._rows, self._cost
        slack = self._margin - rows.dot(z)
        value, reach = float(cost.dot(np.maximum(slack, 0.0))), 1.0 + sqrt(z.dot(z))
        limits = self._ridge, self._width, reach
        move, _, _ = interior_point(
            hessian, gradient, rows, slack, cost, 0.1 * mu, -value, ACCURACY, limits
        )
        change = -rows.dot(move)
        # A convex function lies below its chord. It follows it further if no term has kinked.
        chord = float(cost.dot(np.maximum(slack + change, 0.0))) - value
        nearing = slack * change < 0.0
        kink = (-slack[nearing] / change[nearing]).min(initial=inf)
        return move, chord, max(float(kink), 1.0)
