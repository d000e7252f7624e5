import numpy as np
import pytest
from baycomp import SignedRankTest
from scipy import stats

from ordcore.evaluation import significance
from ordcore.evaluation.significance import bayesian_signed_rank, geometric_mean
from ordcore.report.figures.comparisons import rank_groups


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


@pytest.mark.parametrize(
    ("n", "shift", "rope"), [(5, 0.01, 0.01), (19, -0.005, 0.01), (40, 0.03, 0.03)]
)
def test_the_bayesian_test_agrees_with_baycomp(n, shift, rope):
    rng = np.random.default_rng(n)
    first = rng.uniform(size=n)
    second = first + np.where(np.arange(n) % 5, rng.normal(shift, 0.04, n), 0)
    theirs = SignedRankTest.probs(first, second, rope, random_state=1)
    ours = bayesian_signed_rank(second - first, rope)
    assert ours == pytest.approx(theirs, abs=0.01) and sorted(ours)[1] > 0.02


def test_the_geometric_mean_and_its_interval():
    ratios = np.array([0.5, 0.8, 1.1, 0.6, 0.9])
    interval = stats.ttest_1samp(np.log(ratios), 0).confidence_interval()
    assert geometric_mean(ratios) == pytest.approx([stats.gmean(ratios), *np.exp(interval)])


def test_a_bar_joins_each_longest_run_of_ranks_within_the_critical_difference():
    assert rank_groups(np.array([1.9, 2.0, 2.9, 3.2, 5.0]), 1.1) == [(0, 2), (2, 3)]
