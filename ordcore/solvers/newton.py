"""Newton's method and conjugate gradients, for problems that are given as Python functions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats

Linear = Callable[[Any], Any]
MAX_STEPS, MAX_HALVINGS = 30, 20


def minimise(
    objective: Callable[[Floats], float],
    newton_step: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    tol: float,
) -> Floats:
    """`newton_step` gives the gradient at a point, and the move from it.

    The last step is the first that promises less than the share `tol` of the objective.
    """
    at, value = start, objective(start)
    for _ in range(MAX_STEPS):
        gradient, move = newton_step(at)
        is_last = not -(gradient @ move) >= tol * value
        for _ in range(MAX_HALVINGS):
            if (trial := objective(at + move)) <= value:
                at, value = at + move, trial
                break
            move = 0.5 * move
        else:
            break
        if is_last:
            break
    return at


def conjugate_gradients(
    times: Linear, precondition: Linear, right: Any, max_steps: int, tol: float, limit: float = 0.0
) -> Any:
    """Solve for a vector, or for each column of a matrix.

    It stops when the squared residual is down to the share `tol` of the first, or to `limit`.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction = precondition(residual)
    size = _dots(residual, direction)
    limit = max(limit, tol * size.mean())
    for _ in range(max_steps):
        if not size.mean() > limit:
            break
        image = times(direction)
        step = size / (_dots(direction, image) + 1e-30)
        solution += step * direction
        residual -= step * image
        guess, before = precondition(residual), size
        size = _dots(residual, guess)
        direction *= size / (before + 1e-30)
        direction += guess
    return solution


def _dots(left: Any, right: Any) -> Any:
    return left @ right if left.ndim == 1 else np.einsum("ij,ij->j", left, right)
