"""Find the maximum of a log likelihood, or the direction in which it rises for ever.

The fits in `solvers/` have a prior or a penalty, so they can assume that an optimum exists.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats

MAX_STEPS, MAX_HALVINGS = 300, 60
# The search ends when no parameter would move by this much, or the log likelihood rise by this.
SMALL_MOVE, SMALL_RISE = 1e-6, 1e-8
# The relative error of a log likelihood. For a small one, the search goes on until that is reached.
ROUNDING = 1e-13
# The step of the differences that give a matrix of second derivatives.
STEP = 1e-5


class Point(NamedTuple):
    """A log likelihood and its gradient. The information is the negative of its Hessian."""

    value: float
    gradient: Floats
    information: Floats | None


# For parameters that give some mark no probability.
IMPOSSIBLE = Point(-np.inf, np.empty(0), None)
Objective = Callable[[Floats], Point]


class Maximum(NamedTuple):
    parameters: Floats
    log_likelihood: float
    information: Floats
    # The step that would come next. It is long if there is no finite maximum.
    next_step: Floats
    has_converged: bool


def maximise(objective: Objective, start: Floats, information: Floats | None = None) -> Maximum:
    """Use Newton's method. If the objective gives no information, BFGS updates the one given."""
    at, here, step = start, objective(start), np.zeros(len(start))
    information = np.eye(len(start)) if information is None else information
    for _ in range(0 if here is IMPOSSIBLE else MAX_STEPS):
        information = information if here.information is None else here.information
        # Along a flat direction, rounding must not send the step far away.
        ridge = (1e-14 * information.diagonal().max() + 1e-300) * np.eye(len(at))
        step = np.linalg.solve(information + ridge, here.gradient)
        rounding = ROUNDING * (abs(here.value) + 100.0)
        if np.abs(step).max() < SMALL_MOVE:
            return Maximum(at + step, here.value, information, step, has_converged=True)
        if abs(step @ here.gradient) < min(rounding, SMALL_RISE):
            return Maximum(at, here.value, information, step, has_converged=True)
        for halvings in range(MAX_HALVINGS):
            taken = step / 2**halvings
            if (trial := objective(at + taken)).value > here.value - rounding:
                break
        else:
            break
        change, expected = here.gradient - trial.gradient, information @ taken
        if trial.information is None and change @ taken > 0:
            information = information + np.outer(change, change) / (change @ taken)
            information -= np.outer(expected, expected) / (expected @ taken)
        at, here = at + taken, trial
    return Maximum(at, here.value, information, step, has_converged=False)


def with_information(objective: Objective) -> Objective:
    """For an objective that gives none. It comes from differences of the gradient."""

    def at(parameters: Floats) -> Point:
        if (here := objective(parameters)) is IMPOSSIBLE:
            return here
        steps = STEP * np.eye(len(parameters))
        rows = [
            objective(parameters - s).gradient - objective(parameters + s).gradient for s in steps
        ]
        return here._replace(information=(np.array(rows) + np.array(rows).T) / (4 * STEP))

    return at
