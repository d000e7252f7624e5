"""The figure of the study of privileged features."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import COLOURS, explanation, panels


def privileged_differences(summary: Summary) -> Figure:
    frame = pd.DataFrame(summary.plotted["differences"])
    if frame.empty:
        return explanation("The study has one method, so there is nothing to compare.")
    methods, lines = list(frame["method"].unique()), frame.groupby(["dataset", "method"]).ngroups
    figure, grid = panels(1, frame["measure"].nunique(), 7.5, 1.6 + 0.45 * lines, sharey=True)
    for axes, (measure, rows) in zip(grid[0], frame.groupby("measure", sort=False), strict=True):
        groups = rows.groupby(["dataset", "method"], sort=False)["difference"]
        for at, ((_, method), values) in enumerate(groups):
            colour = COLOURS[methods.index(method) % len(COLOURS)]
            heights = at + np.linspace(-0.25, 0.25, len(values))
            trial = axes.plot(values, heights, "o", color=colour, alpha=0.55, markersize=4)
            mean = axes.plot(values.mean(), at, "|", color="black", markersize=20, mew=2.5)
        names = [dataset if len(methods) == 1 else f"{dataset}, {m}" for (dataset, m), _ in groups]
        reach = 1.1 * rows["difference"].abs().max() + 1e-3
        axes.axvline(0, color="0.4", lw=1)
        axes.set_yticks(range(lines), names)
        axes.locator_params(axis="x", nbins=4)
        axes.set(xlim=(-reach, reach), ylim=(lines - 0.5, -0.5))
        axes.set_title(str(measure), loc="left", weight="bold")
    who = methods[0] if len(methods) == 1 else "error"
    grid[0, 1].set_xlabel(f"{who} minus {summary.plotted['baseline']}")
    figure.legend(
        trial + mean, ["a trial", "mean"], loc="outside upper right", ncols=2, frameon=False
    )
    return figure
