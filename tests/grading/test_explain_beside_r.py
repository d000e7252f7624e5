"""`explain` gives the figures of `clm` and `clmm`, from version 2022.11-16 of R's `ordinal`."""

import json
import re

import pytest
from clm_cases import CASES, DATA, FIGURES, QUADRATURE
from scipy import stats

import ordcore

OF_R = json.loads(FIGURES.read_text())
# Here R lets two cuts cross, which gains it a little likelihood. We keep them in order.
CUTS_CROSS = "trial cloglog nominal=arm,age", "site"


def in_terms_of_r(table, is_nominal):
    """Estimates and errors by R's names. R adds a nominal effect to the cut, so its sign turns."""
    estimates, errors = {}, {}
    for term, estimate, se in table[["term", "estimate", "se"]].itertuples(index=False):
        name, _, cut = re.sub(r"[\[\]]", "", term).partition(" at ")
        if name == "grade":
            name = f"{cut}.(Intercept)" if is_nominal else cut
        elif cut:
            name, estimate = f"{cut}.{name}", -estimate
        estimates[name], errors[name] = estimate, se
    return estimates, errors


def assert_agrees(result, theirs, options, tolerance):
    estimates, errors = in_terms_of_r(result.table, "nominal" in options)
    if name := options.get("random"):
        assert estimates.pop(f"{name} sd") == pytest.approx(theirs["sd"][""], abs=tolerance)
        del errors[f"{name} sd"]
    assert estimates == pytest.approx(theirs["estimate"], abs=tolerance)
    assert errors == pytest.approx(theirs["se"], abs=tolerance)
    assert result.log_likelihood == pytest.approx(theirs["log_likelihood"][""], abs=tolerance)


@pytest.mark.parametrize("case", CASES)
def test_estimates_errors_and_tests(case):
    (name, options), theirs = CASES[case], OF_R[case]
    result = ordcore.explain(DATA[name](), label="grade", **options)
    tolerance = 5e-3 if "random" in options else 1e-4
    assert_agrees(result, theirs, options, tolerance)
    tests = result.tests.set_index("term")
    assert tests["p"][list(theirs["p"])].to_dict() == pytest.approx(theirs["p"], abs=tolerance)
    for column, p in theirs.get("p_proportional", {}).items():
        if (case, column) == CUTS_CROSS:
            assert p < tests["p_proportional"][column] < p + 0.01
        else:
            assert tests["p_proportional"][column] == pytest.approx(p, abs=tolerance)


def test_quadrature_replaces_laplace_where_that_is_biased():
    result = ordcore.explain(DATA["pairs"](), label="grade", random="pair")
    assert_agrees(result, OF_R[QUADRATURE], {"random": "pair"}, 5e-3)
    assert "adaptive quadrature with 25 points" in result.summary


def test_one_point_gives_laplace_and_the_random_effect_has_its_likelihood_ratio():
    data = DATA["pairs"]()
    laplace = ordcore.explain(data, label="grade", random="pair", points=1)
    assert OF_R[QUADRATURE]["sd"][""] - laplace.table["estimate"].iloc[-1] > 0.05
    result = ordcore.explain(DATA["trial"](), label="grade", random="site", points=1)
    without = ordcore.explain(DATA["trial"](), label="grade", ignore="site")
    gain = OF_R["trial logit random=site"]["log_likelihood"][""] - without.log_likelihood
    assert result.tests["p"].iloc[-1] == pytest.approx(stats.chi2.sf(2 * gain, 1) / 2, rel=1e-3)
