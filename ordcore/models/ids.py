"""The ids by which a model knows a compared item again."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import listing
from ordcore.data.names import as_keys, as_names
from ordcore.data.votes import Comparisons

Ids = NDArray[np.str_] | None


def as_ids(ids: Any, n_rows: int) -> Ids:
    return None if ids is None else as_keys(as_names(ids, n_rows, "ids", "rows"))


class IdIndex:
    """Looks ids up among some others. A blank id is nobody's."""

    def __init__(self, among: Ids) -> None:
        self._place = {
            id: at for at, id in enumerate([] if among is None else among.tolist()) if id
        }

    def __call__(self, ids: NDArray[np.str_]) -> Ints:
        """The place of each, or -1."""
        return np.array([self._place.get(id, -1) for id in ids.tolist()], np.int64)


def warn_unless_linked(ids: Ids, labelled: Ints, votes: Comparisons) -> None:
    """For a fit that uses no features, and so needs labels on some of the compared items."""
    if votes.ids is None or not len(votes.first):
        return
    compared = as_keys(votes.ids)[votes.compared()]
    if ids is None or (IdIndex(compared)(ids[labelled]) < 0).all():
        theirs = "X has no ids" if ids is None else f"X has {listing(ids[labelled].tolist(), 3)}"
        warnings.warn(
            "No labelled item has a vote, so nothing ties the votes to the grades. Do the ids "
            f"match? The votes have {listing(compared.tolist(), 3)}, and {theirs}.",
            stacklevel=4,
        )


def with_a_column(X: Floats) -> Floats:
    """A table with no columns becomes one of zeros."""
    return X if X.shape[1] else np.zeros((len(X), 1))
