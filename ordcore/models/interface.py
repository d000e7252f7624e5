"""What other layers may ask of our estimators, beyond scikit-learn's interface.

These are functions and not methods, so that the estimators' public surface stays small. Each
accepts any estimator unless it says otherwise. Nothing here imports a model or a solver, so editing
one does not rerun the others.
"""

from collections.abc import Iterator, Mapping, Sequence
from inspect import signature
from typing import Any

from sklearn.base import clone

from ordcore.core.arrays import Floats, Ints
from ordcore.core.files import Arrays


def is_ours(model: Any) -> bool:
    """Whether it is an `OrdinalClassifier`."""
    return hasattr(model, "_fit_path")


def costly_parameters(model: Any) -> Sequence[str]:
    """The parameters that a search should change least often, such as a kernel's width."""
    return model._prepared_by if is_ours(model) else ()


def fitted_arrays(model: Any) -> Arrays:
    """The arrays that a fitted model of ours predicts from. Any other has none."""
    return dict(model._arrays()) if is_ours(model) else {}


def restore(model: Any, arrays: Arrays) -> None:
    """Give a new estimator of ours the `fitted_arrays` of another."""
    model._restore(arrays)


def decision_for(model: Any, decision: str) -> dict[str, str]:
    """The argument that tells `predict` which measure to aim for, if it takes one."""
    return {"measure": decision} if model is not None and takes(model, "predict", "measure") else {}


def takes(model: Any, function: str, argument: str) -> bool:
    """Whether the estimator's function has an argument of that name."""
    return argument in signature(getattr(model, function)).parameters


def check_grid(model: Any, points: Sequence[Mapping[str, Any]]) -> None:
    """Raise an InputError if one of ours would refuse its parameters at any of the points."""
    model = clone(model)
    for point in points:
        vars(model).update(point)
        model._check_parameters()


def check_input(model: Any, X: Any, y: Any, **arguments: Any) -> None:
    """Raise what `fit` of one of ours would raise for this input, without fitting."""
    model._read(X, y, **arguments)


def grade_scores(model: Any, X: Floats) -> Floats:
    """For a fitted model of ours, a number for each row that rises with its grade."""
    return model._scores(X)


def predict_along_grid(
    model: Any,
    points: Sequence[Mapping[str, Any]],
    X: Any,
    y: Any,
    arguments: Mapping[str, Any],
    X_test: Any,
) -> Iterator[Ints | None]:
    """Fit one of ours at each point, starting from the last fit, and predict positions.

    A point gives None if its objective is too flat to fix the predictions.
    """
    table = None
    for fitted in model._fit_path(X, y, points, **arguments):
        table = fitted._read_rows(X_test) if table is None else table
        yield fitted._positions(table) if fitted._determined else None
