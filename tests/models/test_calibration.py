"""Rows of one group are near copies, so they must not vouch for each other's probabilities."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_validate

import ordcore
from ordcore import DMLNN, SVOREX, Fusion, SVORIMPlus, Tuned


def grouped(rng, n_groups, size):
    centres = rng.normal(size=(n_groups, 6))
    y = np.digitize(centres[:, 0] + rng.normal(size=n_groups), [-0.6, 0.6])
    groups = np.repeat(np.arange(n_groups), size)
    return centres[groups] + 0.1 * rng.normal(size=(len(groups), 6)), y[groups], groups


def overconfidence(chances, y):
    return chances.max(axis=1).mean() - (chances.argmax(axis=1) == y).mean()


@pytest.mark.parametrize("model", [SVORIMPlus(C=10), DMLNN(), Tuned(SVOREX(), {"C": [1, 10]})])
def test_more_rows_of_the_same_groups_make_a_model_no_surer(model):
    excess = []
    for rng in map(np.random.default_rng, range(30)):
        (X, y, groups), (new, truth, _) = grouped(rng, 20, 4), grouped(rng, 500, 1)
        chances = [model.fit(X, y, groups=each).predict_proba(new) for each in (groups, None)]
        chances.append(model.fit(X[::4], y[::4]).predict_proba(new))
        excess.append([overconfidence(each, truth) for each in chances])
    with_groups, without, from_one_row_each = np.mean(excess, axis=0)
    assert with_groups < from_one_row_each + 0.05 < without


def test_grade_calibrates_by_its_groups():
    X, y, groups = grouped(np.random.default_rng(0), 100, 4)
    items = pd.DataFrame(X, columns=list("abcdef")).assign(patient=groups)
    items["grade"] = pd.Series(y).where(groups < 20).astype("Int64")
    table = ordcore.grade(items, label="grade", group="patient", method="DMLNN").table
    assert overconfidence(table.filter(like="p_").to_numpy()[80:], y[80:]) < 0.15


@pytest.mark.parametrize("model", [SVOREX(), Fusion()])
def test_groups_may_be_routed_to_a_splitter(model):
    X, y, groups = grouped(np.random.default_rng(0), 20, 4)
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(model, X, y, cv=GroupKFold(2), params={"groups": groups})
    assert np.isfinite(found["test_score"]).all()
