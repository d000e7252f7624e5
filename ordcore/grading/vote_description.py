"""What was read from the files of votes, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from ordcore.core.errors import listing
from ordcore.grading.votes import rater_spellings
from ordcore.inputs.numbers import is_blank
from ordcore.inputs.votes import VoteFile
from ordcore.models.registry import USE_TIES_AND_SIDES


def describe_votes(files: Sequence[VoteFile], method: str | None) -> list[str]:
    lines = []
    for file in files:
        skipped = sum(file.skipped.values())
        lines.append(f"{file.name}: {_used(file, method)}; {skipped:,} rows skipped ({file.form})")
        lines += [f"  {line}" for line in _details(file)]
    return lines


def _used(file: VoteFile, method: str | None) -> str:
    total, ties = file.count.sum(), file.count[file.outcome == 0].sum()
    if file.ranking is not None:
        kind = "rankings" if file.layout.kind == "ranking" else "best-worst choices"
        return (
            f"{len(np.unique(file.ranking)):,} {kind} used, as {len(file.first):,} weighted pairs"
        )
    if ties and method not in (None, *USE_TIES_AND_SIDES):
        return f"{total - ties:,.10g} votes used, and {ties:,.10g} ties ignored by {method}"
    return f"{total:,.10g} votes used, {ties:,.10g} of them ties"


def _details(file: VoteFile) -> Iterator[str]:
    yield f"Columns: {listing(f'{role} = {name}' for role, name in file.layout.columns.items())}"
    yield from (f"Skipped for {reason}: {count:,}" for reason, count in file.skipped.items())
    if file.layout.kind == "ranking":
        yield "The lowest rank is the best."
    if file.shown_columns:
        yield f"Items shown: {listing(file.shown_columns)}"
    if file.is_sided:
        yield f"Sided: {file.layout.columns['first']} is taken to have been shown first."
    if file.strength is not None:
        yield f"Strengths of preference: {len(np.unique(file.strength[file.strength > 0]))} levels"
    if file.rater:
        yield f"Raters: {len(rater_spellings([file])):,}"
    if file.grades and (n_given := sum(not is_blank(cell) for cell in file.grades.cells)):
        yield f"Grades given here: {n_given:,}"
    if file.unused_columns:
        yield f"Not used: {listing(map(repr, file.unused_columns))}."
    yield from file.notes
