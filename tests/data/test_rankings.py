from itertools import permutations

import numpy as np
import pytest

from ordcore import Comparisons

ITEMS = np.zeros((100, 1))


def pairs(votes):
    return set(
        zip(votes.first.tolist(), votes.second.tolist(), votes.outcome.tolist(), strict=True)
    )


def test_a_ranking_gives_its_pairs_and_a_best_worst_choice_only_those_it_implies():
    assert pairs(Comparisons.from_rankings(ITEMS, [[7, {1}, 4]])) == {
        (7, 1, 1),
        (7, 4, 1),
        (1, 4, 1),
    }
    assert pairs(Comparisons.from_rankings(ITEMS, [[7, [1, 4]]])) == {
        (7, 1, 1),
        (7, 4, 1),
        (1, 4, 0),
    }
    chosen = Comparisons.from_rankings(ITEMS, np.array([[7, 1, 4, 2]]), best_worst=True)
    assert pairs(chosen) == {(7, 1, 1), (7, 4, 1), (7, 2, 1), (1, 2, 1), (4, 2, 1)}


@pytest.mark.parametrize("best_worst", [False, True])
@pytest.mark.parametrize("size", [2, 3, 5])
def test_the_weight_makes_the_curvature_equal_the_variance_of_the_slope(size, best_worst):
    slopes, curvatures = [], []
    for ranking in permutations(range(size)):  # Among equal items every order is as likely.
        votes = Comparisons.from_rankings(ITEMS, [ranking], best_worst=best_worst)
        side = (votes.first == 0) * 1.0 - (votes.second == 0)
        slopes.append(votes.weight @ side / 2)
        curvatures.append(votes.weight @ side**2 / 4)
    assert np.var(slopes) == pytest.approx(np.mean(curvatures))


def test_a_long_ranking_gives_pairs_in_proportion_to_its_length():
    votes = Comparisons.from_rankings(ITEMS, [range(100)], rater=["r"], weight=[2])
    assert (
        len(votes.first) == 1600
        and (votes.first < votes.second).all()
        and len(pairs(votes)) == 1600
    )
    net_wins = np.bincount(votes.first, minlength=100) - np.bincount(votes.second, minlength=100)
    assert (np.diff(net_wins) <= 0).all()
    assert votes.weight.sum() == pytest.approx(2 * 4950 * 3 / 101, rel=0.15)


@pytest.mark.parametrize(
    ("rankings", "more", "message"),
    [
        ([[0, 1], [2, 3, 2]], {}, "Ranking 1 names an item twice"),
        ([[0, 1], [2]], {}, "Ranking 1 has fewer than two"),
        ([[0, 100]], {}, "Ranking 0 has 100"),
        ([["a", "b"]], {}, "Ranking 0 has 'a'"),
        ([0, 1, 2], {}, "Ranking 0 is 0, and not a list"),
        ([{0, 1}], {}, "not a list"),
        ([], {}, "no rankings"),
        ([[0, [1, 2]]], {"best_worst": True}, "has a tie"),
        ([[0, 1, 2]], {"rater": list("abc")}, "there are 1 rankings"),
    ],
)
def test_a_bad_ranking_is_named(rankings, more, message):
    with pytest.raises(ValueError, match=message):
        Comparisons.from_rankings(ITEMS, rankings, **more)


def test_strengths_and_sides_must_agree_with_the_outcomes():
    with pytest.raises(ValueError, match="strength is 0 in row 1, where outcome is -1"):
        Comparisons(ITEMS, [0, 1], [2, 3], [1, -1], strength=[2, 0])
    with pytest.raises(ValueError, match="the same side wins every vote"):
        Comparisons(ITEMS, np.arange(50), np.arange(50, 100), sided=True)


def test_outcomes_that_look_like_wins_and_losses_as_1_and_0_are_refused():
    with pytest.raises(ValueError, match="If 0 means that the second item won"):
        Comparisons(ITEMS, np.arange(50), np.arange(50, 100), np.arange(50) % 2)
