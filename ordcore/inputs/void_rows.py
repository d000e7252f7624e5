"""Rows that an export itself marks as no fair votes or marks."""

from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.votes.counts import NO


def status_column(sheet: Sheet) -> str | None:
    """MTurk and Toloka also export the work that their user turned down, and mark it there."""
    return sheet.get("AssignmentStatus") or sheet.get("ASSIGNMENT:status")


def remove_void_rows(sheet: Sheet) -> tuple[dict[str, int], list[str]]:
    """It gives how many went for each reason, and the columns that mark them."""
    counts, names = {}, list[str]()
    for reason, name, words in (
        ("a rejected assignment", status_column(sheet), ("rejected",)),
        ("a rater who saw the names", sheet.get("anony"), NO),
    ):
        if name is not None:
            names.append(name)
            if void := {cell for cell in set(sheet.columns[name]) if folded(cell) in words}:
                is_kept = [cell not in void for cell in sheet.columns[name]]
                counts[reason] = is_kept.count(False)
                sheet.keep_rows(is_kept)
    return counts, names
