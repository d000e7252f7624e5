"""Find the maximum of a log likelihood, or the direction in which it rises for ever."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats

MAX_STEPS, MAX_HALVINGS = 500, 60
# The search ends when no parameter would move by this much, or when the log likelihood would rise
# by less than this share, which is near its rounding error.
SMALL_MOVE, SMALL_RISE = 1e-6, 1e-13
# The step of the differences that give a matrix of second derivatives.
STEP = 1e-5


class Point(NamedTuple):
    """A log likelihood and its gradient. The information is the negative of its Hessian."""

    value: float
    gradient: Floats
    information: Floats | None


# For parameters that give some mark no chance.
IMPOSSIBLE = Point(-np.inf, np.empty(0), None)
Objective = Callable[[Floats], Point]


class Maximum(NamedTuple):
    parameters: Floats
    log_likelihood: float
    information: Floats
    # The step that would come next. It is long if there is no finite maximum.
    next_step: Floats


def maximise(objective: Objective, start: Floats, information: Floats | None = None) -> Maximum:
    """By Newton's method. If the objective gives no information, BFGS updates the one given."""
    at, here = start, objective(start)
    if here is IMPOSSIBLE:
        return Maximum(start, -np.inf, np.eye(len(start)), np.zeros(len(start)))
    for _ in range(MAX_STEPS):
        information = information if here.information is None else here.information
        assert information is not None
        # Along a flat direction, rounding must not send the step far away.
        ridge = (1e-14 * information.diagonal().max() + 1e-300) * np.eye(len(at))
        step = np.linalg.solve(information + ridge, here.gradient)
        rounding = SMALL_RISE * (abs(here.value) + 100.0)
        if np.abs(step).max() < SMALL_MOVE or step @ here.gradient < rounding:
            break
        for halvings in range(MAX_HALVINGS):
            if (
                trial := objective(at + (taken := step / 2**halvings))
            ).value > here.value - rounding:
                break
        else:
            break
        change, expected = here.gradient - trial.gradient, information @ taken
        if trial.information is None and change @ taken > 0:
            information = information + np.outer(change, change) / (change @ taken)
            information -= np.outer(expected, expected) / (expected @ taken)
        at, here = at + taken, trial
    assert information is not None
    return Maximum(at + step * (np.abs(step).max() < SMALL_MOVE), here.value, information, step)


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
