"""The ids by which a model knows a compared item again."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.core.comparisons import Comparisons, as_keys, as_names
from ordcore.core.distinct import occurring
from ordcore.core.errors import listing

Ids = NDArray[np.str_] | None


def as_ids(ids: Any, n_rows: int) -> Ids:
    return None if ids is None else as_keys(as_names(ids, n_rows, "ids", "rows"))


def places_of(ids: NDArray[np.str_], among: NDArray[np.str_]) -> Ints:
    """The place of each id in `among`, or -1. A blank id is nobody's."""
    place = {id: at for at, id in enumerate(among.tolist()) if id}
    return np.array([place.get(id, -1) for id in ids.tolist()], np.int64)


def warn_unless_linked(ids: Ids, labelled: Ints, votes: Comparisons) -> None:
    """For a fit that uses no features, and so needs labels on some of the compared items."""
    if votes.ids is None or not len(votes.first):
        return
    compared = as_keys(votes.ids)[occurring(len(votes.ids), votes.first, votes.second)]
    if ids is None or (places_of(ids[labelled], compared) < 0).all():
        theirs = "X has no ids" if ids is None else f"X has {listing(ids[labelled].tolist(), 3)}"
        warnings.warn(
            "No labelled item has a vote, so nothing ties the votes to the grades. Do the ids "
            f"match? The votes have {listing(compared.tolist(), 3)}, and {theirs}.",
            stacklevel=4,
        )
