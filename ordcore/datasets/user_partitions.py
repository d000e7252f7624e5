"""Load given training and test sets as one dataset, with the same features and grades in all."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.data.items import Items
from ordcore.datasets import user_table
from ordcore.datasets.dataset import Dataset, Partitions
from ordcore.datasets.near_copies import content_hashes, copy_warnings
from ordcore.datasets.sources import NO_CONTENT, Content
from ordcore.features.blocks import is_of_pictures
from ordcore.features.encoding import RawFeatures
from ordcore.features.reading import choose_blocks, columns_of
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import read_ids
from ordcore.inputs.marks import read_grades
from ordcore.inputs.roles import Roles, read_item_sheet
from ordcore.inputs.tables.sheet import OptionNames, Sheet
from ordcore.inputs.tables.text_files import decode

ORCA_TARGET = "last"


@dataclass
class JoinedSheet(Sheet):
    """The rows of several files, each of which a message can still name."""

    file_names: list[str] = field(default_factory=list)
    # For each row, an index into those.
    file_of_row: list[int] = field(default_factory=list)

    def where(self, row: int) -> str:
        return f"{self.file_names[self.file_of_row[row]]}, row {self.lines[row]}"

    def keep_rows(self, is_kept: Sequence[bool]) -> None:
        super().keep_rows(is_kept)
        self.file_of_row = list(compress(self.file_of_row, is_kept))


def load(entry: Mapping[str, Any], files: Sequence[Path], content: Content = NO_CONTENT) -> Dataset:
    """`files` are each partition's training set and then its test set."""
    if entry.get("format") == "orca":
        dataset, joined = _load_orca(entry, files)
    else:
        dataset, joined = _load_tables(entry, files, content)
    if empty := set(range(len(files))) - set(joined.file_of_row):
        raise InputError(f"{joined.file_names[min(empty)]} has no row with a grade.")
    file, numbers = np.array(joined.file_of_row), entry["partitions"]
    partitions = Partitions(np.array(numbers)[file // 2], file % 2 == 1)
    dataset = replace(dataset, partitions=partitions)
    _require_separate(dataset, partitions, entry)
    warnings = _tests_on_training_rows(dataset, partitions, joined.file_names)
    warnings = warnings or copy_warnings(dataset, np.flatnonzero(file < 2))
    if gaps := [f"{a} to {b}" for a, b in pairwise(numbers) if b > a + 1]:
        warnings.append(f"The partitions' numbers jump from {listing(gaps)}. Are files missing?")
    return replace(dataset, warnings=warnings)


def _load_tables(
    entry: Mapping[str, Any], files: Sequence[Path], content: Content
) -> tuple[Dataset, JoinedSheet]:
    options, reader = user_table.reading_of(entry, files)
    sheets = [read_item_sheet(replace(options, items=file), reader) for file in files]
    names = [
        name for each in sheets for name in read_ids(each, user_table.naming_column(each, options))
    ]
    # An id repeats from one partition to the next, so the first file shows which columns are ids.
    first = sheets[0]
    roles = Roles.of(
        first, replace(options, id=user_table.naming_column(first, options)), may_guess_id=False
    )
    used = {*columns_of(choose_blocks(first, roles, {})), *roles.privileged, *roles.labels}
    options = replace(options, id=None, ignore=[name for name in first.columns if name not in used])
    for sheet, folder in zip(sheets, content.folders, strict=False):
        for column in map(sheet.find, roles.images):
            sheet.columns[column] = [os.path.join(folder, cell) for cell in sheet.columns[column]]
    joined = _joined(sheets)
    return user_table.read_dataset(joined, entry, options, reader, content, names), joined


def _load_orca(entry: Mapping[str, Any], files: Sequence[Path]) -> tuple[Dataset, JoinedSheet]:
    tables, sheets = zip(*map(_read_orca, files, entry["file_names"]), strict=True)
    for table, sheet in zip(tables, sheets, strict=True):
        if table.shape[1] != tables[0].shape[1]:
            raise InputError(
                f"{sheet.name} has {table.shape[1] + 1} columns, but {sheets[0].name} has "
                f"{tables[0].shape[1] + 1}."
            )
    joined = _joined(sheets)
    items = Items.named(row + 1 for table in tables for row in range(len(table)))
    target = GradeColumn.whole(joined, ORCA_TARGET)
    grades = read_grades([target], [], entry.get("order", []), joined, items)[0]
    if blank := np.flatnonzero(grades.position < 0).tolist():
        raise InputError(f"{joined.where(blank[0])} has no grade in its last column.")
    if len(grades.present) < 2:
        raise InputError(f"{joined.name}: the last column has fewer than two different grades.")
    names = [f"x{at + 1}" for at in range(tables[0].shape[1])]
    features = RawFeatures.of_numbers(names, np.vstack(tables))
    return Dataset(items, grades, features, notes=joined.notes), joined


def _read_orca(path: Path, name: str) -> tuple[Floats, Sheet]:
    """The features, and the grades as text. A row is numbers between spaces, the grade last."""
    rows: list[list[float]] = []
    sheet = Sheet(name, {ORCA_TARGET: []}, [], " ", "ORCA")
    for line, text in enumerate(decode(path.read_bytes(), name)[0].splitlines(), 1):
        if not (cells := text.split(",") if "," in text else text.split()):
            continue
        try:
            rows.append([float(cell) for cell in cells])
        except ValueError:
            raise InputError(
                f"{name}, row {line} is not all numbers: {text.strip()[:60]!r}. ORCA's format has "
                "no header, spaces between the values, and a decimal point."
            ) from None
        if len(cells) != len(rows[0]):
            raise InputError(
                f"{name}, row {line} has {len(cells)} values, but the first has {len(rows[0])}."
            )
        if len(cells) < 2 or np.isinf(rows[-1]).any():
            raise InputError(f"{name}, row {line} must hold finite features and then a grade.")
        sheet.lines.append(line)
        sheet.columns[ORCA_TARGET].append(cells[-1].strip())
    if not rows:
        raise InputError(f"{name} is empty.")
    return np.array(rows)[:, :-1], sheet


def _joined(sheets: Sequence[Sheet]) -> JoinedSheet:
    first = sheets[0]
    columns: dict[str, list[str]] = {name: [] for name in first.columns}
    title = f"{first.name} and the other partitions"
    joined = JoinedSheet(title, columns, [], first.delimiter, first.form, list(first.notes))
    joined.orders, joined.option = first.orders, OptionNames(in_config=True)
    joined.record_columns, joined.response_id = first.record_columns, first.response_id
    joined.file_names = [sheet.name for sheet in sheets]
    for at, sheet in enumerate(sheets):
        odd = [name for name in first.columns if not sheet.get(name)]
        if odd := odd + [name for name in sheet.columns if not first.get(name)]:
            raise InputError(f"{first.name} and {sheet.name} differ in columns: {listing(odd)}.")
        if sheet.delimiter != first.delimiter:
            raise InputError(f"{sheet.name} is {sheet.form}, unlike {first.name}. Save them alike.")
        for name, cells in columns.items():
            cells += sheet.columns[sheet.find(name)]
        joined.lines += sheet.lines
        joined.file_of_row += [at] * len(sheet.lines)
    return joined


def _tests_on_training_rows(
    dataset: Dataset, partitions: Partitions, file_names: list[str]
) -> list[str]:
    """If a partition tests on its training rows more often than those repeat one another."""
    if any(map(is_of_pictures, dataset.features.blocks)):  # Those have a warning of their own.
        return []
    content = content_hashes(dataset.features)
    for at, (train, test) in enumerate(partitions.rows().values()):
        n_copied = np.isin(content[test], content[train]).sum()
        by_chance = pd.Series(content[train]).duplicated(keep=False).mean()
        if n_copied > (2 * by_chance + 0.02) * len(test):
            return [
                f"{n_copied} of the {len(test)} rows of {file_names[2 * at + 1]} have the very "
                f"features of a row of {file_names[2 * at]}, so its scores may be too good."
            ]
    return []


def _require_separate(dataset: Dataset, partitions: Partitions, entry: Mapping[str, Any]) -> None:
    """No group, and no stated id, may be in both files of a partition."""
    items = np.array(dataset.items.ids, dtype=object)
    for at, (train, test) in enumerate(partitions.rows().values()):
        train_file, test_file = entry["file_names"][2 * at : 2 * at + 2]
        for key, values in (("id", items), ("groups", dataset.group)):
            if key in entry and values is not None:
                seen = set(values[train])
                if shared := [row for row in test if values[row] in seen]:
                    raise InputError(
                        f"Item {items[shared[0]]} of {test_file} has a value of {entry[key]!r} "
                        f"that is in {train_file} too. Divide them again."
                    )
