"""A user's files, with simulated grades and votes."""

from pathlib import Path

import numpy as np
import pandas as pd

GRADES = np.array(["poor", "fair", "good", "fine", "best"])
# How `ordcore grade` and `ordcore budget` read them.
OPTIONS = ("items.csv", "--id", "id", "--label", "grade", "--order", ",".join(GRADES))
OPTIONS += ("--comparisons", "votes.csv")
# Each rater's slope, and the lead within which they tie.
RATERS = {"ann": (1.2, 0.3), "bo": (1.0, 0.6), "cy": (0.6, 0.4)}
SYLLABLES = [first + second for first in "bcdfghklmnprstvw" for second in ("a", "e", "in", "or")]
N_WORDS, N_TELLING_WORDS = 5000, 200


def write_job(
    folder: Path, n_items: int, n_labels: int, n_votes: int, width: int = 10, is_rich: bool = False
) -> None:
    """An item's quality is partly linear in its features, partly curved and partly its own.

    If the job `is_rich`, the items have a text in `notes`, and the votes have ties and raters.
    """
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_items, width))
    quality = X @ rng.normal(size=width) * 1.5 / np.sqrt(width) + np.sin(2 * X[:, 0])
    quality += 0.5 * X[:, 1] * X[:, 2] + 0.5 * rng.normal(size=n_items)
    marks = quality + 0.5 * rng.normal(size=n_items)
    grades = GRADES[np.digitize(marks, np.quantile(marks, [0.2, 0.4, 0.6, 0.8]))]
    items = pd.DataFrame(X.round(4)).add_prefix("x")
    items.insert(0, "id", _ids(n_items))
    items["grade"] = np.where(np.arange(n_items) < n_labels, grades, "")
    if is_rich:
        items["notes"] = _texts(quality, rng)
    folder.mkdir(exist_ok=True)
    items.to_csv(folder / "items.csv", index=False)
    pd.Series(grades, name="grade").to_csv(folder / "truth.csv", index=False)
    votes = _votes_of_raters if is_rich else simulated_votes
    votes(quality, n_votes, rng).to_csv(folder / "votes.csv", index=False)


def simulated_votes(quality: np.ndarray, n_votes: int, rng: np.random.Generator) -> pd.DataFrame:
    """Between random pairs, by the Bradley-Terry model."""
    ids, (first, second) = _ids(len(quality)), _pairs(len(quality), n_votes, rng)
    first_wins = quality[first] - quality[second] + rng.logistic(size=n_votes) > 0
    winner, loser = np.where(first_wins, [first, second], [second, first])
    return pd.DataFrame({"winner": ids[winner], "loser": ids[loser]})


def _votes_of_raters(quality: np.ndarray, n_votes: int, rng: np.random.Generator) -> pd.DataFrame:
    ids, (first, second) = _ids(len(quality)), _pairs(len(quality), n_votes, rng)
    rater = rng.choice(list(RATERS), n_votes)
    slope, margin = np.array([RATERS[name] for name in rater]).T
    lead = slope * (quality[first] - quality[second]) + rng.logistic(size=n_votes)
    choice = np.select([lead > margin, lead < -margin], ["a", "b"], "tie")
    return pd.DataFrame(
        {"item_a": ids[first], "item_b": ids[second], "choice": choice, "rater": rater}
    )


def _pairs(n_items: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    first = rng.integers(n_items, size=count)
    return first, (first + rng.integers(1, n_items, size=count)) % n_items


def _texts(quality: np.ndarray, rng: np.random.Generator) -> list[str]:
    """One to four sentences of made-up words, by Zipf's law. One word in each hints at quality."""
    words = np.array(["".join(rng.choice(SYLLABLES, rng.integers(1, 5))) for _ in range(N_WORDS)])
    running = np.cumsum(1 / np.arange(1, N_WORDS + 1))

    def sentence(of_item: float) -> str:
        picks = running.searchsorted(running[-1] * rng.random(rng.integers(5, 16)))
        praise = 1 / (1 + np.exp(-of_item - rng.normal()))
        picks[rng.integers(len(picks))] = N_WORDS - 1 - int(praise * N_TELLING_WORDS)
        return " ".join(words[picks]).capitalize() + "."

    return [" ".join(sentence(each) for _ in range(rng.integers(1, 5))) for each in quality]


def _ids(count: int) -> np.ndarray:
    return np.array([f"item{at}" for at in range(count)], object)


def error_of(folder: Path) -> float:
    """The MAE of the predictions in grades.csv."""
    found, true = (pd.read_csv(folder / name) for name in ("grades.csv", "truth.csv"))
    ours, theirs = (pd.Categorical(each["grade"], GRADES).codes for each in (found, true))
    return float(np.abs(ours - theirs)[found["source"] == "predicted"].mean())
