"""What was read, in words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ordcore.core.errors import counted, listing
from ordcore.data.votes import Comparisons
from ordcore.features.blocks import PICTURE, Category, Embedding, Encoded, Measures, Number
from ordcore.features.words import Words
from ordcore.grading.grade.folds import are_groups_kept, count_copies
from ordcore.grading.project import Project
from ordcore.grading.rank.reading import VotedItems
from ordcore.inputs.graded_items import GradedItems
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import folded
from ordcore.inputs.votes.known_layouts import is_at_home
from ordcore.inputs.votes.one_file import BY, VoteReading
from ordcore.inputs.votes.shapes import Layout
from ordcore.latent.graph import count_connected_sets, count_items_in_cycles
from ordcore.models.registry import USE_PROMPTS, USE_TIES_AND_SIDES


def describe(project: Project, method: str) -> list[str]:
    """Lines of text. Those about a file are indented under it."""
    lines = [f"{project.sheet.name}: {counted(len(project.ids), 'item')} ({project.sheet.form})"]
    lines += [f"  {line}" for line in _items(project)]
    lines += describe_votes(project.vote_files, method)
    if (votes := project.votes) is not None:
        lines += [f"  {line}" for line in _shape_of(votes)]
        if votes.sided and method not in USE_TIES_AND_SIDES:
            lines.append(f"  {method} cannot remove a bias for a side, so the sides are ignored.")
        if votes.cluster is not None and method not in USE_PROMPTS:
            lines.append(f"  {method} takes all votes as independent, so the prompts are ignored.")
    return lines


def notes_of(project: GradedItems) -> list[str]:
    """What was left out or assumed in reading, each with the name of its file."""
    notes = [f"{project.sheet.name}: {note}" for note in project.sheet.notes]
    return notes + notes_of_votes(project.vote_files)


def notes_of_votes(files: Sequence[VoteReading]) -> list[str]:
    return [f"{file.name}: {note}" for file in files for note in file.notes]


def describe_blanks(blanks: dict[str, int]) -> str:
    if not blanks:
        return "Blanks: none"
    counts = listing((f"{name} {count:,}" for name, count in blanks.items()), 20)
    return f"Blanks: {sum(blanks.values()):,}, filled with the training mean ({counts})"


def _items(project: Project) -> Iterator[str]:
    counts = np.bincount(project.position[project.labelled], minlength=project.grades.size)
    scale = " < ".join(
        f"{grade} ({n:,})" for grade, n in zip(project.grades.scale, counts, strict=True)
    )
    yield f"Grades: {len(project.labelled):,} given, {scale}".removesuffix(", ")
    if project.marks.grader is not None:
        names = project.marks.graders()[0]
        yield f"Graders: {listing(names)}, with {len(project.marks.item):,} marks"
    yield f"Id: {project.items.id_column or 'none, so the items are numbered from 1'}"
    yield from _groups(project)
    kinds = _features(project) | {"Privileged": project.roles.privileged}
    yield from (f"{kind}: {listing(names, 20)}" for kind, names in kinds.items() if names)
    if project.X.shape[1]:
        yield describe_blanks(project.blanks)
    elif project.roles.texts or project.pictures:
        yield "Features: none yet. Texts and pictures are learned from once there are two grades"
    else:
        yield "Features: none used"
    yield from project.sheet.notes
    if copies := count_copies(project):
        yield (
            f"{copies:,} graded rows repeat another's features. Equal rows stay in one fold of the "
            "cross-validation, so that none gives its twin away."
        )


def _features(project: Project) -> dict[str, list[str]]:
    """A description of each column, under the heading of its kind."""
    kinds: dict[str, list[str]] = defaultdict(list)
    blocks = project.encoding.blocks
    measured = {each.column: each.width for each in blocks if isinstance(each, Measures)}
    encoded: Counter[tuple[str, str]] = Counter()
    for block in blocks:
        name, width = block.column, block.width
        match block:
            case Number():
                kinds["Numbers"].append(name)
            case Category():
                kinds["Categories"].append(f"{name} ({width})")
            case Words():
                kinds["Text"].append(f"{name} ({width} components, {measured[name]} measures)")
            case Measures() if block.content == PICTURE:
                kinds["Pictures"].append(f"{name} ({width} measures)")
            case Encoded():
                encoded[name, str(project.encoders[block.option])] += width
            case Embedding():
                size = f"{len(block.mean):,} numbers, as {width} components"
                kinds["Embeddings"].append(f"{name} ({size})")
    kinds["Encoded"] = [f"{name} ({n} components, by {by})" for (name, by), n in encoded.items()]
    order = ("Numbers", "Categories", "Text", "Pictures", "Encoded", "Embeddings")
    return {kind: kinds[kind] for kind in (*order, *kinds)}


def _groups(project: Project) -> Iterator[str]:
    if (name := project.items.group_column) is None:
        return
    within = ", and an id names an item within its group" if project.items.is_by_group else ""
    yield f"Groups: {project.group.max() + 1:,} in {name}{within}"
    if len(project.labelled) and not are_groups_kept(project):
        yield "All the grades are in one group, so the error is only known within that one."


def _shape_of(votes: Comparisons) -> Iterator[str]:
    yield f"The votes cover {len(votes.compared()):,} of the {len(votes.items):,} items."
    if (n_sets := count_connected_sets(votes)) > 1:
        means = "labels and features" if votes.items.shape[1] else "labels"
        yield f"They split into {n_sets:,} groups that never meet; {means} must place each one."
    if in_cycles := count_items_in_cycles(votes):
        yield f"{in_cycles:,} items are in cycles, such as A over B over C over A."


def describe_voted_items(voted: VotedItems) -> list[str]:
    notes, votes = [f"  {note}" for note in voted.notes], describe_votes(voted.files, None)
    if voted.anchors is not None:
        n_anchors = (~np.isnan(voted.anchors.scores)).sum()
        kept = counted(n_anchors, "item keeps its score", "items keep their scores")
        votes.append(f"Anchors: {kept}.")
    if voted.sheet is None:
        return [*votes, *notes]
    return [
        f"{voted.sheet.name}: {counted(len(voted.items), 'item')} ({voted.sheet.form})",
        *notes,
        *votes,
    ]


def describe_votes(files: Sequence[VoteReading], method: str | None) -> list[str]:
    lines = []
    for file in files:
        skipped = sum(file.skipped.values())
        lines.append(
            f"{file.name}: {_used(file, method)}; {counted(skipped, 'row')} skipped ({file.form})"
        )
        lines += [f"  {line}" for line in _details(file, method)]
    return lines


def _used(file: VoteReading, method: str | None) -> str:
    votes = file.votes
    total, ties = votes.weight.sum(), votes.weight[votes.outcome == 0].sum()
    if votes.ranking is not None:
        kind = "best-worst choices" if file.layout.kind == "best-worst" else "rankings"
        return f"{votes.ballots().sum():,.10g} {kind} used, as {len(votes.first):,} weighted pairs"
    if ties and method not in (None, *USE_TIES_AND_SIDES):
        return (
            f"{counted(total - ties, 'vote')} used, and {counted(ties, 'tie')} ignored by {method}"
        )
    return f"{counted(total, 'vote')} used, {ties:,.10g} of them ties"


def _meaning(layout: Layout) -> str:
    """How the numbers were understood, where they could be taken another way."""
    better = layout.settings.get("better")
    match layout.kind:
        case "ranking" | "ranks":
            return f"The {'highest' if better == 'higher' else 'lowest'} rank is the best."
        case "places":
            return f"The best item is in {layout.columns['place']}."
        case "scores":
            return f"Each row is one vote, which the {better} score wins."
        case "wins":
            return "Each win or tie that a row counts is one vote."
        case "preference":
            return (
                f"The chance that {layout.pair[1]} wins is {layout.columns['preference']} less 1."
            )
    return ""


def _details(file: VoteReading, method: str | None) -> Iterator[str]:
    roles = (f"{role.lstrip('-')} = {name}" for role, name in file.layout.columns.items())
    yield f"Columns: {listing(roles, 20)}"
    yield from (f"Skipped for {reason}: {count:,}" for reason, count in file.skipped.items())
    if meaning := _meaning(file.layout):
        yield meaning
    if file.votes.probability is not None and method not in (None, *USE_TIES_AND_SIDES):
        yield f"{method} cannot use a probability, so each counts as a win for the likelier item."
    if file.shown_columns:
        yield f"Items shown: {listing(file.shown_columns)}"
    if file.votes.sided:
        role = "be at home" if is_at_home(file.layout) else "have been shown first"
        yield f"Sided: {file.layout.columns['first']} is taken to {role}."
    if (strength := file.votes.strength) is not None:
        yield f"Strengths of preference: {len(np.unique(strength[strength > 0]))} levels"
    if (raters := file.votes.rater) is not None and len(raters):
        yield f"Raters: {len(set(map(folded, set(raters.tolist())))):,}"
    if file.grades and (n_given := sum(not is_blank(cell) for cell in file.grades.cells)):
        yield f"Grades given here: {n_given:,}"
    if unused := [name for name in file.votes.extra if name != BY]:
        yield f"Not used: {listing(map(repr, unused))}."
    yield from file.notes
