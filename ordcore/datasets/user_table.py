"""Encode a dataset that a user's config names."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.core.randomness import stream
from ordcore.datasets.dataset import Dataset, Series, bin_by_rank
from ordcore.inputs.columns import Options, numbers_in, resolve
from ordcore.inputs.features import choose_features, encode_features
from ordcore.inputs.labels import read_grades
from ordcore.inputs.sheet import Sheet, read_sheet

OPTIONS = Options("`ignore`", "`categorical`", "`numeric`", "`text`", "`order`")


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    return encode(read_sheet(files[0], [[entry["target"]]], entry["file"]), entry)


def encode(sheet: Sheet, entry: Mapping[str, Any]) -> Dataset:
    target = sheet.find(entry["target"])
    if "window" in entry:
        return Dataset.of_series(Series(_series(sheet, target)), sheet.notes)
    roles = {f"`{role}`": entry.get(role, []) for role in ("ignore", "privileged", "text")}
    named = resolve(sheet, roles | {"`target`": [target]})
    stated = resolve(sheet, {key: entry.get(key, []) for key in ("numeric", "categorical")})
    grades, grade = _grades(sheet, target, entry)
    ordinary = [name for name in sheet.columns if not any(name in each for each in named.values())]
    X, columns = _features(sheet, ordinary, stated)
    block = list(range(len(columns)))
    for name in named["`text`"]:
        from ordcore.inputs.text import TextFeatures  # scikit-learn is slow to import.

        text = TextFeatures.fit(name, sheet.columns[name])
        X, columns = np.hstack([X, text.apply(sheet.columns[name])]), columns + text.names
        block += [len(block)] * len(text.names)
    if not columns:
        raise InputError(f"{sheet.name} has no column left to use as a feature.")
    privileged = None
    if named["`privileged`"]:
        privileged = _features(sheet, named["`privileged`"], stated)[0]
        if not privileged.size:
            raise InputError(f"{sheet.name}: no privileged column is usable. {sheet.notes[-1]}")
    graded = grade >= 0
    if not graded.all():
        sheet.notes.append(f"{(~graded).sum()} rows have no grade to be scored against: left out.")
    if len(set(grade[graded])) < 2:
        raise InputError(f"{sheet.name}: column {target!r} has fewer than two different grades.")
    known = None if privileged is None else privileged[graded]
    return Dataset(X[graded], grade[graded], columns, grades, sheet.notes, np.array(block), known)


def _features(
    sheet: Sheet, names: list[str], stated: dict[str, list[str]]
) -> tuple[Floats, list[str]]:
    features = choose_features(sheet, names, OPTIONS, **stated)
    advice = " If the column holds categories, name it in `categorical`."
    encoded = encode_features(sheet, features, advice)
    for name, count in encoded.blanks.items():
        sheet.notes.append(f"Column {name!r} has {count} blanks, filled from the training rows.")
    return encoded.X, [name for feature in features for name in feature.names]


def _grades(sheet: Sheet, target: str, entry: Mapping[str, Any]) -> tuple[list[str], Ints]:
    if "bins" not in entry:
        return read_grades(sheet, target, entry.get("order"), OPTIONS)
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
