"""A user's table as named columns of text, whatever kind of file it came from."""

import re
import unicodedata
from collections.abc import Iterable, MutableSequence, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.distinct import Distinct, distinct_values
from ordcore.core.errors import InputError, unknown_name
from ordcore.inputs.tables.cells import NumberCells

# The sets of columns by which a table is known. It has all the columns of one of them.
Layouts = Sequence[Sequence[str]]
# The options that a dataset's entry in the config has other keys for.
CONFIG_KEYS = {"label": "target", "group": "groups"}


def folded(text: str) -> str:
    """The form in which headers, grades, categories and choices are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\u200b", "").casefold().split())


def without_formula_guard(cell: str) -> str:
    """We write an apostrophe before a cell that a spreadsheet would run as a formula."""
    return cell[1:] if re.match("'[-+=@]", cell) else cell


@lru_cache(4096)
def unspaced(text: str) -> str:
    """So that notChosen, not_chosen, Not Chosen and Not.Chosen are one header. Q1.1 is not Q11."""
    return re.sub(r"[ _-]|(?<!\d)\.|\.(?!\d)", "", folded(text)) or folded(text)


def has_layout(header: Iterable[str], layouts: Layouts) -> bool:
    names = set(map(unspaced, header))
    return any(all(unspaced(name) in names for name in layout) for layout in layouts)


class OptionNames(NamedTuple):
    """What messages call each option: by its flag, or in a study by its key in the config."""

    in_config: bool = False

    def __call__(self, option: str) -> str:
        if self.in_config:
            return f"`{CONFIG_KEYS.get(option, option)}`"
        return f"--{option.replace('_', '-')}"


class KnownCells(list[str]):
    """Cells whose repeats are already known, as pandas finds them quickly."""

    def __init__(self, values: list[str], distinct: Distinct) -> None:
        super().__init__(np.array(values, object)[distinct.codes].tolist())
        self.distinct = distinct


def distinct_cells(cells: Sequence[str]) -> Distinct:
    """In order of appearance. Equal cells may have several numbers, if they were written apart."""
    cells = cells.cells if isinstance(cells, NumberCells) else cells
    if isinstance(cells, KnownCells) and len(cells) == len(cells.distinct.codes):
        return cells.distinct
    return distinct_values(cells)


@dataclass
class Sheet:
    name: str
    columns: dict[str, list[str]]
    # Of each row in its file. Rows that were added for the items of a partial list have none.
    lines: MutableSequence[int]
    # The delimiter of a text file, or "" where cells have types.
    delimiter: str
    form: str
    notes: list[str] = field(default_factory=list)
    # For each column of ordered categories, those categories from low to high.
    orders: dict[str, list[str]] = field(default_factory=dict)
    # The same for each column that is typed as categories, ordered or not.
    categories: dict[str, list[str]] = field(default_factory=dict)
    option: OptionNames = field(default_factory=OptionNames)
    # Where the user has said that this table has its own header for the items' groups.
    group_column: str | None = None
    # Where the paths in its cells start from.
    folder: Path = field(default_factory=Path)
    # In a survey tool's export: the columns that it adds to the answers, and its id among them.
    record_columns: list[str] = field(default_factory=list)
    response_id: str | None = None
    # The column in which it tells real responses from trials.
    response_status: str | None = None

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()), self.lines))

    def get(self, wanted: str) -> str | None:
        """The header that means `wanted`, whatever its case and spacing."""
        if wanted in self.columns:
            return wanted
        for form in (folded, lambda text: folded(text.replace("_", " ")), unspaced):
            if found := [name for name in self.columns if form(name) == form(wanted)]:
                return found[0]
        return None

    def find(self, wanted: str) -> str:
        if (name := self.get(wanted)) is None:
            raise unknown_name(f"column of {self.name}:", wanted, self.columns)
        return name

    def where(self, row: int) -> str:
        return f"{self.name}, row {self.lines[row]}"

    def cells_at(self, name: str, rows: Sequence[int] | Ints) -> list[str]:
        """The caller must not change the list, which may be the column itself."""
        cells, rows = self.columns[name], np.asarray(rows, np.int64)
        cells = cells.cells if isinstance(cells, NumberCells) else cells
        if len(rows) == len(cells) and (rows[1:] > rows[:-1]).all():
            return cells
        return list(map(cells.__getitem__, rows.tolist()))

    def keep_rows(self, is_kept: Sequence[bool]) -> None:
        self.lines = list(compress(self.lines, is_kept))
        self.columns = {
            name: list(compress(cells, is_kept)) for name, cells in self.columns.items()
        }

    def name_columns(self, header: list[str], cells_by_column: list[list[str]]) -> None:
        seen: set[str] = set()
        for at, (title, cells) in enumerate(zip(header, cells_by_column, strict=True), 1):
            if folded(title) in seen:
                raise InputError(f"{self.name} has two columns called {title!r}. Rename one.")
            if title:
                seen.add(folded(title))
                self.columns[" ".join(title.split())] = cells
            elif not seen and any(cells) and len(set(cells)) == len(cells):
                self.notes.append(f"Column {at} has no header and only names the rows: left out.")
            elif any(cells):
                raise InputError(f"{self.name}: column {at} has values but no header. Give it one.")
