import numpy as np
import pytest

from ordcore.evaluation import significance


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
