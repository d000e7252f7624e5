"""Splits, subsets and statistics, against values that are known or worked out by hand."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from problems import load, needs_mirror

from ordcore.datasets import catalogue
from ordcore.datasets.dataset import Dataset
from ordcore.datasets.series import grade_cuts, graded, windows
from ordcore.errors import InputError
from ordcore.storage import unpack
from ordcore.studies import significance
from ordcore.studies.beyond.noise import flipped
from ordcore.studies.beyond.statistics import cost_to_reach
from ordcore.studies.comparisons import paper_tables, protocol, split
from ordcore.studies.comparisons.results import PAPER_MEASURES, Results
from ordcore.studies.config import load_config
from ordcore.studies.privileged import protocol as privileged_protocol
from ordcore.studies.privileged import ranking
from ordcore.studies.privileged.plan import _design
from ordcore.studies.privileged.split import make_split
from ordcore.studies.privileged.statistics import lower_median
from ordcore.studies.steps import Step
from ordcore.studies.task import Task
from ordcore.studies.worth import points
from ordcore.studies.worth import protocol as worth_protocol

CONFIG = load_config()
METHODS = CONFIG["methods"]


def split_by(module, dataset, folder, **params):
    (folder / "data").write_bytes(dataset.to_bytes())
    files = {"data": [str(folder / "data")]}, [str(folder / "split")]
    module.run(Step("split", "", "", *files, {"seed": 0, "dataset": "D"} | params))
    return unpack(Path(folder / "split"), "split", 1)[1]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    data = load("HO5")
    arrays = split_by(
        split, data, tmp_path_factory.mktemp("split"), **CONFIG["comparisons"] | {"datasets": None}
    )
    return Task(data, arrays, METHODS["DMLNN-R"], {"scaling": "train", "inner_folds": 3}, 0, "HO5")


def test_folds_labels_and_pairs_follow_the_protocol(task):
    grade, fold = task.dataset.grade, task.split["fold"]
    assert np.ptp(pd.crosstab(fold, grade).to_numpy(), axis=0).max() == 1
    for at in range(10):
        labelled, pairs = task.split[f"{at}/labelled"], task.split[f"{at}/pairs"]
        assert len(labelled) == 23 and (grade[pairs[:, 0]] > grade[pairs[:, 1]]).all()
        assert (
            at not in fold[labelled]
            and at not in fold[pairs]
            and not np.isin(pairs, labelled).any()
        )
        assert len(np.unique(pairs)) == 430 and np.bincount(pairs.ravel()).max() <= 9
    assert [split.label_count(n, 0.05) for n in (269, 270, 290)] == [13, 14, 15]
    assert len(split.simulated_pairs(np.arange(29), np.arange(29), 10)) == 90


@pytest.mark.parametrize("method", CONFIG["comparisons"]["methods"])
def test_changing_a_folds_test_rows_changes_no_model(task, method):
    X = task.dataset.X.copy()
    X[task.split["fold"] == 0] = 1e3 * np.random.default_rng(0).normal(size=X.shape[1])
    own = replace(task, method=METHODS[method])
    first, second = (
        protocol.fit_fold(each, 0)
        for each in (own, replace(own, dataset=replace(task.dataset, X=X)))
    )
    fitted = [name for name in first.arrays if name.startswith(("model/", "tuning"))]
    assert fitted and first.scores != second.scores
    for name in fitted:
        np.testing.assert_array_equal(first.arrays[name], second.arrays[name])


def test_the_papers_scaling_does_see_the_test_rows(task):
    whole = protocol.scaled_features(replace(task, settings={"scaling": "all"}), 0)
    np.testing.assert_allclose([whole.mean(axis=0) + 1, whole.std(axis=0)], 1)
    np.testing.assert_allclose(
        protocol.scaled_features(task, 0)[task.split["fold"] != 0].std(axis=0), 1
    )


@pytest.fixture(scope="module")
def published():
    scores = pd.read_csv(catalogue.BUNDLED / "published_comparisons_scores.csv")
    roles = {
        name: {
            "comparisons": name.endswith("-R"),
            "paper_tests": True,
            "baseline": name[:-2] if name.endswith("-R") else None,
        }
        for name in scores["method"].unique()
    }
    return Results.of(scores, list(scores["dataset"].unique()), roles)


def test_published_scores_give_the_published_wilcoxon_values(published):
    table = paper_tables.wilcoxon_table(
        published, paper_tables.rivals(published) + published.pairs(), ""
    )
    ours = {
        (*row[:2], measure): p
        for row in table.rows
        for measure, p in zip(PAPER_MEASURES, row[2:], strict=True)
    }
    theirs = pd.read_csv(catalogue.BUNDLED / "published_comparisons_wilcoxon.csv")
    assert len(theirs) == 108
    assert ours == pytest.approx(
        theirs.set_index(["method", "against", "measure"])["p_value"].to_dict(), abs=1e-4
    )


def test_published_scores_give_the_recomputed_friedman_values(published):
    ours = [row[2:] for row in paper_tables.friedman_table(published).rows]
    np.testing.assert_allclose(
        ours, [[1.85e-5, 2.17e-9, 0.00189], [0.0927, 0.0224, 0.0178]], rtol=5e-3
    )


def test_holm_and_nemenyi_match_known_values():
    assert significance.holm([0.04, "none", 0.01, 0.03]) == pytest.approx(
        [0.06, "none", 0.03, 0.06]
    )
    # Demsar's table has q = 2.569 for four methods.
    assert significance.critical_difference(np.zeros((14, 4))) == pytest.approx(
        2.569 * (20 / 84) ** 0.5, rel=1e-3
    )


def test_an_absent_test_says_why():
    assert significance.friedman(np.ones((5, 2))) == "no test: fewer than 3 methods"
    assert significance.friedman(np.eye(2, 4)) == "no test: fewer than 3 datasets"
    assert significance.friedman(np.ones((5, 4))) == "no test: all scores are equal"
    assert significance.wilcoxon(np.ones(5), np.ones(5), "less") == "no test: all scores are equal"


def test_subsets_are_nested(task):
    smaller = set(), set()
    for sizes in ((3, 0), (10, 50), (10, 400), (23, len(task.split["0/pairs"]))):
        rows, pairs = worth_protocol.subsets(task, 0, *sizes)
        larger = set(rows), set(map(tuple, pairs))
        assert (
            tuple(map(len, larger)) == sizes and smaller[0] <= larger[0] and smaller[1] <= larger[1]
        )
        smaller = larger
    order, pairs = np.random.default_rng(0).permutation(10), np.arange(20).reshape(10, 2)
    few, many = ((flipped(pairs, order, share) != pairs).all(axis=1) for share in (0.2, 0.5))
    assert (few.sum(), many.sum(), (few & many).sum()) == (2, 5, 2)


def test_costs_and_entropies_by_hand():
    assert [points.total_cost(20, 500, price) for price in (1, 0.01, 0.0001)] == pytest.approx(
        [520, 25, 20.05]
    )
    assert points.label_entropy(np.array([0, 0, 1, 2])) == 1.5
    for first, bits in ((1210, 1.21), (210, 1.64)):
        assert points.label_entropy(np.repeat(range(4), [first, 384, 69, 65])) == pytest.approx(
            bits, abs=0.005
        )
    wanted = points.wanted_points(
        {"study": "entropy", "totals": [50, 120], "label_shares": [0.2, 1]}, 0, 0, 1.64
    )
    assert [(p["n_labels"], p["n_comparisons"]) for p in wanted] == [
        (6, 40),
        (30, 0),
        (15, 96),
        (73, 0),
    ]
    costs = np.array([0.0, 10, 20, 30])
    assert cost_to_reach(costs, np.array([5, 1, 3, 1.0]), 2) == 25
    assert cost_to_reach(costs, np.array([5, 1, 3, 3.0]), 2) is None


def test_asking_for_too_much_is_reported_and_never_clipped(task):
    settings = task.settings | {"study": "cost", "labels": [23, 24], "comparisons": [10, 5000]}
    result = worth_protocol.fit_fold(replace(task, settings=settings), 0)
    assert {(row["n_labels"], row["n_comparisons"]) for row in result.scores} == {(23, 10)}
    assert len(result.details["left_out"]["points"]) == 3
    with pytest.raises(InputError, match="only 23 labels"):
        worth_protocol.fit_fold(replace(task, settings=settings | {"labels": [24]}), 0)


def test_windows_and_cuts_by_hand():
    past, now, future = windows(np.array([0, 1, 3, 6, 10, 15, 21.0]), 2)
    assert (past.tolist(), now.tolist(), future.tolist()) == (
        [[1, 2], [2, 3]],
        [3, 4],
        [[4, 5], [5, 6]],
    )
    assert grade_cuts(np.arange(-3.0, 8)).tolist() == [-2, 0, 6]
    assert grade_cuts(np.arange(11.0)).tolist() == [1, 5, 9]
    assert graded(np.array([-2, -1, 0, 6, 7]), np.array([-2, 0, 6])).tolist() == [0, 1, 1, 2, 3]
    assert lower_median(np.array([[0, 3], [1, 3], [2, 0], [3, 0]])).tolist() == [1, 0]
    with pytest.raises(InputError, match=r"has 5 values.*needs 6"):
        windows(np.arange(5.0), 2)


@needs_mirror
@pytest.mark.parametrize(
    ("name", "trials", "train", "test"),
    [
        ("soi", 7, 295, 200),
        ("laser", 10, 500, 4874),
        ("wine_sales", 10, 118, 13),
        ("ftse100", 36, 247, 15),
    ],
)
def test_series_trials(name, trials, train, test):
    design = _design(catalogue.datasets()[name], {})
    arrays = make_split(
        load(name), {"design": design, "seed": 0, "dataset": name, "inner_folds": 5}
    )
    assert design["trials"] == trials
    assert (len(arrays[f"{trials - 1}/train"]), len(arrays[f"{trials - 1}/test"])) == (train, test)
    for at in range(trials if "rolling" in design["kind"] else 0):
        assert arrays[f"{at}/train"].max() + design["window"] == arrays[f"{at}/test"].min() - 1


def test_ranking_hides_the_telling_features_and_never_looks_at_test_rows(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 5))
    data = Dataset(X, np.digitize(X[:, 1] - X[:, 3], [-0.7, 0.7]), list("abcde"), list("123"))
    design = {"kind": "train_rows", "window": None, "train": 70, "trials": 1}
    params = {"design": design, "inner_folds": 5, "grid": {"C": [1, 10], "sigma": [3]}}
    arrays = split_by(ranking, data, tmp_path, **params)
    assert arrays["0/hidden"].tolist() == [1, 3]
    other = replace(data, X=np.where(np.isin(range(100), arrays["0/test"])[:, None], 9, X))
    again = split_by(ranking, other, tmp_path, **params)
    assert again["0/importance"].tolist() == arrays["0/importance"].tolist()
    models = [
        privileged_protocol.fit_fold(Task(d, a, METHODS["SVORIM+"], {}, 0, "D"), 0).arrays
        for d, a in ((data, arrays), (other, again))
    ]
    name = "model/mze+mae+c_error+mmae/"
    assert models[0][name + "landmarks"].shape == (70, 3)
    np.testing.assert_array_equal(models[0][name + "coef"], models[1][name + "coef"])
