"""The entropy study's figure: error against the bits of information."""

from matplotlib.figure import Figure

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import PAGE_WIDTH, SEQUENTIAL, panels
from ordcore.report.figures.subsets import point_table, with_omissions


def entropy(summary: Summary) -> Figure:
    frame, measure = point_table(summary, "entropy")
    groups = frame.groupby(["Dataset", "Method"], sort=False)
    figure, grid = panels(groups.ngroups, 1, PAGE_WIDTH, 0.4 + 3.2 * groups.ngroups)
    for axes, ((dataset, method), rows) in zip(grid[:, 0], groups, strict=True):
        dots = axes.scatter(
            rows["Bits"],
            rows[measure],
            55,
            rows["Label share"],
            cmap=SEQUENTIAL,
            vmin=0,
            vmax=1,
            zorder=3,
        )
        for share, line in rows.groupby("Label share"):
            axes.plot(line["Bits"], line[measure], color=dots.to_rgba(share), lw=1)
        axes.set(title=f"{method} on {dataset}", xlabel="total bits", ylabel=measure)
    figure.colorbar(dots, ax=grid, label="share of the bits that is in labels", pad=0.015)
    return with_omissions(figure, summary)


FIGURES = {"figure10_entropy": entropy}
