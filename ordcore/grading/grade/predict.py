"""Grade new items with a saved model."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.grading.grade import review
from ordcore.grading.grade.learner import assess
from ordcore.grading.grade.table import grade_table
from ordcore.grading.rows import Rows
from ordcore.inputs.folders import is_folder
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import Roster
from ordcore.inputs.options import Request
from ordcore.inputs.pictures import sheet_of_folder
from ordcore.inputs.tables.reader import name_of
from ordcore.inputs.tables.sheet import Sheet
from ordcore.models.registry import USE_NO_FEATURES
from ordcore.report.grading.inputs import describe_blanks
from ordcore.storage.model_file import SavedModel


class Prediction(NamedTuple):
    rows: Rows
    roster: Roster
    # Lines on what was read; and among them, those on what was left out or assumed.
    read: list[str]
    notes: list[str]
    findings: list[str]
    warnings: list[str]


def predict(saved: SavedModel, request: Request) -> Prediction:
    reader, source = request.reader(), request.items
    if source is None:
        raise InputError("items must be a path or a pandas DataFrame, not None.")
    wanted = saved.encoding.columns or [saved.id_column or "id"]
    if is_folder(source) and (column := saved.encoding.picture_column):
        sheet = sheet_of_folder(Path(source), saved.id_column or "id", column)
    else:
        sheet = reader.read(source, [wanted], name_of(source, "items"))
    reader.account_for_sheets()
    encoded = saved.encoding.apply(sheet, request.features, request.encoders)
    by_id_alone = saved.method in USE_NO_FEATURES or not encoded.X.shape[1]
    roster, id_column = _read_roster(saved, sheet, by_id_alone, encoded.warnings)
    given, facts = np.full(len(sheet.lines), -1), [describe_blanks(encoded.blanks), *sheet.notes]
    if id_column is None:
        facts.append("Id: none, so the items are numbered from 1")
    if label := saved.label_column and sheet.get(saved.label_column):
        given = GradeColumn.whole(sheet, label).positions(saved.grades, "the model's scale")
        facts.append(f"Grades: {(given >= 0).sum():,} given in column {label!r}, and kept")
    ids = roster.ids if id_column else [""] * len(given)
    signatures = saved.encoding.signatures(encoded.X)
    is_known = _are_known(saved, ids, None if by_id_alone else signatures, encoded.warnings)
    found = assess(saved.estimator, encoded.X, np.where(is_known, np.array(ids, object), ""))
    cutoff = saved.review_cutoff or review.error_cutoff(found, given)
    is_unknown = ~is_known & by_id_alone
    is_unusual = ~is_known & saved.encoding.are_unusual(encoded.X)
    reasons = review.reasons_for_predictions(found, given, cutoff, is_unknown, is_unusual)
    reasons[_have_unlikely_labels(saved, roster.ids, signatures, given)] = review.UNLIKELY
    if n_unknown := int((reasons == review.UNKNOWN).sum()):
        encoded.warnings.append(
            f"{n_unknown:,} items had no votes, and the model uses no features, so they all get "
            "the grade of an average item."
        )
    read = [f"{sheet.name}: {len(ids):,} items ({sheet.form})", *(f"  {fact}" for fact in facts)]
    findings = [
        _expected_error(saved, int((~is_known & (given < 0)).sum())),
        f"Flagged for review: {int((reasons != '').sum()):,} of {len(ids):,} items.",
    ]
    ranges = review.ranges(found, given, given)
    rows = grade_table(roster, id_column, saved.grades, given, found, ranges, reasons)
    return Prediction(rows, roster, read, sheet.notes, findings, encoded.warnings)


def _read_roster(
    saved: SavedModel, sheet: Sheet, by_id_alone: bool, warnings: list[str]
) -> tuple[Roster, str | None]:
    id, group = (name and sheet.get(name) for name in (saved.id_column, saved.group_column))
    if saved.is_by_group and not group:
        id = None
    if id is None:
        missing = saved.group_column if saved.is_by_group and not group else saved.id_column
        problem = f"{sheet.name} has no column {missing!r}"
        if by_id_alone:
            raise InputError(f"{problem}, and this model knows an item by its id alone.")
        if saved.signatures:
            warnings.append(f"{problem}, so all items count as new, without their votes.")
    return Roster.of(sheet, id, group, saved.is_by_group or None), id


def _are_known(
    saved: SavedModel, ids: list[str], signatures: Floats | None, warnings: list[str]
) -> NDArray[Any]:
    """Which items had votes. A new batch may reuse old ids, so any features must match too."""
    remembered = np.array([saved.signatures.get(id, np.nan) for id in ids])
    had_votes = ~np.isnan(remembered)
    is_same = had_votes if signatures is None else np.abs(remembered - signatures) < 1e-6
    if reused := int((had_votes & ~is_same).sum()):
        warnings.append(
            f"{reused:,} items have the id of a compared item but other features. "
            "They count as new."
        )
    return np.asarray(is_same)


def _have_unlikely_labels(
    saved: SavedModel, ids: list[str], signatures: Floats, given: Ints
) -> NDArray[Any]:
    """Which items `grade` flagged for a label that they still have."""
    remembered = np.array([saved.unlikely_labels.get(id, [np.nan] * 2) for id in ids])
    return np.asarray((np.abs(remembered - np.c_[signatures, given]) < 1e-6).all(axis=1))


def _expected_error(saved: SavedModel, n_new: int) -> str:
    if saved.error_on_new is None:
        return "This model file has no estimate of its error. `ordcore grade` now saves one."
    mae, low, high, mze = saved.error_on_new
    return (
        f"Expected error on new items ({n_new:,} here): MAE {mae:.2f} (95% interval "
        f"{low:.2f} to {high:.2f}), {mze:.0%} wrong, if they are like the graded ones."
    )
