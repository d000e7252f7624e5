"""Rows of cells from a CSV or TSV file, whatever its encoding and delimiter."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes

from ordcore.core.errors import InputError

# In order of preference: commas also occur inside numbers and sentences.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
Row = tuple[int, list[str]]


def decode(content: bytes, name: str) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    wide = content.startswith(WIDE_MARKS) or content[:100].count(b"\0") > 10
    if not wide:
        try:
            return _checked(content.decode("utf-8-sig"), name), "UTF-8"
        except UnicodeDecodeError as error:
            if re.search(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]|\xef\xbb\xbf", content):
                line = content.count(b"\n", 0, error.start) + 1
                raise InputError(
                    f"{name} is UTF-8, except on line {line}. Save it all as UTF-8."
                ) from None
    allowed = WIDE_ENCODINGS if wide else ["cp1252"]
    match = from_bytes(content, cp_isolation=allowed, threshold=100.0).best()
    # Western text has an accent here and there. Whole words of them are another alphabet.
    if match is None or (not wide and re.search(rb"[\x80-\xff]{4}", content)):
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return _checked(str(match).lstrip("\ufeff"), name), "UTF-16" if wide else "Windows-1252"


def _checked(text: str, name: str) -> str:
    if "\0" in text:
        raise InputError(f"{name} has NUL characters, so it is damaged or is not a text file.")
    return text.rstrip("\x1a")


def likely_delimiters(text: str) -> list[str]:
    """The delimiters, with those first that split the opening lines most evenly."""
    if stated := re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE):
        return [stated[1]]

    def evenness(delimiter: str) -> float:
        reader = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter)
        widths = Counter(len(row) for row in islice(reader, 200) if row)
        return max((n for width, n in widths.items() if width > 1), default=0) / (
            widths.total() or 1
        )

    return sorted(DELIMITERS, key=evenness, reverse=True)


def split_rows(text: str, delimiter: str, name: str) -> Iterator[Row]:
    """Each row with the line on which it starts."""
    csv.field_size_limit(2**24)
    # A space after a closing quote is stray, and would otherwise count as a broken quote.
    text = (
        re.sub(rf'(?<=[^"])" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', text)
        if '" ' in text
        else text
    )
    quoting: Any = csv.QUOTE_MINIMAL
    if delimiter == "\t" and re.search(r'(?:^|\t)"[^"\t\r\n]*"[^"\t\r\n]', text, re.MULTILINE):
        quoting = csv.QUOTE_NONE  # Plain TSV, in which a cell may open with a quotation.
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=quoting,
    )
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed properly ({error})."
        ) from None
