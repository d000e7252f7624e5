"""The figures about a user's own items."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ordcore.core.arrays import Floats
from ordcore.grading.advice.budget import Advice, Curves, Surfaces
from ordcore.grading.grade.grade import Grading
from ordcore.report.figures.canvas import COLOURS, panels, shared_legend

MAX_DOTS, MAX_NAMED, MAX_BARS = 2000, 60, 400


def ranking(
    names: Sequence[str], score: Floats, error: Floats, kinds: Sequence[str], legend: Sequence[str]
) -> Figure:
    """Scores with 95% intervals, from the top. Items of a kind in `legend` have its colour."""
    is_named = len(names) <= MAX_NAMED
    figure, [[axes]] = panels(1, 1, 4.8, 1 + 0.16 * len(names) if is_named else 5)
    shown = np.unique(np.linspace(0, len(names) - 1, MAX_BARS).round().astype(int))
    for at, kind in enumerate(legend):
        rows = shown[np.array(kinds)[shown] == kind]
        colour, reach = COLOURS[at % len(COLOURS)], 1.96 * error[rows]
        ends = score[rows] - reach, score[rows] + reach
        axes.hlines(rows + 1, *ends, color=colour, alpha=0.5, lw=2 if is_named else 1)
        axes.plot(
            score[rows], rows + 1, "o", color=colour, ms=5 if is_named else 2, label=kind[:30]
        )
    axes.set(xlabel="score", ylim=(len(names) * 1.01 + 0.6, 0.4 - 0.01 * len(names)))
    if is_named:
        axes.set_yticks(range(1, len(names) + 1), [" ".join(name.split())[:25] for name in names])
    else:
        axes.set_ylabel("items, from the best")
    if 1 < len(legend) <= len(COLOURS):
        axes.legend(loc="lower right", markerscale=1 if is_named else 3)
    return figure


def scores(grading: Grading) -> Figure:
    project, score = grading.project, grading.assessment.score
    n_grades = project.grades.size
    figure, grid = panels(
        2, 1, 9, 3.2 + 0.25 * n_grades, sharex=True, height_ratios=[2, 1 + 0.3 * n_grades]
    )
    above, below = grid[:, 0]
    above.hist(score, bins=40, color="0.6")
    above.set_ylabel("all items")
    rows = project.labelled[:: len(project.labelled) // MAX_DOTS + 1]
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(rows))
    below.plot(score[rows], project.position[rows] + jitter, "o", alpha=0.6, markersize=5)
    below.set_yticks(range(n_grades), [grade[:25] for grade in project.grades.scale])
    below.set(xlabel="score", ylabel="given grade", ylim=(-0.6, n_grades - 0.4))
    cuts = [cut for cut in grading.attributes.get("thresholds_", []) if np.isfinite(cut)]
    for cut in cuts:
        for axes in (above, below):
            axes.axvline(cut, color=COLOURS[3], ls="--", label="threshold")
    return shared_legend(figure) if cuts else figure


def learning_curves(curves: Curves, surfaces: Surfaces, advice: Advice) -> Figure:
    figure, [[by_labels, by_votes, by_split]] = panels(1, 3, 11, 3.9, sharey=True)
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
        axes.set(xlabel=names[0], title=f"with {fixed.max():,.0f} {names[1]}")
    by_split.plot(advice.labels, advice.errors.mean(axis=0), "--", color=COLOURS[3])
    by_split.fill_between(
        advice.labels,
        *np.quantile(advice.errors, [0.1, 0.9], axis=0),
        color=COLOURS[3],
        alpha=0.15,
        lw=0,
    )
    by_split.plot(
        advice.labels[advice.best],
        advice.errors[:, advice.best].mean(),
        "*",
        color="black",
        markersize=13,
        label="advised",
    )
    by_split.set(
        xlabel="more labels; the rest on comparisons", title="ways to spend (extrapolated)"
    )
    by_split.legend(frameon=False)
    by_labels.set_ylabel("MAE")
    return figure
