"""Errors between positions on a scale. Each is lower for better, and NaN where undefined."""

from collections.abc import Callable

import numpy as np

from ordcore.solvers.arrays import Floats, Ints


def confusion(true: Ints, predicted: Ints, size: int, weight: Floats | None = None) -> Floats:
    """Rows are true positions, and columns predicted ones."""
    return (
        np.bincount(true * size + predicted, weight, size * size).reshape(size, size).astype(float)
    )


def mze(table: Floats, distance: Floats) -> float:
    return _ratio((table * (distance > 0)).sum(), table.sum())


def mae(table: Floats, distance: Floats) -> float:
    return _ratio((table * distance).sum(), table.sum())


def mmae(table: Floats, distance: Floats) -> float:
    totals = table.sum(axis=1)
    present = totals > 0
    return _ratio(((table * distance).sum(axis=1)[present] / totals[present]).sum(), present.sum())


def c_error(table: Floats, distance: Floats) -> float:
    """The share of pairs of unequal true grade that are put the wrong way round; a tie is half."""
    lower = table.cumsum(axis=0) - table
    lower_placed_higher = lower.sum(axis=1, keepdims=True) - lower.cumsum(axis=1)
    wrong = (table * (lower_placed_higher + 0.5 * lower)).sum()
    return _ratio(wrong, table.sum(axis=1) @ lower.sum(axis=1))


MEASURES: dict[str, Callable[[Floats, Floats], float]] = {
    "mze": mze,
    "mae": mae,
    "c_error": c_error,
    "mmae": mmae,
}


def errors(true: Ints, predicted: Ints, size: int, weight: Floats | None = None) -> Floats:
    """Every measure, in the order of MEASURES."""
    table, steps = confusion(true, predicted, size, weight), np.arange(float(size))
    distance = np.abs(steps[:, None] - steps)
    return np.array([measure(table, distance) for measure in MEASURES.values()])


def log_loss(true: Ints, probabilities: Floats) -> float:
    """An absent grade has probability 0, which counts as 1e-15."""
    chances = probabilities[np.arange(len(true)), true]
    return _ratio(-np.log(np.maximum(chances, 1e-15)).sum(), len(true))


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else float("nan")
