"""The figure of the study of real votes."""

import numpy as np
from matplotlib.figure import Figure

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import COLOURS, shared_legend
from ordcore.report.figures.charts import panel_for_each
from ordcore.studies.averages import STANDARD_ERROR


def votes(summary: Summary) -> Figure:
    figure, each = panel_for_each(summary.tables["votes"], ["Dataset", "Items"])
    for axes, ((dataset, items), rows) in each:
        methods = list(rows["Method"].unique())
        for shift, colour, used in ((-0.2, "0.6", "labels alone"), (0.2, COLOURS[0], "with votes")):
            bars = rows[rows["Votes"] == used]
            places = np.array([methods.index(name) for name in bars["Method"]]) + shift
            errors = bars[STANDARD_ERROR].astype(float).fillna(0)
            axes.barh(places, bars["MAE"], 0.38, xerr=errors, color=colour, label=used)
        axes.set_yticks(range(len(methods)), methods)
        axes.invert_yaxis()
        axes.set(title=f"{dataset}\n{items} items", xlabel="MAE")
    return shared_legend(figure)


FIGURES = {"votes": votes}
