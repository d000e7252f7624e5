"""The figures of the comparison study."""

from functools import partial
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from ordcore.core.arrays import Floats
from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import COLOURS, PAGE_WIDTH, explanation, panels, styles


def focus(summary: Summary) -> Figure:
    """A panel for each label share."""
    parts = summary.plotted["focus"]
    if not (n_rivals := len(next(iter(parts.values()))["rivals"])):
        return explanation("The study has one method, so there is nothing to compare.")
    height = 0.3 + len(parts) * (0.8 + 0.22 * n_rivals)
    figure, grid = panels(len(parts), 1, PAGE_WIDTH, height, sharex=True)
    for axes, (share, part) in zip(grid[:, 0], parts.items(), strict=True):
        for at, (*span, is_significant) in enumerate(part["rivals"].values()):
            estimate, low, high = np.array(span, float)
            face = COLOURS[0] if is_significant else "white"
            axes.plot([low, high], [at, at], color=COLOURS[0])
            axes.plot(estimate, at, "o", color=COLOURS[0], markerfacecolor=face)
        axes.axvline(0, color="0.3", lw=1)
        axes.set_yticks(range(n_rivals), part["rivals"])
        axes.set_ylim(n_rivals - 0.5, -0.5)
        axes.set_title(", ".join(filter(None, [f"{part['leader']} minus each rival", share])))
    axes.set_xlabel(f"difference in {summary.plotted['measure']}")
    return figure


def confusion(summary: Summary) -> Figure:
    matrices = summary.plotted["confusion"]
    n_columns = min(len(matrices), 4 if len(matrices) > 9 else 2 if len(matrices) == 4 else 3)
    n_rows, side = -(-len(matrices) // n_columns), 3.4 if n_columns == 1 else 2.7
    figure, grid = panels(n_rows, n_columns, side * n_columns, side * n_rows)
    for axes, (dataset, matrix) in zip(grid.flat, matrices.items(), strict=False):
        counts, grades = np.array(matrix["counts"]), matrix["grades"]
        sns.heatmap(
            counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
            ax=axes,
            cmap="Blues",
            vmin=0,
            vmax=1,
            annot=counts if len(grades) <= 10 else False,
            fmt="d",
            annot_kws={"size": 9 if len(grades) <= 5 else 5.5},
            xticklabels=grades if len(grades) <= 10 else "auto",
            yticklabels=grades if len(grades) <= 10 else "auto",
            cbar=False,
        )
        axes.tick_params(axis="y", rotation=0)
        axes.set(title=dataset, xlabel="predicted", ylabel="true")
    for axes in grid.flat[len(matrices) :]:
        axes.remove()
    return figure


def _differences(summary: Summary, kind: str) -> Figure:
    plotted = summary.plotted["differences"]
    methods, datasets = plotted["methods"], plotted["datasets"]
    if not methods:
        return explanation("No method has another to be compared with.")
    width, n_panels = max(PAGE_WIDTH, 3 + 0.45 * len(datasets)), len(plotted[kind])
    figure, grid = panels(n_panels, 1, width, n_panels * (0.9 + 0.28 * max(len(methods), 3)))
    label = "change x 100" if kind == "absolute" else "change, %"
    for axes, (measure, values) in zip(grid[:, 0], plotted[kind].items(), strict=True):
        values = np.array(values, float).T
        reach = max(np.nan_to_num(np.abs(values)).max(), 1e-6)
        sns.heatmap(
            values,
            ax=axes,
            cmap="RdBu" if plotted["higher_is_better"][measure] else "RdBu_r",
            vmin=-reach,
            vmax=reach,
            annot=True,
            fmt="z.1f",
            annot_kws={"size": 8},
            linewidths=0.5,
            xticklabels=datasets,
            yticklabels=methods,
            cbar_kws={"label": label, "pad": 0.015},
        )
        axes.set_title(measure, loc="left", weight="bold")
        axes.grid(False)
        axes.tick_params(axis="x", rotation=45 if len(datasets) > 8 else 0)
        axes.tick_params(axis="y", rotation=0)
    return figure


figure5_differences = partial(_differences, kind="absolute")
figure6_relative_differences = partial(_differences, kind="relative")


def critical_difference(summary: Summary) -> Figure:
    """A panel for each measure."""
    rows, gaps = summary.plotted["ranks"], summary.plotted["critical_difference"]
    figure, grid = panels(len(gaps), 1, PAGE_WIDTH, len(gaps) * (1.2 + 0.17 * len(rows)))
    for axes, (measure, gap) in zip(grid[:, 0], gaps.items(), strict=True):
        ranked = sorted((row[measure], row["Method"]) for row in rows if row[measure] is not None)
        _draw_ranks(axes, ranked, gap)
        count = summary.plotted["n_datasets"][measure]
        untested = "" if gap else ": too few to test"
        title = f"{measure}, on {count} dataset{'s' * (count != 1)}{untested}"
        axes.set_title(title, loc="left", weight="bold")
    return figure


def rank_groups(ranks: Floats, gap: float) -> list[tuple[int, int]]:
    """The first and last place of each longest run of sorted ranks that lie within `gap`."""
    ends = (np.searchsorted(ranks, ranks + gap, "right") - 1).tolist()
    return [(a, b) for a, b in enumerate(ends) if b > a and (a == 0 or b > ends[a - 1])]


def _draw_ranks(axes: Axes, ranked: list[tuple[float, str]], gap: float | None) -> None:
    """The axis of ranks is at a height of 0. Below it come the bars, and then the names."""
    ranks, last = np.array([rank for rank, _ in ranked], float), max(len(ranked), 2)
    groups = rank_groups(ranks, gap) if gap else []
    margin, n_left = 0.04 * (last - 1), (len(ranked) + 1) // 2
    line: dict[str, Any] = {"color": "0.15", "lw": 1, "clip_on": False}
    axes.plot([1, last], [0, 0], **line)
    axes.vlines(range(1, last + 1), 0, 0.25, **line)
    for tick in range(1, last + 1, 1 + last // 20):
        axes.text(tick, 0.35, str(tick), ha="center", va="bottom", size=9)
    for at, (first, end) in enumerate(groups, 1):
        ends = [ranks[first] - margin / 5, ranks[end] + margin / 5]
        axes.plot(ends, [-0.35 * at] * 2, color="0.15", lw=3, solid_capstyle="butt", zorder=3)
    top = -0.35 * len(groups) - 0.7
    for at, (rank, name) in enumerate(ranked):
        is_left = at < n_left
        height = top - (at if is_left else len(ranked) - 1 - at)
        edge, side = (1 - margin, "right") if is_left else (last + margin, "left")
        axes.plot([rank, rank, edge], [0, height, height], **line | {"color": COLOURS[0]})
        axes.text(edge, height, f" {name} ({rank:.2f}) ", ha=side, va="center", size=9)
    if gap:
        axes.plot([1, 1 + gap], [1.7, 1.7], marker="|", **line)
        axes.text(1 + gap / 2, 1.85, f"CD = {gap:.2f}", ha="center", va="bottom", size=9)
    axes.set(xlim=(1 - margin, last + margin), ylim=(top - n_left, 2.9 if gap else 1.4))
    axes.axis("off")


def time_against_error(summary: Summary) -> Figure:
    rows, measure = summary.plotted["times"], summary.plotted["measure"]
    looks = styles([row["Method"] for row in rows])
    figure, [[axes]] = panels(1, 1, PAGE_WIDTH, max(3.4, 0.27 * len(rows)))
    for row in rows:
        look = looks[row["Method"]] | {"linestyle": "", "markersize": 9, "markeredgewidth": 1.5}
        seconds = max(row["CPU seconds a fold"], 1e-3)
        axes.plot(seconds, np.array(row[measure], float), label=row["Method"], **look)
    axes.set(xscale="log", xlabel="CPU seconds for a fold", ylabel=f"mean {measure}")
    low, high = axes.get_xlim()
    axes.set_xlim(10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def reliability(summary: Summary) -> Figure:
    curves = summary.plotted["reliability"]
    if not curves:
        return explanation("No method of this study has `probabilities: true`.")
    figure, [[axes]] = panels(1, 1, PAGE_WIDTH, 4)
    axes.plot([0, 1], [0, 1], color="0.5", lw=1, label="perfect")
    for name, look in styles(list(curves)).items():
        axes.plot(*curves[name], label=name, **look)
    axes.set(xlabel="stated probability", ylabel="share that came true", aspect="equal")
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    return figure
