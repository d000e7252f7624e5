"""What was read, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ordcore.core.distinct import occurring
from ordcore.core.errors import listing
from ordcore.data.votes import Comparisons
from ordcore.grading.grade.validation import are_groups_kept, count_copies
from ordcore.grading.project import Project
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.votes.all_files import rater_spellings
from ordcore.inputs.votes.one_file import VoteFile
from ordcore.models.registry import USE_TIES_AND_SIDES


def describe(project: Project, method: str) -> list[str]:
    """Lines of text. Those about a file are indented under it."""
    lines = [f"{project.name}: {len(project.ids):,} items ({project.form})"]
    lines += [f"  {line}" for line in _items(project)]
    lines += describe_votes(project.vote_files, method)
    if (votes := project.votes) is not None:
        lines += [f"  {line}" for line in _shape_of(votes)]
        if votes.sided and method not in USE_TIES_AND_SIDES:
            lines.append(f"  {method} cannot remove a bias for a side, so the sides are ignored.")
    return lines


def notes_of(project: Project) -> list[str]:
    """What was left out or assumed in reading, each with the name of its file."""
    notes = [f"{project.name}: {note}" for note in project.notes]
    return notes + [f"{file.name}: {note}" for file in project.vote_files for note in file.notes]


def describe_blanks(blanks: dict[str, int]) -> str:
    if not blanks:
        return "Blanks: none"
    counts = listing((f"{name} {count:,}" for name, count in blanks.items()), 20)
    return f"Blanks: {sum(blanks.values()):,}, filled with the training mean ({counts})"


def _items(project: Project) -> Iterator[str]:
    counts = np.bincount(project.position[project.labelled], minlength=len(project.grades))
    scale = " < ".join(f"{grade} ({n:,})" for grade, n in zip(project.grades, counts, strict=True))
    yield f"Grades: {len(project.labelled):,} given, {scale}".removesuffix(", ")
    if (panel := project.panel) is not None:
        yield f"Graders: {listing(panel.names)}, with {len(panel.marks.item):,} marks"
    yield f"Id: {project.id_column or 'none, so the items are numbered from 1'}"
    yield from _groups(project)
    features, content = project.encoding.features, project.encoding.content
    measured = {each.column: len(each.names) for each in content if each.encoder is None}
    encoded: Counter[tuple[str, str]] = Counter()
    for block in content:
        if block.encoder:
            encoded[block.column, str(block.encoder)] += len(block.names)
    pictures = filter(None, [project.encoding.picture_column])
    kinds = {
        "Numbers": [each.column for each in features if each.levels is None],
        "Categories": [f"{each.column} ({len(each.levels)})" for each in features if each.levels],
        "Text": [
            f"{each.column} ({len(each.components)} components, {measured[each.column]} measures)"
            for each in project.encoding.texts
        ],
        "Pictures": [f"{column} ({measured[column]} measures)" for column in pictures],
        "Encoded": [
            f"{column} ({count} components, by {encoder})"
            for (column, encoder), count in encoded.items()
        ],
        "Embeddings": [
            f"{each.column} ({len(each.mean):,} numbers, as {len(each.components)} components)"
            for each in project.encoding.embeddings
        ],
        "Privileged": project.privileged_columns,
    }
    yield from (f"{kind}: {listing(names, 20)}" for kind, names in kinds.items() if names)
    if project.X.shape[1]:
        yield describe_blanks(project.blanks)
    elif project.texts or project.pictures:
        yield "Features: none yet. Texts and pictures are learned from once there are two grades"
    else:
        yield "Features: none used"
    yield from project.notes
    if copies := count_copies(project):
        yield (
            f"{copies:,} graded rows repeat another's features. Equal rows stay in one fold of the "
            "cross-validation, so that none gives its twin away."
        )


def _groups(project: Project) -> Iterator[str]:
    if (name := project.roster.group_column) is None:
        return
    within = ", and an id names an item within its group" if project.roster.is_by_group else ""
    yield f"Groups: {project.group.max() + 1:,} in {name}{within}"
    if len(project.labelled) and not are_groups_kept(project):
        yield "All the grades are in one group, so the error is only known within that one."


def _shape_of(votes: Comparisons) -> Iterator[str]:
    size, pairs = (len(votes.items),) * 2, (votes.first, votes.second)
    compared = occurring(size[0], *pairs)
    group = connected_components(coo_array((votes.weight, pairs), size), directed=False)[1]
    yield f"The votes cover {len(compared):,} of the {size[0]:,} items."
    if (n_groups := len(np.unique(group[compared]))) > 1:
        means = "labels and features" if votes.items.shape[1] else "labels"
        yield f"They split into {n_groups:,} groups that never meet; {means} must place each one."
    wins = coo_array((votes.weight * votes.outcome, pairs), size).tocsr()
    loop = connected_components(wins - wins.T > 1e-9, connection="strong")[1]
    if in_cycles := int((np.bincount(loop)[loop] > 1).sum()):
        yield f"{in_cycles:,} items are in cycles, such as A over B over C over A."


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
