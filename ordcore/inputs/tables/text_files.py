"""Rows of cells from a CSV or TSV file, whatever its encoding and delimiter."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator
from typing import Any

from charset_normalizer import CharsetMatch, from_bytes

from ordcore.core.errors import InputError

# In order of preference: commas also occur inside numbers and sentences.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
    "utf_32": "UTF-32",
    "cp1252": "Windows-1252",
}
# Accents, quotation marks and the byte order mark, as UTF-8 has them.
UTF_8_LETTERS = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]|^\xef\xbb\xbf")
Row = tuple[int, list[str]]


def decode(
    content: bytes, name: str, stated: str | None = None, advice: str = "Save it as UTF-8."
) -> tuple[str, str]:
    """The text, and the name of its encoding. UTF-8 is read as such even if another is `stated`."""
    encodings = ENCODINGS if stated is None else {"utf_8": "UTF-8", _codec(stated): stated}
    matches = from_bytes(
        content, cp_isolation=list(encodings), preemptive_behaviour=False, threshold=math.inf
    )
    # The library's own first choice garbles some valid UTF-8, such as a few Chinese words.
    match = min(filter(_is_text, matches), key=lambda each: each.encoding != "utf_8", default=None)
    if match is None:
        names = " or ".join(dict.fromkeys(encodings.values()))
        raise InputError(f"{name} is not text in {names}, or has NUL characters. {advice}")
    if match.encoding == "cp1252" and stated is None and UTF_8_LETTERS.search(content):
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{name} is UTF-8, except on line {line}. Save it all as UTF-8.")
    return str(match).strip("\ufeff\x1a"), encodings.get(match.encoding, stated or match.encoding)


def _is_text(match: CharsetMatch) -> bool:
    """Nearly any bytes pass for UTF-16, but then their line ends vanish."""
    lost_lines = re.search(rb"[\r\n]", match.raw) and not re.search(r"[\r\n]", str(match))
    return "\0" not in str(match) and (match.bom or not lost_lines)


def _codec(name: str) -> str:
    try:
        return codecs.lookup(name).name.replace("-", "_")
    except LookupError:
        raise InputError(
            f"Unknown encoding {name!r}. Names are like cp1250, cp1251, mac-roman or shift-jis."
        ) from None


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
            yield line, [*map(str.strip, cells)]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: a quotation mark is not closed properly ({error})."
        ) from None
