"""An item whose features are far from all others' is not graded against its own votes."""

import numpy as np
import pandas as pd
import pytest

import ordcore
from benchmarks.simulated import random_pairs

N_ITEMS, N_LABELS, ORDER = 90, 45, list(range(7))
GOOD = ["however", "therefore", "evidence", "nuanced", "argues", "consequently"]
BAD = ["stuff", "like", "good", "thing", "very", "nice"]


def essays(seed):
    """The last essay is the best, and is in another script. It wins all its 20 votes."""
    rng = np.random.default_rng(seed)
    quality = np.append(rng.normal(size=N_ITEMS - 1), 2.5)
    texts = [
        " ".join(
            rng.choice(GOOD if rng.logistic() < each else BAD) for _ in range(int(250 + 60 * each))
        )
        for each in quality[:-1]
    ]
    items = pd.DataFrame({"id": range(N_ITEMS), "essay": [*texts, "هذه مقالة عن المدرسة. " * 20]})
    items["size"] = quality + 0.1 * rng.normal(size=N_ITEMS)
    items["grade"] = pd.Series(np.digitize(quality, np.linspace(-1.5, 1.5, 6))[:N_LABELS])
    pairs = np.array([rng.choice(N_ITEMS - 1, 2, replace=False) for _ in range(500)])
    is_upset = 2 * (quality[pairs[:, 0]] - quality[pairs[:, 1]]) < rng.logistic(size=len(pairs))
    pairs[is_upset] = pairs[is_upset, ::-1]
    own = [[N_ITEMS - 1, other] for other in range(20)]
    return items, pd.DataFrame([*pairs, *own], columns=["winner", "loser"])


def graded(items, votes, kind, **options):
    columns = {"text": "essay", "ignore": "size"} if kind == "text" else {"ignore": "essay"}
    return ordcore.grade(items, "grade", order=ORDER, comparisons=votes, **columns, **options)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("kind", ["text", "number"])
def test_the_votes_place_an_item_whose_features_are_far_out(kind, is_late, seed):
    items, votes = essays(seed)
    items.loc[N_ITEMS - 1, "size"] = -9.5
    if is_late:
        graded(items[:-1], votes[:-20], kind).save("model.ordcore")
        table = ordcore.load("model.ordcore").predict(items, comparisons=votes[-20:]).table
    else:
        table = graded(items, votes, kind).table
    far = table.iloc[-1]
    assert far["rank"] <= 15 and int(far["low"]) >= 3 and int(far["high"]) == 6


@pytest.mark.parametrize(
    ("is_late", "kind", "seed"), [(False, "text", 1), (True, "text", 0), (True, "number", 0)]
)
def test_so_do_votes_that_mean_grades(is_late, kind, seed):
    items, rng = essays(seed)[0], np.random.default_rng(seed)
    items.loc[N_ITEMS - 1, "size"] = -9.5
    quality = np.random.default_rng(seed).normal(size=N_ITEMS - 1)
    true = np.digitize(quality, np.linspace(-1.5, 1.5, 6))
    pairs = np.array([rng.choice(N_ITEMS - 1, 2, replace=False) for _ in range(900)])
    lead = (true[pairs[:, 0]] - true[pairs[:, 1]]) * np.where(rng.random(900) < 0.1, -1, 1)
    pairs[lead < 0] = pairs[lead < 0, ::-1]
    own = [[N_ITEMS - 1, other] for other in range(4)]
    votes = pd.DataFrame([*pairs[lead != 0], *own], columns=["winner", "loser"])
    if is_late:
        graded(items[:-1], votes[:-4], kind).save("model.ordcore")
        table = ordcore.load("model.ordcore").predict(items, comparisons=votes[-4:]).table
    else:
        table = graded(items, votes, kind).table
    assert int(table["grade"].iloc[-1]) > true[:4].max() == 4


def test_far_features_still_count_if_the_votes_bear_them_out():
    items, votes = essays(0)
    items.loc[N_ITEMS - 1, "size"] = 7.0
    far = graded(items, votes, "number").table.iloc[-1]
    assert far["rank"] == 1 and int(far["grade"]) == 6


def test_items_of_a_rare_category_are_graded_as_well_as_the_others():
    errors, is_rare = [], []
    for rng in map(np.random.default_rng, range(3)):
        X, ids = rng.normal(size=(500, 3)), np.arange(500)
        score = X @ [1.5, 1, 0.7] + 0.3 * rng.normal(size=500)
        site = np.where(rng.random(500) < 0.8, 0, rng.integers(1, 11, 500))
        X, y = np.c_[X, np.eye(11)[site]], np.digitize(score, [-1.6, -0.5, 0.5, 1.6])
        first, second = random_pairs(500, 1000, rng)
        outcome = np.sign(score[first] - score[second] - rng.logistic(size=1000))
        votes = ordcore.Comparisons(X, first, second, outcome, ids=ids)
        model = ordcore.Fusion().fit(X[:40], y[:40], comparisons=votes, ids=ids[:40])
        errors += list(np.abs(model.predict(X, ids) - y)[40:])
        is_rare += list(~np.isin(site[40:], site[:40]))
    assert np.mean(errors, where=is_rare) < np.mean(errors) + 0.12


def test_a_method_that_goes_by_features_alone_flags_such_an_essay():
    items, votes = essays(0)
    far = graded(items, votes[-60:], "text", method="LDLOR-R").table.iloc[-1]
    assert far["reason"] == "the text or picture is unlike the others"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
