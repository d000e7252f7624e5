import numpy as np
import pandas as pd
import pytest

from ordcore.core.distinct import distinct_rows, distinct_values
from ordcore.grading.rows import ranks_within


@pytest.mark.parametrize("span", [3, 1000, 2**40])
def test_distinct_rows_are_numpys(span):
    rng = np.random.default_rng(0)
    table = rng.integers(-1, span, size=(300, 3))[rng.integers(300, size=1000)]
    _, firsts, codes = np.unique(table, axis=0, return_index=True, return_inverse=True)
    found = distinct_rows([*table.T, np.ones(1000, bool)])
    assert (found.firsts.tolist(), found.codes.tolist()) == (firsts.tolist(), codes.tolist())


def test_distinct_values_are_numbered_as_they_appear():
    assert [each.tolist() for each in distinct_values("bbacab")] == [[0, 2, 3], [0, 0, 1, 2, 1, 0]]
    assert [len(each) for each in distinct_values([])] == [0, 0]


def test_ranks_within_groups_are_those_of_pandas():
    rng = np.random.default_rng(0)
    group, score = rng.choice(["a", "b", "c"], 100), rng.integers(10, size=100) / 3
    expected = pd.Series(score).groupby(group).rank(method="min", ascending=False)
    assert ranks_within(group, score).tolist() == expected.tolist()
