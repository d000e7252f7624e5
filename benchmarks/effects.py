"""How often the intervals of `explain` hold with votes, and how much the votes narrow them.

An item's quality is the effects of its five columns plus logistic noise, and its grade is that
quality cut into four. So the model of the grades alone is exact, and its effects are the truth.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

import ordcore
from benchmarks import draws
from benchmarks.marks import PERCENT, markdown, show
from ordcore.core.arrays import Floats

EFFECTS = np.array([1.0, -0.6, 0.3, 0.0, 0.8])
CUTS = [-1.3, 0.3, 1.9]


class Kind(NamedTuple):
    n_items: int = 400
    n_grades: int = 80
    n_votes: int = 2000
    # The share of an item's noise that its voters see too, and how sharp they are.
    shared: float = 1.0
    sharpness: float = 0.8
    has_raters: bool = False
    n_groups: int = 0
    # What the voters add to the effects.
    taste: tuple[float, ...] = (0.0,) * len(EFFECTS)


KINDS = {
    "400 items, 80 grades, 2,000 votes": Kind(),
    "40 grades": Kind(n_grades=40),
    "300 votes": Kind(n_votes=300),
    "All of 150 items graded": Kind(150, 150, 1500),
    "Voters see only the columns": Kind(shared=0.0),
    "Ties, a favoured side, and eight raters of whom one guesses": Kind(has_raters=True),
    "200 grades, and a random effect of 40 groups": Kind(n_grades=200, n_groups=40),
    "Voters prize a column that graders ignore": Kind(taste=(0, 0, 0, 1.0, 0)),
    "The same, with 200 grades": Kind(n_grades=200, taste=(0, 0, 0, 1.0, 0)),
}


def simulate(kind: Kind, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The items and the votes."""
    n = kind.n_items
    X = rng.normal(size=(n, len(EFFECTS)))
    X[:, 1] = 0.5 * X[:, 0] + 0.75**0.5 * X[:, 1]
    X[:, -1] = X[:, -1] > 0
    group = rng.integers(max(kind.n_groups, 1), size=n)
    expected = X @ EFFECTS + rng.normal(0, 0.8, group.max() + 1)[group] * bool(kind.n_groups)
    noise = rng.logistic(size=n)
    grade = np.where(np.arange(n) < kind.n_grades, np.searchsorted(CUTS, expected + noise), np.nan)
    ids = np.array([f"item{at}" for at in range(n)])
    items = pd.DataFrame(X).add_prefix("x").assign(id=ids, grade=grade)
    if kind.n_groups:
        items["site"] = group
    seen = kind.sharpness * (expected + X @ kind.taste + kind.shared * noise)
    return items, _votes(kind, ids, seen, rng)


def _votes(kind: Kind, ids: np.ndarray, seen: Floats, rng: np.random.Generator) -> pd.DataFrame:
    first = rng.integers(len(ids), size=kind.n_votes)
    second = (first + rng.integers(1, len(ids), size=kind.n_votes)) % len(ids)
    lead, rater = seen[first] - seen[second], rng.integers(8, size=kind.n_votes)
    if kind.has_raters:
        lead = lead * np.append(np.linspace(0.6, 1.4, 7), 0.0)[rater] + 0.4
    lead += rng.logistic(size=kind.n_votes)
    choice = np.where(np.abs(lead) < 0.5 * kind.has_raters, "tie", np.where(lead > 0, "a", "b"))
    votes = pd.DataFrame({"item_a": ids[first], "item_b": ids[second], "choice": choice})
    return votes.assign(rater=[f"r{each}" for each in rater]) if kind.has_raters else votes


def one_draw(kind: Kind, rng: np.random.Generator) -> list[draws.Found]:
    """A row for each effect."""
    items, votes = simulate(kind, rng)
    options = {"sided": kind.has_raters or None, "random": "site" if kind.n_groups else None}
    result = ordcore.explain(items, label="grade", comparisons=votes, **options)
    assert result.agreement is not None
    table = result.table.head(len(EFFECTS))
    found = table[["term"]].assign(held=_hold(table), is_left_out=not result.agreement["used"])
    if (alone := result.grades_alone) is not None:
        alone = alone.head(len(EFFECTS))
        found = found.assign(held_alone=_hold(alone), width=table["se"] / alone["se"])
    return list(found.assign(kind=[kind] * len(found)).to_dict("records"))


def _hold(table: pd.DataFrame) -> pd.Series:
    return 1.0 * ((table["low"] < EFFECTS) & (table["high"] > EFFECTS))


def main() -> None:
    given = draws.options(__doc__, 400, seed=1)
    found = draws.table(one_draw, [(kind,) for kind in KINDS.values()], given)
    found["Simulation"] = found["kind"].map({kind: name for name, kind in KINDS.items()}.get)
    by_kind = found.groupby("Simulation", sort=False)
    widths = found.pivot_table("width", "Simulation", "term", "median", sort=False)
    columns = {
        "Held": by_kind["held"].mean(),
        "Held, from the grades alone": by_kind["held_alone"].mean(),
        "Width, median": by_kind["width"].median(),
        "Width, of the largest effect": widths["x0"],
        "Width, of no effect": widths["x3"],
        "Votes left out": by_kind["is_left_out"].mean(),
    }
    formats = {name: ".2f" if name.startswith("Width") else PERCENT for name in columns}
    show("effects", markdown(pd.DataFrame(columns), formats))


if __name__ == "__main__":
    main()
