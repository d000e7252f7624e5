"""The names of items, raters, graders and groups, as a caller may give them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.core.distinct import distinct_values
from ordcore.core.errors import InputError


def as_names(values: Any, count: int, name: str, unit: str) -> NDArray[Any]:
    names = np.asarray(values, dtype=object)
    if names.shape != (count,):
        raise InputError(f"{name} has shape {names.shape}, but there are {count} {unit}.")
    return names


def as_keys(names: NDArray[Any]) -> NDArray[np.str_]:
    """Names as text, so that they can be stored. 7 and 7.0 are one name, and a blank is ""."""
    if set(map(type, values := names.tolist())) <= {str}:
        return np.array(values, str)
    whole = [
        int(name) if isinstance(name, float) and name.is_integer() else name for name in values
    ]
    blanks = _are_blank(names)
    return np.array(
        ["" if blank else str(name) for name, blank in zip(whole, blanks, strict=True)], str
    )


def refuse_repeats(ids: NDArray[Any]) -> None:
    firsts, codes = distinct_values(ids.tolist())
    if len(firsts) < len(ids):
        again = np.flatnonzero((firsts[codes] != np.arange(len(ids))) & ~_are_blank(ids))
        if len(again):
            raise InputError(f"ids repeats {ids[again[0]]!r} in row {again[0]}.")


def _are_blank(names: NDArray[Any]) -> NDArray[np.bool_]:
    import pandas as pd  # Slow to import, and names that are all text need none.

    return np.asarray(pd.isna(names))


def numbered(names: NDArray[Any]) -> tuple[list[str], Ints]:
    """The distinct names as text, in alphabetical order; and the place there of each name."""
    firsts, codes = distinct_values(names.tolist())
    keys = as_keys(names[firsts]).tolist()
    distinct = sorted(set(keys), key=lambda name: (name.casefold(), name))
    place = {name: at for at, name in enumerate(distinct)}
    return distinct, np.array([place[name] for name in keys], np.int64)[codes]
