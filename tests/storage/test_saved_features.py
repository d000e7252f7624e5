"""A model reads new texts and pictures as it read those that it was fitted to."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from colour_profiles import linear_grey_profile
from commands import Lab
from encoders import E5, PICTURE, TEXT, encoder_or_skip
from PIL import Image
from problems import ROOT

import ordcore
from ordcore.features.blocks import Encoded
from ordcore.features.encoders.texts import embed_texts
from ordcore.inputs.pictures import Picture
from ordcore.storage.dataset_file import read_dataset_file
from ordcore.storage.model_file import SavedModel

SAMPLES = ROOT / "tests/samples"


@pytest.fixture
def tagged(tmp_path):
    """The samples' items, whose pictures now say that their values are linear."""
    folder = shutil.copytree(SAMPLES / "pictures", tmp_path / "tagged")
    for file in folder.glob("*.png"):
        with Image.open(file) as image:
            image.copy().save(file, icc_profile=linear_grey_profile())
    return folder / "items.csv"


@pytest.mark.parametrize("sample", ["pictures", "encoders"])
def test_a_new_fit_follows_profiles_and_a_released_model_predicts_as_before(
    tagged, tmp_path, sample
):
    fitting, predicting = {"images": "photo", "ignore": "notes"}, {}
    if sample == "encoders":
        fitting["image_encoder"] = encoder_or_skip(PICTURE).name
        # The name would give a new fit a prefix, which the released model never had.
        predicting["encoder"] = shutil.copytree(encoder_or_skip(TEXT).folder, tmp_path / "e5-small")
    converted = shutil.copytree(tagged.parent, tmp_path / "converted")
    for file in converted.glob("*.png"):
        Picture(file, "").open().save(file)
    # This also fills the cache, with vectors that the released model must not be given.
    first, second = (
        ordcore.grade(items, "grade", **fitting).table
        for items in (tagged, converted / "items.csv")
    )
    pd.testing.assert_frame_equal(first, second, atol=1e-6)
    model = ordcore.load(SAMPLES / f"model-3-{sample}.ordcore")
    found = model.predict(tagged, **predicting).table
    released = pd.read_csv(SAMPLES / f"model-3-{sample}.csv")
    np.testing.assert_allclose(found["score"], released["score"], atol=1e-3)


def test_an_e5_model_keeps_its_prefix_in_a_folder_of_any_name(tagged, tmp_path):
    moved = shutil.copytree(encoder_or_skip(E5).folder, tmp_path / "moved")
    fitted = ordcore.grade(tagged, "grade", text="notes", ignore="photo", encoder=E5)
    fitted.save(model := tmp_path / "model")
    [block] = (each for each in SavedModel.read(model).encoding.blocks if isinstance(each, Encoded))
    vectors = embed_texts(encoder_or_skip(E5), ["query: " + n for n in pd.read_csv(tagged).notes])
    np.testing.assert_allclose(block.mean, vectors.mean(axis=0), atol=1e-5)
    again = ordcore.load(model).predict(tagged, encoder=moved).table
    np.testing.assert_allclose(again["score"], fitted.table["score"], atol=1e-4)


def test_a_study_gives_an_e5_model_its_prefix(tagged, tmp_path):
    encoder, notes = encoder_or_skip(E5), pd.read_csv(tagged)["notes"]
    mine = {"path": str(tagged), "target": "grade", "text": ["notes"], "ignore": ["photo"]}
    section = {"datasets": ["mine"], "methods": ["LDLOR"], "folds": 2, "label_share": 1}
    config = {"studies": ["comparisons"], "comparisons": section}
    lab = Lab.new(tmp_path, config | {"datasets": {"mine": mine | {"encoder": E5}}})
    lab.run("--", "scores.csv")
    [file] = json.loads((lab.out / "work/records/encode/mine.json").read_text())["outputs"]
    [(block, vectors)] = (
        each for each in read_dataset_file(lab.out / file).features if isinstance(each[0], Encoded)
    )
    assert block.prefix == "query: "
    np.testing.assert_allclose(vectors, embed_texts(encoder, list("query: " + notes)), atol=1e-5)
