"""Read the votes that `predict` gets, and grade the items that they are the first to compare."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.data.items import Items
from ordcore.data.votes import Comparisons
from ordcore.grading.grade.learner import Assessment
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.votes.all_files import read_votes
from ordcore.inputs.votes.one_file import VoteReading
from ordcore.latent.graph import connected_sets
from ordcore.latent.merged_votes import merge_votes
from ordcore.models.fusion.late_items import predict_late
from ordcore.models.ids import IdIndex
from ordcore.storage.model_file import SavedModel


class LateItems(NamedTuple):
    """Rows of the sheet that were placed by their votes."""

    rows: Ints
    # Those that no chain of votes links to an item that the model knows.
    unlinked: Ints
    # The votes that are between two items that the model knows, and so change nothing.
    n_unused: int


NO_LATE_ITEMS = LateItems(np.empty(0, np.int64), np.empty(0, np.int64), 0)


def read_late_votes(
    saved: SavedModel, options: Options, reader: Reader, sheet: Sheet, items: Items
) -> tuple[Comparisons | None, list[VoteReading]]:
    """Their items are the sheet's, and then the model's other items."""
    if not options.comparisons:
        return read_votes(options, reader, ItemFinder(items), sheet)
    if saved.frozen is None:
        raise InputError(
            "This model has no scale of votes on which to place late items. Run `ordcore grade` "
            "again with its votes, the method FUSION and --save-model."
        )
    if items.id_column is None:
        names = filter(None, [saved.id_column, saved.ids_by_group and saved.group_column])
        raise InputError(
            f"The votes name items, so {sheet.name} needs {listing(map(repr, names))}."
        )
    earlier = sorted(set(saved.frozen.earlier.ids.tolist()) - set(items.ids))
    ids = [*items.ids, *earlier]
    known = replace(items, ids=ids, written_ids=ids, groups=[], written_groups=[])
    advice = f" It must be in {sheet.name}, or among those that the model was fitted to."
    options = replace(options, control=saved.frozen.effects.controls.tolist())
    return read_votes(options, reader, ItemFinder(known, advice=advice), sheet)


def place_late_items(
    saved: SavedModel,
    votes: Comparisons,
    X: Floats,
    is_known: NDArray[np.bool_],
    is_far: NDArray[np.bool_],
    found: Assessment,
) -> LateItems:
    """It overwrites their rows of `found`. An item that `is_known` stays as it was."""
    assert saved.frozen is not None and votes.ids is not None
    n_earlier = len(votes.ids) - len(X)
    is_late = np.append(~is_known, np.zeros(n_earlier, bool))
    is_used = is_late[votes.first] | is_late[votes.second]
    n_unused = round(votes.weight[~is_used].sum())
    merged = merge_votes(votes.where(is_used).changed(items=np.pad(X, ((0, n_earlier), (0, 0)))))
    if merged is None:
        return NO_LATE_ITEMS._replace(n_unused=n_unused)
    assert merged.ids is not None
    is_late, first, second = is_late[merged.rows], merged.votes.first, merged.votes.second
    places = np.where(is_late, -1, IdIndex(saved.frozen.earlier.ids)(merged.ids))
    rows = merged.rows[is_late]
    late = predict_late(saved.model, saved.frozen, merged, places, np.flatnonzero(is_far[rows]))
    for whole, part in zip(found, Assessment.of(late), strict=True):
        whole[rows] = part
    component = connected_sets(merged.n_items, first, second)
    # With groups, a new one is expected to stand alone, and the model allows for its level.
    is_linked = np.isin(component[is_late], component[~is_late]) | bool(saved.group_column)
    return LateItems(rows, rows[~is_linked], n_unused)
