"""Tell the files that our commands write, in this release or an earlier one, from all others."""

import csv
import io
import json
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ordcore.inputs.tables.workbooks import Workbook
from ordcore.inputs.votes.question_sheets import HEADER

# The header of each table, with commas between its columns. NAME is a header that the user chose.
# A captured one could be the column of --group or --by, or one that someone added later.
_HEADERS = {
    "grades": "NAME,grade,source,score(?:,p_NAME)+"
    "(?:,rank,se,low,high,review,reason(?:,NAME,rank_in_group)?)?",
    "ranks": "id,rank,score,se,rank_low,rank_high,votes,component(?:,(NAME))??"
    "(?:,chance,chance_low,chance_high,rating,rating_low,rating_high)?(?:,(NAME))?",
    "effects": "kind,name,estimate,se,low,high,worth,of_proxy(?:,(NAME))?",
    "pairs": "first,second,lead,se,chance,p,significant(?:,(NAME))?",
    "raters": "rater,votes,agreement,misfit,side_bias,flag(?:,weight)?",
    "graders": "grader,marks,severity,consistency,agreement,within_one",
    "shares": "NAME,items,labels,mean,mean_low,mean_high"
    "(?:,share_NAME,share_NAME_low,share_NAME_high)+",
    "boundaries": "lower_grade,upper_grade,score,low,high,item_below,item_above",
    "estimates": "term,estimate,se,z,p,low,high,odds_ratio",
    "tests": "term,df,p,p_proportional",
    "curves": "kind,labels,comparisons,mae,low,high",
    "questions": "question,item_a,item_b,choice,grade(?:,(NAME))??"
    "(?:(?:,rater)?,ordcore_round,ordcore_format(?:,picture [ab]|,[ab]: NAME)*)?",
}
_FILLED = {"grades": "score", "ranks": "votes"}
LATEX_OPENING = b"% Written by ordcore. It needs booktabs.\n"
_PAGE = re.compile(
    rb'<!doctype html>.{,2000}?<meta (name="generator" content="ordcore"|http-equiv='
    rb"\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:)",
    re.DOTALL,
)
# A larger file is not read twice to find out.
MAX_RESULT_BYTES = 2**27
# What the parsers raise for a file of another kind, or a damaged one.
_UNREADABLE = (ValueError, KeyError, TypeError, OSError, csv.Error, zipfile.BadZipFile)


class NotAnOutput(Exception):
    """The message goes on from the file's name, and says why."""

    def __init__(self, reason: str = "is not an output of ordcore, or has been added to") -> None:
        super().__init__(reason)


def require_output(content: bytes) -> list[str]:
    """Raise `NotAnOutput` unless the file is empty, or is one of ours to which nobody has added.

    It returns any columns that either we or a person may have written, as their names do not tell.
    """
    try:
        if not content.strip() or _is_no_table(content):
            return []
        rows = _rows(content)
        return _require_table(next(rows, []), rows)
    except _UNREADABLE:
        raise NotAnOutput from None


def is_result(file: Path) -> bool:
    """Whether it is empty, or ours and holds no votes. A sheet of questions is to hold some."""
    try:
        if file.stat().st_size > MAX_RESULT_BYTES:
            return False
        require_output(content := file.read_bytes())
    except (NotAnOutput, OSError):
        return False
    return header_of(content)[:1] != [HEADER[0]]


def header_of(content: bytes) -> list[str]:
    """Of one of our outputs. A page, LaTeX or a model has none."""
    return [] if _is_no_table(content) else next(_rows(content), [])


def _is_no_table(content: bytes) -> bool:
    """Whether it is one of our other outputs."""
    return content.startswith(LATEX_OPENING) or bool(_PAGE.match(content)) or _is_model(content)


def _require_table(header: list[str], body: Iterable[list[str]]) -> list[str]:
    if tuple(header[: len(HEADER)]) == HEADER:
        body = list(body)
        if any(any(row[HEADER.index("choice") : len(HEADER)]) for row in body):
            raise NotAnOutput("has answers in it")
    names = [name.replace(",", ";") for name in header]
    matches = (
        (kind, found)
        for kind, pattern in _HEADERS.items()
        if (found := re.fullmatch(pattern.replace("NAME", "[^,]+"), ",".join(names)))
    )
    kind, found = next(matches, ("", None))
    if found is None:
        if header or any(map(any, body)):
            raise NotAnOutput
        return []
    rows = [row for row in body if any(row)]
    if any(len(row) != len(header) for row in rows):
        raise NotAnOutput
    if kind == "grades" and not {row[2] for row in rows} <= {"given", "predicted"}:
        raise NotAnOutput
    # We fill this column in every row, so a row without it was added.
    if kind in _FILLED and not all(row[header.index(_FILLED[kind])] for row in rows):
        raise NotAnOutput
    doubtful = [header[names.index(name)] for name in found.groups() if name]
    return doubtful[:-1] if kind == "ranks" and _ends_with_boards(rows) else doubtful


def _ends_with_boards(rows: Sequence[list[str]]) -> bool:
    """Whether the last column changes just where the ranking starts again, as that of --by does."""
    places = [(float(row[7] or "inf"), float(row[1] or "inf")) for row in rows]  # Component, rank.
    restarts = [later < earlier for earlier, later in pairwise(places)]
    return any(restarts) and restarts == [a[-1] != b[-1] for a, b in pairwise(rows)]


def _is_model(content: bytes) -> bool:
    if "meta.json" not in _members(content):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return bool(json.loads(archive.read("meta.json"))["kind"] == "model")


def _members(content: bytes) -> list[str]:
    if not content.startswith(b"PK\x03\x04"):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.namelist()


def _rows(content: bytes) -> Iterator[list[str]]:
    """Every row, the header first. The reader of inputs would pass over notes and other sheets."""
    if members := _members(content):
        book = Workbook(content, "")
        # The book's own titles lack the hidden sheets, and those that hold only a chart. A form
        # keeps its scale in a hidden sheet.
        sheets = [name for name in members if re.fullmatch(r"xl/\w+sheets/[^/]+\.xml", name)]
        is_form = any(
            next(iter(book.opening(each, 1)), [])[:1] == [HEADER[0]] for each in book.titles
        )
        if (
            len(sheets) > 1 + is_form
            or len(book.titles) > 1
            or any("comments" in name.lower() for name in members)
        ):
            raise NotAnOutput
        for title in book.titles:
            yield from book.opening(title, sys.maxsize)
        if book.too_large:
            raise NotAnOutput
    elif content.startswith(b"PAR1"):
        from pyarrow import BufferReader, parquet  # Slow to import.

        table = parquet.ParquetFile(BufferReader(content))
        yield table.schema_arrow.names
        for batch in table.iter_batches():
            yield from (_cells(record) for record in batch.to_pylist())
    elif content.startswith(b"{"):
        records = (json.loads(line) for line in io.BytesIO(content) if line.strip())
        yield list(first := next(records))
        yield _cells(first)
        yield from (_cells(dict.fromkeys(first) | record) for record in records)
    else:
        has_tabs = b"\t" in content.partition(b"\n")[0]
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
        yield from csv.reader(text, delimiter="\t" if has_tabs else ",")


def _cells(record: dict[str, object]) -> list[str]:
    return ["" if value is None else str(value) for value in record.values()]
