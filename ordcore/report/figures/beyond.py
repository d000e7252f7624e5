"""The figures of the noise, active and votes studies."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ordcore.report.figures.canvas import COLOURS, draw_all, panels, shared_legend, styles
from ordcore.studies.steps import Step
from ordcore.studies.summary import Summary

ERROR = "Standard error of MAE"


def run(step: Step) -> None:
    draw_all(step, {"noise": noise, "active": active, "votes": votes})


def _panel_each(summary: Summary, table: str, keys: list[str]) -> tuple[Figure, Iterator[Any]]:
    frame = pd.DataFrame(summary.tables[table].records()).astype({ERROR: float}).fillna({ERROR: 0})
    groups = frame.groupby(keys, sort=False)
    n_columns = 2 if groups.ngroups == 4 else min(groups.ngroups, 4 if groups.ngroups > 6 else 3)
    n_rows = -(-groups.ngroups // n_columns)
    figure, grid = panels(n_rows, n_columns, 11 if n_columns > 1 else 9, 0.6 + 3 * n_rows)
    for axes in grid.flat[groups.ngroups :]:
        axes.remove()
    return figure, zip(grid.flat, groups, strict=False)


def noise(summary: Summary) -> Figure:
    figure, each = _panel_each(summary, "noise", ["Dataset"])
    for axes, ((dataset,), rows) in each:
        for method, look in styles(list(rows["Method"].unique())).items():
            errors = rows[rows["Method"] == method].set_index("Flipped")["MAE"]
            axes.axhline(
                errors.pop("no votes"), color=look["color"], ls="--", label=f"{method}, no votes"
            )
            if len(errors):
                axes.plot(100 * errors.index.astype(float), errors, label=method, **look)
        axes.set(title=dataset, xlabel="votes flipped, %", ylabel="MAE")
    return shared_legend(figure)


def active(summary: Summary) -> Figure:
    figure, each = _panel_each(summary, "active", ["Dataset"])
    for axes, ((dataset,), rows) in each:
        for arm, look in styles(["suggested", "random"]).items():
            cost, error, reach = rows.loc[rows["Arm"] == arm, ["Cost", "MAE", ERROR]].to_numpy().T
            axes.plot(cost, error, label=arm, markersize=4, **look)
            axes.fill_between(
                cost, error - reach, error + reach, color=look["color"], alpha=0.15, lw=0
            )
        axes.set(title=dataset, xlabel="cost, in comparisons", ylabel="MAE")
    return shared_legend(figure)


def votes(summary: Summary) -> Figure:
    figure, each = _panel_each(summary, "votes", ["Dataset", "Items"])
    for axes, ((dataset, items), rows) in each:
        methods = list(rows["Method"].unique())
        for shift, colour, used in ((-0.2, "0.6", "labels alone"), (0.2, COLOURS[0], "with votes")):
            own = rows[rows["Votes"] == used]
            places = np.array([methods.index(name) for name in own["Method"]]) + shift
            axes.barh(places, own["MAE"], 0.38, xerr=own[ERROR], color=colour, label=used)
        axes.set_yticks(range(len(methods)), methods)
        axes.invert_yaxis()
        axes.set(title=f"{dataset}, {items} items", xlabel="MAE")
    return shared_legend(figure)
