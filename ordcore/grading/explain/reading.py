"""Read what the options name into the rows that `explain` analyses."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.data.votes import Comparisons
from ordcore.features.reading import tabular_blocks
from ordcore.grading.explain.columns import Column, read_column, with_references
from ordcore.grading.explain.sample import (
    MIN_GROUPS,
    Sample,
    check_groups,
    check_size,
    refuse_unnamed_counts,
)
from ordcore.inputs.embeddings import holds_embeddings
from ordcore.inputs.graded_items import GradedItems, read_graded_items
from ordcore.inputs.leaks import without_earlier_output
from ordcore.inputs.options import Options
from ordcore.inputs.roles import Roles, read_item_sheet
from ordcore.inputs.tables.columns import numbers_in, value_form
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet, folded

# Beyond this, rounding hides the differences between log likelihoods.
MAX_COUNT = 1e9
GROUP_HEADERS = re.compile(
    r"(subj|subject|participant|patient|respondent|person|judge|rater|grader|assessor|panell?ist"
    r"|taster|site|cent(er|re)|clinic|hospital|school|cluster)[ _.]?(no|nr|number|code)?\.?"
)


def read_sample(options: Options) -> Sample:
    if not (options.label or options.grades is not None or options.comparisons):
        raise InputError("Say where the grades are: in --label COL, or in --grades FILE.")
    if options.count and (options.comparisons or options.grades is not None or options.label[1:]):
        raise InputError(
            "With --count a row stands for many items, so it has one --label, and no votes or "
            "--grades. Give a row for each item instead."
        )
    reader = Reader.of(options)
    sheet = read_item_sheet(options, reader)
    random, count = (sheet.find(name) if name else None for name in (options.random, options.count))
    read = read_graded_items(sheet, _roles(sheet, options, random, count), options, reader)
    random = random or _implied_random(read)
    columns = _columns(read, options, {random, count})
    groups = np.array(list(map(value_form, sheet.columns[random])), object) if random else None
    weight = _counts(read, count) if count else np.ones(sheet.n_rows)
    is_graded = (read.grades.position >= 0) & (weight > 0)
    is_complete = _complete_rows(read, columns, is_graded, random, groups)
    graded = np.flatnonzero(is_graded & is_complete)
    graded = graded[read.grades.position[graded].astype(np.int8).argsort(kind="stable")]
    scale, position = _present_grades(read, graded)
    others, votes = _usable_votes(read, graded, is_complete)
    columns = _varying(sheet, columns, np.append(graded, others))
    references = {_among(sheet, name, columns, "--reference"): at for name, at in options.reference}
    nominal = [_among(sheet, name, columns, "--nominal") for name in options.nominal]
    columns = with_references(columns, references)
    sample = Sample(
        read,
        columns,
        nominal,
        graded,
        others,
        scale,
        position,
        weight[graded],
        random,
        groups,
        votes,
    )
    check_size(sample)
    check_groups(sample)
    if count is None:
        refuse_unnamed_counts(sample)
    return sample


def _roles(sheet: Sheet, options: Options, random: str | None, count: str | None) -> Roles:
    """Ids are needed only where other files name the items."""
    needs_ids = bool(options.comparisons) or options.grades is not None
    if not needs_ids and options.id and sheet.find(options.id) == random:
        options = replace(options, id=None)
    roles = without_earlier_output(sheet, Roles.of(sheet, options, needs_ids), options.order)
    named = [*roles.labels, *filter(None, (random, count))]
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(f"Column {twice[0]!r} can be only one of --label, --random and --count.")
    if controls := list(filter(sheet.get, options.control)):
        raise InputError(
            f"{controls[0]!r} is a column of {sheet.name}, so it gets an effect as the others do. "
            "Here --control is only for columns of the votes."
        )
    return roles


def _implied_random(read: GradedItems) -> str | None:
    """The grades of one prompt or class are not independent."""
    if not read.items.groups:
        return None
    sizes = np.unique(np.array(read.items.groups)[read.grades.labelled], return_counts=True)[1]
    return read.roles.group if len(sizes) >= MIN_GROUPS and sizes.max() > 1 else None


def _columns(read: GradedItems, options: Options, taken: set[str | None]) -> list[Column]:
    sheet, roles = read.sheet, read.roles
    names = [name for name in roles.others if name not in taken]
    if lists := [name for name in names if holds_embeddings(sheet, name)] + roles.texts:
        sheet.notes.append(
            f"Left out, as texts and embeddings have no effect to state: {listing(lists)}."
        )
    typed = [name for name in sheet.categories if name not in roles.numeric]
    roles = roles._replace(categorical=roles.categorical + typed)
    try:
        blocks = tabular_blocks(sheet, [name for name in names if name not in lists], roles)
    except InputError as error:
        if options.random or "--ignore" not in str(error):
            raise
        raise InputError(
            f"{error} If it names a subject or a site that has several rows, give it in --random."
        ) from None
    columns = [read_column(sheet, block) for block in blocks]
    for column in columns:
        if _numbers_groups(column) and column.name not in roles.numeric:
            raise InputError(
                f"{sheet.name}: the numbers in column {column.name!r} seem only to be names. Give "
                "it in --random, --categorical or --ignore; or in --numeric, if they are amounts."
            )
    return columns


def _numbers_groups(column: Column) -> bool:
    is_named = GROUP_HEADERS.fullmatch(folded(column.name)) and column.levels is None
    return bool(
        is_named and not np.nansum(column.values % 1) and np.ptp(np.nan_to_num(column.values)) > 1
    )


def _counts(read: GradedItems, name: str) -> Floats:
    sheet, counts = read.sheet, numbers_in(read.sheet, name)
    counts[read.grades.position < 0] = 0.0
    for row in np.flatnonzero(~((counts >= 0) & (counts % 1 == 0)))[:1].tolist():
        raise InputError(
            f"{sheet.where(row)}: the count in column {name!r} is {sheet.columns[name][row]!r}. It "
            "must be a whole number of items, from 0. Shares or weights would give wrong errors."
        )
    if counts.sum() > MAX_COUNT:
        raise InputError(
            f"The counts in {name!r} add up to more than the limit of {MAX_COUNT:,.0f}."
        )
    return counts


def _complete_rows(
    read: GradedItems,
    columns: list[Column],
    is_graded: NDArray[np.bool_],
    random: str | None,
    groups: NDArray[np.object_] | None,
) -> NDArray[np.bool_]:
    """To fill a blank in would bias the effects, and make their errors too small."""
    blanks = {column.name: np.isnan(column.values) for column in columns}
    if random and groups is not None:
        blanks[random] = (groups == "") & is_graded
    is_complete = ~np.any([np.zeros(len(is_graded), bool), *blanks.values()], axis=0)
    is_wanted = is_graded.copy()
    is_wanted[read.compared] = True
    if not (n_left_out := (is_wanted & ~is_complete).sum()):
        return np.asarray(is_complete)
    counts = {name: (is_blank & is_wanted).sum() for name, is_blank in blanks.items()}
    names = filter(counts.get, counts)
    where = listing(f"{c} {counts[c]:,}{_written(read.sheet, c, blanks[c])}" for c in names)
    note = (
        f"Rows left out for a blank: {n_left_out:,}, of which {(is_graded & ~is_complete).sum():,} "
        f"have a grade ({where}). To keep them, name those columns in --ignore."
    )
    if len(np.unique(read.grades.position[is_graded & is_complete])) < 2:
        raise InputError(f"{read.sheet.name}: fewer than two different grades are left. {note}")
    read.sheet.notes.append(note)
    return np.asarray(is_complete)


def _written(sheet: Sheet, name: str, is_blank: NDArray[np.bool_]) -> str:
    """A blank that is written as NA may have been meant as a value."""
    words = sorted(set(sheet.cells_at(name, np.flatnonzero(is_blank))) - {""})
    return f" as {' or '.join(map(repr, words))}" if words else ""


def _present_grades(read: GradedItems, graded: Ints) -> tuple[list[str], Ints]:
    scale, position = read.grades.scale, read.grades.position[graded]
    is_present = np.bincount(position, minlength=len(scale)) > 0
    if is_present.sum() < 2:
        raise InputError(
            f"{read.sheet.name}: fewer than two different grades have a count above 0."
        )
    if absent := [repr(scale[at]) for at in np.flatnonzero(~is_present)]:
        read.sheet.notes.append(f"Grades that no row has, and that get no cut: {listing(absent)}.")
    return [scale[at] for at in np.flatnonzero(is_present)], (is_present.cumsum() - 1)[position]


def _usable_votes(
    read: GradedItems, graded: Ints, is_complete: NDArray[np.bool_]
) -> tuple[Ints, Comparisons | None]:
    """The ungraded rows that have such votes, and the votes."""
    if (votes := read.votes) is None:
        return graded[:0], None
    is_usable = is_complete[votes.first] & is_complete[votes.second]
    if not is_usable.any():
        problem = f"Every vote is on an item that has a blank in {read.sheet.name}."
        raise InputError(f"{problem} {read.sheet.notes[-1]}")
    if not is_usable.all():
        read.sheet.notes.append(f"Votes left out with them: {votes.weight[~is_usable].sum():,.0f}.")
    others = np.setdiff1d(votes.where(is_usable).compared(), graded)
    return others, votes.among(np.append(graded, others))


def _varying(sheet: Sheet, columns: list[Column], rows: Ints) -> list[Column]:
    found = {column.name: column.among(rows) for column in columns}
    if constant := [repr(name) for name, column in found.items() if column is None]:
        sheet.notes.append(
            f"Left out, as they have one value in all rows used: {listing(constant)}."
        )
    if not any(found.values()):
        problem = f"{sheet.name} has no column whose effect could be estimated."
        raise InputError(" ".join([problem, *sheet.notes]))
    return list(filter(None, found.values()))


def _among(sheet: Sheet, wanted: str, columns: list[Column], option: str) -> str:
    if (name := sheet.find(wanted)) not in (names := [column.name for column in columns]):
        raise InputError(
            f"{option} names {name!r}, which is not among the columns whose effects are "
            f"estimated: {listing(names, 20)}."
        )
    return name
