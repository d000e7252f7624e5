"""The groups that `Comparisons.groups` and `--group` state."""

import warnings

import numpy as np
import pandas as pd
import pytest

import ordcore
from benchmarks.stated_groups import IDS, N_ITEMS, X, draw
from ordcore import Comparisons, Fusion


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
