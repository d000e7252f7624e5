"""Load a table that a user's config names, with any votes and marks, as `grade` would read them."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset, Series, bin_by_rank
from ordcore.datasets.near_copies import copy_warnings
from ordcore.datasets.sources import NO_CONTENT, Content
from ordcore.features.encoding import RawFeatures
from ordcore.features.reading import choose_blocks, read_features, read_privileged
from ordcore.features.unusual import note_outliers
from ordcore.inputs.grades import GradeColumn, find_scale
from ordcore.inputs.items import ItemFinder, id_column, read_ids, read_items
from ordcore.inputs.marks import grade_columns, read_grades
from ordcore.inputs.options import Form, Options, listed, options_of
from ordcore.inputs.roles import Roles, read_item_sheet
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import CONFIG_KEYS, Sheet, Wording
from ordcore.inputs.votes.all_files import read_votes
from ordcore.inputs.votes.layouts import as_pairs


def load(entry: Mapping[str, Any], files: Sequence[Path], content: Content = NO_CONTENT) -> Dataset:
    """`files` are the table, then any votes, and then any marks."""
    options, reader = options_of_entry(entry), reader_of(entry, files)
    options.items, *options.comparisons = files
    if "marks_file" in entry:
        options.grades = options.comparisons.pop()
    sheet = read_item_sheet(options, reader)
    if content.folders:
        sheet.folder = Path(content.folders[0])
    if "window" in entry:
        reader.account_for_sheets()
        return Dataset.of_series(Series(_series(sheet, sheet.find(entry["target"]))), sheet.notes)
    options.id = id_column(sheet, options.id) if files[1:] else naming_column(sheet, options)
    dataset = read_dataset(sheet, entry, options, reader, content, read_ids(sheet, None))
    if entry.get("is_for_votes_study") and len(dataset.grades.labelled) < len(dataset.items):
        raise InputError(
            f"{sheet.name}: this study scores every item, so each needs a grade. The "
            "comparisons study takes items that are only partly graded."
        )
    return replace(dataset, warnings=copy_warnings(dataset))


def options_of_entry(entry: Mapping[str, Any]) -> Options:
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
    return Options(**given)


def reader_of(entry: Mapping[str, Any], files: Sequence[Path]) -> Reader:
    """The run's copies of the files are called by the names of the user's own."""
    names = [entry[key] for key in ("file", "votes_file", "marks_file") if key in entry]
    called = dict(zip(files, entry.get("file_names", names), strict=False))
    return Reader(
        listed(entry.get("sheet")), entry.get("encoding"), Wording(in_config=True), called
    )


def naming_column(sheet: Sheet, options: Options) -> str | None:
    """Where no other file names the items, a column that only looks like ids need not be one."""
    name = id_column(sheet, options.id)
    if name is None or options.id is not None:
        return name
    has_role = name in map(sheet.get, [*options.label, *listed(options.group)])
    return None if has_role or len(set(sheet.columns[name]) - {""}) < len(sheet.lines) else name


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
    if not options.comparisons and options.grades is None:
        row_names = list(compress(row_names, _keep_graded_rows(sheet, roles, options)))
    items = read_items(sheet, roles.id, roles.group)
    if roles.id is None:
        items.ids, items.written_ids = list(row_names), list(row_names)
    columns = grade_columns(sheet, roles.labels, items, options, reader)
    votes, files = read_votes(options, reader, ItemFinder(items))
    reader.account_for_sheets()
    grades, marks = read_grades(columns, files, options.order, sheet, items)
    if len(grades.present) < 2:
        names = listing(repr(each.name) for each in columns)
        raise InputError(f"{sheet.name}: column {names} has fewer than two different grades.")
    if files and votes is None:
        raise InputError(f"{files[0].name} has no vote that can be used.")
    roles = roles.with_recurring_id(sheet) if items.is_by_group else roles
    blocks = choose_blocks(whole, roles, content.encoders)
    # Items with votes of their own can be graded by those alone.
    if not blocks and not entry.get("is_for_votes_study"):
        raise InputError(f"{sheet.name} has no column left to use as a feature.")
    features, privileged = read_features(sheet, blocks, content.encoders), None
    if roles.privileged and not (privileged := read_privileged(sheet, roles)).shape[1]:
        raise InputError(f"{sheet.name}: no privileged column is usable. {sheet.notes[-1]}")
    _add_notes(sheet, features, len(whole.lines) - len(grades.labelled), bool(files))
    for file in files:
        sheet.notes += file.notes
        sheet.notes += [f"Not used: {listing(map(repr, file.votes.extra))}."] * bool(
            file.votes.extra
        )
        sheet.notes += [f"Votes skipped for {why}: {count}." for why, count in file.skipped.items()]
    several = None if marks.grader is None else marks
    notes = list(dict.fromkeys(sheet.notes))
    return Dataset(items, grades, features, several, votes, privileged, notes=notes)


def _keep_graded_rows(sheet: Sheet, roles: Roles, options: Options) -> list[bool]:
    """Says which those were."""
    columns = [GradeColumn.whole(sheet, name) for name in roles.labels]
    scale = find_scale(columns, options.order, sheet.option)
    positions = np.array([each.positions(scale, sheet.option("order")) for each in columns])
    is_graded = list(positions.max(axis=0) >= 0)
    sheet.keep_rows(is_graded)
    return is_graded


def _add_notes(sheet: Sheet, features: RawFeatures, n_ungraded: int, has_votes: bool) -> None:
    ordinary = features.ordinary()
    for name, count in ordinary.blanks().items():
        sheet.notes.append(f"Column {name!r} has {count} blanks, filled from the training rows.")
    note_outliers(sheet, ordinary)
    if n_ungraded:
        fate = "used for their votes" if has_votes else "left out"
        sheet.notes.append(f"{n_ungraded} rows have no grade to be scored against: {fate}.")


def _cut_into_grades(sheet: Sheet, labels: Sequence[str], n_bins: int) -> None:
    """Replace the target's numbers by grades of equal size."""
    [target] = labels
    values = numbers_in(sheet, target)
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
    values = numbers_in(sheet, target)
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
