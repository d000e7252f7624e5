"""The cross-validated grid search that `Tuned` and the studies share. Grades are positions here."""

import warnings
from collections.abc import Iterator, Mapping, Sequence, Sized
from functools import partial
from math import log10
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, unknown_name
from ordcore.evaluation.measures import Measure, Predictions
from ordcore.models import interface

Point = dict[str, Any]
TIE = 1e-12


class MisleadingScoresWarning(UserWarning):
    """A study repeats such a warning above its verdict."""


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


def order_parameters(model: Any) -> list[str]:
    """The `order` of each of our estimators in `model`, which may be a pipeline."""
    parts = {"": model} | {f"{name}__": part for name, part in model.get_params().items()}
    return [f"{prefix}order" for prefix, part in parts.items() if interface.is_ours(part)]


def on_positions(model: Any, n_grades: int) -> Any:
    """A copy of `model` for the grades 0 to n_grades - 1."""
    return clone(model).set_params(**dict.fromkeys(order_parameters(model), range(n_grades)))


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


def predict_positions(model: Any, X: Any, n_grades: int, **arguments: Any) -> Ints:
    """Predictions as positions. A regressor's are rounded to the nearest grade."""
    predicted = np.asarray(model.predict(X, **arguments), dtype=np.float64).ravel()
    if len(predicted) != np.shape(X)[0] or not np.isfinite(predicted).all():
        raise InputError(f"{type(model).__name__}.predict did not give one number for each row.")
    is_whole = (predicted == np.floor(predicted)).all()
    if is_whole and len(predicted) and not 0 <= predicted.min() <= predicted.max() < n_grades:
        warnings.warn(
            f"{type(model).__name__}.predict gave whole numbers outside 0 to {n_grades - 1}, which "
            "count as the nearest end. It should give positions from 0, as in the y of its fit.",
            MisleadingScoresWarning,
            stacklevel=2,
        )
    return np.clip(np.floor(predicted + 0.5), 0, n_grades - 1).astype(np.int64)


def predict_probabilities(model: Any, X: Any, n_grades: int, **arguments: Any) -> Floats:
    """A column for each position, including those that training lacked."""
    given = np.asarray(model.predict_proba(X, **arguments), dtype=np.float64)
    columns = np.asarray(getattr(model, "classes_", range(n_grades))).astype(np.int64)
    name = f"{type(model).__name__}.predict_proba"
    if given.shape != (np.shape(X)[0], len(columns)):
        raise InputError(f"{name} did not give a column for each grade in its classes_.")
    if not (given.min() >= -1e-9 and np.allclose(given.sum(axis=1), 1, atol=1e-4)):
        raise InputError(f"{name} gave rows that are negative, blank or do not sum to 1.")
    table = np.zeros((len(given), n_grades))
    table[:, columns] = given
    return table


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
    model, given = on_positions(model, n_grades), take_rows(arguments, train, len(grade))
    X_train, y, X_test = _safe_indexing(X, train), grade[train], _safe_indexing(X, test)
    wants_chances = hasattr(model, "predict_proba") and any(m.needs_probabilities for m in measures)

    def fitted_at(point: Point) -> Any:
        fitted = clone(model).set_params(**point)
        fitted.fit(X_train, y, **given)
        return fitted

    def outputs() -> Iterator[tuple[Ints | None, Floats | None]]:
        """At each point, the predicted positions and the probabilities."""
        counts = given.get("sample_weight")
        chances = partial(predict_probabilities, X=X_test, n_grades=n_grades)
        seen = np.unique(y[np.asarray(counts) > 0] if np.iterable(counts) else y)
        if len(seen) < 2:
            only = np.full(len(test), seen.sum())
            yield from [(only, np.eye(n_grades)[only] if wants_chances else None)] * len(points)
        elif interface.is_ours(model):
            # A fit along the grid is not calibrated, so probabilities take a fit of their own.
            along = interface.predict_along_grid(clone(model), points, X_train, y, given, X_test)
            for point, predicted in zip(points, along, strict=True):
                yield predicted, chances(fitted_at(point)) if wants_chances else None
        else:
            for fitted in map(fitted_at, points):
                predicted = predict_positions(fitted, X_test, n_grades)
                yield predicted, chances(fitted) if wants_chances else None

    table = np.full((len(points), len(measures)), np.inf)
    for row, (predicted, chances) in enumerate(outputs()):
        if predicted is not None:
            predictions = Predictions(grade[test], predicted, n_grades, chances, weight)
            table[row] = [each.sign * each.value(predictions) for each in measures]
    return table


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
