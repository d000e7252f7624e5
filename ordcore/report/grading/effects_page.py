"""The report of `ordcore explain`."""

from ordcore.grading.explain.explain import Explanation
from ordcore.grading.rows import Rows
from ordcore.report.grading.effect_tables import EffectTable, effects_table, references, tests_table
from ordcore.report.grading.effects import findings
from ordcore.report.html import render
from ordcore.report.pages.charts import Interval, IntervalChart
from ordcore.report.pages.page import Section, Text, report_page
from ordcore.report.pages.tables import Cell, Column, PageTable

UNITS = {"logit": "log odds", "probit": "standard deviations of the noise"}


def effects_page(found: Explanation, read: list[str]) -> bytes:
    effects, tests = _tables(found)
    unit = UNITS.get(found.link, "the units of the cloglog link")
    caption = (
        f"Each effect in {unit}, with its 95% interval. To the right of the line, grades are "
        "higher. That of a number is for about one standard deviation of it, as stated. "
        f"{references(found)}"
    )
    plot = IntervalChart(_intervals(found, found.rows), caption.strip(), 0.0)
    sections = [Section("Effects", [plot, effects]), Section("Tests", [tests])]
    if found.estimate.votes and (alone := found.rows_of_grades_alone):
        pairs = zip(plot.rows, _intervals(found, alone), strict=True)
        rows = [
            each._replace(name=f"{each.name}, {source}")
            for pair in pairs
            for each, source in zip(pair, ("with votes", "grades alone"), strict=True)
        ]
        caption = "The same effects, beside those that the grades give without the votes."
        sections.append(Section("What the votes add", [IntervalChart(rows, caption, 0.0)]))
    sections.append(Section("What was read", [Text("verbatim", read)]))
    title = f"What drives {found.sample.label} in {found.sample.read.sheet.name}"
    return report_page(title, findings(found), sections)


def effects_in_notebook(found: Explanation, read: list[str]) -> str:
    return render(
        "notebook.html", findings=findings(found), tables=_tables(found), read=read
    ).decode()


def _intervals(found: Explanation, rows: Rows) -> list[Interval]:
    """For a standard deviation of each number, so that columns in any units can be compared."""
    intervals = []
    numbers = zip(*map(rows.column, ("estimate", "low", "high")), strict=True)
    for (name, _, term), values in zip(found.parameters[: found.n_effects], numbers, strict=False):
        step = float(f"{found.spreads[term]:.2g}")
        is_number = found.terms.columns[found.terms.owner[term]].levels is None
        name += f" (per {step:g})" * is_number
        intervals.append(Interval(name, *(step * each for each in values)))
    return intervals


def _tables(found: Explanation) -> list[PageTable]:
    return [_on_page(effects_table(found)), _on_page(tests_table(found))]


def _on_page(table: EffectTable) -> PageTable:
    columns = [
        Column(name, list(map(Cell, texts, table.orders[at])), is_numeric=at > 0)
        for at, (name, *texts) in enumerate(zip(table.header, *table.rows, strict=True))
    ]
    return PageTable(table.title, columns, table.note)
