"""What every call gives back: a table, and a summary in words."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ordcore.api import outputs
from ordcore.api.keywords import FilePath
from ordcore.api.messages import showing_progress
from ordcore.core import progress
from ordcore.core.messages import WRITTEN
from ordcore.core.terminal import printable_lines
from ordcore.grading.rows import Rows
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.row_tables import notebook_html
from ordcore.report.grading.sheets import as_frame, check_kind, sheet_bytes

if TYPE_CHECKING:
    import pandas as pd

    from ordcore.report.pages.tables import PageTable


class Result:
    """A table and its summary.

    Attributes
    ----------
    table : DataFrame
        What the command writes to `--out`.
    summary : str
        What the command prints after it has read the files.
    """

    def __init__(
        self,
        rows: Rows,
        findings: list[str],
        read: list[str],
        inputs: Sequence[Path],
        index: "pd.Index | None" = None,
    ) -> None:
        self._index = index
        self._rows, self._findings, self._read = rows, findings, read
        self._inputs = [path.resolve() for path in inputs]

    @cached_property
    def table(self) -> "pd.DataFrame":
        table = as_frame(self._rows)
        return table if self._index is None else table.set_axis(self._index)

    @property
    def summary(self) -> str:
        return printable_lines(self._summary_lines())

    def save(self, path: FilePath) -> None:
        """Write the table as .csv, .tsv, .xlsx, .parquet or .jsonl."""
        check_kind(Path(path))
        self._write({Path(path): self._table_bytes})

    def __repr__(self) -> str:
        table = repr(self.table).split("\n")  # pandas escapes the line breaks in a cell.
        return printable_lines([*self._read, "", *self._summary_lines(), "", *table])

    def _repr_html_(self) -> str:
        return notebook_html(self._summary_lines(), self._rows, self._more_tables(), self._read)

    def _summary_lines(self) -> list[str]:
        return self._findings

    def _more_tables(self) -> list["PageTable"]:
        return []

    def _table_bytes(self, path: Path) -> bytes:
        return sheet_bytes(path, self._rows)

    def _write(self, makers: Mapping[Path | None, Callable[[Path], bytes]]) -> None:
        """All the files or none. One that was not asked for has the path None."""
        doubtful = outputs.check_outputs(makers, self._inputs)
        with showing_progress(), progress.stage("Writing"):
            files = {path: make(path) for path, make in makers.items() if path is not None}
        outputs.check_columns(files, doubtful)
        for copy in outputs.write_all(files):
            WRITTEN.info(f"The earlier output may have been edited, so it is kept as {copy}.")
        outputs.remember(files)
        if files:
            WRITTEN.info(f"Wrote {', '.join(map(str, files))}.")


def index_of(items: Source | None, lines: Sequence[int], n_items: int) -> "pd.Index | None":
    """A DataFrame's own, at its `lines`, so that a result's column can be assigned to it.

    It loses its name, which a column of the result may have.
    """
    if items is None or isinstance(items, str | os.PathLike) or len(lines) < n_items:
        return None
    is_whole = len(lines) == len(items)
    index = items.index if is_whole else items.index[[line - 1 for line in lines]]
    return index.set_names([None] * index.nlevels)
