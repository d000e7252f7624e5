"""Grade new items with a saved model."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.data.grades import BLANK, Grades
from ordcore.data.items import Items
from ordcore.features.blocks import is_of_pictures
from ordcore.features.encoders.source import Encoder
from ordcore.features.reading import columns_of, read_features
from ordcore.features.unusual import (
    answer_columns,
    are_unusual,
    have_far_values,
    warnings_on_new_items,
)
from ordcore.grading.grade import review
from ordcore.grading.grade.batch import SAME, BatchDifferences, are_same_items, batch_differences
from ordcore.grading.grade.late_votes import (
    NO_LATE_ITEMS,
    LateItems,
    place_late_items,
    read_late_votes,
)
from ordcore.grading.grade.learner import assess
from ordcore.grading.grade.saving import signatures_of
from ordcore.grading.grade.table import grade_table
from ordcore.grading.rows import Rows
from ordcore.inputs.embeddings import ARRAY
from ordcore.inputs.folders import is_folder
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import read_items
from ordcore.inputs.leaks import blank_in_answers
from ordcore.inputs.options import Options
from ordcore.inputs.pictures import sheet_of_folder
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import OptionNames, Sheet
from ordcore.inputs.votes.one_file import VoteReading
from ordcore.models.registry import USE_NO_FEATURES
from ordcore.storage.model_file import SavedModel


class Prediction(NamedTuple):
    rows: Rows
    sheet: Sheet
    items: Items
    # Those that the sheet gives, and its column of them.
    given: Grades
    label_column: str | None
    blanks: dict[str, int]
    # For each item, why an expert should review it, or "".
    reasons: NDArray[Any]
    # The items that have no grade, no votes and no far value; and those that only have a compared
    # item's id.
    n_new: int
    n_reused_ids: int
    # The column whose absence hides which items had votes.
    missing_column: str | None
    # About the features.
    warnings: list[str]
    # How the ungraded items are unlike those that `grade` had.
    differences: BatchDifferences
    # The items that are known again by nothing but their ids.
    n_by_id: int
    vote_files: list[VoteReading]
    late: LateItems


def predict(saved: SavedModel, options: Options) -> Prediction:
    reader, encoding = Reader.of(options), saved.encoding
    sheet = _read_sheet(saved, options, reader)
    by_id_alone = saved.method in USE_NO_FEATURES or not len(encoding.scaling.mean)
    raw = read_features(sheet, encoding.blocks, _find_encoders(saved, options), options.features)
    items, missing = _read_items(saved, sheet, by_id_alone)
    votes, vote_files = read_late_votes(saved, options, reader, sheet, items)
    reader.account_for_sheets()
    X, given = encoding.transform(raw), np.full(len(items), BLANK)
    if label := saved.label_column and sheet.get(saved.label_column):
        given = GradeColumn.whole(sheet, label).positions(saved.grades, "the model's scale")
    ids = np.array(items.ids if items.id_column else [""] * len(items), object)
    signatures = signatures_of(encoding, X)
    had_votes = np.array([id in saved.signatures for id in ids])
    is_known = had_votes if by_id_alone else are_same_items(saved, ids, signatures)
    found = assess(saved.model, X, np.where(is_known, ids, ""))
    is_fresh = ~is_known & (given == BLANK)
    answers = answer_columns(sheet, encoding, raw)
    empty = blank_in_answers(sheet, answers, np.flatnonzero(is_fresh), saved.has_optional_answers)
    is_empty = np.isin(np.arange(len(X)), empty)
    is_fresh &= ~is_empty
    differences = batch_differences(saved, items, X, found.score, is_fresh & (not by_id_alone))
    late, is_unusual, has_far_value = NO_LATE_ITEMS, are_unusual(encoding, X), have_far_values(raw)
    if votes is not None:
        late = place_late_items(saved, votes, X, is_known, is_unusual | has_far_value, found)
    is_new = ~is_known & ~np.isin(np.arange(len(X)), late.rows)
    cutoff = saved.review_cutoff or review.error_cutoff(found, (given == BLANK) & ~is_empty)
    is_unusual &= is_new
    is_unknown = is_new & (is_empty | by_id_alone)
    reasons = review.reasons_for_predictions(found, given, cutoff, is_unknown, is_unusual)
    reasons[is_fresh & has_far_value] = review.FAR
    reasons[late.unlinked[(is_fresh | is_empty)[late.unlinked]]] = review.UNLINKED
    reasons[is_fresh & differences.are_found] = review.OTHER_BATCH
    reasons[_have_unlikely_labels(saved, items.ids, signatures, given)] = review.UNLIKELY
    grades = Grades(saved.grades, given)
    return Prediction(
        grade_table(items, grades, found, review.ranges(found, given, given), reasons),
        sheet,
        items,
        grades,
        label,
        raw.blanks(),
        reasons,
        n_new=int((is_new & is_fresh & (reasons != review.FAR)).sum()),
        n_reused_ids=int((had_votes & ~is_known).sum()),
        missing_column=missing if saved.signatures else None,
        warnings=warnings_on_new_items(sheet, raw, differences.columns),
        differences=differences,
        n_by_id=int(is_known.sum()) * by_id_alone,
        vote_files=vote_files,
        late=late,
    )


def _read_sheet(saved: SavedModel, options: Options, reader: Reader) -> Sheet:
    source, blocks = options.items, saved.encoding.blocks
    if source is None:
        raise InputError("items must be a path or a pandas DataFrame, not None.")
    if (options.features is None) == any(block.column == ARRAY for block in blocks):
        need = (
            "without {}, so it takes none"
            if options.features is not None
            else "with {}, so it needs that"
        )
        raise InputError(f"The model was fitted {need.format(ARRAY)}.")
    if is_folder(source) and (pictured := next(filter(is_of_pictures, blocks), None)):
        return sheet_of_folder(Path(source), saved.id_column or "id", pictured.column)
    wanted = columns_of(blocks) or [saved.id_column or "id"]
    return reader.read(source, [wanted], reader.name_of(source, "items"))


def _find_encoders(saved: SavedModel, options: Options) -> dict[str, Encoder]:
    """The options say where the model's own now are."""
    flag = OptionNames()
    for option in options.encoders.keys() - saved.encoders.keys():
        raise InputError(f"The model was fitted without {flag(option)}, so it takes none.")
    return {
        option: encoder.find(options.encoders.get(option), flag(option))
        for option, encoder in saved.encoders.items()
    }


def _read_items(saved: SavedModel, sheet: Sheet, by_id_alone: bool) -> tuple[Items, str | None]:
    """Also the column that the sheet lacks to name its items as the model does."""
    id, group = (name and sheet.get(name) for name in (saved.id_column, saved.group_column))
    missing = saved.id_column if id is None else None
    if saved.ids_by_group and not group:
        id, missing = None, saved.group_column
    if id is None and by_id_alone:
        raise InputError(
            f"{sheet.name} has no column {missing!r}, and this model knows an item by its id alone."
        )
    return read_items(sheet, id, group, saved.ids_by_group or None), missing


def _have_unlikely_labels(
    saved: SavedModel, ids: list[str], signatures: Floats, given: Ints
) -> NDArray[Any]:
    """Which items `grade` flagged for a label that they still have."""
    remembered = np.array([saved.unlikely_labels.get(id, [np.nan] * 2) for id in ids])
    return np.asarray((np.abs(remembered - np.c_[signatures, given]) < SAME).all(axis=1))
