"""A study scores the very model that `grade` would give for a fold's training rows."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from commands import ordcore as command

import ordcore
from ordcore.core.errors import InputError
from ordcore.data.grades import Grades
from ordcore.models.consensus import consensus_positions
from ordcore.pipeline.training.task import Task
from ordcore.storage.dataset_file import read_dataset_file
from ordcore.studies.shared.trials import stored_trial

ORDER = ["poor", "fair", "good"]
GRADERS = ["kind", "stern"]
N_ITEMS = 90
PROBE = """
from sklearn.dummy import DummyClassifier

class Probe(DummyClassifier):
    def fit(self, X, y, comparisons, groups=None, graders=None):
        return super().fit(X, y)
"""
# For each dataset: its votes, its keys in the config, and the same as keywords of `grade`.
DATASETS = {
    "plain": ("votes.csv", {"target": "kind", "sided": True}, {"label": "kind", "sided": True}),
    "panel": (
        "votes.csv",
        {"target": GRADERS, "groups": "batch", "sided": True, "drop_rater": ["cat"]},
        {"label": GRADERS, "group": "batch", "sided": True, "drop_rater": ["cat"]},
    ),
    "ranked": ("rankings.csv", {"grades": "marks.csv"}, {"grades": "marks.csv"}),
}


def ignored(keys):
    used = [*np.atleast_1d(keys.get("target", [])), keys.get("groups")]
    return [name for name in (*GRADERS, "batch") if name not in used]


def write_simulated_files(folder):
    rng = np.random.default_rng(0)
    X, ids = rng.normal(size=(N_ITEMS, 2)).round(3), np.array([f"i{at}" for at in range(N_ITEMS)])
    quality = X @ [1.0, 0.6] + 0.3 * rng.normal(size=N_ITEMS)
    items = pd.DataFrame({"id": ids, "size": X[:, 0], "weight": X[:, 1]})
    items.loc[rng.permutation(N_ITEMS)[:12], "size"] = -999
    items["colour"] = ["rare", *rng.choice(["red", "green", ""], N_ITEMS - 1)]
    items["batch"] = [f"b{at // 6}" for at in range(N_ITEMS)]
    for name, severity in zip(GRADERS, (-0.2, 0.4), strict=True):
        felt = quality - severity + 0.3 * rng.normal(size=N_ITEMS)
        items[name] = np.where(
            np.arange(N_ITEMS) % 3, np.take(ORDER, np.digitize(felt, [-0.5, 0.5])), ""
        )
    items.to_csv(folder / "items.csv", index=False)
    marks = items.melt("id", GRADERS, "grader", "grade").query("grade != ''")
    marks.to_csv(folder / "marks.csv", index=False)
    first = rng.integers(N_ITEMS, size=700)
    second = (first + rng.integers(1, N_ITEMS, size=700)) % N_ITEMS
    lead = 2 * (quality[first] - quality[second]) + 1.5 + rng.logistic(size=700)
    answers = ["b much better", "b slightly better", "same", "a slightly better", "a much better"]
    votes = {"item_a": ids[first], "item_b": ids[second], "prompt": rng.choice(["p", "q"], 700)}
    votes["choice"] = np.take(answers, np.digitize(lead, [-3, -0.3, 0.3, 3]))
    votes["rater"] = rng.choice(["Bob", "ann", "cat"], 700)
    pd.DataFrame(votes).to_csv(folder / "votes.csv", index=False)
    # Ids that repeat from batch to batch, with votes within each.
    items = items.assign(id=[f"m{at % 6}" for at in range(N_ITEMS)], quality=quality)
    items["batch"] = items["batch"].str.upper()
    items[["id", "batch", "weight", "kind"]].to_csv(folder / "repeats.csv", index=False)
    pairs = items.merge(items, on="batch").query("quality_x > quality_y")
    pairs = pairs.rename(columns={"id_x": "winner", "id_y": "loser"})
    pairs[["batch", "winner", "loser"]].to_csv(folder / "within.csv", index=False)
    rows = [
        (number, ids[item], rank + 1)
        for number in range(60)
        for shown in [rng.permutation(N_ITEMS)[:5]]
        for rank, item in enumerate(shown[np.argsort(rng.logistic(size=5) - 2 * quality[shown])])
    ]
    pd.DataFrame(rows, columns=["ranking", "item", "rank"]).to_csv(
        folder / "rankings.csv", index=False
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("same_as_grade")
    write_simulated_files(folder)
    datasets = {
        name: {"path": "items.csv", "order": ORDER, "comparisons": votes, "ignore": ignored(keys)}
        | keys
        for name, (votes, keys, _) in DATASETS.items()
    }
    datasets["repeats"] = {"path": "repeats.csv", "comparisons": "within.csv", "groups": "batch"}
    datasets["repeats"] |= {"target": "kind", "order": ORDER}
    section = {"datasets": list(datasets), "methods": ["FUSION"], "folds": 2, "label_share": 1}
    config = {"studies": ["comparisons"], "comparisons": section, "datasets": datasets}
    (folder / "study.yaml").write_text(json.dumps(config))
    command("run", "--config", "study.yaml", "--cores", 2, cwd=folder)
    return folder


@pytest.mark.parametrize("fold", [0, 1])
@pytest.mark.parametrize("dataset", DATASETS)
def test_fusion_predicts_in_a_study_what_grade_and_predict_do(folder, tmp_path, dataset, fold):
    file, keys, keywords = DATASETS[dataset]
    results = ordcore.open_results(folder / "results")
    study = results.predictions("comparisons", dataset).query("fold == @fold and tuned_on == 'mae'")
    items = pd.read_csv(folder / "items.csv").set_index("id", drop=False)
    test = items.loc[study["item"]].drop(columns=GRADERS)
    apart = keys.get("groups", "id")
    train, votes = items[~items[apart].isin(test[apart])], pd.read_csv(folder / file)
    votes = votes[votes.filter(like="item").isin(set(train["id"])).all(axis=1)]
    if "grades" in keywords:
        marks = pd.read_csv(folder / "marks.csv")
        keywords = {"grades": marks[marks["id"].isin(train["id"])]}
    assert (train["size"] == -999).any() and (test["size"] == -999).any()
    graded = ordcore.grade(train, order=ORDER, comparisons=votes, ignore=ignored(keys), **keywords)
    assert ("Bias for the first item" in graded.summary) == ("sided" in keys)
    graded.save(tmp_path / "model")
    chances = [f"p_{grade}" for grade in ORDER]
    with pytest.warns(UserWarning, match="count as blanks"):
        shipped = ordcore.load(tmp_path / "model").predict(test).table
        reopened = results.model("comparisons", dataset, "FUSION", fold).probability_table(test)
    assert study["predicted"].tolist() == shipped["grade"].tolist()
    np.testing.assert_allclose(study[chances], shipped[chances], atol=1e-7)
    np.testing.assert_allclose(reopened, shipped[chances], atol=1e-7)


def numbered(grader):
    return f"grader {sorted(GRADERS).index(grader) + 1}"


def test_a_method_gets_rankings_and_each_graders_marks(folder):
    fusion = ordcore.open_results(folder / "results").model("comparisons", "ranked", "FUSION", 0)
    assert (
        fusion.grader_severity_[numbered("stern")] > 0 > fusion.grader_severity_[numbered("kind")]
    )
    votes = trial_of(folder, "ranked", {"estimator": "ordcore.Fusion"}).arguments["comparisons"]
    listed = pd.read_csv(folder / "rankings.csv").groupby("ranking")["item"].agg(frozenset)
    for number in set(votes.ranking):
        rows = votes.ranking == number
        named = {*votes.ids[votes.first[rows]], *votes.ids[votes.second[rows]]}
        assert any(named <= each for each in listed)
        assert votes.weight[rows] == pytest.approx(3 / (len(named) + 1))


def test_a_folds_model_takes_ids_as_the_file_spells_them_and_refuses_lookalikes(folder):
    results, items = ordcore.open_results(folder / "results"), pd.read_csv(folder / "repeats.csv")
    model = results.model("comparisons", "repeats", "FUSION", 0)
    ids = items["batch"] + " / " + items["id"]
    assert set(results.predictions("comparisons", "repeats")["item"]) <= set(ids)
    assert abs(model.predict_proba(items, ids) - model.predict_proba(items)).max() > 0.01
    with pytest.raises(InputError, match=r"'m0' is no item's, but is like 'B\d+ / m0'"):
        model.predict(items, items["id"])


def trial_of(folder, dataset, method, **changes):
    params = {
        "method": method | {"comparisons": True},
        "settings": {},
        "seed": 0,
        "dataset": dataset,
    }
    work = folder / "results/work"
    files = work / f"data/{dataset}.npz", work / f"splits/comparisons/{dataset}.npz"
    task = Task.of(params, *files, str(folder))
    task.dataset = replace(task.dataset, **changes)
    return stored_trial(task, 0, task.features(0), None)


def test_a_users_method_gets_all_that_its_fit_names(folder):
    (folder / "probe.py").write_text(PROBE)
    trial = trial_of(folder, "panel", {"estimator": "probe.py:Probe"})
    votes, items = trial.arguments["comparisons"], pd.read_csv(folder / "items.csv", index_col="id")
    assert trial.arguments.keys() == {"comparisons", "groups", "graders"} and not trial.unlabelled
    assert (
        votes.sided and set(votes.rater) == {"rater 1", "rater 2"} and len(set(votes.strength)) == 3
    )
    assert votes.groups.tolist() == items["batch"][votes.ids].tolist()
    written = pd.read_csv(folder / "votes.csv").iloc[votes.line - 2]
    assert pd.factorize(votes.cluster)[0].tolist() == pd.factorize(written["prompt"])[0].tolist()
    assert votes.ids[votes.first].tolist() == written["item_a"].tolist()
    assert set(votes.file) == {"votes.csv"}
    assert set(trial.arguments["graders"]) == set(map(numbered, GRADERS))
    assert set(trial.arguments["groups"]).isdisjoint(items["batch"].iloc[trial.rows_test])
    assert trial.X.min() > -4


def test_the_test_rows_marks_have_no_part_in_the_training_labels(folder):
    method = {"estimator": "ordcore.POM"}
    trial, marks = (
        trial_of(folder, "panel", method),
        read_dataset_file(folder / "results/work/data/panel.npz").marks,
    )
    # On the test rows the stern grader becomes the kind one, which changes both their severities.
    position = np.where(
        np.isin(marks.item, trial.rows_test),
        2 * (marks.grader == numbered("stern")),
        marks.position,
    )
    marks = marks._replace(position=position)
    grades = Grades(ORDER, consensus_positions(marks, N_ITEMS))
    changed = trial_of(folder, "panel", method, marks=marks, grades=grades)
    assert (
        changed.y.tolist() == trial.y.tolist()
        and len(trial.X) == len(marks.on(np.setdiff1d(marks.item, trial.rows_test)).item) / 2
    )
    assert changed.y_test.tolist() != trial.y_test.tolist()


def test_an_archive_holds_the_file_of_marks(folder, tmp_path):
    command("archive", "results", "--out", tmp_path / "a.zip", "--raw-data", cwd=folder)
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path)
    copy = tmp_path / "project/data/ranked/marks/marks.csv"
    assert copy.read_bytes() == (folder / "marks.csv").read_bytes()
    assert "grades: data/ranked/marks/marks.csv" in (tmp_path / "project/config.yaml").read_text()
