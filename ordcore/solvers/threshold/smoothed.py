"""The smoothed objective of stage one, at a point that moves from step to step.

Slacks and gradients are updated and not computed afresh. Their rounding can only slow stage one,
since the certificate uses none of them.
"""

from collections.abc import Callable
from math import inf

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.threads import thread_map
from ordcore.solvers.threshold.exact_hinges import is_few
from ordcore.solvers.threshold.hinges import (
    advance,
    band,
    in_band,
    slacks,
    smoothed_pass,
    smoothed_slope,
)
from ordcore.solvers.threshold.label_pairs import pair_band, pair_gradient, ranked
from ordcore.solvers.threshold.likelihood import label_losses
from ordcore.solvers.threshold.problem import (
    Band,
    Problem,
    Terms,
    add_curvature,
    add_gradient,
    node_scores,
)
from ordcore.solvers.threshold.smooth_part import smooth_model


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
    """All of the objective but the families that are too small to smooth."""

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
                add_curvature(problem.items, first, second, cost * (0.5 / mu), hessian)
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
            value, at_scores, at_cuts, _ = label_losses(grade, weight, scores, cuts)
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
