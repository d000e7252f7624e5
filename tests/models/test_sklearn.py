import subprocess
import sys

import numpy as np
import pytest
import sklearn
from problems import ALL_MODELS, ROOT, random_problem
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ordcore import POM, BradleyTerry, Tuned

X, Y, A, B = random_problem(0, n=45, grades=3)
ORDER = ["poor", "fair", "good"]
WORDS = np.array(ORDER, dtype=object)[Y]
EXEMPT = {
    "check_classifiers_train": "its classes have no order, and it wants the likeliest class "
    "where an ordinal model predicts the median",
    "check_supervised_y_no_nan": "a NaN in y is an unlabelled row",
    "check_sample_weight_equivalence_on_dense_data": "a repeated row can fall in two held-out "
    "folds, or be its twin's neighbour, and a weighted row cannot",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [model() for model in [*ALL_MODELS, BradleyTerry]] + [Tuned(POM(), {"lam": [1, 10]})],
    ids=repr,
)
def test_check_estimator(model):
    results = check_estimator(model, expected_failed_checks=EXEMPT, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40 and not failed


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, ordcore; print({'numba', 'sklearn', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_a_pipeline_scales_the_tuple_form():
    raw, above, below = (100 * each + 7 for each in (X, A, B))
    scaler = StandardScaler().fit(raw)
    expected = POM(alpha=30).fit(
        scaler.transform(raw), Y, comparisons=(scaler.transform(above), scaler.transform(below))
    )
    with sklearn.config_context(enable_metadata_routing=True):
        steps = [
            ("scale", StandardScaler()),
            ("pom", POM(alpha=30).set_fit_request(comparisons=True)),
        ]
        pipeline = Pipeline(steps, transform_input=["comparisons"]).fit(
            raw, Y, comparisons=(above, below)
        )
    np.testing.assert_allclose(pipeline[-1].coef_, expected.coef_)
    with pytest.warns(UserWarning, match="transform_input"):
        Pipeline(clone(pipeline).steps).fit(raw, Y, pom__comparisons=(above, below))
