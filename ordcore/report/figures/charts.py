"""Figures that any study can ask for in its summary, with no drawing code of its own."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ordcore.pipeline.summary import LineChart, Table
from ordcore.report.figures.canvas import PAGE_WIDTH, panels, shared_legend, styles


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


def line_chart(chart: LineChart, table: Table) -> Figure:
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
