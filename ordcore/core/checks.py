"""Checks of parameters and arrays, so that no bad value reaches compiled code."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, unknown_name

# Squares and products of larger values overflow.
LARGEST = 1e75


def require_positive(model: object, *names: str, allow_zero: bool = False) -> None:
    for name in names:
        value: Any = getattr(model, name)
        number = isinstance(value, Real) and not isinstance(value, bool)
        if not (number and 0 <= float(value) < LARGEST and (allow_zero or value != 0)):
            wanted = "a number that is 0 or more" if allow_zero else "a positive number"
            raise InputError(f"{type(model).__name__}: {name} must be {wanted}, not {value!r}.")


def require_count(model: object, *names: str) -> None:
    for name in names:
        value: Any = getattr(model, name)
        if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
            raise InputError(
                f"{type(model).__name__}: {name} must be a whole number from 1, not {value!r}."
            )


def require_choice(model: object, name: str, choices: Sequence[str]) -> None:
    value = getattr(model, name)
    if not isinstance(value, str) or value not in choices:
        raise unknown_name(name, value, choices)


def require_finite(table: Floats, name: str) -> None:
    """Name the first cell that is blank, infinite or too large to compute with."""
    # The sum of squares clears an ordinary table in one pass. NaN and overflow fail the test.
    if table.flags.c_contiguous and np.vdot(table, table) < 0.5 * LARGEST**2:
        return
    if table.size and not (table.max() < LARGEST and table.min() > -LARGEST):
        row, column = np.argwhere(~(np.abs(table) < LARGEST))[0]
        value = table[row, column]
        found, advice = (
            ("NaN", "Fill the blanks first, for example with sklearn.impute.SimpleImputer.")
            if np.isnan(value)
            else (f"{value:g}", f"Values must be finite and smaller than {LARGEST:g}.")
        )
        raise InputError(f"{name} has {found} in row {row}, column {column}. {advice}")


def as_numbers(values: object, name: str, ndim: int) -> Floats:
    try:
        if np.iscomplexobj(np.asarray(values)):
            raise TypeError("they are complex")
        if hasattr(values, "to_numpy"):
            values = values.to_numpy(dtype=np.float64, na_value=np.nan)
        numbers = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of numbers: {error}") from None
    if numbers.ndim != ndim:
        raise InputError(f"{name} must be {ndim}-dimensional, but has shape {numbers.shape}.")
    return numbers


def as_weights(values: object, count: int, name: str, unit: str) -> Floats:
    if values is None:
        return np.ones(count)
    weights = as_numbers(np.full(count, values) if isinstance(values, Real) else values, name, 1)
    if len(weights) != count:
        raise InputError(f"{name} has {len(weights)} values for {count} {unit}.")
    bad = np.flatnonzero(~((weights >= 0) & (weights < LARGEST)))
    if len(bad):
        raise InputError(
            f"{name} is {weights[bad[0]]:g} in row {bad[0]}; it must be from 0 to {LARGEST:g}."
        )
    return weights
