"""What Fusion gains from stated groups, on simulated items with no features.

python -m benchmarks.stated_groups [--draws N]
"""

from typing import Any, NamedTuple

import numpy as np

from benchmarks import draws
from benchmarks.marks import markdown, plus_or_minus, show
from ordcore import Comparisons, Fusion
from ordcore.core.arrays import Floats, Ints

N_ITEMS, N_LABELS = 120, 40
X, IDS = np.empty((N_ITEMS, 0)), np.array([f"item {at}" for at in range(N_ITEMS)])


class Case(NamedTuple):
    # Votes stay within sets of this many items, apart from a few links.
    size: int
    n_votes: int
    n_links: int = 0
    # The standard deviation of the sets' levels, which moves both the votes and the grades.
    level: float = 0.0
    # If not 0, the stated groups are not the sets, but this many batches drawn at random.
    n_batches: int = 0
    # How far the batches' grades are shifted either way. The votes do not see it.
    severity: float = 0.0


CASES = {
    "small": Case(6, 400, n_links=20, level=1.5),
    "sparse": Case(8, 70, level=1.5),
    "severity": Case(120, 600, n_batches=3, severity=1.0),
    "meaningless": Case(120, 600, n_batches=10),
    "meaningless across classes": Case(40, 600, level=1.5, n_batches=4),
    "severity across prompts": Case(6, 400, n_batches=3, severity=1.0),
    "apart": Case(6, 400, level=1.5),
}
TITLES = {
    "small": "Have 6 items and different levels, with 20 linking votes",
    "sparse": "Have 8 items, different levels and about 5 votes each",
    "severity": "Are 3 batches graded with different severity, which the votes cross",
    "severity across prompts": "The same, with votes only within prompts of 6 items",
    "meaningless": "Mean nothing",
    "meaningless across classes": "Mean nothing, and cut across 3 classes that never meet",
}


class Draw(NamedTuple):
    grades: np.ndarray
    groups: np.ndarray
    first: np.ndarray
    second: np.ndarray
    outcome: np.ndarray
    labelled: np.ndarray

    def fit(self, groups: Any) -> Fusion:
        votes = Comparisons(X, self.first, self.second, self.outcome, ids=IDS, groups=groups)
        rows = self.labelled
        model = Fusion(order=range(4))
        return model.fit(X[rows], self.grades[rows], comparisons=votes, ids=IDS[rows])

    def chances(self, groups: Any) -> Floats:
        return self.fit(groups).predict_proba(X, IDS)

    def error(self, predicted: Ints) -> float:
        return np.delete(np.abs(predicted - self.grades), self.labelled).mean()


def draw(name: str, seed: int | np.random.Generator = 0) -> Draw:
    case, rng = CASES[name], np.random.default_rng(seed)
    groups = np.arange(N_ITEMS) // case.size
    quality = rng.normal(size=N_ITEMS) + case.level * rng.normal(size=groups.max() + 1)[groups]
    first = rng.integers(N_ITEMS, size=case.n_votes + case.n_links)
    second = (
        first - first % case.size + (first + rng.integers(1, case.size, len(first))) % case.size
    )
    links = first[case.n_votes :]
    second[case.n_votes :] = (links + rng.integers(1, N_ITEMS, len(links))) % N_ITEMS
    outcome = np.sign(2 * (quality[first] - quality[second]) + rng.logistic(size=len(first)))
    if case.n_batches:
        groups = rng.integers(case.n_batches, size=N_ITEMS)
        quality += case.severity * np.linspace(-1, 1, case.n_batches)[groups]
    marked = quality + 0.3 * rng.normal(size=N_ITEMS)
    grades = np.digitize(marked, np.quantile(marked, [0.25, 0.5, 0.75]))
    return Draw(grades, groups, first, second, outcome, rng.permutation(N_ITEMS)[:N_LABELS])


def one_draw(name: str, rng: np.random.Generator) -> dict[str, Any]:
    data = draw(name, rng)
    plain, stated = (data.error(data.fit(each).predict(X, IDS)) for each in (None, data.groups))
    row = {"Not given": plain, "Given": stated, "Change": stated - plain}
    return {"The stated groups": TITLES[name], **row}


def main() -> None:
    found = draws.table(one_draw, [(name,) for name in TITLES], draws.options(__doc__, 20, seed=1))
    by_case = found.groupby("The stated groups", sort=False)
    table = by_case[["Not given"]].mean()
    table["Given"] = plus_or_minus(by_case["Given"].mean(), by_case["Change"].sem())
    show("stated-groups", markdown(table))


if __name__ == "__main__":
    main()
