"""How a new batch relates to the items of a saved model: which are the same, and if it is alike."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.data.items import Items
from ordcore.features.unusual import columns_that_differ
from ordcore.storage.model_file import SavedModel

# Signatures that are this close are equal.
SAME = 1e-6
# An item gets the votes of its id only if at most this share of such matches are by chance.
BY_CHANCE = 0.05


class BatchDifferences(NamedTuple):
    columns: list[str]
    # Small shifts of several columns may add up in the scores.
    in_scores: bool

    @property
    def are_found(self) -> bool:
        return bool(self.columns) or self.in_scores


NO_DIFFERENCES = BatchDifferences([], False)


def batch_differences(
    saved: SavedModel, items: Items, X: Floats, scores: Floats, rows: NDArray[np.bool_]
) -> BatchDifferences:
    """Between these rows and the model's items. The `scores` come from the features alone."""
    if not rows.any() or saved.profile.is_of(X):
        return NO_DIFFERENCES
    group = np.unique(items.groups, return_inverse=True)[1][rows] if items.groups else None
    in_columns = saved.profile.differences(X[rows], group=group)
    in_scores = saved.score_profile.differences(scores[rows, None], group=group)
    return BatchDifferences(columns_that_differ(saved.encoding, in_columns), bool(in_scores.any()))


def are_same_items(saved: SavedModel, ids: NDArray[Any], signatures: Floats) -> NDArray[np.bool_]:
    """A new batch may reuse old ids, so the features must match too, and not just by chance."""
    remembered = np.array([saved.signatures.get(id, np.nan) for id in ids])
    matches = np.abs(remembered - signatures) < SAME
    earlier = np.sort(list(saved.signatures.values()))
    n_twins = earlier.searchsorted(signatures + SAME) - earlier.searchsorted(signatures - SAME) - 1
    chance = n_twins.clip(min=0) / max(len(earlier), 1)
    # The ids that do not match show how many others are reused, and match by chance.
    n_reused = (~np.isnan(remembered) & ~matches).sum()
    return np.asarray(matches & (n_reused * chance <= BY_CHANCE * (1 - chance) * matches.sum()))
