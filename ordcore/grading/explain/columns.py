"""The columns whose effects are wanted, in their own units, and the terms that each gives."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing, unknown_name
from ordcore.core.outliers import is_survey_code
from ordcore.features.blocks import Block, Number
from ordcore.inputs.tables.columns import categories_in, numbers_in
from ordcore.inputs.tables.numbers import read_number
from ordcore.inputs.tables.sheet import Sheet, folded

# A column's middle and its usual range are found from about so many of its values.
SAMPLE = 2000
# The level of a blank, in a column whose cells are either ticked or blank.
UNTICKED = "(blank)"
# Pairs of one letter, such as AA, Aa and aa, in which the case is no mere spelling.
GENOTYPE = re.compile(r"(?:([a-z])\1)*")


@dataclass(frozen=True)
class Column:
    name: str
    # For each row, its number or the place of its level. NaN is a blank.
    values: Floats
    # None for numbers. The first level is the reference, and each of the others is a term.
    levels: list[str] | None = None

    @property
    def terms(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}[{level}]" for level in self.levels[1:]]

    def among(self, rows: Ints) -> Self | None:
        """With only the levels of these rows. None if they all have one value."""
        values = self.values if len(rows) == len(self.values) else self.values[rows]
        if values.min() == values.max():
            return None
        if self.levels is None:
            return self
        return self._with_levels(np.unique(values).astype(int).tolist())

    def with_reference(self, level: str) -> Self:
        if self.levels is None:
            raise InputError(
                f"Column {self.name!r} holds numbers, so it has no reference level. To give it "
                "one, name it in --categorical."
            )
        form = str if level in self.levels else folded
        forms = list(map(form, self.levels))
        if form(level) not in forms:
            raise unknown_name(f"level of {self.name!r}:", level, self.levels)
        first = forms.index(form(level))
        return self._with_levels([first, *(at for at in range(len(forms)) if at != first)])

    def _with_levels(self, kept: list[int]) -> Self:
        assert self.levels is not None
        places = np.full(len(self.levels) + 1, np.nan)
        places[kept] = np.arange(len(kept))
        values = places[np.nan_to_num(self.values, nan=-1).astype(int)]
        return replace(self, values=values, levels=[self.levels[at] for at in kept])


def read_column(sheet: Sheet, block: Block) -> Column:
    if isinstance(block, Number):
        advice = " If it holds categories, name it in --categorical."
        values = numbers_in(sheet, block.column, advice)
        extremes = np.fmin.reduce(values), np.fmax.reduce(values)
        if extremes != (1, 1):  # Otherwise it is a tick, and a blank is the other level.
            _check_outliers(sheet, block, values, extremes)
            return Column(block.column, values)
    return _categories(sheet, block.column)


def _categories(sheet: Sheet, name: str) -> Column:
    """The levels are in the column's own order, or else in that of numbers or of the alphabet."""
    forms, cells = categories_in(sheet, name), sheet.columns[name]
    if all(map(GENOTYPE.fullmatch, set(forms))):
        forms = [form and cell for form, cell in zip(forms, cells, strict=True)]
    counts = Counter(zip(forms, cells, strict=True))
    spelling = dict(sorted(counts, key=lambda key: (counts[key], key)))  # The most usual.
    spelling.pop("", None)
    if others := [f"{c!r} as {spelling[f]!r}" for f, c in counts if f and c != spelling[f]]:
        sheet.notes.append(f"Column {name!r} has several spellings. It reads {listing(others, 5)}.")
    stated = list(map(folded, sheet.categories.get(name, ())))

    def key(form: str) -> tuple[int, float, str]:
        number, text = read_number(form, ".") or read_number(form, ","), folded(spelling[form])
        return stated.index(text) if text in stated else 0, number[0] if number else np.inf, form

    levels = sorted(spelling, key=key)
    if len(levels) == 1:
        levels, spelling = ["", *levels], spelling | {"": UNTICKED}
    place = {form: float(at) for at, form in enumerate(levels)}
    values = np.array([place.get(form, np.nan) for form in forms])
    return Column(name, values, [str(spelling[form]) for form in levels])


def _check_outliers(sheet: Sheet, block: Number, values: Floats, extremes: Any) -> None:
    """They are kept, as an analysis must be of the data as given. A code for "missing" is not."""
    if (step := len(values) // SAMPLE + 1) == 1:
        fitted = block.fit(values)
    else:
        fitted = block.fit(np.append(values[::step], extremes))
    if fitted.limits is None:
        return
    far = np.flatnonzero((values < fitted.limits[0]) | (values > fitted.limits[1]))
    for row in far[is_survey_code(values[far])][:1].tolist():
        raise InputError(
            f"{sheet.where(row)}: {values[row]:g} in column {block.column!r} looks like a code for "
            "'missing'. Leave such cells blank; or if it is a value, name the column in --numeric."
        )
    rows = listing((f"row {sheet.lines[row]} ({values[row]:.10g})" for row in far.tolist()), 5)
    sheet.notes.append(
        f"Column {block.column!r} has values far from all others, which are kept: {rows}."
    )


class Terms(NamedTuple):
    """A column of numbers is one term. Each is fitted as (value - centre) / scale."""

    columns: list[Column]
    names: list[str]
    # The place of each term's column.
    owner: Ints
    centres: Floats
    scales: Floats

    @classmethod
    def standardised(cls, columns: list[Column], rows: Ints) -> tuple[Self, Floats]:
        """The terms, and a row for each with its values at these `rows`."""
        names = [name for column in columns for name in column.terms]
        owner = np.repeat(np.arange(len(columns)), [len(column.terms) for column in columns])
        values, (centres, scales) = np.empty((len(names), len(rows))), np.empty((2, len(names)))
        for at, (own, column) in enumerate(
            zip(values, map(columns.__getitem__, owner), strict=True)
        ):
            column.values.take(rows, out=own, mode="clip")
            if column.levels is not None:
                own[:] = own == 1 + at - owner.searchsorted(owner[at])
            # Beside one far value, the mean would leave the others all but constant.
            centres[at] = np.median(own[:: len(rows) // SAMPLE + 1])
            own -= centres[at]
            scales[at] = np.sqrt(own @ own / len(own))
            own /= scales[at]
        return cls(columns, names, owner, centres, scales), values

    def columns_of(self, is_chosen: np.ndarray) -> list[str]:
        """The names of the chosen terms' columns."""
        return [self.columns[at].name for at in np.unique(self.owner[is_chosen])]


def with_references(columns: list[Column], references: Mapping[str, str]) -> list[Column]:
    return [
        each.with_reference(references[each.name]) if each.name in references else each
        for each in columns
    ]
