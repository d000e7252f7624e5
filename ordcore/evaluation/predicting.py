"""Fit any estimator to positions on a scale, and check what it predicts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, OffTheScale
from ordcore.models import interface

Point = dict[str, Any]
# The predicted positions, or None for a point to skip; and the probabilities, if they are wanted.
Outputs = tuple[Ints | None, Floats | None]


class MisleadingScoresWarning(UserWarning):
    """A study repeats such a warning above its verdict."""


def order_parameters(model: Any) -> list[str]:
    """The `order` of each of our estimators in `model`, which may be a pipeline."""
    parts = {"": model} | {f"{name}__": part for name, part in model.get_params().items()}
    return [f"{prefix}order" for prefix, part in parts.items() if interface.is_ours(part)]


def on_positions(model: Any, n_grades: int) -> Any:
    """A copy of `model` for the grades 0 to n_grades - 1."""
    return clone(model).set_params(**dict.fromkeys(order_parameters(model), range(n_grades)))


def predict_positions(model: Any, X: Any, n_grades: int, **arguments: Any) -> Ints:
    """Predictions as positions. A regressor's are rounded to the nearest grade."""
    predicted = np.asarray(model.predict(X, **arguments), dtype=np.float64).ravel()
    if len(predicted) != np.shape(X)[0] or not np.isfinite(predicted).all():
        raise InputError(f"{type(model).__name__}.predict did not give one number for each row.")
    is_whole = (predicted == np.floor(predicted)).all()
    if is_whole and len(predicted) and not 0 <= predicted.min() <= predicted.max() < n_grades:
        raise OffTheScale(
            f"{type(model).__name__}.predict gave whole numbers outside 0 to {n_grades - 1}. It "
            "must give positions from 0, as in the y of its fit. If it rounds a score, clip that "
            "too, or leave it unrounded."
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


def always(grade: int, n_rows: int, n_grades: int, wants_chances: bool) -> Outputs:
    """What is predicted where all the training rows have one grade, and so fit no model."""
    predicted = np.full(n_rows, grade)
    return predicted, np.eye(n_grades)[predicted] if wants_chances else None


def outputs_at(
    model: Any,
    points: Sequence[Point],
    X: Any,
    y: Ints,
    arguments: Mapping[str, Any],
    X_test: Any,
    n_grades: int,
    wants_chances: bool,
) -> Iterator[Outputs]:
    """Fit at each point, and predict `X_test`. One of ours starts each fit from the last."""
    model, counts = on_positions(model, n_grades), arguments.get("sample_weight")

    def fitted_at(point: Point) -> Any:
        fitted = clone(model).set_params(**point)
        fitted.fit(X, y, **arguments)
        return fitted

    seen = np.unique(y[np.asarray(counts) > 0] if np.iterable(counts) else y)
    if len(seen) < 2:
        yield from [always(seen.sum(), np.shape(X_test)[0], n_grades, wants_chances)] * len(points)
    elif interface.is_ours(model):
        # A fit along the grid is not calibrated, so probabilities take a fit of their own.
        along = interface.predict_along_grid(clone(model), points, X, y, arguments, X_test)
        for point, predicted in zip(points, along, strict=True):
            fitted = fitted_at(point) if wants_chances else None
            yield predicted, fitted and predict_probabilities(fitted, X_test, n_grades)
    else:
        for fitted in map(fitted_at, points):
            predicted = predict_positions(fitted, X_test, n_grades)
            chances = predict_probabilities(fitted, X_test, n_grades) if wants_chances else None
            yield predicted, chances
