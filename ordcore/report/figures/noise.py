"""The figure of the noise study."""

from matplotlib.figure import Figure

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import shared_legend, styles
from ordcore.report.figures.draw import panel_for_each


def noise(summary: Summary) -> Figure:
    figure, each = panel_for_each(summary.tables["noise"], ["Dataset"])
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
