"""How a fold lays out and scales the features of texts, and what it tells Fusion of them."""

from dataclasses import replace

import numpy as np
import pytest
from problems import dataset_of

from ordcore.features.blocks import TEXT, Embedding, Measures
from ordcore.features.encoding import RawFeatures
from ordcore.features.words import Words
from ordcore.pipeline.training.splits import with_components
from ordcore.pipeline.training.task import Task

TRAIN, FUSION = np.arange(30), {"estimator": "ordcore.Fusion"}


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    texts = [" ".join(row) for row in rng.choice(["ripe", "dry", "new", "sharp"], (40, 3))]
    plain = dataset_of(rng.normal(size=(40, 2)) * [1, 100], np.arange(40) % 2)
    measures = rng.normal(size=(40, 3)) * [1, 10, 100]
    vectors = (rng.normal(size=(40, 2)) * [1, 0.01]).astype(np.float32)
    blocks = [
        *plain.features.blocks,
        Words("notes"),
        Embedding("notes"),
        Measures("notes", TEXT, 3, 1),
    ]
    values = [*plain.features.values, np.array(texts, object), vectors, measures]
    return replace(plain, features=RawFeatures(blocks, values, 40))


def task_of(data, method=FUSION):
    split = with_components({"0/train": TRAIN, "0/test": np.arange(30, 40)}, data.features)
    return Task(data, split, method, {}, 0, "D")


def test_measures_are_scaled_one_by_one_and_components_together(data):
    task = task_of(data)
    spread, blocks = task.features(0)[TRAIN].std(axis=0), np.array(task.model(0).blocks)
    assert blocks.tolist() == [-1] * 2 + [0] * (len(blocks) - 7) + [1] * 2 + [2] * 3
    np.testing.assert_allclose(spread[np.isin(blocks, [-1, 2])], 1)
    np.testing.assert_allclose(spread[blocks == 1], [1, 0.01], rtol=0.5)
    assert spread[blocks == 0].max() == pytest.approx(1) and spread[blocks == 0].min() < 0.9


def test_a_plain_table_gives_no_blocks_and_words_alone_give_one(data):
    words = data.features.only(lambda block: block.IS_TABULAR or isinstance(block, Words))
    task = task_of(replace(data, features=words))
    n_components = task.split["0/components/0"].shape[1]
    assert task.features(0).shape[1] == 2 + n_components
    assert task.model(0).blocks == [-1] * 2 + [0] * n_components
    assert task_of(replace(data, features=data.features.tabular())).model(0).blocks is None


def test_blocks_that_a_config_states_are_kept(data):
    assert task_of(data, FUSION | {"params": {"blocks": [0, 1]}}).model(0).blocks == [0, 1]
