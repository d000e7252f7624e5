"""Fusion's error with privileged features, as a ratio to its error without them.

    python -m benchmarks.privileged_features [--draws N] [--mirror FOLDER] [--data FOLDER]

Each draw has 50 labels, and 200 more items with no label. The privileged features are known for the
labelled items alone, or for those 200 too. The error is on up to 1,000 other items. In the first
paper's sets they are the half of the columns with the highest rank correlation with the grade, in
those 250 items. `--data` names the folder of lidc_items.csv, whose columns priv_* are privileged.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from benchmarks import data, draws
from benchmarks.marks import markdown, show
from ordcore import Fusion
from ordcore.core.arrays import Floats, Ints
from ordcore.datasets import catalogue
from ordcore.datasets.series import grade_cuts, graded, windows

N_LABELS, N_MORE, N_TESTED = 50, 200, 1000
FIRST_PAPER = (
    "TO",
    "BS",
    "EU",
    "SW",
    "LE",
    "WR",
    "CA",
    "HO5",
    "AB5",
    "BA1-5",
    "BA2-5",
    "CO1-5",
    "CO2-5",
)
TABLES, SERIES = ("pyrimidines", "machine_cpu"), ("ftse100", "wine_sales", "soi", "laser", "births")
Problem = tuple[Floats, Floats, Ints, int]


def with_half_hidden(name: str, rng: np.random.Generator) -> Problem:
    """The features, the privileged ones, the grades, and how many of the rows are for training."""
    dataset = data.dataset(name)
    rows = rng.permutation(len(dataset.grades.position))
    X, grade = dataset.standardized()[rows], dataset.grades.position[rows]
    n_train = _n_train(len(rows))
    ranks, of_grade = rankdata(X[:n_train], axis=0), rankdata(grade[:n_train])
    telling = np.abs((of_grade - of_grade.mean()) @ ranks) / (ranks.std(axis=0) + 1e-9)
    hidden = np.argsort(-telling, kind="stable")[: X.shape[1] // 2]
    return np.delete(X, hidden, axis=1), X[:, hidden], grade, n_train


def with_future(name: str, rng: np.random.Generator) -> Problem:
    """A series' next values are privileged. It is tested on a later stretch than it trains on."""
    dataset, window = data.dataset(name), catalogue.datasets()[name]["window"]
    assert dataset.series is not None
    past, now, future = windows(dataset.series.values, window)
    n_train = _n_train(len(now) - window)
    start = rng.integers(max(len(now) - n_train - N_TESTED, 1))
    train = start + rng.permutation(n_train)
    rows = np.append(train, np.arange(start + n_train + window, len(now)))
    return past[rows], future[rows], graded(now, grade_cuts(now[train]))[rows], n_train


def nodules(folder: Path, rng: np.random.Generator) -> Problem:
    """A scan's nodules are all on one side of the split."""
    table = pd.read_csv(folder / "lidc_items.csv")
    scan = pd.factorize(table["group"])[0]
    scan = rng.permutation(scan.max() + 1)[scan]
    table, scan = table.iloc[np.argsort(scan)], np.sort(scan)
    n_train = int(scan.searchsorted(scan[N_LABELS + N_MORE]))
    table = table.iloc[np.append(rng.permutation(n_train), np.arange(n_train, len(table)))]
    hidden = table.filter(like="priv_")
    X = table.drop(columns=["item", "target", "group", *hidden.columns])
    grade = np.unique(table["target"], return_inverse=True)[1]
    return X.to_numpy(float), hidden.to_numpy(float), grade, n_train


def _n_train(n_rows: int) -> int:
    """A small set has fewer than 200 more items, and the smallest fewer than 50 labels."""
    return min(N_LABELS + N_MORE, 2 * n_rows // 3)


def one_draw(name: str, folder: Path, rng: np.random.Generator) -> dict[str, Any]:
    load = with_future if name in SERIES else with_half_hidden
    X, hidden, grade, n_train = nodules(folder, rng) if name == "lidc" else load(name, rng)
    test, rows, row = slice(n_train, n_train + N_TESTED), np.arange(n_train), {"Set": name}
    y = np.where(rows < N_LABELS, grade[rows], np.nan)
    for title, n_known in (("MAE without", 0), ("Labelled", N_LABELS), ("And more", n_train)):
        known = np.where(rows[:, None] < n_known, hidden[rows], np.nan)
        model = Fusion(order=range(grade.max() + 1)).fit(X[rows], y, privileged=known)
        row[title] = np.abs(model.predict(X[test]) - grade[test]).mean()
    return row


def main() -> None:
    options = draws.options(__doc__, 40, seed=1)
    others = [*TABLES, *SERIES, *(["lidc"] if options.data else [])]
    cases = [(name, options.data) for name in (*FIRST_PAPER, *others)]
    means = draws.table(one_draw, cases, options).groupby("Set", sort=False).mean()
    titles = {"Labelled": "Known for the labelled items", "And more": f"And for {N_MORE} more"}
    means[list(titles)] /= means[["MAE without"]].to_numpy()
    first = means.drop(others)
    first.loc[f"Mean of these {len(first)}"] = first[list(titles)].mean()
    table = pd.concat([first, means.loc[others].rename("`{}`".format)])
    show("privileged-fusion", markdown(table.rename(columns=titles).rename_axis("Dataset")))


if __name__ == "__main__":
    main()
