"""Results folders and archives that a release wrote still open whole."""

import json
import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ordcore
from encoders import TEXT, encoder_or_skip
from problems import ROOT

from ordcore import open_results
from ordcore.core.errors import InputError
from ordcore.pipeline.fits.log_files import Log, decoded
from ordcore.pipeline.provenance.records import read_provenance
from ordcore.pipeline.provenance.refits import (
    earlier_models,
    recorded_task,
    refit,
    repeats_predictions,
    was_revised_since,
)
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.storage.earlier.results import raw_file_name, upgrade_record
from ordcore.studies.registry import STUDIES

EVERY_1, EVERY_2 = "results-1-every-study", "results-2-every-study"
FOLDERS = ["results-1", "results-2", "results-2-pictures", "results-2-encoder", "results-3"]
SMALL = [*FOLDERS, "archive-1", "archive-2"]
SCALES = ["poor", "fair", "good"], ["large fall", "fall", "rise", "large rise"], range(4)
POSITIONS = {grade: at for scale in SCALES for at, grade in enumerate(scale)}


def unpacked(sample, folder):
    shutil.unpack_archive(ROOT / f"tests/samples/{sample}.zip", folder)
    return folder


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A sample's results folder, unpacked once. A test that changes one unpacks its own."""

    @cache
    def results(sample):
        if sample.endswith("encoder"):
            encoder_or_skip(TEXT)
        folder = tmp_path_factory.mktemp(sample)
        if sample in (EVERY_1, EVERY_2):
            return unpacked(sample, folder) / "results"
        shutil.copytree(ROOT / "tests/samples/pictures", folder / "pictures")  # As at the run.
        return unpacked(sample, folder / "results")

    return results


def read_items(file):
    """As text, so that 007 is found as it is written. Items without an id count from 1."""
    table = pd.read_csv(file, dtype={"id": str, "item": str})
    ids = table.get("id", table.get("item", table.index + 1))
    return table.set_axis(list(map(str, ids)))


def by_model(rows):
    """The predictions of each fitted model, under the keywords that choose it."""
    values = {"item", "true", "predicted", *rows.filter(regex="^p_")}
    keys = [name for name in rows if name not in values]
    for key, each in rows.groupby(keys, dropna=False):
        yield {name: at for name, at in zip(keys, key, strict=True) if pd.notna(at)}, each


def assert_repeats(model, rows, items, **ids):
    assert model.predict(items, **ids).tolist() == rows["predicted"].tolist()
    stored = rows.filter(regex="^p_").dropna(axis=1)
    if stored.size:
        stored = stored[[f"p_{grade}" for grade in model.classes_]]
        # Fusion's rounding, and an encoder's, differ from one processor to another.
        np.testing.assert_allclose(model.predict_proba(items, **ids), stored, atol=1e-3)


@pytest.mark.parametrize("sample", FOLDERS)
def test_a_small_folder_of_each_format(cli, released, sample):
    folder, raw = released(sample), "own" if sample == "results-1" else "user"
    told = cli(f"verify {folder}")
    assert f"refitted {2 if sample.endswith('encoder') else 4} folds" in told.out
    assert "revised" not in told.out + told.err
    assert f"download/{raw}/sample" in cli(f"trace {folder}/tables/table3_mae.md").out


@pytest.mark.parametrize("sample", ["archive-1", "archive-2"])
def test_an_archive_of_each_format(cli, released, sample):
    told = cli(f"verify {released(sample)} --run-code").out
    assert "refitted 4 folds" in told and "project/code" in told
    assert "download/user/sample" in cli(f"trace {released(sample)}/scores.csv").out
    assert "has finished" in cli(f"status {released(sample)}").out


def test_the_fit_cache_is_read_up_to_a_line_that_was_cut_short(released, tmp_path):
    file = min(released("results-3").glob("work/cache/*/*.fits"))
    whole, copy = Log.read(file), tmp_path / file.name
    assert decoded(next(iter(whole.answers.values()))["arrays"])["predicted"].max() <= 2
    copy.write_bytes(file.read_bytes()[:-20])
    assert list(Log.read(copy).answers) == list(whole.answers)[:-1]
    copy.write_bytes(file.read_bytes().replace(b"numpy", b"nompy", 1))
    assert Log.read(copy) is None


@pytest.mark.parametrize("sample", [*SMALL, EVERY_1, EVERY_2])
def test_the_scores_follow_from_the_predictions(released, sample):
    results = open_results(released(sample))
    scores = results.scores.query("measure == 'mae'")
    rows = results.predictions().query("tuned_on == 'mae'")
    true, predicted = (rows[name].map(POSITIONS) for name in ("true", "predicted"))
    keys = [name for name in scores if name not in ("measure", "value")]
    found = rows.assign(mae=abs(true - predicted)).groupby(keys, dropna=False)["mae"].mean()
    both = scores.merge(found.reset_index(), on=keys, how="outer", validate="1:1")
    np.testing.assert_allclose(both["mae"].astype(float), both["value"], atol=1e-6, equal_nan=False)


@pytest.mark.parametrize("sample", SMALL)
def test_the_models_of_a_small_folder_repeat_its_predictions(released, monkeypatch, sample):
    results = open_results(released(sample))
    if sample.endswith(("pictures", "encoder")):
        monkeypatch.chdir(released(sample).parent / "pictures")
        items = read_items("items.csv")
    else:
        [file] = released(sample).glob("work/raw/*/sample")
        items = read_items(file)
    for which, rows in by_model(results.predictions().query("fold == 0 and tuned_on == 'mae'")):
        assert_repeats(results.model(**which), rows, items.loc[rows["item"].astype(str)])


def test_every_fold_of_every_study_of_format_2_refits(cli, released):
    told = cli(f"verify {released(EVERY_2)} --sample 99 --run-code")
    studies = {line.split("/")[2] for line in told.out.splitlines() if "refitted work" in line}
    assert "refitted 37 folds" in told.out and len(studies) == 8
    assert "Everything matches" in told.out
    revised = re.findall(r"/([\w-]+)/[\w-]+\.npz\n +Its method was revised", told.out)
    assert set(revised) == {"FUSION"}
    found = json.loads(cli(f"trace {released(EVERY_2)}/scores.csv --json").out)
    steps = {step["step"] for step in found["steps"]}
    assert {step.split("/")[1] for step in steps if step.startswith("train/")} == studies
    assert {"standardize/voted", "standardize/given", "standardize/series"} <= steps


def original_rows(folder, which, items):
    if which["dataset"] == "series":
        # An item is the row whose step is predicted, from the two steps before it.
        steps = read_items(folder / "series.csv")["level"].diff()
        return np.array([steps[[str(item - 2), str(item - 1)]] for item in map(int, items)])
    files = {"voted": "items.csv", "given": f"test_{which['fold']}.csv"}
    table = read_items(folder / files.get(which["dataset"], "simulated_items.csv"))
    return table.loc[items.astype(str)]


@pytest.mark.parametrize(
    "study", ["comparisons", "privileged", "amount", "cost", "entropy", "noise", "active", "votes"]
)
def test_the_models_of_every_study_of_format_2_repeat_their_predictions(released, study):
    results, n_models = open_results(released(EVERY_2)), 0
    for which, rows in by_model(results.predictions(study).query("tuned_on == 'mae'")):
        items = original_rows(released(EVERY_2).parent, which, rows["item"])
        ids = {"ids": rows["item"].tolist()} if which.get("items") == "compared" else {}
        try:
            model = results.model(**which)
        except InputError as error:
            # These two studies stored only some of a fold's models, and Fusion has changed since.
            assert study in ("active", "votes") and "FUSION has been revised" in str(error)
        else:
            assert_repeats(model, rows, items, **ids)
            n_models += 1
    assert n_models


@pytest.mark.parametrize("method", ["FUSION", "BT"])
def test_a_model_of_format_2_knows_the_items_of_its_real_votes_by_their_ids(released, method):
    results, items = (
        open_results(released(EVERY_2)),
        read_items(released(EVERY_2).parent / "items.csv"),
    )
    model = results.model("comparisons", "voted", method, 0)
    tested = items["id"].isin(
        results.predictions("comparisons", "voted").query("fold == 0")["item"]
    )
    moved = abs(model.predict_proba(items, items["id"]) - model.predict_proba(items)).max(axis=1)
    assert moved[tested].max() < 1e-9 and np.median(moved[~tested]) > 1e-3


def test_a_folder_of_format_2_is_compared_and_archived(cli, released):
    cli(f"archive {released(EVERY_2)} --out a.zip")
    shutil.unpack_archive("a.zip", "a")
    assert "refitted 37 folds" in cli("verify a --sample 99 --run-code").out
    told = cli(f"diff {released(EVERY_2)} a").out
    before, after = open_results(released(EVERY_2)), open_results("a")
    assert "Data: the same" in told and f"Scores: all {len(before.scores)} are the same" in told
    pd.testing.assert_frame_equal(after.predictions(), before.predictions())
    assert (
        "train/votes/simulated" in cli("run --config a/project/config.yaml --out b --dry-run").out
    )


@pytest.mark.parametrize("sample", ["results-2", "results-2-pictures", "results-2-encoder"])
def test_a_small_folder_of_format_2_is_archived(cli, released, sample):
    cli(f"archive {released(sample)} --out a.zip")
    shutil.unpack_archive("a.zip", "a")
    assert "Everything matches" in cli("verify a --sample 1 --run-code").out


def test_every_fold_of_every_study_of_format_1_refits(cli, released):
    told = cli(f"verify {released(EVERY_1)} --sample 99 --run-code").out
    studies = {line.split("/")[2] for line in told.splitlines() if "refitted work" in line}
    assert "refitted 28 folds" in told and len(studies) == 8
    assert "so the models it stored were checked instead" in told
    assert set(re.findall(r"([^/]+)/[^/]+npz\n +Its method was revised", told)) == {"FUSION"}
    found = json.loads(cli(f"trace {released(EVERY_1)}/tables/votes.csv --json").out)
    steps = {step["step"]: step["params"] for step in found["steps"]}
    assert steps["standardize/simulated"]["loader"] == "votes"
    assert steps["train/votes/simulated/LDLOR-R/0"]["study"] == "votes"


def test_every_study_of_format_1_gives_its_predictions_and_models(released):
    results = open_results(released(EVERY_1))
    rows, scores = results.predictions().query("tuned_on == 'mae'"), results.scores
    keys = [name for name in scores if name not in ("measure", "value")]
    assert set(keys) <= set(rows) and rows["study"].nunique() == 8
    wrong = (rows["true"] != rows["predicted"]).groupby([rows[key] for key in keys], dropna=False)
    assert wrong.ngroups == (scores["measure"] == "mae").sum()
    items = pd.read_csv(released(EVERY_1).parent / "simulated_items.csv").set_index("item")
    voted = rows.query("study == 'votes'")
    assert voted["true"].tolist() == items["target"][voted["item"]].tolist()
    voted = voted.query("fold == 0 and items == 'new' and n_comparisons > 0")
    model = results.model(
        "votes", "simulated", "LDLOR-R", 0, n_comparisons=voted["n_comparisons"].max()
    )
    assert model.predict(items.loc[voted["item"]]).tolist() == voted["predicted"].tolist()


def test_a_revised_method_is_verified_and_given_by_the_models_that_its_folds_stored(released):
    results = open_results(released(EVERY_1))
    rows = results.predictions("comparisons", "table", "FUSION").query(
        "fold == 0 and tuned_on == 'mae'"
    )
    items = pd.read_csv(released(EVERY_1).parent / "simulated_items.csv").set_index("item")
    model = results.model("comparisons", "table", "FUSION", 0)
    found = model.predict_proba(items.loc[rows["item"]])
    np.testing.assert_allclose(found, rows.filter(like="p_"), atol=1e-6)


def test_every_stored_model_of_format_1_repeats_its_predictions(released):
    folder, seen = released(EVERY_1), set()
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


def test_only_an_earlier_revision_excuses_a_refit_that_differs(released, finished):
    for out, job, expected in (
        (released(EVERY_1), "train/comparisons/table/FUSION/0", True),
        (finished.out, "train/comparisons/BS/POM/0", False),
    ):
        record = read_provenance(out)[job]
        assert was_revised_since(record, recorded_task(out, job, record), 0) == expected


def test_a_folder_of_format_1_is_compared_and_archived(cli, released):
    told = cli(f"diff {released('results-1')} {released('results-2')}").out
    assert "Data: the same" in told and "Scores: all 16 are the same" in told
    cli(f"archive {released(EVERY_1)} --out a.zip")
    shutil.unpack_archive("a.zip", "a")
    assert "refitted 28 folds" in cli("verify a --sample 99 --run-code").out
    cli("run --config a/project/config.yaml --dry-run")


@pytest.mark.parametrize("version", [1, 2])
def test_only_format_1_has_its_folder_of_users_files_renamed(version):
    names = [raw_file_name(f"download/{x}", {"format": version}) for x in ("own/a", "user/town/a")]
    assert names == ["user/a" if version == 1 else "own/a", "user/town/a"]


@pytest.mark.parametrize(
    "written", ["ordcore.models.pom.POM", "ordcore.models.fusion.estimator:POM"]
)
def test_an_estimator_that_was_named_by_its_module_is_found_after_the_move(written):
    params = {"method": {"estimator": written}, "settings": {}}
    record = upgrade_record("train/a", {"format": 2, "params": params, "folds": {}})
    assert record["params"]["method"]["estimator"] == "ordcore.POM"


def test_an_unfinished_folder_of_format_1_is_traced_and_refitted_from_its_records(cli):
    (unpacked("results-1", Path("old")) / "provenance.json").unlink()
    assert "download/own/sample" in cli("trace old/scores.csv").out
    done = cli("verify old", 1)
    assert "refitted 4 folds" in done.out and "refit" not in done.err


def test_a_dry_run_leaves_a_folder_of_format_1_whole(cli):
    folder = unpacked(EVERY_1, Path("old"))
    # In a process of its own, since Snakemake prints this.
    told = ordcore("run", "--config", "study.yaml", "--", "--dry-run", cwd=folder).output
    assert "rule train:" in told
    assert "The hashes match" in cli("verify old/results --sample 0").out


@pytest.mark.parametrize("command", ["run --out old", "verify old", "trace old/scores.csv"])
def test_a_later_format_is_refused(cli, command):
    file = unpacked("results-2", Path("old")) / "provenance.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))
    assert "Upgrade ordcore" in cli(command, 2).err
