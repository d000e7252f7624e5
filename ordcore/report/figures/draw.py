"""The figures step: each of a study's figures as PNG and PDF, and its caption as LaTeX.

A figure is a line chart that the summary asks for, or else is drawn by the function of its name in
the module that is named after the study's folder.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.summary import LineChart, Summary, Table
from ordcore.report.cells import for_latex
from ordcore.report.figures.canvas import (
    PAGE_WIDTH,
    image_bytes,
    laid_out,
    panels,
    shared_legend,
    styles,
    theme,
)


@theme()
def run(job: Job) -> None:
    summary = Summary.read(job.inputs.summaries[0])
    figures = {name: laid_out(_draw(name, summary, job)) for name in job.params["figures"]}
    for file in job.outputs:
        if file.suffix == ".tex":
            write_bytes(file, _figure_float(file.stem, summary.captions[file.stem]))
        else:
            write_bytes(file, image_bytes(figures[file.stem], file.suffix[1:]))


def _draw(name: str, summary: Summary, job: Job) -> Figure:
    if chart := summary.charts.get(name):
        return _line_chart(chart, summary.tables[chart.table])
    figure: Figure = getattr(job.module(), name)(summary)
    return figure


def _figure_float(name: str, caption: str) -> bytes:
    """It needs graphicx, and the figures' folder in \\graphicspath. Its label is fig:NAME."""
    size = r"width=\linewidth,height=0.8\textheight,keepaspectratio"
    lines = [
        r"\begin{figure}[htbp]",
        r"\centering",
        rf"\includegraphics[{size}]{{{name}.pdf}}",
        rf"\caption{{{for_latex(caption)}}}\label{{fig:{name}}}",
        r"\end{figure}",
    ]
    return ("\n".join(lines) + "\n").encode()


def panel_for_each(table: Table, keys: list[str]) -> tuple[Figure, Iterator[Any]]:
    """A figure, and for each value of the columns `keys` its axes, that value and its rows."""
    groups = pd.DataFrame(table.records()).groupby(keys, sort=False)
    n_columns = min(groups.ngroups, 3 if groups.ngroups > 6 else 2)
    n_rows = -(-groups.ngroups // n_columns)
    width, height = (9, 1.9) if n_columns > 2 else (PAGE_WIDTH + 0.5, 2.4)
    figure, grid = panels(n_rows, n_columns, width, 0.8 + height * n_rows)
    for axes in grid.flat[groups.ngroups :]:
        axes.remove()
    return figure, zip(grid.flat, groups, strict=False)


def _line_chart(chart: LineChart, table: Table) -> Figure:
    figure, each = panel_for_each(table, [chart.panel])
    looks = styles(list(dict.fromkeys(str(row[chart.line]) for row in table.records())))
    for axes, ((title,), rows) in each:
        for name, line in rows.groupby(chart.line, sort=False):
            look, x, y = looks[str(name)], line[chart.x], line[chart.y].astype(float)
            axes.plot(x, y, label=name, markersize=4, **look)
            if chart.band is not None:
                reach = line[chart.band].astype(float).fillna(0)
                axes.fill_between(x, y - reach, y + reach, color=look["color"], alpha=0.15, lw=0)
        if chart.log_x:
            ticks = sorted(set(rows[chart.x]))
            axes.set_xscale("log")
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.minorticks_off()
        axes.set(title=title, xlabel=chart.x, ylabel=chart.y)
    return shared_legend(figure)
