"""The groups that `Comparisons.groups` and `--group` state. docs/fusion.md measures these cases."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import ordcore
from ordcore import Comparisons, Fusion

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


class Draw(NamedTuple):
    grades: np.ndarray
    groups: np.ndarray
    first: np.ndarray
    second: np.ndarray
    outcome: np.ndarray
    labelled: np.ndarray

    def fit(self, groups):
        votes = Comparisons(X, self.first, self.second, self.outcome, ids=IDS, groups=groups)
        rows = self.labelled
        model = Fusion(order=range(4))
        return model.fit(X[rows], self.grades[rows], comparisons=votes, ids=IDS[rows])

    def chances(self, groups):
        return self.fit(groups).predict_proba(X, IDS)

    def error(self, predicted):
        return np.delete(np.abs(predicted - self.grades), self.labelled).mean()


def draw(name, seed=0):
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


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("small", -0.05),
        ("severity", -0.2),
        ("severity across prompts", -0.1),
        ("meaningless", 0.05),
        ("meaningless across classes", 0.05),
    ],
)
def test_stated_groups_help_where_they_matter_and_are_harmless_elsewhere(name, most):
    changes = []
    for data in (draw(name, seed) for seed in range(2)):
        stated, plain = (data.error(data.fit(g).predict(X, IDS)) for g in (data.groups, None))
        changes.append(stated - plain)
    assert np.mean(changes) < most


def test_groups_that_say_nothing_new_change_no_bit():
    data = draw("apart")
    plain = data.chances(None)
    for groups in (data.groups, ["one"] * N_ITEMS, [None] * N_ITEMS):
        np.testing.assert_array_equal(data.chances(groups), plain)


def test_neither_the_names_nor_the_order_matter_and_blanks_are_one_group():
    data = draw("severity")
    expected, names = data.chances(data.groups), np.array(["z", "", "a"], object)[data.groups]
    names[np.flatnonzero(names == "")[:4]] = None, np.nan, None, np.nan
    np.testing.assert_array_equal(data.chances(names), expected)

    order, rows = np.random.default_rng(0).permutation(N_ITEMS), data.labelled[::-1]
    first, second = order.argsort()[[data.first, data.second]]
    votes = Comparisons(X, first, second, data.outcome, ids=IDS[order], groups=names[order])
    model = Fusion(order=range(4)).fit(X[rows], data.grades[rows], None, votes, IDS[rows])
    np.testing.assert_array_equal(model.predict_proba(X, IDS), expected)


def test_only_groups_that_hardly_meet_are_warned_of():
    crossed = draw("severity")
    with warnings.catch_warnings(action="error"):
        crossed._replace(labelled=np.flatnonzero(crossed.groups == 1)).fit(crossed.groups)
    apart = draw("meaningless across classes")
    with pytest.warns(UserWarning, match="67% of the compared items .* hardly meet"):
        apart._replace(labelled=np.arange(40)).fit(apart.groups)


@pytest.mark.parametrize("seed", range(3))
def test_the_group_column_of_grade_reaches_fusion(seed):
    data = draw("small", seed)
    items = pd.DataFrame({"id": IDS, "prompt": data.groups, "grade": np.nan})
    items.loc[data.labelled, "grade"] = data.grades[data.labelled]
    pairs = np.where(data.outcome > 0, [data.first, data.second], [data.second, data.first])
    votes = pd.DataFrame({"winner": IDS[pairs[0]], "loser": IDS[pairs[1]]})
    stated, plain = (
        data.error(
            ordcore.grade(items, "grade", comparisons=votes, **how).table["grade"].astype(float)
        )
        for how in ({"group": "prompt"}, {"ignore": "prompt"})
    )
    assert stated < plain
