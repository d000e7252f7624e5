"""The amount study's figure: error against the number of comparisons."""

from matplotlib.figure import Figure

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import panels, shared_legend, styles
from ordcore.report.figures.subsets import point_table


def amount(summary: Summary) -> Figure:
    frame, measure = point_table(summary, "amount")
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


FIGURES = {"figure7_amount": amount}
