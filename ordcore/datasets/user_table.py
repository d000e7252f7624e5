"""Load a table that a user's config names, with any votes and marks, as `grade` would read them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import compress, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, counted, listing
from ordcore.core.outliers import is_missing_code
from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset, Series, bin_by_rank
from ordcore.datasets.near_copies import copy_warnings, may_repeat_by_chance
from ordcore.datasets.sources import NO_CONTENT, Content
from ordcore.features.blocks import Number
from ordcore.features.encoding import RawFeatures
from ordcore.features.reading import choose_blocks, read_features, read_privileged
from ordcore.features.unusual import note_outliers
from ordcore.inputs.graded_items import GradedItems, read_graded_items
from ordcore.inputs.grades import GradeColumn, find_scale
from ordcore.inputs.items import id_column, read_ids
from ordcore.inputs.leaks import are_unanswered, without_filled_features
from ordcore.inputs.options import Form, Options, listed, options_of
from ordcore.inputs.roles import Roles, read_item_sheet
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import CONFIG_KEYS, OptionNames, Sheet, folded
from ordcore.inputs.votes.stated import as_pairs


def load(entry: Mapping[str, Any], files: Sequence[Path], content: Content = NO_CONTENT) -> Dataset:
    """`files` are the table, then any votes, and then any marks."""
    options, reader = reading_of(entry, files)
    options.items, *options.comparisons = files
    if "marks_file" in entry:
        options.grades = options.comparisons.pop()
    sheet = read_item_sheet(options, reader)
    if content.folders:
        sheet.folder = Path(content.folders[0])
    if "window" in entry:
        reader.account_for_sheets()
        return Dataset.of_series(Series(_series(sheet, sheet.find(entry["target"]))), sheet.notes)
    groups = sheet.columns[sheet.find(options.group)] if options.group else []
    options.id = (
        id_column(sheet, options.id) if files[1:] else naming_column(sheet, options, groups)
    )
    dataset = read_dataset(sheet, entry, options, reader, content, read_ids(sheet, None))
    if entry.get("is_for_votes_study") and len(dataset.grades.labelled) < len(dataset.items):
        raise InputError(
            f"{sheet.name}: this study scores every item, so each needs a grade. The "
            "comparisons study takes items that are only partly graded."
        )
    warnings = copy_warnings(dataset)
    if warnings and not (entry.get("allows_copies") or may_repeat_by_chance(dataset)):
        raise InputError(f"{sheet.name}: {warnings[0]}")
    return replace(dataset, warnings=warnings)


def reading_of(entry: Mapping[str, Any], files: Sequence[Path]) -> tuple[Options, Reader]:
    """A dataset's keys are the commands' options. Its files and encoders are given apart."""
    given: dict[str, Any] = {}
    for option in options_of("grade"):
        key, form = CONFIG_KEYS.get(option.name, option.name), option.metadata["form"]
        if key not in entry or form in (Form.FILE, Form.FILES):
            continue
        if form == Form.PAIRS:
            given[option.name] = as_pairs(entry[key])
        else:
            given[option.name] = listed(entry[key]) if form == Form.NAMES else entry[key]
    options = Options(**given)
    # The run's copies of the files are called by the names of the user's own.
    names = [entry[key] for key in ("file", "votes_file", "marks_file") if key in entry]
    called = dict(zip(files, entry.get("file_names", names), strict=False))
    return options, Reader.of(options, option=OptionNames(in_config=True), names=called)


def naming_column(sheet: Sheet, options: Options, groups: Sequence[str] = ()) -> str | None:
    """Where no other file names the items, a column that only looks like ids need not be one.

    With `groups`, an id need only be unique within its group.
    """
    name = id_column(sheet, options.id)
    if name is None or options.id is not None:
        return name
    has_role = name in map(sheet.get, [*options.label, *listed(options.group)])
    named = {key for key in zip_longest(sheet.columns[name], groups) if key[0]}
    return None if has_role or len(named) < len(sheet.lines) else name


def read_dataset(
    sheet: Sheet,
    entry: Mapping[str, Any],
    options: Options,
    reader: Reader,
    content: Content,
    row_names: Sequence[str],
) -> Dataset:
    """The `row_names` serve where no column has ids. The sheet loses any rows that are left out."""
    roles = Roles.of(sheet, options, may_guess_id=False)
    if "bins" in entry:
        _cut_into_grades(sheet, roles.labels, entry["bins"])
    # The kind of a column is judged from all its rows.
    whole = copy(sheet)
    is_kept = [True] * len(sheet.lines)
    if not options.comparisons and options.grades is None:
        is_kept = _keep_graded_rows(sheet, roles, options)
    read = read_graded_items(sheet, roles, options, reader)
    if roles.id is None:
        read.items.ids = read.items.written_ids = list(compress(row_names, is_kept))
    if read.vote_files and read.votes is None:
        raise InputError(f"{read.vote_files[0].name} has no vote that can be used.")
    is_graded = np.array(is_kept)
    is_graded[is_kept] = read.grades.position >= 0
    is_unanswered = are_unanswered(whole, read.roles, is_graded, read.compared)
    read.roles = without_filled_features(whole, read.roles, is_graded, is_unanswered)
    blocks = choose_blocks(whole, read.roles, content.encoders)
    # Items with votes of their own can be graded by those alone.
    if not blocks and not entry.get("is_for_votes_study"):
        problem = f"{sheet.name} has no column left to use as a feature."
        raise InputError(" ".join([problem, *sheet.notes]))
    features, privileged = read_features(sheet, blocks, content.encoders), None
    if roles.privileged and not (privileged := read_privileged(sheet, roles)).blocks:
        raise InputError(f"{sheet.name}: no privileged column is usable. {sheet.notes[-1]}")
    notes = list(dict.fromkeys(_notes(read, features, int((~is_graded).sum()))))
    marks, votes = None, read.votes
    if read.marks.grader is not None:
        marks = read.marks._replace(grader=_by_number(read.marks.grader, "grader"))
    if votes is not None and votes.rater is not None:
        # Proxies come last, so that numbering the others, as an archive does, keeps the order.
        names = np.where(votes.is_of_proxy, "\U0010ffff" + votes.rater, votes.rater)
        votes = votes.changed(rater=_by_number(names, "rater"))
    parts = read.items, read.grades, features, marks, votes, privileged
    return Dataset(*parts, notes=notes)


def numbers_for(names: Iterable[str], role: str) -> dict[str, str]:
    """For each name, one such as "rater 07", in alphabetical order. A blank stays blank.

    A study knows people by these alone, so that no name can reach its results through a warning.
    """
    forms = {name: folded(name) for name in set(names)}
    people = sorted(set(forms.values()) - {""})
    width = len(str(len(people)))
    numbers = {form: f"{role} {at:0{width}}" for at, form in enumerate(people, 1)}
    return {name: numbers.get(form, "") for name, form in forms.items()}


def _by_number(names: NDArray[Any], role: str) -> NDArray[Any]:
    numbers = numbers_for(cells := names.tolist(), role)
    return np.array([numbers[name] for name in cells], object)


def _keep_graded_rows(sheet: Sheet, roles: Roles, options: Options) -> list[bool]:
    """Drop the ungraded rows. It returns whether each row was kept."""
    columns = [GradeColumn.whole(sheet, name) for name in roles.labels]
    scale = find_scale(columns, options.order, sheet.option)
    positions = np.array([each.positions(scale, sheet.option("order")) for each in columns])
    is_graded = list(positions.max(axis=0) >= 0)
    sheet.keep_rows(is_graded)
    return is_graded


def _notes(read: GradedItems, features: RawFeatures, n_ungraded: int) -> Iterator[str]:
    note_outliers(read.sheet, tabular := features.tabular())
    yield from read.sheet.notes
    for name, count in tabular.blanks().items():
        yield f"Blanks in column {name!r} are filled from the training rows: {count}."
    if n_ungraded:
        fate = "used for their votes" if read.vote_files else "left out"
        yield (
            f"{counted(n_ungraded, 'row has', 'rows have')} no grade to be scored against: {fate}."
        )
    for file in read.vote_files:
        yield from file.notes
        yield from (f"Votes skipped for {why}: {count}." for why, count in file.skipped.items())
        if file.votes.extra:
            yield f"Not used: {listing(map(repr, file.votes.extra))}."


def _target_numbers(sheet: Sheet, target: str) -> Floats:
    """As among grades, a code such as -999 is refused. Any other outlier is a real extreme."""
    values = numbers_in(sheet, target)
    is_code = Number(target).fit(values).outliers(values) & is_missing_code(values)
    for row in np.flatnonzero(is_code).tolist():
        raise InputError(
            f"{sheet.where(row)}: {values[row]:.10g} in column {target!r} looks like a code for "
            "a missing value. Correct it, or leave it blank."
        )
    return values


def _cut_into_grades(sheet: Sheet, labels: Sequence[str], n_bins: int) -> None:
    """Replace the target's numbers by grades of equal size."""
    [target] = labels
    values = _target_numbers(sheet, target)
    known = ~np.isnan(values)
    if len(set(values[known])) < n_bins:
        raise InputError(
            f"{sheet.name}: column {target!r} has only {len(set(values[known]))} different values, "
            f"too few for {n_bins} bins. Leave out `bins` to use them as the grades."
        )
    grade = np.zeros(len(values), np.int64)
    grade[known] = 1 + bin_by_rank(values[known], n_bins, stream("bins", known.sum()))
    spans = pd.Series(grade[known]).groupby(values[known]).transform("nunique")
    if split := int((spans > 1).sum()):
        sheet.notes.append(
            f"{split} rows tie in {target!r} across a cut, and were graded at random."
        )
    sheet.columns[target] = [str(each or "") for each in grade]
    sheet.orders[target] = [str(each + 1) for each in range(n_bins)]


def _series(sheet: Sheet, target: str) -> Floats:
    values = _target_numbers(sheet, target)
    gaps = np.flatnonzero(np.isnan(values))
    if len(gaps):
        raise InputError(f"{sheet.where(gaps[0])}: the series {target!r} has a gap. Fill it in.")
    skipped = np.flatnonzero(np.diff(sheet.lines) > 1)
    if len(sheet.columns) == 1 and 0 < len(skipped) < len(values) - 1:
        raise InputError(
            f"{sheet.where(skipped[0])}: an empty row follows, which would be a gap in the series. "
            "Fill it in or remove it."
        )
    return values
