"""One run with groups, given partitions, downloads, and a user's sampler and tuning measure."""

import shutil

import pandas as pd
import pytest
from commands import Lab
from problems import patients
from rocrate.rocrate import ROCrate

import ordcore
from ordcore.core.errors import InputError
from ordcore.core.files import file_hash

FUNCTIONS = """
import numpy as np

def worst(true, predicted):
    return np.abs(true - predicted).max() + (true != predicted).mean()

def neighbours(X, grades, count, rng):
    return np.c_[np.arange(count), np.arange(count) + 1]
"""
# Never asked, since the mirror has the file.
URL = "http://127.0.0.1:9/patients.csv"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("protocols"), patients()
    for name in ("mirror", "lib"):
        (folder / name).mkdir()
    table.assign(id=table.index).to_csv(folder / "mirror/patients.csv", index=False)
    for number in (1, 2):
        rows = table.drop(columns="patient")[number::5]
        for side, part in (("train", rows[:30]), ("test", rows[30:])):
            part.to_csv(folder / f"{side}_p.{number}", sep=" ", header=False, index=False)
    (folder / "lib/parts.py").write_text(FUNCTIONS)
    download = {"url": URL, "sha256": file_hash(folder / "mirror/patients.csv"), "target": "grade"}
    config = {
        "studies": ["comparisons"],
        "mirror": "mirror",
        "comparisons": {
            "datasets": ["leaky", "grouped", "given"],
            "methods": ["knn"],
            "measures": ["mae", "rps"],
            "tune_on": "lib/parts.py:worst",
            "folds": 3,
            "label_share": 0.8,
            "pairs": {"sampler": "lib/parts.py:neighbours", "count": 4},
        },
        "datasets": {
            "leaky": download | {"ignore": ["patient"], "groups": "id", "folds": 5},
            "grouped": download | {"groups": "patient", "licence": "CC0-1.0"},
            "given": {"train": "train_p.{fold}", "test": "test_p.{fold}", "format": "orca"},
        },
        "methods": {
            "knn": {
                "estimator": "sklearn.neighbors.KNeighborsClassifier",
                "grid": {"n_neighbors": [1, 3]},
            }
        },
    }
    lab = Lab.new(folder, config)
    lab.output = lab.run().output
    return lab


def test_groups_end_the_leak(lab):
    errors = pd.read_csv(lab.out / "tables/table3_mae.csv", index_col=0)["knn"]
    assert errors["leaky"] < 0.1 and errors["grouped"] > 0.4
    assert "No effect: datasets.leaky.folds" in lab.output


def test_the_folds_are_the_partitions_found_and_the_tables_count_the_predictions(lab):
    results = ordcore.open_results(lab.out)
    rows = results.predictions("comparisons", "given", "knn")
    assert set(results.scores.query("dataset == 'given'")["fold"]) == {1, 2}
    last_column = pd.read_csv(lab.folder / "test_p.2", sep=" ", header=None)[5]
    assert rows.query("fold == 2")["true"].tolist() == last_column.tolist()
    assert set(rows["tuned_on"]) == {"worst"} and rows["item"].tolist() == [*range(1, 11)] * 2
    counted = pd.read_csv(lab.out / "tables/confusion.csv").query("Dataset == 'given'")
    for grade in (1, 2, 3):
        expected = [
            ((rows["true"] == true) & (rows["predicted"] == grade)).sum() for true in (1, 2, 3)
        ]
        assert counted[f"As {grade}"].tolist() == expected
    chosen = pd.read_csv(lab.out / "tables/chosen_parameters.csv", index_col=0).loc["given"]
    picks = [
        results.model("comparisons", "given", "knn", fold).estimator_.n_neighbors for fold in (1, 2)
    ]
    assert picks.count(chosen["Commonest"]) == chosen["Times chosen"]


def test_editing_the_measure_that_is_tuned_on_trains_again(lab, tmp_path):
    copy, dry_run = lab.copy_to(tmp_path), ["run", "--config", "study.yaml", "--dry-run"]
    assert "Nothing to do" in copy.call(*dry_run).stdout
    (tmp_path / "lib/parts.py").write_text(FUNCTIONS.replace(".max()", ".min()"))
    assert (
        "parts.py is not the code" in copy.call("verify", "results", "--sample", 0, status=1).stderr
    )
    assert copy.call(*dry_run).stdout.count("changed: functions.parts.py:worst") == 3


def test_a_download_of_unknown_licence_is_archived_by_url_and_hash(lab, tmp_path):
    assert URL in lab.call("archive", "results", "--out", tmp_path / "a.zip").stdout
    shutil.unpack_archive(tmp_path / "a.zip", away := tmp_path / "away")
    assert not [file for file in away.rglob("leaky*") if file.is_file() and file.suffix != ".json"]
    crate = ROCrate(away)
    assert crate.get(URL)["sha256"] == file_hash(lab.folder / "mirror/patients.csv")
    assert crate.get("work/raw/user/grouped")["license"] == "CC0-1.0"
    told = lab.call("verify", "--run-code", away, "--sample", 99).stdout
    assert "refitted 5 folds" in told and URL in told
    with pytest.raises(InputError, match="has leaky only as http"):
        ordcore.open_results(away).predictions()
    planned = lab.call("run", "--config", away / "project/config.yaml", "--dry-run").stdout
    assert "download/" not in planned and "/grouped" not in planned
