"""The part of the objective that has no hinges: the ridge, the pull and the likelihood."""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.threshold.likelihood import likelihood_model, likelihood_value
from ordcore.solvers.threshold.problem import Problem


def smooth_model(problem: Problem, z: Floats) -> tuple[float, Floats, Floats]:
    """The value, gradient and Hessian."""
    width = problem.items.shape[1]
    if problem.likelihood:
        value, gradient, hessian = likelihood_model(problem.items, problem.labels, z)
    else:
        value, gradient, hessian = 0.0, np.zeros(len(z)), np.zeros((len(z), len(z)))
    gradient[:width] += problem.ridge * z[:width]
    gradient[width:] += problem.pull
    hessian.reshape(-1)[: width * (len(z) + 1) : len(z) + 1] += problem.ridge
    return value + _penalty(problem, z), gradient, hessian


def smooth_value(problem: Problem, z: Floats) -> float:
    fit = likelihood_value(problem.items, problem.labels, z) if problem.likelihood else 0.0
    return fit + _penalty(problem, z)


def _penalty(problem: Problem, z: Floats) -> float:
    w, free = z[: problem.items.shape[1]], z[problem.items.shape[1] :]
    return float(0.5 * problem.ridge * w.dot(w) + problem.pull.dot(free))
