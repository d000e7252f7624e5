"""The solutions found so far along a grid, from which the next fit picks its start.

The last one is often not the nearest: scaling all weights together moves the optimum far less
than changing one of them. The points of a grid differ only in the weights of the objective's
parts, so an earlier solution's new objective is a short sum, and needs no pass over the data.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.threshold.problem import Problem

MAX_KEPT = 64


class Visited:
    """For problems that share their items, labels and terms, up to a factor on each family."""

    def __init__(self) -> None:
        self._points: list[tuple[Floats, Floats]] = []
        # A row for each point: the value there of each part, at a weight of 1.
        self._parts = np.empty((0, 0))

    def add(self, problem: Problem, z: Floats, smooth: float, hinges: list[float]) -> None:
        """Keep a solution, given the values there of the smooth part and of each family."""
        w, free = z[: problem.items.shape[1]], z[problem.items.shape[1] :]
        size, pulled = 0.5 * w.dot(w), problem.pull.dot(free)
        likelihood = smooth - problem.ridge * size - pulled if problem.likelihood else 0.0
        weights = _weights(problem)
        weighted = zip([pulled, likelihood, *hinges], weights[1:].tolist(), strict=True)
        parts = [size, *(value / weight if weight else 0.0 for value, weight in weighted)]
        if len(parts) != self._parts.shape[1]:  # A family has been switched on or off.
            self._points, self._parts = [], np.empty((0, len(parts)))
        self._points = [(z, weights), *self._points][:MAX_KEPT]
        self._parts = np.concatenate([[parts], self._parts])[:MAX_KEPT]

    def best(self, problem: Problem, otherwise: Floats) -> tuple[Floats, float]:
        """The kept point at which this problem's objective is lowest, and how new the problem is.

        That is the share of the objective, from 0 to 1, that has passed from some parts to others.
        """
        weights = _weights(problem)
        if len(weights) != self._parts.shape[1]:
            return otherwise, 1.0
        at = int(self._parts.dot(weights).argmin())
        z, old_weights = self._points[at]
        old, new = np.abs(self._parts[at] * old_weights), np.abs(self._parts[at] * weights)
        if not (old.sum() > 0.0 and new.sum() > 0.0):
            return z, 1.0
        return z, 0.5 * float(np.abs(new / new.sum() - old / old.sum()).sum())


def _weights(problem: Problem) -> Floats:
    """For each part of the objective, a number that is proportional to its weight."""
    pull = problem.pull[0] if len(problem.pull) else 0.0
    pairs = [problem.pair_cost] if problem.pair_cost > 0.0 else []
    return np.array([problem.ridge, pull, 1.0, *(terms.cost[0] for terms in problem.terms), *pairs])
