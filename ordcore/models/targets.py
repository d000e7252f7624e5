"""An estimator's `y`: grades as a caller gives them, checked and put on their scale."""

import warnings
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from ordcore.core.arrays import Ints
from ordcore.core.checks import as_weights
from ordcore.core.errors import InputError, listing
from ordcore.data.grades import BLANK, Grades


def declared_order(y: Any, order: Any) -> NDArray[Any] | None:
    """The grades from low to high, if `order` or an ordered Categorical states them."""
    if order is None:
        dtype = y.dtypes.iloc[0] if isinstance(y, pd.DataFrame) else getattr(y, "dtype", None)
        if not (isinstance(dtype, pd.CategoricalDtype) and dtype.ordered):
            return None
        order = dtype.categories
    if isinstance(order, str | set | frozenset) or not np.iterable(order):
        raise InputError(f"order must list the grades from low to high, not be {order!r}.")
    grades = np.fromiter(order, dtype=object)
    if is_blank(grades).any():
        raise InputError("order contains a blank, which cannot be a grade.")
    repeated = grades[pd.Index(grades).duplicated()]
    if len(repeated):
        raise InputError(f"order lists {repeated[0]!r} more than once.")
    return _plain(grades)


def encode(y: Any, order: Any = None, needs_order: bool = True) -> Grades:
    values = as_column(y, "y")
    scale = declared_order(y, order)
    if scale is None:
        scale = sorted_scale(values, needs_order)
        if scale.dtype.kind == "f" and (scale != np.round(scale)).any():
            raise InputError(
                "Unknown label type: continuous. y has fractions; if they are grades, "
                "list them in `order`."
            )
    return Grades(scale, positions(values, scale, "y"))


def sorted_scale(values: NDArray[Any], needs_order: bool = True) -> NDArray[Any]:
    """Words have no order of their own, so they will do only where any order gives one result."""
    found = pd.unique(values)
    found = _plain(found[~is_blank(found)])
    if found.dtype.kind == "O" and not all(isinstance(grade, str) for grade in found):
        raise InputError(
            f"Unknown label type: the grades are of mixed kinds ({listing(map(repr, found))}). "
            "List them from low to high in `order`."
        )
    scale = np.sort(found)
    if scale.dtype.kind == "f" and np.isinf(scale).any():
        raise InputError("The grades contain infinity.")
    if scale.dtype.kind in "OUS" and len(scale) > 1:
        try:
            return scale[np.argsort(scale.astype(float))]
        except ValueError:
            if needs_order:
                raise InputError(
                    f"The grades are words ({listing(scale)}), so their order is not known. List "
                    "them from low to high in `order`, or make them an ordered Categorical."
                ) from None
    return scale


def positions(values: NDArray[Any], scale: NDArray[Any], name: str) -> Ints:
    codes, found = pd.factorize(values)
    place = {grade: at for at, grade in enumerate(scale.tolist())}
    places = np.array([place.get(grade, BLANK) for grade in found.tolist()] + [BLANK])
    strays = np.flatnonzero((places[:-1] == BLANK) & ~is_blank(found))
    if len(strays):
        raise InputError(
            f"{name} has {found.tolist()[strays[0]]!r} in row {np.argmax(codes == strays[0])}, "
            f"which is not among the grades: {listing(map(repr, scale.tolist()))}."
        )
    return places[codes].astype(np.int64)


def require_two(present: NDArray[Any]) -> None:
    if len(present) == 0:
        raise InputError(
            "No row has a grade (0 samples). At least two different grades are needed."
        )
    if len(present) == 1:
        raise InputError(
            f"Every label is {present.tolist()[0]!r}: that is only one class. "
            "At least two different grades are needed."
        )


def accuracy(y: Any, predicted: NDArray[Any], sample_weight: Any) -> float:
    values = as_column(y, "y")
    if len(values) != len(predicted):
        raise InputError(f"X has {len(predicted)} rows, but y has {len(values)}.")
    labelled = ~is_blank(values)
    weight = as_weights(sample_weight, len(values), "sample_weight", "rows")[labelled]
    right = values[labelled] == predicted[labelled]
    return float(weight @ right / weight.sum()) if weight.any() else float("nan")


def as_column(y: Any, name: str) -> NDArray[Any]:
    if y is None:
        raise InputError(f"This requires {name} to be passed, but the target {name} is None.")
    # As objects, or NumPy would turn the NaN in a list of words into the word "nan".
    values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        message = f"A column-vector {name} was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"{name} should be a 1d array of grades, but has shape {values.shape}.")
    if values.dtype.kind == "c":
        raise InputError(f"Complex data not supported in {name}.")
    return values


def is_blank(values: NDArray[Any]) -> NDArray[np.bool_]:
    empty = [isinstance(value, str) and not value.strip() for value in values.tolist()]
    return np.asarray(pd.isna(values) | np.array(empty, dtype=bool))


def _plain(values: NDArray[Any]) -> NDArray[Any]:
    """Numbers as a numeric array, and anything else as it is."""
    numeric = values.dtype == object and all(isinstance(v, Real | np.bool_) for v in values)
    return np.array(values.tolist()) if numeric else values
