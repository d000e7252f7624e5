"""Score the split that `ordcore budget` advises, on a large dataset cut down to a small sample.

    python -m benchmarks.budget_advice [--mirror DIR]

Each draw starts from 40 labels and 200 simulated comparisons among 2,000 items, and may spend the
price of 60 labels. Every way to spend is then really bought, at random, and scored on other items.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import data
from benchmarks.simulated import as_project
from ordcore import Comparisons, Fusion
from ordcore.grading.advice import budget
from ordcore.metrics import mae

DATASET, DRAWS = "CO2-10", 6
ITEMS, LABELS, VOTES, SPEND = 2000, 40, 200, 60
PRICES = (1.0, 0.1, 0.02)


def one_draw(seed: int) -> list[dict[str, float]]:
    rng, dataset = np.random.default_rng(seed), data.dataset(DATASET)
    pool, test = np.split(rng.permutation(len(dataset.items)), [ITEMS])
    scaled, grade = dataset.standardized(), dataset.grades.position[pool]
    first = rng.integers(ITEMS, size=VOTES + int(SPEND / min(PRICES)))
    second = (first + rng.integers(1, ITEMS, size=len(first))) % ITEMS
    votes = first, second, np.sign(grade[first] - grade[second])
    position = np.where(np.arange(ITEMS) < LABELS, grade, -1)
    first_votes = Comparisons(scaled[pool], *(part[:VOTES] for part in votes))
    project = as_project(scaled[pool], position, dataset.grades.size, first_votes)
    surfaces = budget.fit_surfaces(budget.learning_curves(project, "FUSION"))

    @cache
    def error(more_labels: int, more_votes: int) -> float:
        n, bought = LABELS + more_labels, (part[: VOTES + more_votes] for part in votes)
        model = Fusion(order=range(dataset.grades.size))
        model.fit(scaled[pool[:n]], grade[:n], comparisons=Comparisons(scaled[pool], *bought))
        return mae(dataset.grades.position[test], model.predict(scaled[test]))

    rows = []
    for price in PRICES:
        advice = budget.advise(project, surfaces, budget.Prices(1.0, price), SPEND)
        advised = int(advice.labels[advice.best])
        ways = {
            n: error(n, round((SPEND - n) / price)) for n in {*range(0, SPEND + 1, 15), advised}
        }
        rows.append(
            {
                "Price of a comparison": price,
                "Labels advised": advised,
                "As advised": ways[advised],
                "Only labels": ways[SPEND],
                "Only comparisons": ways[0],
                "Best in hindsight": min(ways.values()),
                "Said it could not tell": 1.0 - advice.is_clear,
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, help="a folder of the raw downloads")
    data.mirror = parser.parse_args().mirror
    rows = pd.DataFrame([row for seed in range(DRAWS) for row in one_draw(seed)])
    print(rows.groupby("Price of a comparison", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
