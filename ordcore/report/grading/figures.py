"""The drawings about a user's own items, as PNG. They hold none of the user's words.

Matplotlib's font lacks many alphabets, so names are left to the page's legends and charts.
"""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ordcore.core.arrays import Floats
from ordcore.grading.advice.budget import Advice, Curves, Surfaces
from ordcore.grading.grade.grade import Grading
from ordcore.report.figures.canvas import COLOURS, SEQUENTIAL, image_bytes, panels
from ordcore.report.pages.charts import Legend

MAX_DOTS, MAX_BARS = 2000, 400
# In inches. The lettering is then legible at the width of a phone.
WIDTH = 5


def legend_of_grades(scale: list[str]) -> Legend:
    colours = colormaps[SEQUENTIAL](np.linspace(0.1, 0.9, len(scale)))
    return list(zip(scale, map(to_hex, colours), strict=True))


def ranking(score: Floats, reach: Floats) -> bytes:
    """Scores from the best, each with an interval that reaches so far to either side."""
    figure, [[axes]] = panels(1, 1, WIDTH, 4)
    rows = np.unique(np.linspace(0, len(score) - 1, MAX_BARS).round().astype(int))
    axes.hlines(rows + 1, (score - reach)[rows], (score + reach)[rows], alpha=0.5, lw=1)
    axes.plot(score[rows], rows + 1, "o", markersize=2)
    axes.set(xlabel="score", ylabel="items, from the best")
    axes.invert_yaxis()
    return image_bytes(figure)


def scores(grading: Grading, legend: Legend) -> bytes:
    project, found = grading.project, grading.assessment
    colours, given = np.array([colour for _, colour in legend]), project.position
    figure, grid = panels(2, 1, WIDTH, 4.2, sharex=True, height_ratios=[3, 2])
    above, below = grid[:, 0]
    position = np.where(given >= 0, given, found.position)
    by_grade = [found.score[position == at] for at in np.unique(position)]
    above.hist(by_grade, bins=40, stacked=True, color=colours[np.unique(position)], lw=0)
    above.set_ylabel("all items")
    rows = project.labelled[:: len(project.labelled) // MAX_DOTS + 1]
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(rows))
    below.scatter(found.score[rows], given[rows] + jitter, 18, colours[given[rows]], alpha=0.8)
    below.set(xlabel="score", ylabel="given grade", yticks=[], ylim=(-0.6, len(legend) - 0.4))
    below.set_xlim(below.get_xlim())  # A boundary that may be anywhere must not stretch the axis.
    for cut, low, high in zip(
        *map(grading.boundary_rows.column, ("score", "low", "high")), strict=True
    ):
        for axes in (above, below):
            axes.axvline(cut, color="0.15", ls="--", lw=1)
            if low is not None:
                axes.axvspan(low, high, color="0.5", alpha=0.2, lw=0, zorder=0)
    return image_bytes(figure)


def learning_curves(curves: Curves, surfaces: Surfaces, advice: Advice) -> bytes:
    figure, [[by_labels], [by_votes]] = panels(2, 1, WIDTH, 5.5, sharey=True)
    means, ends = curves.errors.mean(axis=1), np.array(curves.intervals()).T
    for axes, varied, fixed, extra, names in (
        (by_labels, curves.labels, curves.votes, advice.labels.max(), ("labels", "comparisons")),
        (by_votes, curves.votes, curves.labels, advice.votes.max(), ("comparisons", "labels")),
    ):
        on = np.isclose(fixed, fixed.max())
        axes.errorbar(varied[on], means[on], np.abs(ends - means)[:, on], fmt="o", capsize=3)
        for start, stop, style in (
            (varied.min(), varied.max(), "-"),
            (varied.max(), varied.max() + extra, "--"),
        ):
            along = np.linspace(start, stop, 200)
            point = along, np.full(len(along), fixed.max())
            errors = surfaces(*(point if axes is by_labels else point[::-1]))
            axes.plot(along, errors.mean(axis=0), style, color=COLOURS[0])
            axes.fill_between(
                along, *np.quantile(errors, [0.1, 0.9], axis=0), color=COLOURS[0], alpha=0.15, lw=0
            )
        axes.set(xlabel=names[0], ylabel="MAE", title=f"with {fixed.max():,.0f} {names[1]}")
    return image_bytes(figure)


def ways_to_spend(advice: Advice) -> bytes:
    figure, [[axes]] = panels(1, 1, WIDTH, 3)
    means, band = advice.errors.mean(axis=0), np.quantile(advice.errors, [0.1, 0.9], axis=0)
    axes.plot(advice.labels, means, "--", color=COLOURS[3])
    axes.fill_between(advice.labels, *band, color=COLOURS[3], alpha=0.15, lw=0)
    best = advice.labels[advice.best], means[advice.best]
    axes.plot(*best, "*", color="black", markersize=13)
    axes.set(xlabel="more labels; the rest on comparisons", ylabel="MAE")
    return image_bytes(figure)
