"""Nothing of a test row reaches a fit: not its features, its grade, its votes or its future.

Each test changes all that a fold's test rows hold, and expects the very same fitted arrays.
"""

from dataclasses import replace
from importlib import import_module
from unittest.mock import patch

import numpy as np
import pytest
from problems import dataset_of, load, patients, table_of, user_dataset
from sklearn.dummy import DummyClassifier

from ordcore import Comparisons
from ordcore.data.grades import Grades
from ordcore.datasets import catalogue
from ordcore.datasets.dataset import Dataset, Series
from ordcore.features import text_measures
from ordcore.features.blocks import TEXT, Embedding, Measures
from ordcore.features.encoding import RawFeatures
from ordcore.features.words import Words
from ordcore.pipeline.config.loading import default_config
from ordcore.pipeline.training.fold_result import WHOLE
from ordcore.pipeline.training.splits import with_components
from ordcore.pipeline.training.task import Task
from ordcore.storage.dataset_file import dataset_bytes, read_dataset_file
from ordcore.studies.comparisons import split as comparisons_split
from ordcore.studies.privileged import protocol as privileged_protocol
from ordcore.studies.privileged import ranking
from ordcore.studies.privileged import split as privileged_split
from ordcore.studies.privileged.jobs import trial_design
from ordcore.studies.registry import STUDIES
from ordcore.studies.shared import draws

CONFIG = default_config()
METHODS = CONFIG["methods"]
NAMES = {"seed": 0, "dataset": "D"}


def made_up_table(groups=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 5))
    score = X[:, 1] - X[:, 3]
    first, second = rng.permuted(np.tile(np.arange(100), (400, 1)), axis=1)[:, :2].T
    outcome = np.sign(score[first] - score[second]).astype(int)
    votes = Comparisons(X, first, second, outcome)
    return dataset_of(X, np.digitize(score, [-0.7, 0.7]), groups, votes)


def with_positions(data, position):
    return replace(data, grades=Grades(data.grades.scale, position))


def with_other_rows(data, rows):
    """These rows get other features, grades and privileged values, and their votes are reversed."""
    changed, rng = np.isin(np.arange(len(data.items)), rows), np.random.default_rng(1)
    values = [each.copy() for each in data.features.values]
    for each in values:
        is_text = each.dtype == object
        each[rows] = (
            "an entirely new remark" if is_text else 1e3 * rng.normal(size=each[rows].shape)
        )
    position = data.grades.position
    other = with_positions(data, np.where(changed, (position + 1) % 3, position))
    other = replace(other, features=replace(data.features, values=values))
    if data.privileged is not None:
        values = [np.where(changed, 50.0, each) for each in data.privileged.values]
        other = replace(other, privileged=replace(data.privileged, values=values))
    if (votes := data.votes) is not None:
        sign = np.where(changed[votes.first] | changed[votes.second], -1, 1)
        other = replace(other, votes=votes.changed(outcome=sign * votes.outcome))
    return other


def assert_same_fits(study, task, other, fold=0):
    protocol = import_module(STUDIES[study].package + ".protocol")
    first, second = protocol.fit_fold(task, fold), protocol.fit_fold(other, fold)
    fitted = [name for name in first.arrays if name.startswith(("model/", "tuning"))]
    graded = [name for name in first.arrays if name.startswith("true")]
    assert fitted and not np.array_equal(first.arrays[graded[0]], second.arrays[graded[0]])
    for name in fitted:
        np.testing.assert_array_equal(first.arrays[name], second.arrays[name])
    return first


@pytest.mark.parametrize(
    ("study", "method", "settings"),
    [
        *(("comparisons", method, {}) for method in CONFIG["comparisons"]["methods"]),
        ("amount", "DMLNN-R", {"shares": [0.1]}),
        ("cost", "SVORIM-R", {"labels": [15], "comparisons": [50]}),
        ("entropy", "DMLNN-R", {"totals": [60], "label_shares": [0.5], "label_entropy": 2}),
        ("noise", "DMLNN-R", {"flipped": [0.2]}),
    ],
)
def test_studies_of_simulated_comparisons(study, method, settings):
    data = load("HO5")
    split = comparisons_split.make_split(data, CONFIG["comparisons"] | NAMES)
    settings = settings | {"scaling": "train", "inner_folds": 3}
    task = Task(data, split, METHODS[method], settings, 0, "D")
    other = with_other_rows(data, split["0/test"])
    assert_same_fits(study, task, replace(task, dataset=other))


def with_texts(data):
    words = np.random.default_rng(0).choice(["ripe", "dry", "new", "sharp", "mild"], (100, 3))
    texts = np.array([" ".join(row) for row in words], object)
    # Wider than the components that are kept, or none would be learned.
    embeddings = np.random.default_rng(2).normal(size=(100, 120)).astype(np.float32)
    measures = Measures("notes", TEXT, len(text_measures.NAMES), text_measures.VERSION)
    blocks = [*data.features.blocks, Words("notes"), Embedding("vectors"), measures]
    values = [*data.features.values, texts, embeddings, text_measures.measure_texts(texts)]
    return replace(data, features=RawFeatures(blocks, values, 100))


@pytest.mark.parametrize("group", [None, np.arange(100) // 4])
@pytest.mark.parametrize("method", ["FUSION", "SVORIM-R", "all"])
def test_real_votes_and_texts_on_partly_graded_items(method, group):
    data = with_texts(made_up_table(group))
    data = with_positions(data, np.where(np.arange(100) % 2, -1, data.grades.position))
    params = CONFIG["comparisons"] | NAMES | {"label_share": 0.8, "folds": 3}
    split = comparisons_split.make_split(data, params)
    other = with_other_rows(data, np.setdiff1d(range(100), split["0/train"]))
    entry = METHODS.get(method, METHODS["POM"] | {"all_labels": True})
    tasks = (
        Task(each, with_components(split, each.features), entry, {"inner_folds": 3}, 0, "D")
        for each in (data, other)
    )
    assert_same_fits("comparisons", *tasks)


@pytest.mark.parametrize("study", ["votes", "active"])
def test_studies_of_random_draws(study):
    data, questions = with_texts(made_up_table()), {"labels": 8, "comparisons": 30}
    split = draws.make_split(data, {"draws": 1, "held_out": 0.25} | NAMES)
    settings = {"labels": 20, "start": questions, "batch": questions, "rounds": 1, "label_cost": 1}
    tasks = (
        Task(each, with_components(split, each.features), METHODS["FUSION"], settings, 0, "D")
        for each in (data, with_other_rows(data, split["0/test"]))
    )
    assert_same_fits(study, *tasks)


@pytest.mark.parametrize("named", [False, True])
def test_privileged_tables(named):
    data, module = made_up_table(), privileged_split if named else ranking
    if named:
        data = replace(data, privileged=RawFeatures.of_numbers("ab", table_of(data)[:, 3:] + 1))
    design = {"kind": "train_rows", "window": None, "train": 70, "trials": 1}
    params = {"design": design, "inner_folds": 5, "grid": {"C": [1, 10], "sigma": [3]}} | NAMES
    split = module.make_split(data, params)
    other = with_other_rows(data, split["0/test"])
    again, method = module.make_split(other, params), METHODS["SVORIM+"] | {"grid": {"C": [1, 10]}}
    tasks = Task(data, split, method, {}, 0, "D"), Task(other, again, method, {}, 0, "D")
    result = assert_same_fits("privileged", *tasks)
    landmarks = next(array for name, array in result.arrays.items() if name.endswith("landmarks"))
    assert landmarks.shape == (70, 5 if named else 3)
    if not named:
        assert split["0/hidden"].tolist() == [1, 3]
        assert again["0/importance"].tolist() == split["0/importance"].tolist()


def test_a_method_of_the_privileged_study_gets_the_groups_and_no_missing_value_code(tmp_path):
    class Spy(DummyClassifier):
        def fit(self, X, y, groups, privileged):
            self.given_ = groups, privileged
            return super().fit(X, y)

    table = patients().assign(a=lambda table: table["a"].mask(table.index % 20 == 0, -999))
    table.to_csv(tmp_path / "t.csv", index=False)
    entry = {"path": "t.csv", "target": "grade", "groups": "patient", "privileged": ["a"]}
    data = user_dataset(tmp_path, entry)
    assert "row 2 (-999 in 'a')" in " ".join(data.notes)
    (tmp_path / "stored").write_bytes(dataset_bytes(data))
    data = read_dataset_file(tmp_path / "stored")
    design = {"kind": "train_rows", "window": None, "train": 150, "trials": 1}
    split = privileged_split.make_split(data, {"design": design, "inner_folds": 2} | NAMES)
    with patch.object(Task, "model", return_value=Spy()):
        task = Task(data, split, {"privileged": True}, {}, 0, "D")
        groups, privileged = privileged_protocol.fit_fold(task, 0).fits[WHOLE]["mae"].model.given_
    assert groups.tolist() == table["patient"][split["0/train"]].str.lower().tolist()
    assert np.isnan(privileged[:, 0]).tolist() == (split["0/train"] % 20 == 0).tolist()


def test_privileged_features_chosen_among_those_of_texts():
    data = with_texts(made_up_table())
    design = {"kind": "train_rows", "window": None, "train": 30, "trials": 1}
    params = {"design": design, "inner_folds": 2, "grid": {"C": [1], "sigma": [3]}} | NAMES
    other = with_other_rows(data, privileged_split.make_split(data, params)["0/test"])
    method = {"estimator": "ordcore.Fusion"}
    task, again = (
        Task(
            each,
            with_components(ranking.make_split(each, params), each.features),
            method,
            {},
            0,
            "D",
        )
        for each in (data, other)
    )
    assert_same_fits("privileged", task, again)
    widths = [5, task.split["0/components/0"].shape[1], 29, len(text_measures.NAMES)]
    shown = np.delete(np.repeat([-1, 0, 1, 2], widths), task.split["0/hidden"])
    assert task.model(0).blocks == shown.tolist()


def made_up_series(name, length):
    """A random walk quoted to three places, the catalogue's design for that name, and its split."""
    values = np.random.default_rng(0).normal(size=length).cumsum().round(3)
    data = Dataset.of_series(Series(values, np.arange(length) // 21), [])
    params = {"design": trial_design(catalogue.datasets()[name], {}), "inner_folds": 5} | NAMES
    return data, params, privileged_split.make_split(data, params)


@pytest.mark.parametrize(
    ("name", "length", "trials", "train", "test"),
    [
        ("soi", 1800, 7, 295, 200),
        ("laser", 10_093, 10, 500, 4874),
        ("wine_sales", 142, 10, 118, 13),
        ("ftse100", 48 * 21, 36, 247, 16),
    ],
)
def test_series_trials_have_the_papers_sizes(name, length, trials, train, test):
    _, params, split = made_up_series(name, length)
    design = params["design"]
    assert design["trials"] == trials
    assert (len(split[f"{trials - 1}/train"]), len(split[f"{trials - 1}/test"])) == (train, test)
    for at in range(trials if "rolling" in design["kind"] else 0):
        assert split[f"{at}/train"].max() + design["window"] == split[f"{at}/test"].min() - 1


def test_by_default_a_series_is_tested_only_on_what_follows_its_training():
    data, params, _ = made_up_series("births", 211)
    split = privileged_split.make_split(data, params | {"design": trial_design({"window": 5}, {})})
    tested = [split[f"{at}/test"] for at in range(5)]
    assert np.concatenate(tested).tolist() == list(range(100, 200))
    assert all(split[f"{at}/train"].max() + 5 < tested[at].min() for at in range(5))


@pytest.mark.parametrize(("name", "length"), [("soi", 1800), ("ftse100", 48 * 21)])
def test_a_rolling_trial_never_sees_its_test_period(name, length):
    data, params, split = made_up_series(name, length)
    values = data.series.values.copy()
    # Pattern i is about the step into this value.
    first_tested = split["3/test"].min() + params["design"]["window"] + 1
    values[first_tested:] = 50 * np.random.default_rng(1).normal(size=length - first_tested)
    other = replace(data, series=data.series._replace(values=values))
    again = privileged_split.make_split(other, params)
    tasks = (Task(d, s, METHODS["SVORIM+"], {}, 0, "D") for d, s in ((data, split), (other, again)))
    assert_same_fits("privileged", *tasks, fold=3)
