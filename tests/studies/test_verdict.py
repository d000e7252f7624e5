"""The comparison study's words, tables and lead figure give one answer, from the right test."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ordcore.datasets.dataset import Partitions
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.studies.comparisons import paper_tables, score_tables, verdict
from ordcore.studies.comparisons.pairwise import Means, PairwiseTests

ERRORS = {"far": 0.9, "best": 0.3, "near": 0.301, "mid": 0.6, "mark": 0.0}


def contest_of(n_datasets, measure="mae", focus=None):
    rng, datasets = np.random.default_rng(0), [f"d{at}" for at in range(n_datasets)]
    index = pd.MultiIndex.from_product(
        [datasets, range(5), ERRORS], names=["dataset", "trial", "method"]
    )
    scores = index.to_frame(index=False).assign(measure=measure)
    noise = pd.Series(rng.normal(0, 0.05, len(scores)))
    noise -= noise.groupby(scores["method"]).transform("mean")
    scores["value"] = (scores["method"].map(ERRORS) + noise) * (-1 if measure == "qwk" else 1)
    role = {"comparisons": False, "paper_tests": True, "baseline": None}
    roles = {name: role | {"all_labels": name == "mark"} for name in ERRORS}
    return PairwiseTests(
        Means(scores, datasets, roles), measure, focus, dict.fromkeys(datasets, 0.25)
    )


@pytest.mark.parametrize("measure", ["mae", "qwk"])
@pytest.mark.parametrize("n_datasets", [1, 4, 12])
@pytest.mark.parametrize(
    ("focus", "ending", "significant"),
    [
        (
            None,
            "It is significantly better than mid, far. It cannot be told apart from near.",
            {"mid", "far"},
        ),
        (
            "mid",
            "better than far. It is significantly worse than best, near.",
            {"best", "near", "far"},
        ),
    ],
)
def test_words_tables_and_figure_agree(n_datasets, measure, focus, ending, significant):
    pairwise = contest_of(n_datasets, measure, focus)
    assert verdict.leader_sentences(pairwise).startswith(focus or "best has the best")
    assert verdict.leader_sentences(pairwise).endswith(ending)
    holm, table = verdict.holm_table(pairwise), verdict.focus_table(pairwise)
    assert len(holm.rows) == (3 if focus else 6)
    assert {
        holm.rows[at][1] for at, _ in holm.marked if holm.rows[at][0] == pairwise.leader
    } == significant
    assert {table.rows[at][2] for at, _ in table.marked} == significant
    assert {
        name for name, row in verdict.plotted(pairwise)["rivals"].items() if row[3]
    } == significant
    scores = score_tables.scores_table(pairwise.means, measure)
    assert {scores.header[column] for row, column in scores.marked if row == n_datasets} == {"best"}
    ranks = score_tables.ranks_table(pairwise.means).rows
    assert len(ranks) == 4 and ranks[0] == ["far", 4]


def test_few_datasets_are_said_to_be_so_and_many_get_wilcoxons_test():
    few, many = contest_of(4), contest_of(12, focus="best")
    assert "too few for Friedman's test" in verdict.sentences_on_the_test(few)[1]
    assert "too few datasets for Friedman's test: 4" in paper_tables.friedman_table(few.means).note
    assert "too few" not in paper_tables.friedman_table(many.means).note + " ".join(
        verdict.sentences_on_the_test(many)
    )
    means = many.means.tables["mae"]
    assert many.between("near", "best").p == pytest.approx(
        stats.wilcoxon(means["near"], means["best"]).pvalue
    )
    assert many.between("far", "best").p == pytest.approx(3 * 2**-11)
    assert 0.55 < many.between("far", "best").low < 0.6 < many.between("far", "best").high


def contest_on(scores, measure="qwk"):
    """From rows of dataset, trial, and the scores of A and B."""
    wide = pd.DataFrame(scores, columns=["dataset", "trial", "A", "B"])
    rows = wide.melt(["dataset", "trial"], var_name="method").assign(measure=measure)
    datasets = list(wide["dataset"].unique())
    means = Means(rows, datasets, {"A": {}, "B": {}})
    return PairwiseTests(means, measure, None, dict.fromkeys(datasets, 0.25))


def test_methods_are_averaged_over_the_same_folds():
    pairwise = contest_on([["d", 0, 0.6, 0.7], ["d", 1, 0.5, 0.8], ["d", 2, np.nan, 0.0]])
    assert pairwise.leader == "B" and pairwise.average.tolist() == pytest.approx([0.55, 0.75])


def test_a_dataset_of_one_fold_is_left_out_of_the_test_and_named():
    many = [["many", at, 0.9 + at / 100, 0.1] for at in range(5)]
    pairwise = contest_on([*many, ["one", 0, 0.5, 0.4]])
    assert verdict.leader_sentences(pairwise).endswith("significantly better than B.")
    assert "It leaves out one," in verdict.sentences_on_the_test(pairwise)[1]
    alone = contest_on([["one", 0, 0.5, 0.4]])
    assert verdict.leader_sentences(alone).endswith("tested against B (only one fold).")
    assert not verdict.sentences_on_the_test(alone)


def test_repeats_of_a_given_partition_are_one_trial():
    given = SimpleNamespace(partitions=Partitions(np.zeros(2), np.zeros(2, bool)))
    folds = [
        {"study": "s", "dataset": name, "method": "A", "place": {"fold": fold, "repeat": repeat}}
        | {"scores": [{"measure": "mae", "value": 1}]}
        for name, repeat, fold in product(["given", "drawn"], range(5), range(3))
    ]
    results = StudyResults({}, folds, {}, {}, None)
    vars(results)["datasets"] = {"given": given, "drawn": SimpleNamespace(partitions=None)}
    trials = results.scores().groupby("dataset")["trial"].nunique()
    assert trials.to_dict() == {"drawn": 15, "given": 3}
