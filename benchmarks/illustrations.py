"""Draw Figures 1 to 4 of the comparison paper for the docs, from real fits and a real split."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import draws
from ordcore import DMLNN, LDLOR, SVORIM
from ordcore.core.folds import assign_folds
from ordcore.core.randomness import stream
from ordcore.datasets import catalogue, catalogue_tables
from ordcore.evaluation.splits import rounded, simulated_pairs
from ordcore.report.figures.canvas import (
    COLOURS,
    MARKERS,
    image_bytes,
    panels,
    shared_legend,
    theme,
)

GRADES = ["poor", "fair", "good"]


def example() -> tuple[Any, Any, tuple[Any, Any]]:
    """The grade depends on the first feature alone, but the few labels lie along a diagonal."""
    rng = np.random.default_rng(3)
    y = np.repeat([0, 1, 2], 4)
    X = 1.7 * (y[:, None] - 1) + rng.normal(size=(12, 2)) * [0.42, 0.45]
    middle = rng.uniform(-2.2, 2.2, (60, 2))
    half = np.column_stack([rng.uniform(0.25, 0.55, 60), rng.normal(0, 0.6, 60)])
    return X, y, (middle + half, middle - half)


def scatter(axes: Any, X: Any, y: Any, pairs: Any = None) -> None:
    for at, grade in enumerate(GRADES):
        axes.plot(
            *X[y == at].T, MARKERS[at], color=COLOURS[at], markersize=8, label=grade, zorder=3
        )
    if pairs is not None:
        above, below = (side[:10] for side in pairs)
        axes.quiver(
            *above.T,
            *(below - above).T,
            angles="xy",
            scale_units="xy",
            scale=1,
            color="0.55",
            width=0.005,
        )
        axes.plot([], [], color="0.55", marker=">", label="better to worse\n(10 of the 60)")
    axes.set(xticks=[], yticks=[], aspect="equal", xlim=(-3.2, 3.2), ylim=(-3.2, 3.2))


def before_and_after(model: Any, draw: Any) -> Figure:
    X, y, pairs = example()
    figure, [[left, right]] = panels(1, 2, 10, 4.3)
    scatter(left, X, y)
    scatter(right, X, y, pairs)
    for axes in (left, right):
        draw(axes, model.fit(X, y), color="black", label="labels alone", linestyle="--")
    draw(right, model.fit(X, y, comparisons=pairs), color=COLOURS[3], label="with comparisons")
    left.set_title(type(model).__name__)
    right.set_title(f"{type(model).__name__}-R")
    return shared_legend(figure)


def boundaries(axes: Any, model: Any, **look: Any) -> None:
    w = model.coef_
    for threshold in model.thresholds_:
        foot = w * threshold / (w @ w)
        axes.axline(foot, foot + np.array([-w[1], w[0]]), **look)


def direction(axes: Any, model: Any, **look: Any) -> None:
    axes.axline((0, 0), model.coef_, **look)


def metric_figure() -> Figure:
    rng = np.random.default_rng(0)
    X, (A, B) = rng.uniform(-2.8, 2.8, (45, 2)), rng.uniform(-2.8, 2.8, (2, 60, 2))
    y, swap = np.digitize(X[:, 0], [-0.9, 0.9]), (A[:, :1] < B[:, :1])
    values, axes = np.linalg.eigh(
        DMLNN().fit(X, y, comparisons=(np.where(swap, B, A), np.where(swap, A, B))).metric_
    )
    mapped = X @ (axes * np.sqrt(values.clip(0))) @ axes.T
    figure, [[left, right]] = panels(1, 2, 10, 4.3)
    scatter(left, X, y)
    scatter(right, mapped * 2.8 / np.abs(mapped).max(), y)
    left.set_title("Euclidean distances")
    right.set_title("Distances learned by DMLNN-R")
    return shared_legend(figure)


def split_figure() -> Figure:
    data = catalogue_tables.load(catalogue.datasets()["HO5"], [catalogue.BUNDLED / "housing.csv"])
    grade, fold = (
        data.grades.position,
        assign_folds(data.grades.position, 10, stream(0, "HO5", "folds")),
    )
    train = stream(0, "HO5", 0, "labels").permutation(np.flatnonzero(fold != 0))
    labelled, rest = np.split(train, [rounded(0.05 * len(train))])
    figure, [[whole, group]] = panels(1, 2, 11, 4.6, width_ratios=[2.3, 1])
    parts = {
        "labelled": labelled,
        "compared within columns of ten": rest[: len(rest) // 10 * 10],
        "test": np.flatnonzero(fold == 0),
    }
    start = 0
    for name, rows in parts.items():
        place, width = np.arange(len(rows)), -(-len(rows) // 10)
        dots = whole.scatter(
            start + place // 10, -(place % 10), 42, grade[rows] + 1, marker="s", cmap="viridis"
        )
        whole.text(start + (width - 1) / 2, 0.8, f"{len(rows)} {name}", ha="center")
        start += width + 4
    whole.set(xlim=(-4, start), ylim=(-10, 1.7), title="One fold of HO5")
    angles, ten = np.linspace(0, 2 * np.pi, 11)[:10], grade[rest[:10]]
    points, pairs = (
        np.column_stack([np.cos(angles), np.sin(angles)]),
        simulated_pairs(np.arange(10), ten, 10),
    )
    for above, below in pairs:
        arrow = {"arrowstyle": "->", "color": "0.5", "shrinkA": 9, "shrinkB": 9}
        group.annotate("", points[below], points[above], arrowprops=arrow)
    group.scatter(*points.T, 200, ten + 1, cmap="viridis", vmin=1, vmax=5, zorder=3)
    group.set(
        aspect="equal",
        xlim=(-1.2, 1.2),
        ylim=(-1.2, 1.2),
        title=f"The first column: {len(pairs)} of its\n45 pairs differ in grade",
    )
    for axes in (whole, group):
        axes.set_axis_off()
    figure.colorbar(dots, ax=group, label="true grade", ticks=range(1, 6), shrink=0.7)
    return figure


@theme()
def main() -> None:
    images = draws.parser(__doc__).parse_args().keep or Path()
    figures = {
        "figure1_boundaries": before_and_after(SVORIM(alpha=30), boundaries),
        "figure2_direction": before_and_after(LDLOR(C=0.1, alpha=10), direction),
        "figure3_metric": metric_figure(),
        "figure4_split": split_figure(),
    }
    for name, figure in figures.items():
        (images / f"{name}.png").write_bytes(image_bytes(figure))


if __name__ == "__main__":
    main()
