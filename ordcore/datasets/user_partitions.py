"""Encode given training and test sets as one dataset, with the same features and grades in all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.datasets import user_table
from ordcore.datasets.dataset import Dataset, Partitions
from ordcore.datasets.near_copies import near_copy_warnings
from ordcore.features.blocks import choose_features
from ordcore.inputs.grades import read_grades
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.tables.text_files import decode

ORCA_TARGET = "last"


@dataclass
class JoinedSheet(Sheet):
    """The rows of several files, each of which a message can still name."""

    file_of_row: list[str] = field(default_factory=list)

    def where(self, row: int) -> str:
        return f"{self.file_of_row[row]}, row {self.lines[row]}"


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    """`files` are each partition's training set and then its test set."""
    named = list(zip(files, entry["file_names"], strict=True))
    encode = _encode_orca if entry.get("format") == "orca" else _encode_tables
    dataset = encode(entry, named)
    # Until here each item carries the index of its file, as rows without a grade are left out.
    file_index, items = zip(*(dataset.items or []), strict=True)
    if empty := set(range(len(files))) - set(file_index):
        raise InputError(f"{named[min(empty)][1]} has no row with a grade.")
    index_of_row = np.array(file_index)
    partitions = Partitions(np.array(entry["partitions"])[index_of_row // 2], index_of_row % 2 == 1)
    dataset = replace(dataset, items=list(items), partitions=partitions)
    _require_separate(dataset, partitions, entry)
    warnings = _copy_warnings(dataset, partitions, entry["file_names"])
    warnings = warnings or near_copy_warnings(dataset, np.flatnonzero(index_of_row < 2))
    numbers = entry["partitions"]
    if gaps := [f"{a} to {b}" for a, b in pairwise(numbers) if b > a + 1]:
        warnings.append(f"The partitions' numbers jump from {listing(gaps)}. Are files missing?")
    return replace(dataset, warnings=warnings)


def _encode_tables(entry: Mapping[str, Any], files: list[tuple[Path, str]]) -> Dataset:
    reader = user_table.reader_of(entry)
    sheets = [reader.read(path, [[entry["target"]]], name) for path, name in files]
    reader.account_for_sheets()
    items = [(at, item) for at, s in enumerate(sheets) for item in user_table.item_names(s, entry)]
    # An id repeats from one partition to the next, so the first file shows which columns are ids.
    first = sheets[0]
    named, stated = user_table.column_roles(first, entry)
    ordinary = user_table.ordinary_columns(first, named)
    features = choose_features(first, ordinary, **stated)
    unused = sorted(set(ordinary) - {feature.column for feature in features})
    entry = {**entry, "ignore": [*named["`ignore`"], *unused]}
    return user_table.encode(_joined(sheets), entry, items)


def _encode_orca(entry: Mapping[str, Any], files: list[tuple[Path, str]]) -> Dataset:
    tables, sheets = zip(*(_read_orca(path, name) for path, name in files), strict=True)
    for table, sheet in zip(tables, sheets, strict=True):
        if table.shape[1] != tables[0].shape[1]:
            raise InputError(
                f"{sheet.name} has {table.shape[1] + 1} columns, but {sheets[0].name} has "
                f"{tables[0].shape[1] + 1}."
            )
    joined = _joined(sheets)
    grades, grade = read_grades(joined, ORCA_TARGET, entry.get("order"))
    if blank := np.flatnonzero(grade < 0).tolist():
        raise InputError(f"{joined.where(blank[0])} has no grade in its last column.")
    if len(set(grade)) < 2:
        raise InputError(f"{joined.name}: the last column has fewer than two different grades.")
    columns = [f"x{at + 1}" for at in range(tables[0].shape[1])]
    items: list[Any] = [
        (at, row + 1) for at, table in enumerate(tables) for row in range(len(table))
    ]
    return Dataset(np.vstack(tables), grade, columns, grades, joined.notes, items=items)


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
    joined.orders, joined.options = first.orders, user_table.OPTIONS
    for sheet in sheets:
        odd = [name for name in first.columns if not sheet.get(name)]
        if odd := odd + [name for name in sheet.columns if not first.get(name)]:
            raise InputError(f"{first.name} and {sheet.name} differ in columns: {listing(odd)}.")
        if sheet.delimiter != first.delimiter:
            raise InputError(f"{sheet.name} is {sheet.form}, unlike {first.name}. Save them alike.")
        for name, cells in columns.items():
            cells += sheet.columns[sheet.find(name)]
        joined.lines += sheet.lines
        joined.file_of_row += [sheet.name] * len(sheet.lines)
    return joined


def _copy_warnings(dataset: Dataset, partitions: Partitions, file_names: list[str]) -> list[str]:
    """If a partition tests on its training rows more often than those repeat one another."""
    if dataset.pictures:  # The encode step compares those by their content.
        return []
    table = pd.DataFrame(dataset.X).join(pd.DataFrame(dataset.texts))
    content = pd.util.hash_pandas_object(table, index=False).to_numpy()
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
    items = np.array(dataset.items, dtype=object)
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
