"""The cost study's figures: error against the cost of labels and comparisons."""

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import SEQUENTIAL, explanation, panels
from ordcore.report.figures.subsets import point_table, with_omissions


def cost(summary: Summary) -> Figure:
    frame, measure = point_table(summary, "cost")
    groups = frame.groupby(["Dataset", frame["Method"].str.removesuffix("-R")], sort=False)
    prices, norm = (
        summary.plotted["prices"],
        Normalize(frame["Labels"].min() - 1, frame["Labels"].max()),
    )
    figure, grid = panels(groups.ngroups, len(prices), 8, 0.4 + 2.6 * groups.ngroups, sharey="row")
    for row, ((dataset, _), rows) in zip(grid, groups, strict=True):
        for axes, price in zip(row, prices, strict=True):
            dots = axes.scatter([], [], c=[], cmap=SEQUENTIAL, norm=norm)
            colours = dots.to_rgba(rows["Labels"].to_numpy())
            faces = np.where((rows["Comparisons"] > 0).to_numpy()[:, None], colours, 1.0)
            axes.scatter(
                rows[f"Cost at {price:g}"], rows[measure], 28, faces, edgecolors=colours, lw=1.3
            )
            axes.set(title=f"price {price:g}", xlabel="total cost")
        row[0].set_ylabel(f"{measure} on {dataset}\n{', '.join(rows['Method'].unique())}")
    figure.colorbar(dots, ax=grid, label="labels", pad=0.015)
    return with_omissions(figure, summary)


def equal_cost(summary: Summary) -> Figure:
    frame, measure = point_table(summary, "cost")
    frame = frame[frame["Method"].isin(summary.plotted["voting"])]
    if frame["Labels"].nunique() < 2 or frame["Comparisons"].nunique() < 2:
        return explanation("This needs a method with comparisons, at two amounts of each kind.")
    groups, prices = frame.groupby(["Dataset", "Method"], sort=False), summary.plotted["prices"]
    figure, grid = panels(groups.ngroups, len(prices), 8, 0.4 + 2.6 * groups.ngroups, sharey="row")
    for row, ((dataset, method), rows) in zip(grid, groups, strict=True):
        cells = rows.pivot(index="Comparisons", columns="Labels", values=measure)
        for axes, price in zip(row, prices, strict=True):
            axes.grid(False)
            mesh = axes.pcolormesh(
                cells.columns, cells.index, cells, cmap="Blues_r", shading="nearest"
            )
            if min(cells.shape) > 1:
                labels, pairs = np.meshgrid(
                    *(
                        np.linspace(low, high, 40)
                        for low, high in (axes.get_xlim(), axes.get_ylim())
                    )
                )
                total = labels + price * pairs
                margin = 0.08 * np.ptp(total)
                levels = MaxNLocator(5).tick_values(total.min(), total.max())
                levels = [at for at in levels if total.min() + margin < at < total.max() - margin]
                lines = axes.contour(labels, pairs, total, levels, colors="#de8f05", linewidths=2)
                for level, (line, *_) in zip(levels, lines.allsegs, strict=True):
                    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
                    axes.text(*line.mean(axis=0), f"{level:g}", ha="center", va="center", bbox=box)
            axes.set(title=f"price {price:g}", xlabel="labels")
        row[0].set_ylabel("comparisons")
        figure.colorbar(mesh, ax=row, label=f"{measure} of {method} on {dataset}", pad=0.015)
    return with_omissions(figure, summary)


FIGURES = {"figure8_cost": cost, "figure9_equal_cost": equal_cost}
