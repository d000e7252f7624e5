"""Texts and pictures in a study: what is planned, what reruns, and what the results can do."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import Lab
from encoders import PICTURE, TEXT, encoder_or_skip
from PIL import Image
from problems import user_dataset

from ordcore import open_results
from ordcore.core.errors import InputError
from ordcore.datasets.picture_files import find_pictures
from ordcore.datasets.sources import Content, find_dataset
from ordcore.datasets.user_partitions import load as load_partitions
from ordcore.features.blocks import Encoded
from ordcore.features.encoders import source
from ordcore.pipeline.config.loading import load_config, merged
from ordcore.pipeline.provenance.archive import write_archive
from ordcore.pipeline.provenance.trace import trace
from ordcore.pipeline.provenance.verify import verify
from ordcore.pipeline.run import Request, Run
from ordcore.storage.dataset_file import read_dataset_file
from ordcore.studies.registry import STUDIES

MINE = {"path": "data/items.csv", "target": "grade", "text": ["notes"], "images": "photo"}
STUDY = {
    "studies": ["comparisons"],
    "comparisons": {
        "datasets": ["mine"],
        "methods": ["FUSION"],
        "folds": 2,
        "label_share": 0.5,
        "measures": ["mae"],
    },
    "datasets": {"mine": MINE},
}
WORDS = ["awful", "dull", "decent", "good", "superb", "perfect"]


def write_items(folder):
    """A worse item has a worse word and a noisier picture."""
    rng, grades = np.random.default_rng(0), np.arange(36) % 3
    (folder / "photos").mkdir(parents=True)
    for at, grade in enumerate(grades):
        pixels = 128 + rng.normal(size=(24, 24, 3)) * (40, 15, 3)[grade]
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"photos/{at}.png")
    notes = [f"A {WORDS[2 * g + at % 2]} film, seen {at} times." for at, g in enumerate(grades)]
    photos = [f"photos/{at}.png" for at in range(len(grades))]
    items = pd.DataFrame({"notes": notes, "photo": photos, "grade": grades})
    items.to_csv(folder / "items.csv", index=False)


def planned(folder, file="study.yaml", **changes):
    """The run that would start, with these changes to its config."""
    config = merged(json.loads((folder / file).read_text()), changes)
    (folder / "changed.yaml").write_text(json.dumps(config))
    config = load_config(STUDIES, None, [folder / "changed.yaml"])
    return Run(Request(folder / "results", config, STUDIES))


def slow_steps(run):
    return {job for job in run.stale.reasons if job.startswith(("fetch_encoder/", "encode/"))}


@pytest.fixture
def project(tmp_path):
    write_items(tmp_path / "data")
    (tmp_path / "study.yaml").write_text(json.dumps(STUDY))
    return tmp_path


@pytest.fixture
def with_extra(monkeypatch):
    """Planning only asks whether the packages are there."""
    monkeypatch.setattr(source, "PACKAGES", ())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"encoder": "a/b", "text": None}, "has `encoder`, but no `text` column"),
        ({"image_encoder": "a/b", "images": None}, "no `images` column"),
        ({"encoder": "./absent"}, "absent, but there is no such folder"),
        ({"encoder": "data"}, "has no model.safetensors"),
        ({"encoder": ["a/b"]}, "is not a model's name"),
        ({"images": "foto"}, "'foto'"),
        ({"images": "notes"}, "row 2: the picture 'A awful film"),
        ({"like": "BS"}, "or `like`"),
        ({"like": "BS", "path": None}, "takes only `encoder` and `image_encoder`"),
        ({"path": None, "url": "https://a.invalid/b", "sha256": "a" * 64}, "needs `path`"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(project, entry, message):
    with pytest.raises(InputError, match=message):
        planned(project, datasets={"mine": entry})


def test_without_the_extra_only_an_encoder_is_refused(project, monkeypatch):
    monkeypatch.setattr(source, "PACKAGES", ("not_installed",))
    assert slow_steps(planned(project)) == {"encode/mine"}
    with pytest.raises(InputError, match=r"ordcore\[encoders\]"):
        planned(project, datasets={"mine": {"encoder": "a/b"}})


def test_a_built_in_dataset_is_planned_with_and_without_an_encoder(project, with_extra):
    datasets = {"mine": None, "read": {"like": "CEFR-SP", "encoder": "a/b@v2"}}
    run = planned(project, datasets=datasets, comparisons={"datasets": ["CEFR-SP", "read"]})
    assert slow_steps(run) == {"fetch_encoder/a--b@v2", "encode/read"}
    splits = [run.recipes[f"split/comparisons/{name}"] for name in ("CEFR-SP", "read")]
    assert splits[0].params == splits[1].params
    for job in (
        "split/comparisons/CEFR-SP",
        "split/comparisons/read",
        "train/comparisons/read/FUSION/0",
    ):
        assert not [file for file in run.recipes[job].code.hashes if "/encoders/" in file]
    datasets["read"]["like"] = "BS"
    with pytest.raises(InputError, match="no `text` column"):
        planned(project, datasets=datasets, comparisons={"datasets": ["read"]})


def test_a_config_keeps_its_own_dataset_called_cefr_sp(project):
    section = {"datasets": ["CEFR-SP"]}
    run = planned(project, datasets={"CEFR-SP": MINE}, comparisons=section)
    assert run.plan.raw_files == {"CEFR-SP": ["user/CEFR-SP"]}
    for part in ("items", "pairs"):
        (project / f"CEFR-SP_{part}.csv").touch()
    votes = section | {"folder": "."}
    assert "votes/" in planned(project, studies=["votes"], votes=votes).plan.raw_files["CEFR-SP"][0]
    with pytest.raises(InputError, match="Two different datasets are called CEFR-SP"):
        planned(project, studies=["comparisons", "votes"], comparisons=section, votes=votes)


def test_the_votes_study_finds_a_models_folder_from_the_config(project, with_extra):
    shutil.copy(project / "data/items.csv", project / "data/v_items.csv")
    (project / "data/v_pairs.csv").touch()
    (project / "model").mkdir()
    columns = {"v": {"target": "grade", "images": ["photo"], "image_encoder": "model"}}
    votes = {"folder": "data", "datasets": ["v"], "columns": columns}
    recipes = []
    for weights in "ab":
        (project / "model/model.safetensors").write_text(weights)
        recipes.append(planned(project, studies=["votes"], votes=votes).recipes["encode/v"])
    assert list(recipes[0].locations.encoder_folders.values()) == [str(project / "model")]
    assert recipes[0].digest != recipes[1].digest


def test_each_partitions_pictures_are_those_beside_its_own_file(tmp_path):
    for side in ("train3", "test3", "train10", "test10"):
        write_items(tmp_path / side)
    entry = {side: str(tmp_path / f"{side}{{fold}}/items.csv") for side in ("train", "test")}
    entry |= {"target": "grade", "ignore": ["notes"], "images": "photo"}
    found = find_dataset({"datasets": {"given": entry}}, "given")
    tables = found.files[0].paths
    beside = [str(table.parent) for table in tables]
    dataset = load_partitions(found.entry, tables, Content({}, beside))
    assert "a training row: 36." in dataset.warnings[0]
    pictures = find_pictures(found.entry, tables, beside)
    folders = [each["photos/0.png"].path.parts[-3] for each in pictures]
    assert folders == ["train3", "test3", "train10", "test10"]
    Image.new("RGB", (24, 24)).save(tmp_path / "train10/photos/5.png")
    [now] = load_partitions(found.entry, tables, Content({}, beside)).features.values
    assert np.flatnonzero((now != dataset.features.values[0]).any(axis=1)).tolist() == [2 * 36 + 5]


def test_rows_that_share_a_picture_are_refused_unless_they_share_a_group(project):
    shutil.copy(project / "data/photos/0.png", project / "data/photos/1.png")
    items = pd.read_csv(project / "data/items.csv")[["photo", "grade"]]
    items.assign(pair=items.index // 2).to_csv(project / "data/items.csv", index=False)
    entry = MINE | {"text": []}
    with pytest.raises(InputError, match="2 rows share their picture"):
        user_dataset(project, entry)
    assert not user_dataset(project, entry | {"groups": "pair"}).warnings


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """A finished run on texts and pictures, with no encoder."""
    lab = Lab.new(tmp_path_factory.mktemp("measured"), STUDY)
    write_items(lab.folder / "data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORDCORE_CACHE", str(tmp_path_factory.mktemp("cache")))
        lab.run()
    return lab


@pytest.fixture(scope="module")
def encoded(measured, tmp_path_factory):
    """That run, with the same items again under a model by name and a model in a folder."""
    encoder_or_skip(TEXT)
    lab = measured.copy_to(tmp_path_factory.mktemp("encoded"))
    (lab.folder / "model").mkdir()
    for file in encoder_or_skip(PICTURE).folder.iterdir():
        (lab.folder / "model" / file.name).symlink_to(file)
    read = {"like": "mine", "encoder": TEXT, "image_encoder": "model"}
    lab.configure(datasets={"read": read}, comparisons={"datasets": ["mine", "read"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORDCORE_CACHE", str(tmp_path_factory.mktemp("cache")))
        assert lab.run().fits == ["read/FUSION"] * 2
    return lab


def moved(lab, folder):
    ignored = shutil.ignore_patterns("source")
    return Path(shutil.copytree(lab.folder, folder / "moved", symlinks=True, ignore=ignored))


@contextmanager
def absent(folder):
    """Or a moved run would fall back on the original."""
    away = folder.rename(folder.with_name("away"))
    try:
        yield
    finally:
        away.rename(folder)


def assert_predicts_as_recorded(folder, dataset):
    results = open_results(folder / "results")
    rows = results.predictions(dataset=dataset).query("fold == 0 and tuned_on == 'mae'")
    items = pd.read_csv(folder / "data/items.csv").iloc[rows["item"] - 1]
    items["photo"] = [str(folder / "data" / path) for path in items["photo"]]
    model = results.model("comparisons", dataset, "FUSION", 0)
    np.testing.assert_allclose(model.predict_proba(items), rows.filter(like="p_"), atol=1e-3)
    assert (rows["true"] == rows["predicted"]).mean() > 0.7
    return model


def test_a_folds_model_measures_new_texts_and_pictures(measured):
    assert set(assert_predicts_as_recorded(measured.folder, "mine").estimator_.blocks) == {0, 1, 2}


def test_only_a_change_to_the_items_encodes_them_again(measured, tmp_path):
    folder = moved(measured, tmp_path)
    assert not planned(folder).stale.reasons
    assert not slow_steps(planned(folder, seed=1, comparisons={"methods": ["POM"]}))
    shutil.copy(folder / "data/photos/1.png", folder / "data/photos/0.png")
    reasons = planned(folder).stale.reasons
    assert reasons["encode/mine"] == "changed: pictures"
    assert "train/comparisons/mine/FUSION/0" in reasons


def test_an_archive_holds_the_pictures_and_refuses_changed_ones(measured, tmp_path):
    folder = moved(measured, tmp_path)
    for name, is_whole in (("cut", False), ("a", True)):
        write_archive(folder / "results", tmp_path / f"{name}.zip", STUDIES, is_whole)
        shutil.unpack_archive(tmp_path / f"{name}.zip", tmp_path / name)
        assert not verify(tmp_path / name, 1, 0, STUDIES, runs_code=True).problems
    config = load_config(STUDIES, None, [tmp_path / "a/project/config.yaml"])
    assert not slow_steps(Run(Request(tmp_path / "a", config, STUDIES)))
    (tmp_path / "a/project/data/mine/photos/3.png").unlink()
    assert "3.png is missing" in verify(tmp_path / "a", 0, 0, STUDIES).problems[0]
    (folder / "data/photos/3.png").write_text("Another picture.")
    with absent(measured.folder / "data"), pytest.raises(InputError, match=r"3\.png is missing"):
        write_archive(folder / "results", tmp_path / "b.zip", STUDIES)


def test_a_folds_model_uses_the_runs_encoders_and_no_others(encoded, tmp_path):
    model = assert_predicts_as_recorded(encoded.folder, "read")
    assert set(model.estimator_.blocks) == set(range(6))
    rows = open_results(encoded.out).predictions().groupby("dataset")["item"].agg(list)
    assert rows["mine"] == rows["read"]
    features = read_dataset_file(encoded.out / "work/data/read.npz").features
    [vectors] = features.only(lambda b: isinstance(b, Encoded) and b.column == "notes").values
    assert vectors.shape == (36, 384)
    folder = moved(encoded, tmp_path)
    (folder / "model/notes.txt").write_text("Another model.")
    with absent(encoded.folder / "model"), pytest.raises(InputError, match="model have changed"):
        assert_predicts_as_recorded(folder, "read")


def test_an_encoder_is_fetched_and_run_again_only_if_it_must_be(encoded, tmp_path, monkeypatch):
    folder, fetch = moved(encoded, tmp_path), f"fetch_encoder/{TEXT.replace('/', '--')}"
    assert not planned(folder).stale.reasons
    assert not slow_steps(planned(folder, seed=1))
    other = planned(folder, datasets={"read": {"encoder": "a/b"}})
    assert slow_steps(other) == {"fetch_encoder/a--b", "encode/read"}
    added = planned(folder, datasets={"mine": {"encoder": TEXT}})
    assert slow_steps(added) == {"encode/mine"}
    items = folder / "data/items.csv"
    items.write_text(items.read_text().replace("awful", "poor", 1))
    assert slow_steps(planned(folder)) == {"encode/mine", "encode/read"}
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert planned(folder).stale.reasons[fetch] == "its model is no longer in the cache"


def test_the_encoders_are_traced_reported_and_pinned_in_an_archive(encoded, tmp_path):
    text, picture = encoder_or_skip(TEXT), encoder_or_skip(PICTURE)
    steps = {step["step"]: step for step in trace(encoded.out / "scores.csv")["steps"]}
    fetched = {step["fetched"]["fingerprint"] for step in steps.values() if "fetched" in step}
    assert fetched == {text.fingerprint, picture.fingerprint}
    assert steps["encode/read"]["encoders"]["encoder"]["revision"] == text.revision
    assert text.revision in (encoded.out / "report.html").read_text()
    write_archive(encoded.out, tmp_path / "a.zip", STUDIES)
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "a")
    assert not verify(tmp_path / "a", 4, 0, STUDIES, runs_code=True).problems
    assert text.fingerprint in (tmp_path / "a/ro-crate-metadata.json").read_text()
    read = load_config(STUDIES, None, [tmp_path / "a/project/config.yaml"])["datasets"]["read"]
    assert read["encoder"] == f"{TEXT}@{text.revision}"
    assert read["image_encoder"].endswith(f"project/encoders/model-{picture.fingerprint[:8]}")


def test_an_unknown_model_stops_the_run_before_any_training(project, monkeypatch):
    pytest.importorskip("sentence_transformers")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    changes = {
        "datasets": {"mine": {"encoder": "a/b"}},
        "comparisons": {"datasets": ["BS", "mine"]},
    }
    done = Lab.new(project, merged(STUDY, changes)).run(status=2)
    assert "Dataset mine: The encoder 'a/b' is no folder here" in done.stderr and not done.steps
