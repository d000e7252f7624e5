"""The figures of the comparison study."""

from functools import partial

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import DIVERGING, explanation, numbers, panels, styles


def differences(summary: Summary, kind: str) -> Figure:
    plotted = summary.plotted["differences"]
    methods, datasets = plotted["methods"], plotted["datasets"]
    if not methods:
        return explanation("No method has another to be compared with.")
    width, height = max(9.0, 3 + 0.45 * len(datasets)), 3 * (0.9 + 0.28 * max(len(methods), 3))
    figure, grid = panels(3, 1, width, height)
    label = "change in error x 100" if kind == "absolute" else "change in error, %"
    for axes, (measure, values) in zip(grid[:, 0], plotted[kind].items(), strict=True):
        values = numbers(values).T
        reach = max(np.nan_to_num(np.abs(values)).max(), 1e-6)
        sns.heatmap(
            values,
            ax=axes,
            cmap=DIVERGING,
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


def critical_difference(summary: Summary) -> Figure:
    rows = summary.tables["mean_ranks"].records()
    figure, grid = panels(1, 3, 11, 1.5 + 0.3 * len(rows))
    for axes, (measure, gap) in zip(
        grid[0], summary.plotted["critical_difference"].items(), strict=True
    ):
        ranked = sorted((row[measure], row["Method"]) for row in rows if row[measure] is not None)
        ranks = numbers([rank for rank, _ in ranked])
        axes.plot(ranks, range(len(ranked)), "o")
        # Each bar spans a longest run of methods that are within the critical difference.
        ends = np.searchsorted(ranks, ranks + gap, "right") - 1 if gap else []
        runs = [(a, b) for a, b in enumerate(ends) if b > a and (a == 0 or b > ends[a - 1])]
        spacing = 0.035 * len(rows)
        for at, (first, last) in enumerate(runs):
            axes.plot([len(rows) + 0.5 + spacing * at] * 2, [first, last], color="0.15", lw=3)
        axes.set_yticks(range(len(ranked)), [name for _, name in ranked])
        axes.set_xticks(range(1, len(rows) + 1, 1 + len(rows) // 8))
        axes.set(xlim=(0.5, len(rows) + 1 + spacing * len(runs)), ylim=(len(rows) - 0.5, -0.5))
        test = f"critical difference {gap:.2f}" if gap else "too few datasets or methods for a test"
        axes.set_xlabel(f"mean rank\n{test}")
        axes.set_title(measure, loc="left", weight="bold")
    return figure


def time_against_error(summary: Summary) -> Figure:
    rows = summary.tables["training_time"].records()
    looks = styles([row["Method"] for row in rows])
    figure, [[axes]] = panels(1, 1, 9, max(4.2, 0.27 * len(rows)))
    for row in rows:
        look = looks[row["Method"]] | {"linestyle": "", "markersize": 9, "markeredgewidth": 1.5}
        axes.plot(max(row["CPU seconds a fold"], 1e-3), row["MAE"], label=row["Method"], **look)
    axes.set(xscale="log", xlabel="CPU seconds for a fold", ylabel="mean MAE")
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
    figure, [[axes]] = panels(1, 1, 9, 4.6)
    axes.plot([0, 1], [0, 1], color="0.5", lw=1, label="perfect")
    for name, look in styles(list(curves)).items():
        axes.plot(*curves[name], label=name, **look)
    axes.set(xlabel="stated probability", ylabel="share that came true", aspect="equal")
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    return figure


FIGURES = {
    "figure5_differences": partial(differences, kind="absolute"),
    "figure6_relative_differences": partial(differences, kind="relative"),
    "critical_difference": critical_difference,
    "time_against_error": time_against_error,
    "reliability": reliability,
}
