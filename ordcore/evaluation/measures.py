"""The registry of measures: errors between positions on a scale.

Each is lower for better, and NaN where undefined. It is computed from the confusion table, whose
rows are true positions and columns predicted ones, and the distances between positions.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ordcore.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Measure:
    function: Callable[[Floats, Floats], float]
    # As the head of a column, and in a sentence after "MAE is".
    title: str
    meaning: str
    # What a model whose `predict` takes `measure=` is asked to aim for.
    decision: str = "mae"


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


# The keys are stored in results folders, so they never change.
MEASURES = {
    "mze": Measure(mze, "MZE", "the share of wrong grades", "mze"),
    "mae": Measure(mae, "MAE", "the mean distance in grades"),
    "c_error": Measure(c_error, "1 - C", "the share of pairs put in the wrong order", "c_error"),
    "mmae": Measure(mmae, "MMAE", "the MAE averaged over the true grades", "mmae"),
}


def titles() -> dict[str, str]:
    return {name: measure.title for name, measure in MEASURES.items()}


def confusion(true: Ints, predicted: Ints, size: int, weight: Floats | None = None) -> Floats:
    """Rows are true positions, and columns predicted ones."""
    return (
        np.bincount(true * size + predicted, weight, size * size).reshape(size, size).astype(float)
    )


def errors(true: Ints, predicted: Ints, size: int, weight: Floats | None = None) -> Floats:
    """Every measure, in the order of MEASURES."""
    table, steps = confusion(true, predicted, size, weight), np.arange(float(size))
    distance = np.abs(steps[:, None] - steps)
    return np.array([measure.function(table, distance) for measure in MEASURES.values()])


def log_loss(true: Ints, probabilities: Floats) -> float:
    """An absent grade has probability 0, which counts as 1e-15."""
    chances = probabilities[np.arange(len(true)), true]
    return _ratio(-np.log(np.maximum(chances, 1e-15)).sum(), len(true))


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else float("nan")
