from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from ordcore.evaluation.splits import random_pairs, simulated_pairs

GRADE = np.array([0, 3, 1, 1, 0, 4, 3, 1, 0, 2])
ROWS = np.array([7, 0, 1, 5, 3, 2, 4, 6])


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("max_gap", [None, 1])
def test_random_pairs_are_those_that_listing_finds_and_are_equally_likely(ties, max_gap):
    allowed = {
        frozenset(pair)
        for pair in combinations(ROWS, 2)
        if (not ties) <= np.ptp(GRADE[list(pair)]) <= (max_gap or 9)
    }
    rng = np.random.default_rng(0)
    every = random_pairs(ROWS, GRADE, 1000, rng, ties, max_gap)
    assert len(every) == len(allowed) and set(map(frozenset, every)) == allowed
    assert (GRADE[every[:, 0]] >= GRADE[every[:, 1]]).all()
    draws = [random_pairs(ROWS, GRADE, 5, rng, ties, max_gap) for _ in range(2000)]
    counts = Counter(map(frozenset, np.vstack(draws)))
    assert list(counts.values()) == pytest.approx([10_000 / len(allowed)] * len(allowed), rel=0.2)


def test_the_papers_groups_can_keep_their_ties():
    assert [len(simulated_pairs(ROWS, GRADE, 4, ties)) for ties in (False, True)] == [11, 12]
