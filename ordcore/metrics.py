"""Measures of ordinal error, and scorers for scikit-learn.

Distances are steps along `order`, or along an ordered Categorical. Without either, numeric grades
are as far apart as their values. Rows whose true grade is blank are left out.

>>> mae(["poor", "good"], ["good", "good"], order=["poor", "fair", "good"])
1.0
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordcore.core import grades
from ordcore.core.arrays import Floats
from ordcore.core.checks import as_numbers
from ordcore.core.errors import InputError, unknown_name
from ordcore.evaluation import measures
from ordcore.evaluation.tuned import has_declared_order

__all__ = ["c_index", "log_loss", "mae", "mmae", "mze", "scorer"]

Metric = Callable[..., float]
MAX_GRADES = 2000


def mze(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """Mean zero-one error: the share of wrong grades."""
    return measures.mze(*_confusion(y_true, y_pred, order))


def mae(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """Mean absolute error, in grades."""
    return measures.mae(*_confusion(y_true, y_pred, order))


def mmae(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The MAE of each true grade, averaged over the grades present."""
    return measures.mmae(*_confusion(y_true, y_pred, order))


def c_index(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The share of pairs of unequal grade that are put in order; a tie counts half.

    It is NaN if all true grades are equal.
    """
    return 1.0 - measures.c_error(*_confusion(y_true, y_pred, order))


def log_loss(y_true: ArrayLike, probabilities: ArrayLike, order: Any = None) -> float:
    """Log loss, with the columns in the scale's order, as `predict_proba` gives them."""
    scale, true = grades.encode(y_true, order)
    table = as_numbers(probabilities, "probabilities", 2)
    if table.shape != (len(true), len(scale)):
        raise InputError(
            f"probabilities has shape {table.shape}, but there are {len(true)} rows and "
            f"{len(scale)} grades. Pass order=model.classes_."
        )
    labelled = true != grades.BLANK
    return measures.log_loss(true[labelled], table[labelled])


def scorer(name: str) -> Callable[[Any, Any, Any], float]:
    """A value for `scoring=`: "mze", "mae", "mmae", "c_index" or "log_loss".

    Greater is better, so all but the C-index are negated. The order is the fitted model's.
    """
    if name not in _BY_NAME:
        raise unknown_name("measure", name, _BY_NAME)
    return partial(_score, name)


def _registered(name: str, y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    return measures.MEASURES[name].function(*_confusion(y_true, y_pred, order))


_BY_NAME: dict[str, Metric] = {name: partial(_registered, name) for name in measures.MEASURES}
_BY_NAME |= {"c_index": c_index, "log_loss": log_loss}


def _score(name: str, model: Any, X: Any, y: Any) -> float:
    scale = model.classes_
    if name == "log_loss":
        return -log_loss(y, *_with_unseen_grades(model.predict_proba(X), scale, y))
    # Numbers that were merely sorted keep their distances, though training may have lacked some.
    declared = has_declared_order(model) or scale.dtype.kind not in "iuf"
    value = _BY_NAME[name](y, model.predict(X), scale if declared else None)
    return value if name == "c_index" else -value


def _with_unseen_grades(table: Floats, scale: NDArray[Any], y: Any) -> tuple[Floats, list[Any]]:
    values = grades.as_column(y, "y")
    known = scale.tolist()
    unseen = list(set(values[~grades.is_blank(values)].tolist()) - set(known))
    return np.pad(table, ((0, 0), (0, len(unseen)))), known + unseen


def _confusion(y_true: Any, y_pred: Any, order: Any) -> tuple[Floats, Floats]:
    true_values, predictions = (
        grades.as_column(y_true, "y_true"),
        grades.as_column(y_pred, "y_pred"),
    )
    if len(true_values) != len(predictions):
        raise InputError(f"y_true has {len(true_values)} rows, but y_pred has {len(predictions)}.")
    scale = grades.declared_order(y_true, order)
    if scale is None:
        scale = grades.declared_order(y_pred, None)
    by_value = scale is None
    if scale is None:
        scale = grades.sorted_scale(np.concatenate([true_values, predictions], dtype=object))
    if len(scale) > MAX_GRADES:
        raise InputError(f"There are {len(scale)} distinct values: pass grades, not scores.")
    true = grades.positions(true_values, scale, "y_true")
    predicted = grades.positions(predictions, scale, "y_pred")
    labelled = true != grades.BLANK
    if not labelled.any():
        raise InputError("y_true has no grades.")
    unpredicted = np.flatnonzero(labelled & (predicted == grades.BLANK))
    if len(unpredicted):
        raise InputError(f"y_pred is blank in row {unpredicted[0]}.")
    steps = scale * 1.0 if by_value and scale.dtype.kind in "iuf" else np.arange(float(len(scale)))
    table = measures.confusion(true[labelled], predicted[labelled], len(scale))
    return table, np.abs(steps[:, None] - steps)


def __getattr__(name: str) -> Metric:
    """Any other registered measure."""
    if name not in _BY_NAME:
        raise AttributeError(f"module 'ordcore.metrics' has no attribute {name!r}")
    return _BY_NAME[name]
