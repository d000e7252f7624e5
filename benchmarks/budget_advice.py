"""Score the split that `ordcore budget` advises, on a large dataset cut down to a small sample.

    python -m benchmarks.budget_advice [--mirror DIR] [--draws N]

Each draw starts from 40 labels and 200 simulated comparisons among 2,000 items, and may spend the
price of 60 labels. Every way to spend is then really bought, at random, and scored on other items.
"""

from functools import cache

import numpy as np

from benchmarks import data, draws
from benchmarks.marks import markdown, show
from benchmarks.simulated import as_project
from ordcore import Comparisons, Fusion
from ordcore.grading.advice import budget
from ordcore.metrics import mae

DATASET = "CO2-10"
ITEMS, LABELS, VOTES, SPEND = 2000, 40, 200, 60
PRICES = (1.0, 0.1, 0.02)


def one_draw(rng: np.random.Generator) -> list[dict[str, float]]:
    dataset = data.dataset(DATASET)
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
    options = draws.options(__doc__, 6)
    table = draws.table(one_draw, [()], options).groupby("Price of a comparison", sort=False).mean()
    unclear = table["Said it could not tell"] * options.draws
    table[unclear.name] = unclear.map(lambda count: f"{count:.0f} of {options.draws}")
    show("budget-advice", markdown(table, {"Price of a comparison": "g", "Labels advised": ".0f"}))


if __name__ == "__main__":
    main()
