"""A report: one file that needs no network, and that can be read and printed without scripts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ordcore.report.html import render
from ordcore.report.pages.charts import IntervalChart, Legend, PairChart, ShareChart
from ordcore.report.pages.tables import WIDTHS, PageTable


@dataclass
class Text:
    style: Literal["findings", "warning", "plain", "note", "verbatim"]
    paragraphs: Sequence[str]


@dataclass
class Drawing:
    """A figure from Matplotlib. The page sets the legend, since a browser has every alphabet."""

    png: bytes
    caption: str
    legend: Legend = ()


@dataclass
class Section:
    title: str
    parts: Sequence["Part"]
    # The name in links to it. By default it is made from the title.
    anchor: str = ""
    note: str = ""


Part = Text | Drawing | PageTable | IntervalChart | ShareChart | PairChart | Section


def report_page(title: str, findings: Sequence[str], sections: Sequence[Section]) -> bytes:
    """Tables without rows are left out, and so are sections that then have nothing."""
    parts = _filled([Text("findings", findings), *sections])
    return render(
        "report.html",
        title=title,
        parts=parts,
        sections=[each for each in parts if isinstance(each, Section)],
        widths=WIDTHS,
    )


def _filled(parts: Sequence[Part]) -> list[Part]:
    kept = []
    for part in parts:
        match part:
            case Section():
                anchor = part.anchor or "-".join(part.title.lower().split())
                part = replace(part, parts=_filled(part.parts), anchor=anchor)
                is_filled = bool(part.parts)
            case Text():
                is_filled = any(part.paragraphs)
            case Drawing():
                is_filled = True
            case _:
                is_filled = bool(part.rows)
        if is_filled:
            kept.append(part)
    return kept
