import numpy as np
import pytest

from ordcore.core.likeness import Profile

KINDS = {
    "normal": lambda rng, n: rng.normal(10, 2, (n, 4)),
    "long tails": lambda rng, n: np.exp(1.5 * rng.normal(size=(n, 4))),
    "rare categories": lambda rng, n: 1.0 * (rng.random((n, 4)) < [0.01, 0.05, 0.5, 0.0]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_two_samples_of_one_population_seldom_differ(kind):
    rng, n_alarms = np.random.default_rng(0), 0
    for _ in range(100):
        profile = Profile.of(KINDS[kind](rng, 150))
        n_alarms += sum(profile.differences(KINDS[kind](rng, n)).any() for n in (1, 4, 30, 400))
    assert n_alarms < 4


@pytest.mark.parametrize("kind", ["normal", "long tails"])
@pytest.mark.parametrize(
    "change", [lambda x: x + 1.7 * x.std(), lambda x: x * 100, lambda x: x / 100, lambda x: 0 * x]
)
def test_only_the_changed_column_differs(kind, change):
    table = KINDS[kind](np.random.default_rng(0), 340)
    new = np.where(np.arange(4) == 2, change(table[:, 2])[:, None], table)[300:]
    assert np.flatnonzero(Profile.of(table[:300]).differences(new)).tolist() == [2]


def test_a_spread_alone_differs_and_a_small_shift_of_many_items_does_not():
    old, new = np.random.default_rng(0).normal(size=(2, 20_000, 1))
    profile = Profile.of(old)
    assert profile.differences(new / 10) > 1 and profile.differences(new + 0.2) == 0


def test_items_of_a_few_groups_count_as_few():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(4), 50)
    new = np.array([2.0, 1.5, -0.5, 0.0])[group, None] + 0.1 * rng.normal(size=(200, 1))
    profile = Profile.of(rng.normal(size=(500, 1)))
    assert profile.differences(new) > 0 and profile.differences(new, group=group) == 0
