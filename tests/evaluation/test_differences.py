import numpy as np
import pytest
from scipy import stats

from ordcore.evaluation.significance import FoldDifferences, across_datasets, across_folds

RNG = np.random.default_rng(0)
FIRST, SECOND = RNG.normal(0.3, 1, 10), RNG.normal(0.5, 3, 6)


def test_without_overlap_it_is_students_test():
    found, plain = across_folds([FoldDifferences(FIRST, 0)]), stats.ttest_1samp(FIRST, 0)
    assert (found.p, found.low, found.high) == pytest.approx(
        (plain.pvalue, *plain.confidence_interval())
    )


def test_overlap_shrinks_t_as_nadeau_and_bengio_say():
    t = stats.ttest_1samp(FIRST, 0).statistic / np.sqrt(1 + 10 / 9)
    assert across_folds([FoldDifferences(FIRST, 1 / 9)]).p == pytest.approx(
        2 * stats.t.sf(abs(t), 9)
    )


def test_the_mean_of_two_datasets_is_welchs_test():
    found = across_folds([FoldDifferences(FIRST, 0), FoldDifferences(SECOND, 0)])
    welch = stats.ttest_ind(FIRST, -SECOND, equal_var=False)
    assert (found.p, 2 * found.low) == pytest.approx(
        (welch.pvalue, welch.confidence_interval().low)
    )


def test_overlapping_trials_fool_the_plain_test_and_not_ours():
    """Two methods are equally good, and the trials draw their test rows from the same 100."""
    rng, ours, plain = np.random.default_rng(1), [], []
    for _ in range(400):
        by_row = rng.normal(size=100)
        trials = np.array([rng.permutation(by_row)[:30].mean() for _ in range(20)])
        ours.append(across_folds([FoldDifferences(trials, 30 / 70)]).is_significant)
        plain.append(stats.ttest_1samp(trials, 0).pvalue < 0.05)
    assert np.mean(ours) < 0.08 and np.mean(plain) > 0.4


def test_the_interval_holds_the_shifts_that_wilcoxons_test_accepts():
    found = across_datasets(FIRST)
    for inside, outside in (
        (found.low + 1e-6, found.low - 1e-6),
        (found.high - 1e-6, found.high + 1e-6),
    ):
        assert (
            stats.wilcoxon(FIRST - outside).pvalue <= 0.05 < stats.wilcoxon(FIRST - inside).pvalue
        )
    above = stats.wilcoxon(FIRST, alternative="greater").statistic
    assert (found.p, found.effect) == pytest.approx(
        (stats.wilcoxon(FIRST).pvalue, 2 * above / 55 - 1)
    )
    assert across_datasets(np.array([1.0, 2, 9])).estimate == 3.5


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([0.1], "only one fold"),
        ([0, 0], "all scores are equal"),
        ([0.1, 0.1], "equal differences"),
        ([np.nan], "no scores"),
    ],
)
def test_an_absent_test_says_why(values, reason):
    found = across_folds([FoldDifferences(np.array(values, float), 0.1)])
    assert found.p == f"no test: {reason}" and not found.is_significant


def test_tied_datasets_leave_the_interval_and_the_test_in_agreement():
    found = across_datasets(np.append(np.zeros(11), -np.arange(1.0, 9)))
    assert found.p == 2**-7 and found.high < 0
