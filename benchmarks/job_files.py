"""A user's files, with simulated grades and votes."""

from pathlib import Path

import numpy as np
import pandas as pd

GRADES = np.array(["poor", "fair", "good", "fine", "best"])
# How `ordcore grade` and `ordcore budget` read them.
OPTIONS = ("items.csv", "--id", "id", "--label", "grade", "--order", ",".join(GRADES))
OPTIONS += ("--comparisons", "votes.csv")


def write_job(folder: Path, n_items: int, n_labels: int, n_votes: int, width: int = 10) -> None:
    """An item's quality is partly linear in its features, partly curved and partly its own."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_items, width))
    quality = X @ rng.normal(size=width) * 1.5 / np.sqrt(width) + np.sin(2 * X[:, 0])
    quality += 0.5 * X[:, 1] * X[:, 2] + 0.5 * rng.normal(size=n_items)
    marks = quality + 0.5 * rng.normal(size=n_items)
    grades = GRADES[np.digitize(marks, np.quantile(marks, [0.2, 0.4, 0.6, 0.8]))]
    items = pd.DataFrame(X.round(4)).add_prefix("x")
    items.insert(0, "id", _ids(n_items))
    items["grade"] = np.where(np.arange(n_items) < n_labels, grades, "")
    folder.mkdir(exist_ok=True)
    items.to_csv(folder / "items.csv", index=False)
    pd.Series(grades, name="grade").to_csv(folder / "truth.csv", index=False)
    simulated_votes(quality, n_votes, rng).to_csv(folder / "votes.csv", index=False)


def simulated_votes(quality: np.ndarray, n_votes: int, rng: np.random.Generator) -> pd.DataFrame:
    """Between random pairs, by the Bradley-Terry model."""
    n_items, ids = len(quality), _ids(len(quality))
    first = rng.integers(n_items, size=n_votes)
    second = (first + rng.integers(1, n_items, size=n_votes)) % n_items
    first_wins = quality[first] - quality[second] + rng.logistic(size=n_votes) > 0
    winner, loser = np.where(first_wins, [first, second], [second, first])
    return pd.DataFrame({"winner": ids[winner], "loser": ids[loser]})


def _ids(count: int) -> np.ndarray:
    return np.array([f"item{at}" for at in range(count)], object)


def error_of(folder: Path) -> float:
    """The MAE of the predictions in grades.csv."""
    found, true = (pd.read_csv(folder / name) for name in ("grades.csv", "truth.csv"))
    ours, theirs = (pd.Categorical(each["grade"], GRADES).codes for each in (found, true))
    return float(np.abs(ours - theirs)[found["source"] == "predicted"].mean())
