"""Read the scores that are to stay fixed."""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.data.items import Items
from ordcore.inputs.items import USUAL_HEADERS, loose_form, read_ids
from ordcore.inputs.tables.columns import groups_in, numbers_in
from ordcore.inputs.tables.reader import Reader, Source
from ordcore.inputs.tables.sheet import without_formula_guard

# A lead of this many logits is a chance of losing of about 1e-17.
MAX_RANGE = 40.0


class Anchors(NamedTuple):
    """For each item: its fixed score or NaN, and that score's standard error or 0."""

    scores: Floats
    errors: Floats


def read_anchors(
    source: Source, reader: Reader, items: Items, compared: Ints, notes: list[str]
) -> Anchors:
    """It may add to the `notes`."""
    layouts = [[name, "score"] for name in USUAL_HEADERS]
    sheet = reader.read(source, layouts, reader.name_of(source, "anchors"))
    id = next(filter(None, map(sheet.get, USUAL_HEADERS)), None)
    if id is None or sheet.get("score") is None:
        raise InputError(
            f"{sheet.name} must have the columns id and score, as an output of `rank` does. It "
            f"has: {listing(sheet.columns, 20)}."
        )
    sheet.columns[id] = list(map(without_formula_guard, sheet.columns[id]))
    groups = None
    if items.is_by_group and items.group_column:
        groups = groups_in(sheet, sheet.find(items.group_column), range(len(sheet.lines)))
    ids, scores = read_ids(sheet, id, groups), numbers_in(sheet, sheet.find("score"))
    place = {items.ids[row]: row for row in compared.tolist()}
    given = np.flatnonzero(~np.isnan(scores)).tolist()
    if not (used := [row for row in given if ids[row] in place]):
        raise InputError(
            f"No anchor of {sheet.name} is in any vote, so nothing ties the items to their scale. "
            f"Do the ids match? The anchors have {listing((repr(ids[row]) for row in given), 3)}, "
            f"and the votes {listing(map(repr, place), 3)}."
        )
    if np.ptp(scores[used]) > MAX_RANGE:
        raise InputError(
            f"{sheet.name}: the scores span {np.ptp(scores[used]):.0f}, but they must be in "
            "logits, as `rank` gives them. Divide Elo ratings by 173.7."
        )
    if (name := sheet.get("component")) and len(set(sheet.cells_at(name, used))) > 1:
        raise InputError(
            f"{sheet.name}: the anchors are from several components, whose scores are not on one "
            "scale. Keep those of one, or rank the earlier votes together with these."
        )
    spellings = {loose_form(id): id for id in place}
    if alike := [
        ids[row] for row in given if ids[row] not in place and loose_form(ids[row]) in spellings
    ]:
        notes.append(
            f"Ids must match exactly, so {len(alike):,} anchors such as {alike[0]!r} are not used. "
            f"The votes have {spellings[loose_form(alike[0])]!r}."
        )
    errors = numbers_in(sheet, name) if (name := sheet.get("se")) else np.zeros(len(scores))
    anchors = np.tile([np.nan, 0.0], (len(items), 1))
    anchors[[place[ids[row]] for row in used]] = np.c_[scores, np.nan_to_num(abs(errors))][used]
    return Anchors(*anchors.T)
