"""The cross-validated grid search that `Tuned` and the studies share. Grades are positions here."""

from collections.abc import Mapping, Sequence, Sized
from math import log10
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, unknown_name
from ordcore.evaluation.measures import Measure, Predictions
from ordcore.evaluation.predicting import Outputs, Point, order_parameters, outputs_at
from ordcore.models import interface

TIE = 1e-12


def grid_points(model: Any, grid: Any) -> list[Point]:
    """Every combination, in an order in which each differs from the last by one step."""
    if isinstance(grid, list | tuple) and grid:
        return [point for part in grid for point in grid_points(model, part)]
    if not isinstance(grid, Mapping):
        raise InputError(f"A grid maps parameters to lists of values, but this is {grid!r}.")
    valid = model.get_params()
    for name, values in grid.items():
        if name not in valid:
            raise unknown_name(f"parameter of {type(model).__name__}", name, valid)
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"The grid's {name} must be a list of values, not {values!r}.")
    costly = interface.costly_parameters(model)
    points: list[Point] = [{}]
    for name in sorted(grid, key=lambda name: (name not in costly, name)):
        values = grid[name].tolist() if isinstance(grid[name], np.ndarray) else list(grid[name])
        points = [
            point | {name: value}
            for turn, point in enumerate(points)
            for value in (values[::-1] if turn % 2 else values)
        ]
    return points


def take_rows(arguments: Mapping[str, Any], rows: Ints, n_rows: int) -> dict[str, Any]:
    """Cut the fit arguments that have a value for each row. Comparisons stay whole."""
    taken = dict(arguments)
    for name, value in arguments.items():
        stem = name.rpartition("__")[2]
        if hasattr(value, "__array__") and not hasattr(value, "__len__"):
            value = np.asarray(value)
        if (
            stem == "comparisons"
            or isinstance(value, str | Mapping)
            or not isinstance(value, Sized)
        ):
            continue
        if len(value) == n_rows:
            taken[name] = _safe_indexing(value, rows)
        elif stem in ("sample_weight", "privileged", "ids"):
            raise InputError(f"{name} has {len(value)} rows, but X has {n_rows}.")
    return taken


def split_errors(
    model: Any,
    points: Sequence[Point],
    X: Any,
    grade: Ints,
    n_grades: int,
    split: tuple[Ints, Ints],
    arguments: Mapping[str, Any],
    measures: Sequence[Measure],
) -> Floats:
    """Each measure (columns) as an error at each point (rows). Infinity marks a point to skip."""
    train, test = split
    weight = take_rows(arguments, test, len(grade)).get("sample_weight")
    weight = np.asarray(weight, np.float64) if np.iterable(weight) else None
    given = take_rows(arguments, train, len(grade))
    X_train, y, X_test = _safe_indexing(X, train), grade[train], _safe_indexing(X, test)
    chances = wants_chances(model, measures)
    outputs = outputs_at(model, points, X_train, y, given, X_test, n_grades, chances)
    return np.array([errors_of(each, grade[test], n_grades, measures, weight) for each in outputs])


def wants_chances(model: Any, measures: Sequence[Measure]) -> bool:
    return hasattr(model, "predict_proba") and any(m.needs_probabilities for m in measures)


def errors_of(
    outputs: Outputs,
    true: Ints,
    n_grades: int,
    measures: Sequence[Measure],
    weight: Floats | None = None,
) -> list[float]:
    """Each measure as an error, so that less is better."""
    predicted, chances = outputs
    if predicted is None:
        return [np.inf] * len(measures)
    predictions = Predictions(true, predicted, n_grades, chances, weight)
    return [each.sign * each.value(predictions) for each in measures]


def best_point(model: Any, points: Sequence[Point], fold_errors: Floats) -> tuple[int, float]:
    """The winner and its mean, from one measure's errors of shape (folds, points)."""
    defined = ~np.isnan(fold_errors).any(axis=1)
    means = np.where(np.isinf(fold_errors).any(axis=0), np.inf, 0.0)
    means = fold_errors[defined].mean(axis=0) if defined.any() else means
    tied = np.flatnonzero(means <= means.min() + TIE).tolist()
    ours = bool(order_parameters(model))
    best = min(tied, key=lambda index: _preference(points[index])) if ours else tied[0]
    return best, float(means[best]) if defined.any() else float("nan")


def _preference(point: Point) -> tuple[float, float, list[float]]:
    """The largest alpha, then the values nearest 1, then the smaller ones."""
    numbers = {
        name.rpartition("__")[2]: float(value)
        for name, value in sorted(point.items())
        if isinstance(value, Real)
    }
    alpha = numbers.pop("alpha", 0.0)
    distance = sum(abs(log10(max(value, 1e-300))) for value in numbers.values())
    return -alpha, round(distance, 9), list(numbers.values())
