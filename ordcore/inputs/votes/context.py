"""What may sway a vote besides the items' quality: its prompt, and controls such as length."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.data.items import Items
from ordcore.data.vote_columns import as_fields
from ordcore.data.votes import Comparisons
from ordcore.inputs.options import Options
from ordcore.inputs.tables.columns import group_form, groups_in, numbers_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, distinct_cells, folded
from ordcore.inputs.votes.known_layouts import sides_of
from ordcore.inputs.votes.question_sheets import is_question_sheet
from ordcore.inputs.votes.shapes import Layout

# Of several, the first is taken.
PROMPT_HEADERS = (
    *("prompt_id", "question_id", "query_id", "instruction_id", "uid"),
    *("prompt", "question", "query", "instruction"),
)
# One vote could decide a control's effect if it had this share of all the differences in it, and
# this many times their mean.
MAX_SHARE, MAX_TIMES = 0.05, 25.0


class Context:
    """Reads the prompts and controls of one file after another."""

    def __init__(self, options: Options, item_sheet: Sheet | None) -> None:
        self._options, self._item_sheet = options, item_sheet
        self._prompts: dict[str, int] = {}

    def with_columns(self, sheet: Sheet, layout: Layout) -> Layout:
        """The layout, with the sheet's columns of prompts and of controls."""
        columns = dict(layout.columns)
        if prompt := prompt_column(sheet, layout, self._options.cluster):
            columns["cluster"] = prompt
        for name in self._options.control:
            if pair := _columns_of_control(sheet, layout, name):
                columns |= {f"first's {name}": pair[0], f"second's {name}": pair[1]}
            elif not (self._item_sheet and self._item_sheet.get(name)):
                if not layout.pair:
                    raise InputError(
                        f"{sheet.name} has rankings, so the control {name!r} must be a column of a "
                        "table of the items."
                    )
                # No option is named, since in `predict` the controls are the saved model's.
                raise InputError(
                    f"The model corrects each vote for {name!r}, but {sheet.name} has no columns "
                    f"{' and '.join(_headers_of_control(layout, name)[0])}, and no table of items "
                    f"has a column {name}. It has: {listing(sheet.columns, 20)}."
                )
        return replace(layout, columns=columns)

    def read(self, sheet: Sheet, layout: Layout, rows: Ints, votes: Comparisons) -> Comparisons:
        """The votes with their prompts and controls. `rows` has the sheet's row of each."""
        columns, controls = layout.columns, {}
        for name in self._options.control:
            if f"first's {name}" in columns:
                first, second = (
                    _filled(sheet, columns[f"{side}'s {name}"], rows)
                    for side in ("first", "second")
                )
            else:
                assert self._item_sheet is not None
                column = self._item_sheet.find(name)
                items = np.append(votes.first, votes.second)
                if items.max(initial=0) >= len(self._item_sheet.lines):
                    raise InputError(
                        f"The control {name!r} is a column of {self._item_sheet.name}, so that "
                        f"must list every item of {sheet.name}, the earlier ones too."
                    )
                first, second = _filled(self._item_sheet, column, items).reshape(2, -1)
            controls[name] = first - second
            _refuse_outlier(sheet, name, rows, np.abs(controls[name]))
        cluster = None
        if "cluster" in columns:
            cells = sheet.columns[columns["cluster"]]
            firsts, codes = distinct_cells(cells)
            numbers = [
                -1
                if is_blank(cells[at])
                else self._prompts.setdefault(group_form(cells[at]), len(self._prompts))
                for at in firsts.tolist()
            ]
            cluster = np.array(numbers)[codes[rows]]
        return votes.changed(cluster=cluster, controls=as_fields(controls))

    def finish(self, sheets: Sequence[Sheet], votes: Comparisons) -> Comparisons:
        """For the joined votes. Prompts are numbered by name, whatever the rows' order."""
        if votes.cluster is None:
            if self._options.cluster:
                sheets[0].find(self._options.cluster)
            return votes
        place = np.argsort(sorted(range(len(self._prompts)), key=list(self._prompts).__getitem__))
        return votes.changed(cluster=np.append(place, -1).astype(np.int64)[votes.cluster])

    def read_cohorts(self, items: Items) -> None:
        if (name := self._options.cohort) is None:
            return
        if (sheet := self._item_sheet) is None:
            raise InputError("--cohort names a column of --items, so it needs that too.")
        name = sheet.find(name)
        forms = groups_in(sheet, name, range(len(sheet.lines)), "cohort")
        spelling = dict(zip(forms[::-1], sheet.columns[name][::-1], strict=True))
        items.cohorts = [str(spelling[form]) for form in forms]


def prompt_column(sheet: Sheet, layout: Layout, stated: str | None) -> str | None:
    """In a question sheet, `question` only numbers the rows."""
    if stated:
        return sheet.get(stated)
    usual = [] if is_question_sheet(sheet) else map(sheet.get, PROMPT_HEADERS)
    return next((name for name in usual if name and name not in layout.columns.values()), None)


def _headers_of_control(layout: Layout, name: str) -> list[list[str]]:
    """How its two columns may be headed: as those of the two items are, or with a and b."""
    own = [re.split("[ _.-]", folded(header))[-1] for header in layout.pair]
    usual = ["winner", "loser"] if layout.kind == "winner" else ["a", "b"]
    sides = sides_of(layout)
    return [
        *([f"{name}_{end}" for end in ends] for ends in (own, usual) if ends[0] != ends[1]),
        *(sides.beside(name) if sides else []),
    ]


def _columns_of_control(sheet: Sheet, layout: Layout, name: str) -> list[str]:
    for headers in _headers_of_control(layout, name) if layout.pair else []:
        if all(pair := [sheet.get(header) or "" for header in headers]):
            return pair
    return []


def _filled(sheet: Sheet, name: str, rows: Ints) -> Floats:
    values = numbers_in(sheet, name)[rows]
    if (blank := np.isnan(values)).any():
        raise InputError(
            f"{sheet.where(rows[blank].min())}: the control {name!r} is blank "
            f"({len(np.unique(rows[blank])):,} such rows in all). A vote cannot be corrected for "
            "it without its value, so fill it in, or remove those votes."
        )
    return values


def _refuse_outlier(sheet: Sheet, name: str, rows: Ints, sizes: Floats) -> None:
    limit = sizes.sum() * max(MAX_SHARE, MAX_TIMES / max(int(np.count_nonzero(sizes)), 1))
    if sizes.max(initial=0.0) > limit:
        raise InputError(
            f"{sheet.where(rows[sizes.argmax()])}: the items differ in {name!r} by "
            f"{sizes.max():g}, so far beyond the others that this vote alone would decide its "
            "effect. Correct it, or give the control on a scale such as its logarithm."
        )
