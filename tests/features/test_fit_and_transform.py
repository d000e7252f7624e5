"""What an encoding learns, and from which rows."""

from dataclasses import fields

import numpy as np
import pytest

from ordcore.features.blocks import Category, Embedding, Number
from ordcore.features.encoding import KINDS, Encoding, RawFeatures
from ordcore.features.words import Words

TRAIN, N_ROWS = np.arange(30), 34


def raw_features(seed):
    """The training rows are the same for every seed."""
    rng, later = np.random.default_rng(0), np.random.default_rng(seed)
    numbers = np.append(rng.normal(size=30), later.normal(size=4) * 9)
    colours = [*rng.choice(["red", "green"], 30), *later.choice(["blue", "pink"], 4)]
    texts = [*rng.choice(["soft and mild", "hard and sharp"], 30), *[f"new word{seed}"] * 4]
    vectors = np.vstack([rng.normal(size=(30, 3)), later.normal(size=(4, 3))])
    blocks = [Number("x"), Category("colour"), Words("notes"), Embedding("vector")]
    values = [numbers, np.array(colours, object), np.array(texts, object), vectors]
    return RawFeatures(blocks, values, N_ROWS)


def test_nothing_is_learned_from_the_other_rows():
    (one, X), (_, other) = (Encoding.fit(raw_features(seed), TRAIN) for seed in (1, 2))
    np.testing.assert_array_equal(X[TRAIN], other[TRAIN])
    np.testing.assert_array_equal(one.transform(raw_features(2)), other)
    assert one.blocks[1].levels == ["green", "red"] and not X[30:, 1:3].any()


@pytest.mark.parametrize("rows", [[3, 31], [31]])
def test_a_code_is_a_blank_whether_or_not_training_had_it(rows):
    values = np.linspace(0, 1, N_ROWS)
    values[rows] = -999
    known = np.delete(values[TRAIN], [row for row in rows if row in TRAIN])
    encoding, X = Encoding.fit(RawFeatures([Number("x")], [values], N_ROWS), TRAIN)
    assert not X[rows].any() and encoding.scaling.mean == pytest.approx([known.mean()])
    kept = Encoding.fit(RawFeatures.of_numbers(["x"], values[:, None]), TRAIN)[1]
    assert (kept[rows] < -5).all()


def test_vectors_that_only_the_other_rows_have_give_no_features():
    raw = raw_features(1)
    raw.values[3][TRAIN] = np.nan
    encoding, X = Encoding.fit(raw, TRAIN)
    assert encoding.blocks[3].width == 0 and np.isfinite(X).all()


def test_the_stored_names_of_the_blocks_stay_as_they_are():
    assert {
        kind: " ".join(each.name for each in fields(block)) for kind, block in KINDS.items()
    } == {
        "number": "column keeps_outliers limits code_limits",
        "category": "column levels",
        "words": "column terms idf components",
        "embedding": "column mean components",
        "measures": "column content size version",
        "encoded": "column mean components content version layer prefix",
        "components": "column size",
    }
