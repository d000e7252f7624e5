"""Results folders that a release wrote still pass `trace` and `verify`."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from commands import ordcore
from problems import ROOT

from ordcore import open_results
from ordcore.pipeline.fold_result import FoldResult
from ordcore.pipeline.provenance.earlier_models import (
    earlier_models,
    repeats_predictions,
    was_revised_since,
)
from ordcore.pipeline.provenance.records import read_provenance
from ordcore.pipeline.provenance.refits import recorded_task, refit
from ordcore.studies.registry import STUDIES


def unpacked(sample, folder):
    shutil.unpack_archive(ROOT / f"tests/samples/{sample}.zip", folder)
    return folder


@pytest.mark.parametrize(
    ("sample", "raw"), [("results-1", "own"), ("results-2", "user"), ("results-2-pictures", "user")]
)
def test_a_small_folder_of_each_format(tmp_path, sample, raw):
    unpacked(sample, tmp_path)
    told = ordcore("verify", ".", cwd=tmp_path).output
    assert "refitted 4 folds" in told and "revised" not in told
    assert f"download/{raw}/sample" in ordcore("trace", "tables/table3_mae.md", cwd=tmp_path).output


def test_every_fold_of_every_study_of_format_1_refits(tmp_path):
    unpacked("results-1-every-study", tmp_path)
    told = ordcore("verify", "results", "--sample", 99, cwd=tmp_path).stdout
    studies = {line.split("/")[2] for line in told.splitlines() if "refitted work" in line}
    assert "refitted 28 folds" in told and len(studies) == 8
    assert "so the models it stored were checked instead" in told
    assert set(re.findall(r"([^/]+)/[^/]+npz\n +Its method was revised", told)) == {"FUSION"}
    found = json.loads(ordcore("trace", "results/tables/votes.csv", "--json", cwd=tmp_path).stdout)
    steps = {step["step"]: step["params"] for step in found["steps"]}
    assert steps["standardize/simulated"]["loader"] == "votes"
    assert steps["train/votes/simulated/LDLOR-R/0"]["study"] == "votes"


def test_every_study_of_format_1_gives_its_predictions_and_models(tmp_path):
    results = open_results(unpacked("results-1-every-study", tmp_path) / "results")
    rows, scores = results.predictions().query("tuned_on == 'mae'"), results.scores
    keys = [name for name in scores if name not in ("measure", "value")]
    assert set(keys) <= set(rows) and rows["study"].nunique() == 8
    wrong = (rows["true"] != rows["predicted"]).groupby([rows[key] for key in keys], dropna=False)
    assert wrong.ngroups == (scores["measure"] == "mae").sum()
    items = pd.read_csv(tmp_path / "simulated_items.csv").set_index("item")
    voted = rows.query("study == 'votes'")
    assert voted["true"].tolist() == items["target"][voted["item"]].tolist()
    voted = voted.query("fold == 0 and items == 'new' and n_comparisons > 0")
    model = results.model(
        "votes", "simulated", "LDLOR-R", 0, n_comparisons=voted["n_comparisons"].max()
    )
    assert model.predict(items.loc[voted["item"]]).tolist() == voted["predicted"].tolist()


def test_a_revised_method_is_verified_and_given_by_the_models_that_its_folds_stored(tmp_path):
    folder = unpacked("results-1-every-study", tmp_path) / "results"
    results = open_results(folder)
    rows = results.predictions("comparisons", "table", "FUSION").query(
        "fold == 0 and tuned_on == 'mae'"
    )
    items = pd.read_csv(tmp_path / "simulated_items.csv").set_index("item").loc[rows["item"]]
    model = results.model("comparisons", "table", "FUSION", 0)
    np.testing.assert_allclose(model.predict_proba(items), rows.filter(like="p_"), atol=1e-6)


def test_every_stored_model_of_format_1_repeats_its_predictions(tmp_path):
    folder, seen = unpacked("results-1-every-study", tmp_path) / "results", set()
    for job, record in read_provenance(folder).items():
        for file, entry in list(record["folds"].items())[:1]:
            task, stored = recorded_task(folder, job, record), FoldResult.read(folder / file)
            again = refit(task, record, entry["fold"], STUDIES)
            for (point, aim), model in earlier_models(task, entry["fold"], stored, again).items():
                assert repeats_predictions(stored, again, point, aim, model), job
                stored.arrays_at(point)[f"predicted/{aim}"][0] += 1
                assert not repeats_predictions(stored, again, point, aim, model), job
                seen.add(job.split("/")[1])
    assert len(seen) == 8
    for method in ("SVORIM", "SVORIM+"):
        assert open_results(folder).model("privileged", "series", method, 0).params_


def test_only_an_earlier_revision_excuses_a_refit_that_differs(tmp_path, finished):
    folder = unpacked("results-1-every-study", tmp_path) / "results"
    for out, job, expected in (
        (folder, "train/comparisons/table/FUSION/0", True),
        (finished.out, "train/comparisons/BS/POM/0", False),
    ):
        record = read_provenance(out)[job]
        assert was_revised_since(record, recorded_task(out, job, record), 0) == expected


def test_a_folder_of_format_1_is_compared_and_archived(tmp_path):
    unpacked("results-1", tmp_path / "old"), unpacked("results-2", tmp_path / "new")
    told = ordcore("diff", "old", "new", cwd=tmp_path).stdout
    assert "Data: the same" in told and "Scores: all 16 are the same" in told
    unpacked("results-1-every-study", tmp_path / "every")
    ordcore("archive", "every/results", "--out", "a.zip", cwd=tmp_path)
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "a")
    assert "refitted 28 folds" in ordcore("verify", "a", "--sample", 99, cwd=tmp_path).stdout
    ordcore("run", "--config", "a/project/config.yaml", "--dry-run", cwd=tmp_path)


def test_an_archive_of_format_1(tmp_path):
    told = ordcore("verify", ".", cwd=unpacked("archive-1", tmp_path)).stdout
    assert "refitted 4 folds" in told and "project/code" in told


def test_an_unfinished_folder_of_format_1_is_traced_and_refitted_from_its_records(tmp_path):
    (unpacked("results-1", tmp_path) / "provenance.json").unlink()
    assert "download/own/sample" in ordcore("trace", "scores.csv", cwd=tmp_path).output
    done = ordcore("verify", ".", cwd=tmp_path, status=1)
    assert "refitted 4 folds" in done.stdout and "refit" not in done.stderr


def test_a_dry_run_leaves_a_folder_of_format_1_whole(tmp_path):
    unpacked("results-1-every-study", tmp_path)
    told = ordcore("run", "--config", "study.yaml", "--", "--dry-run", cwd=tmp_path).output
    assert "rule train:" in told
    assert "Everything matches" in ordcore("verify", "results", "--sample", 0, cwd=tmp_path).output


@pytest.mark.parametrize("command", ["run --out .", "verify .", "trace scores.csv"])
def test_a_later_format_is_refused(tmp_path, command):
    file = unpacked("results-2", tmp_path) / "provenance.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))
    assert "Upgrade ordcore" in ordcore(*command.split(), cwd=tmp_path, status=2).output
