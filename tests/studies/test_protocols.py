"""Splits, subsets and statistics, against values that are known or worked out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from problems import load

from ordcore.core.errors import InputError
from ordcore.datasets import catalogue
from ordcore.datasets.series import grade_cuts, graded, windows
from ordcore.evaluation.splits import rounded, simulated_pairs
from ordcore.pipeline.config.loading import default_config
from ordcore.pipeline.training.task import Task
from ordcore.studies.active.statistics import cost_to_reach
from ordcore.studies.comparisons import paper_tables, split
from ordcore.studies.comparisons.pairwise import PAPER_MEASURES, Means
from ordcore.studies.noise.protocol import flipped
from ordcore.studies.privileged.statistics import lower_median
from ordcore.studies.shared.subsets import subsets
from ordcore.studies.subset_sizes import protocol as cost
from ordcore.studies.subset_sizes import protocol as entropy
from ordcore.studies.subset_sizes.statistics import total_cost


@pytest.fixture(scope="module")
def task():
    data, config = load("HO5"), default_config()
    arrays = split.make_split(data, config["comparisons"] | {"seed": 0, "dataset": "D"})
    settings = {"scaling": "train", "inner_folds": 3}
    return Task(data, arrays, config["methods"]["DMLNN-R"], settings, 0, "HO5")


def test_folds_labels_and_pairs_follow_the_protocol(task):
    grade, fold = task.dataset.grades.position, np.full(506, -1)
    for at in range(10):
        fold[task.split[f"{at}/test"]] = at
    assert fold.min() == 0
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
    assert [rounded(n * 0.05) for n in (269, 270, 290)] == [13, 14, 15]
    assert len(simulated_pairs(np.arange(29), np.arange(29), 10)) == 90


def test_the_papers_scaling_does_see_the_test_rows(task):
    whole = replace(task, settings={"scaling": "all"}).features(0)
    np.testing.assert_allclose([whole.mean(axis=0) + 1, whole.std(axis=0)], 1)
    np.testing.assert_allclose(task.features(0)[task.split["0/train"]].std(axis=0), 1)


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
    return Means(scores.assign(trial=0), list(scores["dataset"].unique()), roles)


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


def test_subsets_are_nested(task):
    smaller = set(), set()
    for sizes in ((3, 0), (10, 50), (10, 400), (23, len(task.split["0/pairs"]))):
        rows, pairs = subsets(task, 0, *sizes)
        larger = set(rows), set(map(tuple, pairs))
        assert (
            tuple(map(len, larger)) == sizes and smaller[0] <= larger[0] and smaller[1] <= larger[1]
        )
        smaller = larger
    order, pairs = np.random.default_rng(0).permutation(10), np.arange(20).reshape(10, 2)
    few, many = ((flipped(pairs, order, share) != pairs).all(axis=1) for share in (0.2, 0.5))
    assert (few.sum(), many.sum(), (few & many).sum()) == (2, 5, 2)


def test_entropies_by_hand():
    assert entropy.label_entropy(np.array([0, 0, 1, 2])) == 1.5
    for first, bits in ((1210, 1.21), (210, 1.64)):
        assert entropy.label_entropy(np.repeat(range(4), [first, 384, 69, 65])) == pytest.approx(
            bits, abs=0.005
        )
    wanted = entropy.points([50, 120], [0.2, 1], 1.64)
    assert [(p["n_labels"], p["n_comparisons"]) for p in wanted] == [
        (6, 40),
        (30, 0),
        (15, 96),
        (73, 0),
    ]
    costs = np.array([0.0, 10, 20, 30])
    assert cost_to_reach(costs, np.array([5, 1, 3, 1.0]), 2) == 25
    assert cost_to_reach(costs, np.array([5, 1, 3, 3.0]), 2) is None


def test_the_total_cost_by_hand():
    means = pd.DataFrame({"Labels": [20], "Comparisons": [500]})
    costs = [total_cost(means, price).item() for price in (1, 0.01, 0.0001)]
    assert costs == pytest.approx([520, 25, 20.05])


def test_asking_for_too_much_is_reported_and_never_clipped(task):
    settings = task.settings | {"labels": [23, 24], "comparisons": [10, 5000]}
    result = cost.fit_fold(replace(task, settings=settings), 0)
    assert {(row["n_labels"], row["n_comparisons"]) for row in result.points.values()} == {(23, 10)}
    assert len(result.details["left_out"]["points"]) == 3
    with pytest.raises(InputError, match="only 23 labels"):
        cost.fit_fold(replace(task, settings=settings | {"labels": [24]}), 0)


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
