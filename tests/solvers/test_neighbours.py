import numpy as np
import pytest
import references

from ordcore.solvers.metric_learning.neighbours import nearest_couples


@pytest.mark.parametrize("levels", [3, 10**6])
def test_pruned_couple_search_matches_brute_force(levels):
    rng = np.random.default_rng(0)
    items, (above, below) = (
        rng.integers(levels, size=(600, 4)) / levels,
        rng.integers(600, size=(2, 400)),
    )
    found = nearest_couples(items, above, below, items, above, below, 5, skip_self=True)
    first, second = items[np.r_[above, below]], items[np.r_[below, above]]
    for couple, row in enumerate(found):
        distances = references.couple_distances(first[couple], second[couple], first, second)
        distances[couple] = np.inf
        assert row.tolist() == references.nearest(distances, 5).tolist()
