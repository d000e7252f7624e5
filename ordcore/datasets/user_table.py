"""Encode a table that a user's config names, with its votes if it has any."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.core.outliers import are_outliers, ordinary_range
from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset, Series, Votes, bin_by_rank
from ordcore.datasets.near_copies import near_copy_warnings
from ordcore.datasets.sources import picture_columns
from ordcore.features.blocks import choose_features, describe_outliers, encode_features
from ordcore.inputs.grades import read_grades
from ordcore.inputs.items import Roster, id_column, read_ids
from ordcore.inputs.tables.columns import groups_in, kind_of, numbers_in, resolve
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Options, Sheet, folded
from ordcore.inputs.votes.layouts import (
    as_pairs,
    check_stated_layout,
    headers_of_votes,
    stated_layout,
)
from ordcore.inputs.votes.one_file import VoteFile, read_votes

# A config's keys are the commands' options, spelt as in Python.
OPTIONS = Options(*(f"`{flag.lstrip('-').replace('-', '_')}`" for flag in Options()))
ID_KINDS = ("id", "row number")


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    """`files` are the table, and then its votes."""
    reader = reader_of(entry)
    sheet = reader.read(files[0], [[entry["target"]]], entry.get("file", files[0].name))
    if len(files) == 1:
        reader.account_for_sheets()
    if "window" in entry:
        return Dataset.of_series(Series(_series(sheet, sheet.find(entry["target"]))), sheet.notes)
    if len(files) == 1:
        dataset = encode(sheet, entry, item_names(sheet, entry))
    else:
        column = id_column(sheet, entry.get("id"))
        ids = read_ids(sheet, column)
        dataset = encode(sheet, {**entry, "id": column}, ids, keep_ungraded=True)
        stated = stated_layout(as_pairs(entry.get("vote_columns", {})))
        name = entry.get("votes_file", files[1].name)
        votes = reader.read(files[1], headers_of_votes(stated), name)
        reader.account_for_sheets()
        check_stated_layout([votes], stated)
        dataset = _with_votes(dataset, read_votes(votes, Roster(ids), stated))
    return replace(dataset, warnings=near_copy_warnings(dataset))


def reader_of(entry: Mapping[str, Any]) -> Reader:
    sheets = entry.get("sheet", [])
    return Reader([sheets] if isinstance(sheets, str) else sheets, entry.get("encoding"), OPTIONS)


def item_names(sheet: Sheet, entry: Mapping[str, Any]) -> list[str] | list[int]:
    """The ids, or the row numbers from 1. A column that only looks like ids need not be one."""
    if "id" in entry:
        return read_ids(sheet, sheet.find(entry["id"]))
    column = id_column(sheet, None)
    if column is not None and len(set(sheet.columns[column]) - {""}) == len(sheet.lines):
        return sheet.columns[column]
    return list(range(1, len(sheet.lines) + 1))


def encode(
    sheet: Sheet, entry: Mapping[str, Any], items: Sequence[Any], keep_ungraded: bool = False
) -> Dataset:
    """`items` names each of the sheet's rows."""
    target = sheet.find(entry["target"])
    named, stated = column_roles(sheet, entry)
    grades, grade = _grades(sheet, target, entry)
    kept = np.arange(len(grade)) if keep_ungraded else np.flatnonzero(grade >= 0)
    group = _groups(sheet, sheet.find(entry["groups"]), kept) if "groups" in entry else None
    X, columns = _features(sheet, ordinary_columns(sheet, named), stated)
    # Items with votes of their own can be graded by those alone.
    if not columns and not named["`text`"] + named["`images`"] and not entry.get("votes_suffice"):
        raise InputError(f"{sheet.name} has no column left to use as a feature.")
    privileged = None
    if named["`privileged`"]:
        privileged = _features(sheet, named["`privileged`"], stated)[0][kept]
        if not privileged.shape[1]:
            raise InputError(f"{sheet.name}: no privileged column is usable. {sheet.notes[-1]}")
    if blanks := int((grade < 0).sum()):
        fate = "used for their votes" if keep_ungraded else "left out"
        sheet.notes.append(f"{blanks} rows have no grade to be scored against: {fate}.")
    if len(set(grade[grade >= 0])) < 2:
        raise InputError(f"{sheet.name}: column {target!r} has fewer than two different grades.")
    return Dataset(
        X[kept],
        grade[kept],
        columns,
        grades,
        sheet.notes,
        np.arange(len(columns)),
        privileged,
        texts={name: [sheet.columns[name][row] for row in kept] for name in named["`text`"]},
        items=[items[row] for row in kept.tolist()],
        group=group,
        pictures={name: [sheet.columns[name][row] for row in kept] for name in named["`images`"]},
    )


Roles = dict[str, list[str]]


def column_roles(sheet: Sheet, entry: Mapping[str, Any]) -> tuple[Roles, Roles]:
    """The columns that are not ordinary features, and those whose kind is stated."""
    roles = {f"`{role}`": entry.get(role, []) for role in ("ignore", "privileged", "text")}
    roles |= {"`images`": picture_columns(entry), "`target`": [entry["target"]]}
    named = resolve(sheet, roles)
    stated = resolve(sheet, {key: entry.get(key, []) for key in ("numeric", "categorical")})
    for key in filter(entry.get, ("id", "groups")):
        column = sheet.find(entry[key])
        resolve(sheet, {f"`{key}`": [column], "`target`": [entry["target"]]})
        if not any(column in each for each in (*stated.values(), named["`images`"])):
            named["`ignore`"].append(column)
    # A column that gives the items their names needs no note that it is left out.
    usual = id_column(sheet, None) or ""
    is_free = usual in ordinary_columns(sheet, named | stated)
    if is_free and kind_of(sheet, usual) in ID_KINDS:
        named["`ignore`"].append(usual)
    return named, stated


def ordinary_columns(sheet: Sheet, named: Roles) -> list[str]:
    return [name for name in sheet.columns if not any(name in each for each in named.values())]


def _groups(sheet: Sheet, name: str, rows: Ints) -> Ints:
    return np.asarray(pd.factorize(pd.Series(groups_in(sheet, name, rows)))[0], np.int64)


def _with_votes(dataset: Dataset, votes: VoteFile) -> Dataset:
    if not len(votes.first):
        raise InputError(f"{votes.name} has no vote that can be used.")
    names = list(map(folded, votes.rater or [""] * len(votes.first)))
    rater = np.unique(names, return_inverse=True)[1]
    notes = [f"Not used: {listing(map(repr, votes.unused_columns))}."] * bool(votes.unused_columns)
    notes += [f"Votes skipped for {reason}: {count}." for reason, count in votes.skipped.items()]
    if votes.grades and any(votes.grades.cells):
        notes.append(f"{votes.name} also gives grades, which are not used.")
    if votes.strength is not None or votes.is_sided:
        notes.append("A study uses neither strengths of preference nor the sides shown.")
    cast = Votes(votes.first, votes.second, votes.outcome, votes.count, rater)
    return replace(dataset, votes=cast, notes=dataset.notes + votes.notes + notes)


def _features(sheet: Sheet, names: list[str], stated: Roles) -> tuple[Floats, list[str]]:
    features = choose_features(sheet, names, **stated)
    advice = " If the column holds categories, name it in `categorical`."
    encoded = encode_features(sheet, features, advice)
    for name, count in encoded.blanks.items():
        sheet.notes.append(f"Column {name!r} has {count} blanks, filled from the training rows.")
    columns = [name for feature in features for name in feature.names]
    outliers = are_outliers(encoded.X, ordinary_range(encoded.X))
    if found := describe_outliers(sheet, columns, encoded.X, outliers):
        sheet.notes.append(f"{found} They are used as they are; blank any that mean 'missing'.")
    return encoded.X, columns


def _grades(sheet: Sheet, target: str, entry: Mapping[str, Any]) -> tuple[list[str], Ints]:
    if "bins" not in entry:
        return read_grades(sheet, target, entry.get("order"))
    values = numbers_in(sheet, target)
    known = ~np.isnan(values)
    if len(set(values[known])) < entry["bins"]:
        raise InputError(
            f"{sheet.name}: column {target!r} has only {len(set(values[known]))} different values, "
            f"too few for {entry['bins']} bins. Leave out `bins` to use them as the grades."
        )
    grade = np.full(len(values), -1)
    grade[known] = bin_by_rank(values[known], entry["bins"], stream("bins", known.sum()))
    spans = pd.Series(grade[known]).groupby(values[known]).transform("nunique")
    if split := int((spans > 1).sum()):
        sheet.notes.append(
            f"{split} rows tie in {target!r} across a cut, and were graded at random."
        )
    return [str(each + 1) for each in range(entry["bins"])], grade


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
