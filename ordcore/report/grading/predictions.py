"""What `predict` read and found, in words."""

from collections.abc import Iterator

from ordcore.core.errors import counted, listing
from ordcore.grading.grade import review
from ordcore.grading.grade.predict import Prediction
from ordcore.report.grading.inputs import describe_blanks, describe_votes


def describe_new_items(found: Prediction) -> list[str]:
    """What `predict` read."""
    sheet, facts = found.sheet, [describe_blanks(found.blanks), *found.sheet.notes]
    if found.items.id_column is None:
        facts.append("Id: none, so the items are numbered from 1")
    if found.n_by_id:
        facts.append(f"Taken for earlier ones, by the id alone: {counted(found.n_by_id, 'item')}")
    if label := found.label_column:
        facts.append(f"Grades: {len(found.given.labelled):,} given in column {label!r}, and kept")
    return [
        f"{sheet.name}: {counted(len(found.items), 'item')} ({sheet.form})",
        *(f"  {each}" for each in facts),
        *describe_votes(found.vote_files, "FUSION"),
    ]


def warnings_on_prediction(found: Prediction) -> Iterator[str]:
    yield from found.warnings
    if n_unlinked := len(found.late.unlinked):
        yield (
            f"No votes link {n_unlinked:,} of the late items to an earlier one, so only "
            "their order is known from the votes. Compare some of them with earlier items."
        )
    if found.missing_column:
        yield (
            f"{found.sheet.name} has no column {found.missing_column!r}, so all items count as "
            "new, without their votes."
        )
    if found.n_reused_ids:
        yield (
            f"{counted(found.n_reused_ids, 'item has', 'items have')} the id of a compared item, "
            "but other features. Such items count as new."
        )
    if n_unknown := int((found.reasons == review.UNKNOWN).sum()):
        yield (
            f"{counted(n_unknown, 'item')} had no votes, and too few of the features that the "
            "model uses. Such grades are guesses."
        )


def describe_prediction(found: Prediction, error_on_new: list[float] | None) -> list[str]:
    late, lines = found.late, []
    if found.vote_files:
        lines.append(
            f"Placed on the model's scale by their votes: {counted(len(late.rows), 'item')}."
        )
    if late.n_unused:
        lines.append(
            f"{counted(late.n_unused, 'vote is', 'votes are')} between earlier items, which "
            "changes nothing."
        )
    if found.n_new or not len(late.rows) or found.differences.are_found:
        lines.append(_expected_error(found, error_on_new))
    n_flagged = int((found.reasons != "").sum())
    return [*lines, f"Flagged for review: {n_flagged:,} of {counted(len(found.items), 'item')}."]


def _expected_error(found: Prediction, error_on_new: list[float] | None) -> str:
    if found.differences.are_found:
        names = listing(map(repr, found.differences.columns), 5) or "their scores"
        return f"No error can be promised, as the items are unlike the earlier ones in {names}."
    if not found.n_new and review.FAR in found.reasons:
        return "No error can be promised, as the items have values far from those in training."
    if error_on_new is None:
        return "This model file has no estimate of its error. `ordcore grade` now saves one."
    if not error_on_new:
        return "No error can be promised, as the model's labels were unlike its other items."
    mae, low, high, mze = error_on_new
    here = f"{found.n_new:,}" if found.n_new else "there are none"
    return (
        f"Expected error on new items ({here} here): MAE {mae:.2f} (95% interval "
        f"{low:.2f} to {high:.2f}), {mze:.0%} wrong, if they are like the graded ones."
    )
