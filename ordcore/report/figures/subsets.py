"""What the figures of the amount, cost and entropy studies share."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from ordcore.pipeline.summary import Summary


def point_table(summary: Summary, table: str) -> tuple[pd.DataFrame, str]:
    """One of the summary's tables, and its column to be drawn."""
    measure = summary.plotted["measure"]
    return pd.DataFrame(summary.tables[table].records()).astype({measure: float}), measure


def with_omissions(figure: Figure, summary: Summary) -> Figure:
    """Name the points that were left out, under the figure."""
    if notes := summary.plotted["left_out"]:
        figure.supxlabel("\n".join(textwrap.fill(note, 95) for note in notes), fontsize=8.5)
    return figure
