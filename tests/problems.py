"""Data for the tests."""

import json
import os
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ordcore
from ordcore.core.folds import assign_folds
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.datasets import catalogue, catalogue_tables
from ordcore.datasets.dataset import Dataset
from ordcore.datasets.sources import LOADERS, find_dataset
from ordcore.evaluation.splits import simulated_pairs
from ordcore.features.encoding import RawFeatures
from ordcore.pipeline.config.loading import load_config
from ordcore.studies.registry import STUDIES

ROOT = Path(__file__).parents[1]
MIRROR = Path(os.environ.get("ORDCORE_TEST_MIRROR", ROOT.parent / "shared" / "data" / "raw"))
needs_mirror = pytest.mark.skipif(
    not MIRROR.is_dir(), reason="set ORDCORE_TEST_MIRROR to a folder of the raw downloads"
)
THRESHOLD_MODELS = [ordcore.POM, ordcore.SVLOR, ordcore.SVOREX, ordcore.SVORIM, ordcore.LDLOR]
PAPER_MODELS = [*THRESHOLD_MODELS, ordcore.DMLNN]
VOTING_MODELS = [*PAPER_MODELS, ordcore.Fusion]
ALL_MODELS = [*VOTING_MODELS, ordcore.SVORIMPlus]


def random_problem(seed, n=30, d=4, grades=4, m=120, noise=0.5):
    """Labelled rows in which every grade occurs, and the two sides of some noisy comparisons."""
    rng = np.random.default_rng(seed)
    w, X = rng.normal(size=d), rng.normal(size=(n, d))
    y = np.argsort(np.argsort(X @ w + noise * rng.normal(size=n))) * grades // n
    A, B = rng.normal(size=(2, m, d))
    swap = ((A - B) @ w + noise * rng.normal(size=m) < 0)[:, None]
    return X, y, np.where(swap, B, A), np.where(swap, A, B)


def load(name):
    entry = catalogue.datasets()[name]
    folder = MIRROR if catalogue.download_of(entry["files"][0]) else catalogue.BUNDLED
    return catalogue_tables.load(entry, [folder / file for file in entry["files"]])


def dataset_of(X, position, groups=None, votes=None):
    """A study's dataset, whose items are named by their rows."""
    items = Items.named(range(len(X)))
    if groups is not None:
        items.groups = items.written_groups = list(map(str, groups))
    grades = Grades([str(at + 1) for at in range(max(position) + 1)], position)
    features = RawFeatures.of_numbers(map(str, range(X.shape[1])), X)
    return Dataset(items, grades, features, votes=votes and items.voted_on(votes))


def table_of(dataset):
    """Its numbers and the indicators of its categories, unscaled."""
    return dataset.features.tabular().table()


def patients():
    """Five nearly equal rows for each of 40 patients, whose grade the features hardly tell."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 5))
    grade = 1 + np.digitize(X[:, 0] + 2 * rng.normal(size=40), [-1, 1])
    rows = np.repeat(X, 5, axis=0) + 0.05 * rng.normal(size=(200, 5))
    table = pd.DataFrame(rows.round(3), columns=list("abcde"))
    return table.assign(patient=[f"P{at // 5}" for at in range(200)], grade=np.repeat(grade, 5))


def user_dataset(folder, entry, name="mine"):
    """As a config in `folder` would have it encoded."""
    (folder / "study.yaml").write_text(json.dumps({"datasets": {name: entry}}))
    source = find_dataset(load_config(STUDIES, None, [folder / "study.yaml"]), name)
    loader = import_module(LOADERS[source.loader])
    return loader.load(source.entry, [path for file in source.files for path in file.paths])


@cache
def real_fold(name):
    """Labelled rows, the sides of the comparisons, and test rows, by the study's protocol."""
    data, rng = load(name), np.random.default_rng(0)
    X, position = data.standardized(), data.grades.position
    fold = assign_folds(position, 10, rng)
    train = rng.permutation(np.flatnonzero(fold != 0))
    labelled, rest = np.split(train, [round(0.05 * len(train))])
    above, below = simulated_pairs(rest, position, 10).T
    y = np.unique(position[labelled], return_inverse=True)[1]
    return X[labelled], y, X[above], X[below], X[fold == 0]
