import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from problems import ALL_MODELS, ROOT, random_problem
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ordcore import POM, BradleyTerry, Comparisons, Fusion, Tuned, metrics

X, Y, A, B = random_problem(0, n=45, grades=3)
ORDER = ["poor", "fair", "good"]
WORDS = np.array(ORDER, dtype=object)[Y]
EXEMPT = {
    "check_classifiers_train": "its classes have no order, and it wants the likeliest class "
    "where an ordinal model predicts the median",
    "check_classifiers_classes": "its classes are words with no order",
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
    with pytest.raises(ValueError, match="not on the scale of X"):
        Pipeline(clone(pipeline).steps).fit(raw, Y, pom__comparisons=(above, below))


def raw_problem(seed, scales):
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(300, 3))
    quality, first, second = items.sum(axis=1), np.arange(150), np.arange(150, 300)
    votes = first, second, np.sign(quality[first] - quality[second])
    return items * scales, np.digitize(quality, [-1, 1]), votes


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler, RobustScaler])
@pytest.mark.parametrize("scales", [[3, 3, 3], [1, 1, 50], [1, 0.01, 1]])
def test_a_pipeline_that_scales_x_alone_is_refused(scaler, scales):
    items, y, votes = raw_problem(0, scales)
    pipeline = Pipeline([("scale", scaler()), ("pom", POM())])
    with pytest.raises(ValueError, match=r"Comparisons\(len\(X\)"):
        pipeline.fit(items[:40], y[:40], pom__comparisons=Comparisons(items, *votes))


def test_items_that_were_scaled_by_hand_or_only_differ_are_accepted():
    for seed in range(30):
        items, y, votes = raw_problem(seed, [1, 5, 50])
        X = np.exp(raw_problem(seed + 100, 1)[0][:20])
        scaler = StandardScaler().fit(X)
        scaled = Comparisons(scaler.transform(np.exp(items / [1, 5, 50])), *votes)
        assert POM().fit(scaler.transform(X), np.arange(20) % 3, comparisons=scaled).n_iter_
    assert POM().fit(items[:40] * 2 + 1, y[:40], comparisons=Comparisons(items, *votes)).n_iter_


@pytest.mark.parametrize("model", [POM(), Fusion(), Tuned(POM(), {"alpha": [1, 10]})])
def test_comparisons_that_index_x_go_through_a_pipeline(model):
    items, y, votes = raw_problem(0, [1, 5, 50])
    y = np.where(np.arange(300) < 20, y, np.nan)
    pipeline = Pipeline([("scale", PCA(2, whiten=True)), ("model", clone(model))])
    pipeline.fit(items, y, model__comparisons=Comparisons(300, *votes))
    scaled = pipeline[0].transform(items)
    by_hand = clone(model).fit(scaled, y, comparisons=Comparisons(scaled, *votes))
    np.testing.assert_allclose(
        pipeline.predict_proba(items), by_hand.predict_proba(scaled), atol=1e-6
    )
    with pytest.raises(ValueError, match="index 300 rows of X, but this X has 200"):
        pipeline.fit(items[:200], y[:200], model__comparisons=Comparisons(300, [0], [1]))


def test_the_same_ids_with_other_features_are_refused():
    items, y, votes = raw_problem(0, 1)
    compared = Comparisons(items, *votes, ids=range(300))
    with pytest.raises(ValueError, match="with the same ids"):
        Fusion().fit(items[:20] * 1.2, y[:20], comparisons=compared, ids=range(20))


@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc_ovr", metrics.scorer("rps")])
@pytest.mark.parametrize(
    "wrap", [lambda m: m, lambda m: Tuned(m, {"lam": [1, 2]}), lambda m: Pipeline([("m", m)])]
)
def test_a_scorer_gives_for_words_what_it_gives_for_numbers(scoring, wrap):
    folds = [(np.arange(30), np.arange(15, 45))]
    by_word, by_number = (
        cross_val_score(
            wrap(POM(order=order)), X, y, scoring=scoring, cv=folds, error_score="raise"
        )
        for order, y in ((ORDER, WORDS), (None, Y))
    )
    assert by_word == pytest.approx(by_number)


@pytest.mark.parametrize("measure", [metrics.rps, metrics.log_loss])
def test_a_measure_obeys_labelled_columns_and_refuses_ambiguous_ones(measure):
    model = POM(order=ORDER).fit(X, WORDS)
    table, expected = model.probability_table(X), measure(Y, POM().fit(X, Y).predict_proba(X))
    for named in (table, table[ORDER[::-1]], table[sorted(ORDER)].add_prefix("p_")):
        assert measure(WORDS, named, ORDER) == pytest.approx(expected)
    assert measure(Y, table.set_axis([0, 1, 2], axis=1)[[2, 0, 1]]) == pytest.approx(expected)
    assert measure(Y, pd.DataFrame(table.to_numpy()).iloc[:, ::-1]) == pytest.approx(expected)
    for bare in (table.to_numpy(), pd.DataFrame(table.to_numpy())):
        with pytest.raises(ValueError, match="probability_table"):
            measure(WORDS, bare, ORDER)
    with pytest.raises(ValueError, match="no column for 'good'"):
        measure(WORDS, table.rename(columns={"good": "great"}), ORDER)


@pytest.mark.parametrize("name", ["mae", "qwk", "c_index", "rps"])
def test_a_measure_that_needs_the_order_of_words_refuses_to_guess_it(name):
    model = LogisticRegression().fit(X, WORDS)
    table = pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    with pytest.raises(ValueError, match="their order is not known"):
        getattr(metrics, name)(WORDS, table if name == "rps" else model.predict(X))
    with pytest.raises(ValueError, match="their order is not known"):
        metrics.scorer(name)(model, X, WORDS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["mze", "min_sensitivity", "log_loss"])
def test_a_measure_that_needs_no_order_takes_words(name):
    model, measure = LogisticRegression().fit(X, WORDS), getattr(metrics, name)
    table = pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    found = table if name == "log_loss" else model.predict(X)
    assert measure(WORDS, found) == pytest.approx(measure(WORDS, found, ORDER))
    assert abs(metrics.scorer(name)(model, X, WORDS)) == pytest.approx(measure(WORDS, found))


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize(
    "model", [POM(), Fusion(order=ORDER), Tuned(POM(), {"lam": [1]}), Pipeline([("m", POM())])]
)
def test_grades_that_cross_val_predict_would_recode_are_refused(model, n_jobs):
    y = pd.Series(pd.Categorical(WORDS, ORDER, ordered=True))
    with pytest.raises(ValueError, match="alphabetical order: fair, good, poor"):
        cross_val_predict(model, X, y, method="predict_proba", n_jobs=n_jobs)


def test_cross_val_predict_takes_words_for_grades_and_positions_for_probabilities():
    y, folds = pd.Series(pd.Categorical(WORDS, ORDER, ordered=True)), KFold(3)
    chances = cross_val_predict(POM(), X, y.cat.codes, method="predict_proba", cv=folds)
    medians = np.array(ORDER)[(chances.cumsum(axis=1) < 0.5).sum(axis=1)]
    assert cross_val_predict(POM(), X, y, cv=folds).tolist() == medians.tolist()
