"""Fusion weighs blocks of features by what each explains."""

import numpy as np
import pytest

from ordcore import Comparisons, Fusion
from ordcore.core.errors import InputError

BLOCKS = np.repeat([0, 1], [3, 100])


def problem(seed):
    """A narrow block has all the signal, and a wide one has none."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, len(BLOCKS)))
    quality = X[:, :3].sum(axis=1)
    first = rng.integers(200, size=300)
    second = (first + rng.integers(1, 200, size=300)) % 200
    outcome = np.sign(quality[first] - quality[second] + rng.logistic(size=300))
    return X, np.digitize(quality, [-1.5, 0, 1.5]), Comparisons(X[:200], first, second, outcome)


@pytest.mark.parametrize("with_votes", [False, True])
def test_a_wide_block_of_noise_does_not_drown_a_narrow_one(with_votes):
    errors = []
    for X, y, votes in map(problem, range(3)):
        given = {"comparisons": votes} if with_votes else {}
        models = (Fusion(blocks=each).fit(X[:30], y[:30], **given) for each in (BLOCKS, None))
        errors.append([np.abs(model.predict(X[200:]) - y[200:]).mean() for model in models])
    with_blocks, without = np.mean(errors, axis=0)
    assert with_blocks < 0.7 * without


def test_neither_a_blocks_unit_nor_its_number_matters():
    X, y, _ = problem(0)
    scaled = X * np.where(BLOCKS, 1000.0, 1.0)
    one = Fusion(blocks=BLOCKS).fit(X[:30], y[:30]).predict_proba(X)
    other = Fusion(blocks=7 - 5 * BLOCKS).fit(scaled[:30], y[:30]).predict_proba(scaled)
    np.testing.assert_allclose(one, other, atol=1e-6)


@pytest.mark.parametrize("blocks", [[0, 1], BLOCKS / 2, "ab"])
def test_blocks_that_do_not_match_the_columns_are_refused(blocks):
    X, y, _ = problem(0)
    with pytest.raises(InputError, match="a whole number for each of the 103 columns"):
        Fusion(blocks=blocks).fit(X[:30], y[:30])
