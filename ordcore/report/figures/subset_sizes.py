"""The figures of the amount, cost and entropy studies."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import (
    PAGE_WIDTH,
    SEQUENTIAL,
    explanation,
    panels,
    shared_legend,
    styles,
)


def figure7_amount(summary: Summary) -> Figure:
    """The error against the number of comparisons."""
    frame, measure = _point_table(summary, "amount")
    datasets, looks = frame["Dataset"].unique(), styles(list(frame["Method"].unique()))
    n_rows = (len(datasets) + 1) // 2
    figure, grid = panels(n_rows, min(len(datasets), 2), 8, 0.4 + 3.2 * n_rows)
    for axes, dataset in zip(grid.flat, datasets, strict=False):
        for method, rows in frame[frame["Dataset"] == dataset].groupby("Method", sort=False):
            look = looks[str(method)]
            if method in summary.plotted["voting"]:
                axes.plot(rows["Comparisons"], rows[measure], label=method, markersize=5, **look)
            else:
                axes.axhline(
                    rows[measure].iloc[0], label=method, color=look["color"], ls="--", lw=1.2
                )
        axes.set(title=dataset, xlabel="comparisons", ylabel=measure)
    for axes in grid.flat[len(datasets) :]:
        axes.remove()
    return shared_legend(figure)


def figure8_cost(summary: Summary) -> Figure:
    """The error against the cost of labels and comparisons."""
    frame, measure = _point_table(summary, "cost")
    groups = frame.groupby(["Dataset", frame["Method"].str.removesuffix("-R")], sort=False)
    prices = summary.plotted["prices"]
    norm = Normalize(frame["Labels"].min() - 1, frame["Labels"].max())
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
    return _with_omissions(figure, summary)


def figure9_equal_cost(summary: Summary) -> Figure:
    frame, measure = _point_table(summary, "cost")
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
                limits = axes.get_xlim(), axes.get_ylim()
                labels, pairs = np.meshgrid(*(np.linspace(low, high, 40) for low, high in limits))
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
    return _with_omissions(figure, summary)


def figure10_entropy(summary: Summary) -> Figure:
    """The error against the bits of information."""
    frame, measure = _point_table(summary, "entropy")
    groups = frame.groupby(["Dataset", "Method"], sort=False)
    figure, grid = panels(groups.ngroups, 1, PAGE_WIDTH, 0.4 + 3.2 * groups.ngroups)
    for axes, ((dataset, method), rows) in zip(grid[:, 0], groups, strict=True):
        bits, shares = rows["Bits"], rows["Label share"]
        dots = axes.scatter(
            bits, rows[measure], 55, shares, cmap=SEQUENTIAL, vmin=0, vmax=1, zorder=3
        )
        for share, line in rows.groupby("Label share"):
            axes.plot(line["Bits"], line[measure], color=dots.to_rgba(share), lw=1)
        axes.set(title=f"{method} on {dataset}", xlabel="total bits", ylabel=measure)
    figure.colorbar(dots, ax=grid, label="share of the bits that is in labels", pad=0.015)
    return _with_omissions(figure, summary)


def _point_table(summary: Summary, table: str) -> tuple[pd.DataFrame, str]:
    """One of the summary's tables, and its column to be drawn."""
    measure = summary.plotted["measure"]
    return pd.DataFrame(summary.tables[table].records()).astype({measure: float}), measure


def _with_omissions(figure: Figure, summary: Summary) -> Figure:
    """Name the points that were left out, under the figure."""
    if notes := summary.plotted["left_out"]:
        figure.supxlabel("\n".join(textwrap.fill(note, 95) for note in notes), fontsize=8.5)
    return figure
