"""What was read, in words."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ordcore.core.comparisons import Comparisons
from ordcore.core.errors import listing
from ordcore.grading.project import Project
from ordcore.grading.validation import count_copies
from ordcore.models.registry import USE_TIES_AND_SIDES


def describe(project: Project, method: str) -> list[str]:
    """Lines of text. Those about a file are indented under it."""
    lines = [f"{project.name}: {len(project.ids):,} items ({project.form})"]
    lines += [f"  {line}" for line in _items(project)]
    for file in project.vote_files:
        total, ties = file.count.sum(), file.count[file.outcome == 0].sum()
        used = f"{total:,.10g} votes used, {ties:,.10g} of them ties"
        if ties and method not in USE_TIES_AND_SIDES:
            used = f"{total - ties:,.10g} votes used, and {ties:,.10g} ties ignored by {method}"
        lines.append(
            f"{file.name}: {used}; {sum(file.skipped.values()):,} rows skipped ({file.form})"
        )
        lines += [f"  Skipped for {reason}: {count:,}" for reason, count in file.skipped.items()]
        lines += [f"  Raters: {len(set(file.rater)):,}"] if file.rater else []
        lines += [f"  Grades given here: {len(file.labels):,}"] if file.labels else []
        lines += [f"  {note}" for note in file.notes]
    if (votes := project.votes()) is not None:
        lines += [f"  {line}" for line in _shape_of(votes)]
        if votes.sided and method not in USE_TIES_AND_SIDES:
            lines.append(f"  {method} cannot remove a bias for a side, so --sided is ignored.")
    return lines


def describe_blanks(blanks: dict[str, int]) -> str:
    if not blanks:
        return "Blanks: none"
    counts = listing((f"{name} {count:,}" for name, count in blanks.items()), 20)
    return f"Blanks: {sum(blanks.values()):,}, filled with the training mean ({counts})"


def _items(project: Project) -> Iterator[str]:
    counts = np.bincount(project.position[project.labelled], minlength=len(project.grades))
    scale = " < ".join(f"{grade} ({n:,})" for grade, n in zip(project.grades, counts, strict=True))
    yield f"Grades: {len(project.labelled):,} given, {scale}"
    yield f"Id: {project.id_column or 'none, so the items are numbered from 1'}"
    features, texts = project.encoding.features, project.encoding.texts
    kinds = {
        "Numbers": [each.column for each in features if each.levels is None],
        "Categories": [f"{each.column} ({len(each.levels)})" for each in features if each.levels],
        "Text": [f"{each.column} ({len(each.components)} components)" for each in texts],
        "Privileged": project.privileged_columns,
    }
    yield from (f"{kind}: {listing(names, 20)}" for kind, names in kinds.items() if names)
    yield describe_blanks(project.blanks)
    yield from project.notes
    if copies := count_copies(project):
        yield (
            f"{copies:,} graded rows repeat another's features. Equal rows stay in one fold of the "
            "cross-validation, so that none gives its twin away."
        )


def _shape_of(votes: Comparisons) -> Iterator[str]:
    size, pairs = (len(votes.items),) * 2, (votes.first, votes.second)
    compared = np.union1d(*pairs)
    group = connected_components(coo_array((votes.weight, pairs), size), directed=False)[1]
    yield f"The votes cover {len(compared):,} of the {size[0]:,} items."
    if (n_groups := len(np.unique(group[compared]))) > 1:
        yield f"They split into {n_groups:,} groups that never meet; labels must place each one."
    wins = coo_array((votes.weight * votes.outcome, pairs), size).tocsr()
    loop = connected_components(wins - wins.T > 1e-9, connection="strong")[1]
    if in_cycles := int((np.bincount(loop)[loop] > 1).sum()):
        yield f"{in_cycles:,} items are in cycles, such as A over B over C over A."
