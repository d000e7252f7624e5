"""Measures for ordered grades, and scorers for scikit-learn.

Distances are steps along `order`, or along an ordered Categorical. Without either, numeric grades
are as far apart as their values, and words are refused by any measure that their order could
change. Rows whose true grade is blank are left out.

>>> mae(["poor", "good"], ["good", "good"], order=["poor", "fair", "good"])
1.0
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ordcore.core.arrays import Ints
from ordcore.core.checks import as_numbers
from ordcore.core.errors import InputError, unknown_name
from ordcore.data.grades import BLANK
from ordcore.evaluation.measures import MEASURES, Measure, Predictions, user_measure
from ordcore.evaluation.tuned import declared_order_of
from ordcore.models import targets
from ordcore.models.ordered import sorting

__all__ = [
    "amae",
    "c_index",
    "kendall_tau",
    "log_loss",
    "mae",
    "max_mae",
    "min_sensitivity",
    "mmae",
    "mze",
    "qwk",
    "rps",
    "scorer",
    "spearman",
    "within_one",
]

Metric = Callable[..., float]
MAX_GRADES = 2000
# These are the same in every order of the grades.
ORDER_FREE = ("mze", "min_sensitivity", "log_loss")


def mze(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """Mean zero-one error: the share of wrong grades."""
    return _measured("mze", y_true, y_pred, order)


def mae(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """Mean absolute error, in grades."""
    return _measured("mae", y_true, y_pred, order)


def amae(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The MAE of each true grade, averaged over the grades present."""
    return _measured("amae", y_true, y_pred, order)


def mmae(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The same as `amae`. What other authors call MMAE is `max_mae`."""
    return _measured("mmae", y_true, y_pred, order)


def max_mae(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The largest MAE of any true grade that is present."""
    return _measured("max_mae", y_true, y_pred, order)


def within_one(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The share of predictions that are at most one grade off."""
    return _measured("within_one", y_true, y_pred, order)


def min_sensitivity(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The lowest recall of any true grade that is present."""
    return _measured("min_sensitivity", y_true, y_pred, order)


def qwk(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """Cohen's kappa with quadratic weights. It is NaN if only one grade occurs."""
    return _measured("qwk", y_true, y_pred, order)


def kendall_tau(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """Kendall's tau-b. It is NaN if all true grades are equal, and else 0 if all predicted are."""
    return _measured("kendall_tau", y_true, y_pred, order)


def spearman(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """Spearman's rho. It is NaN if all true grades are equal, and else 0 if all predicted are."""
    return _measured("spearman", y_true, y_pred, order)


def c_index(y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    """The share of pairs of unequal grade that are put in order; a tie counts half.

    It is NaN if all true grades are equal.
    """
    return 1.0 - _measured("c_error", y_true, y_pred, order)


def log_loss(y_true: ArrayLike, probabilities: ArrayLike, order: Any = None) -> float:
    """Log loss. `probabilities` is a DataFrame whose columns name the grades, in any order.

    A bare array will do if sorting the grades puts them from low to high, as it does most numbers.
    """
    return _measured("log_loss", y_true, probabilities, order)


def rps(y_true: ArrayLike, probabilities: ArrayLike, order: Any = None) -> float:
    """The ranked probability score: squared errors of the cumulative probabilities, summed.

    It takes `probabilities` as `log_loss` does.
    """
    return _measured("rps", y_true, probabilities, order)


def scorer(name: str | Metric) -> Callable[[Any, Any, Any], float]:
    """A value for `scoring=`, from a measure's name or from your own function.

    The function takes true and predicted positions on the scale, and gives an error. Greater is
    better, so errors are negated. The order is the fitted model's.
    """
    if callable(name):
        return partial(_score, user_measure(getattr(name, "__name__", "given"), name))
    known = MEASURES | {"c_index": Measure(_c_index, "C", "", higher_is_better=True)}
    if name not in known:
        raise unknown_name("measure", name, known)
    return partial(_score, known[name])


def _measured(name: str, y_true: ArrayLike, y_pred: ArrayLike, order: Any = None) -> float:
    read = _read_probabilities if MEASURES[name].needs_probabilities else _read_predictions
    return MEASURES[name].function(read(y_true, y_pred, order, name not in ORDER_FREE))


def _c_index(predictions: Predictions) -> float:
    return 1.0 - MEASURES["c_error"].value(predictions)


def _score(measure: Measure, model: Any, X: Any, y: Any) -> float:
    classes, scale = model.classes_, declared_order_of(model)
    # Numbers that were merely sorted keep their distances, though training may have lacked some.
    needs_order = all(measure is not MEASURES[name] for name in ORDER_FREE)
    if scale is None and classes.dtype.kind not in "iuf":
        scale = targets.declared_order(y, None)
        scale = targets.sorted_scale(classes, needs_order) if scale is None else scale
    if measure.needs_probabilities:
        values = targets.as_column(y, "y")
        unseen = list(set(values[~targets.is_blank(values)].tolist()) - set(classes.tolist()))
        order = sorted([*classes.tolist(), *unseen]) if scale is None else [*scale, *unseen]
        table = pd.DataFrame(model.predict_proba(X), columns=classes)
        predictions = _read_probabilities(
            y, table.reindex(columns=order, fill_value=0.0), order, needs_order
        )
    else:
        predictions = _read_predictions(y, model.predict(X), scale, needs_order)
    return -measure.sign * measure.function(predictions)


def _read_probabilities(
    y_true: Any, probabilities: Any, order: Any, needs_order: bool
) -> Predictions:
    scale, true = targets.encode(y_true, order, needs_order)
    table = as_numbers(probabilities, "probabilities", 2)
    if table.shape != (len(true), len(scale)):
        raise InputError(
            f"probabilities has shape {table.shape}, but there are {len(true)} rows and "
            f"{len(scale)} grades. Pass order=model.order_."
        )
    true, table = true[true != BLANK], table[true != BLANK][:, _columns_of(probabilities, scale)]
    return Predictions(true, table.argmax(axis=1), len(scale), table)


def _columns_of(probabilities: Any, scale: NDArray[Any]) -> Ints:
    """The column of each grade. It is named as the grade is, or p_ and that, as `grade` has it."""
    names = getattr(probabilities, "columns", [])
    # pandas numbers unnamed columns from 0.
    if not (isinstance(names, pd.RangeIndex) and (names.start, names.step) == (0, 1)):
        place = {name: at for at, name in enumerate(names)}
        found = [
            next((place[key] for key in (grade, str(grade), f"p_{grade}") if key in place), -1)
            for grade in scale.tolist()
        ]
        if min(found) >= 0:
            return np.array(found)
        if max(found) >= 0:
            raise InputError(
                f"probabilities has no column for {scale.tolist()[found.index(-1)]!r}."
            )
    if (np.diff(sorting(scale)) < 0).any():
        raise InputError(
            "The columns of probabilities do not name the grades, and could be from low to high, "
            "or sorted as predict_proba gives them. Pass model.probability_table(X), or "
            "pandas.DataFrame(probabilities, columns=model.classes_)."
        )
    return np.arange(len(scale))


def _read_predictions(y_true: Any, y_pred: Any, order: Any, needs_order: bool) -> Predictions:
    true_values = targets.as_column(y_true, "y_true")
    predictions = targets.as_column(y_pred, "y_pred")
    if len(true_values) != len(predictions):
        raise InputError(f"y_true has {len(true_values)} rows, but y_pred has {len(predictions)}.")
    scale = targets.declared_order(y_true, order)
    if scale is None:
        scale = targets.declared_order(y_pred, None)
    by_value = scale is None
    if scale is None:
        scale = targets.sorted_scale(
            np.concatenate([true_values, predictions], dtype=object), needs_order
        )
    if len(scale) > MAX_GRADES:
        raise InputError(f"There are {len(scale)} distinct values: pass grades, not scores.")
    true = targets.positions(true_values, scale, "y_true")
    predicted = targets.positions(predictions, scale, "y_pred")
    labelled = true != BLANK
    if not labelled.any():
        raise InputError("y_true has no grades.")
    unpredicted = np.flatnonzero(labelled & (predicted == BLANK))
    if len(unpredicted):
        raise InputError(f"y_pred is blank in row {unpredicted[0]}.")
    # Where the order is needed, a scale that was merely sorted has numbers, if perhaps as text.
    steps = scale.astype(float) if by_value and needs_order and len(scale) > 1 else None
    return Predictions(true[labelled], predicted[labelled], len(scale), steps=steps)


def __getattr__(name: str) -> Metric:
    """Any other registered measure."""
    if name not in MEASURES:
        raise AttributeError(f"module 'ordcore.metrics' has no attribute {name!r}")
    return partial(_measured, name)
