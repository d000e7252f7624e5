"""The figure of the study of real votes."""

import numpy as np
from matplotlib.figure import Figure

from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import COLOURS, shared_legend
from ordcore.report.figures.draw import panel_for_each
from ordcore.studies.shared.averages import STANDARD_ERROR
from ordcore.studies.votes import NO_VOTES


def votes(summary: Summary) -> Figure:
    table = summary.tables["votes"]
    figure, each = panel_for_each(table, ["Dataset", "Items"])
    kinds = list(dict.fromkeys(row[table.header.index("Votes")] for row in table.rows))
    for axes, ((dataset, items), rows) in each:
        methods = list(rows["Method"].unique())
        for at, used in enumerate(kinds):
            bars, height = rows[rows["Votes"] == used], 0.8 / len(kinds)
            places = np.array([methods.index(name) for name in bars["Method"]])
            errors = bars[STANDARD_ERROR].astype(float).fillna(0)
            axes.barh(
                places - 0.4 + height * (at + 0.5),
                bars["MAE"],
                0.95 * height,
                xerr=errors,
                color="0.6" if used == NO_VOTES else COLOURS[(at - 1) % len(COLOURS)],
                label=used,
            )
        axes.set_yticks(range(len(methods)), methods)
        axes.invert_yaxis()
        axes.set(title=f"{dataset}\n{items} items", xlabel="MAE")
    return shared_legend(figure)
