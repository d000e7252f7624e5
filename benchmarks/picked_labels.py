"""Whether the error that `ordcore grade` promises holds, however the labels were picked.

    python -m benchmarks.picked_labels [--draws N] [--mirror FOLDER]

The items and votes are simulated. The truth is the error that the final model really makes on the
ungraded items. A second table shows how often `predict` finds a batch of real items unlike
the first, by its size: as it is, and with one column changed.
"""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import ordcore
from benchmarks import data, draws
from benchmarks.marks import PERCENT, markdown, show
from benchmarks.simulated import as_project, random_pairs
from ordcore import Comparisons
from ordcore.core.arrays import Floats, Ints
from ordcore.grading.advice.prices import Prices
from ordcore.grading.advice.suggest import suggest
from ordcore.grading.grade.grade import grade
from ordcore.grading.project import Project


class Kind(NamedTuple):
    n_items: int
    n_features: int
    n_votes: int
    n_labels: int
    # The share of the items in each grade.
    shares: tuple[float, ...]
    # The share of the quality's spread that the features do not show.
    noise: float


KINDS = {
    "4 features, 5 grades": Kind(500, 4, 0, 60, (0.1, 0.25, 0.3, 0.25, 0.1), 0.45),
    "10 features, 3 uneven grades": Kind(1000, 10, 0, 45, (0.6, 0.3, 0.1), 0.4),
    "votes alone": Kind(300, 0, 3000, 30, (0.05, 0.25, 0.4, 0.25, 0.05), 1.0),
    "features and votes": Kind(400, 5, 1200, 40, (0.15, 0.35, 0.35, 0.15), 0.6),
}


class World(NamedTuple):
    kind: Kind
    X: Floats
    votes: Comparisons | None
    grade: Ints
    # Each item's quality, without the grader's own noise; and the cuts between the grades.
    quality: Floats
    cuts: Floats
    # The same, as far as the features or the votes show it.
    apparent: Floats

    def project(self, labelled: Ints) -> Project:
        position = np.where(np.isin(np.arange(len(self.X)), labelled), self.grade, -1)
        return as_project(self.X, position, len(self.kind.shares), self.votes)


def simulated_world(kind: Kind, rng: np.random.Generator) -> World:
    X, weights = rng.normal(size=(kind.n_items, kind.n_features)), 0.7 ** np.arange(kind.n_features)
    shown = X @ weights * np.sqrt((1 - kind.noise**2) / (weights @ weights or 1.0))
    quality, votes = shown + kind.noise * rng.normal(size=kind.n_items), None
    felt = quality + 0.15 * rng.normal(size=kind.n_items)
    cuts = np.quantile(felt, np.cumsum(kind.shares)[:-1])
    if kind.n_votes:
        first, second = random_pairs(kind.n_items, kind.n_votes, rng)
        lead = 2 * (quality[first] - quality[second]) + rng.logistic(size=kind.n_votes)
        votes = Comparisons(X, first, second, np.sign(lead))
    apparent = quality if kind.n_votes else shown
    return World(kind, X, votes, np.digitize(felt, cuts), quality, cuts, apparent)


def at_random(world: World, rng: np.random.Generator) -> Ints:
    return rng.permutation(len(world.X))[: world.kind.n_labels]


def by_suggest(world: World, rng: np.random.Generator) -> Ints:
    """Three rounds, from no labels at all."""
    labelled = np.empty(0, np.int64)
    for _ in range(3):
        count = world.kind.n_labels // 3
        [asked] = suggest(world.project(labelled), Prices(0.0, 1.0), 0.0, count, 1)
        labelled = np.append(labelled, [question[0] for question in asked])
    return labelled


def _of_each_grade(world: World, preference: Floats) -> Ints:
    count, order = world.kind.n_labels // len(world.kind.shares), np.argsort(-preference)
    return np.concatenate([order[world.grade[order] == k][:count] for k in np.unique(world.grade)])


def equal_numbers(world: World, rng: np.random.Generator) -> Ints:
    return _of_each_grade(world, rng.random(len(world.X)))


def clear_examples(world: World, rng: np.random.Generator) -> Ints:
    """Items that seem to have the grade that they have, and are not near a cut."""
    margin = np.abs(world.apparent[:, None] - world.cuts).min(axis=1)
    is_clear = (np.digitize(world.apparent, world.cuts) == world.grade) & (margin > 0.2)
    return np.argsort(rng.random(len(margin)) - is_clear)[: world.kind.n_labels]


def clear_of_each_grade(world: World, rng: np.random.Generator) -> Ints:
    """Of each grade, the items whose quality is furthest from any cut."""
    return _of_each_grade(world, np.abs(world.quality[:, None] - world.cuts).min(axis=1))


def extremes_only(world: World, rng: np.random.Generator) -> Ints:
    order, half = np.argsort(world.quality), world.kind.n_labels // 2
    return np.append(order[:half], order[-half:])


WAYS: dict[str, Callable[[World, np.random.Generator], Ints]] = {
    "at random": at_random,
    "by suggest": by_suggest,
    "equal numbers": equal_numbers,
    "clear examples": clear_examples,
    "clear, in equal numbers": clear_of_each_grade,
    "extremes only": extremes_only,
}


def one_draw(kind: str, way: str, rng: np.random.Generator) -> dict[str, Any]:
    world = simulated_world(KINDS[kind], rng)
    project = world.project(WAYS[way](world, rng))
    found = grade(project, "FUSION")
    true = np.abs(found.assessment.position - world.grade)[project.position < 0].mean()
    row = {"Labels": way, "Items": kind, "True MAE": true, "Promised": float(bool(found.estimates))}
    if found.estimates:
        mae, low, high, _ = found.estimates["FUSION"]
        row |= {"Estimate": mae, "Width": high - low, "Held": float(low <= true <= high)}
    return row


CHANGES: dict[str, Callable[[Floats], Floats]] = {
    "Unchanged": lambda column: column,
    "Shifted by 1.7 deviations": lambda column: column + 1.7 * column.std(),
    "Times 2.54": lambda column: column * 2.54,
    "Divided by 100": lambda column: column / 100,
}


def one_model(name: str, rng: np.random.Generator) -> dict[str, Any]:
    """It has 200 items and 50 labels. The changed column is one of those with many values."""
    dataset = data.dataset(name)
    rows, table = rng.permutation(len(dataset.grades.position)), dataset.features.tabular().table()
    items = pd.DataFrame(table[rows]).add_prefix("x")
    first = items[:200].assign(grade=pd.Series(dataset.grades.position[rows[:50]]))
    with TemporaryDirectory() as folder:
        ordcore.grade(first, "grade", save_model=Path(folder, "model"))
        model = ordcore.load(Path(folder, "model"))
    column, row = rng.choice(items.columns[items.nunique() > 10]), {}
    for (title, change), size in product(CHANGES.items(), (1, 5, 20, 200)):
        batch = items.assign(**{column: change(items[column])})[200 : 200 + size]
        row[f"{title}: {size}"] = float("unlike the earlier" in model.predict(batch).summary)
    return row


def misses(table: pd.DataFrame) -> str:
    """Name the kinds of items that the mean over all kinds would hide."""
    held = table.groupby(["Labels", "Items"], sort=False)["Held"].agg(["sum", "count"])
    lines = [
        f"- {way.capitalize()}, with {kind}: {times:.0f} of {count}."
        for (way, kind), times, count in held.itertuples()
        if times < 0.9 * count
    ]
    if not lines:
        return "For each kind of items, at least 90% of the intervals held."
    return "\n".join(["Fewer than 90% of the intervals held in these cases:", "", *lines])


def main() -> None:
    options = draws.options(__doc__, 100)
    table = draws.table(one_draw, [(kind, way) for way in WAYS for kind in KINDS], options)
    means = table.drop(columns="Items").groupby("Labels", sort=False).mean()
    means = means.rename(index=str.capitalize, columns={"Promised": "Got an interval"})
    formats = {"Got an interval": PERCENT, "Held": PERCENT}
    show("picked-labels", markdown(means.rename_axis("Labels picked"), formats), misses(table))
    cases = [(name,) for name in ("EU", "WR", "HO5", "AB5", "CO2-5")]
    shares = draws.table(one_model, cases, options).mean()
    shares.index = shares.index.str.split(": ", expand=True)
    shares = shares.unstack(sort=False).rename(columns={"1": "1 item"}).rename_axis("One column is")
    show("unlike-batches", markdown(shares, dict.fromkeys(shares, PERCENT)))


if __name__ == "__main__":
    main()
