"""Model files and question sheets that a release wrote, and files that are not whole."""

import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from encoders import PICTURE, TEXT, encoder_or_skip
from problems import ROOT

import ordcore
from ordcore.core.files import pack, under, unpack
from ordcore.storage.model_file import FORMAT, SavedModel


def read(name):
    return pd.read_csv(name, dtype={"id": str})


def test_a_file_that_is_not_a_model_is_refused(cli):
    whole = (ROOT / "tests/samples/model-1-POM-R.ordcore").read_bytes()
    meta, arrays = unpack(ROOT / "tests/samples/model-1-POM-R.ordcore", "model", 1)
    for content, message in (
        (pickle.dumps(os.getcwd), "not an ordcore model"),
        (whole[:-50], "damaged"),
        (pack("model", 1, meta | {"format": FORMAT + 1}, arrays), "Upgrade ordcore"),
        (pack("model", 2, meta | {"format": 2}, arrays), "no release wrote"),
        (pack("model", 1, meta, {}), "not a whole model"),
    ):
        Path("model").write_bytes(content)
        assert message in cli("predict model items.csv --out out.csv", 2).err


@pytest.mark.parametrize(
    "method",
    [
        "FUSION",
        "FUSION-many-labels",
        "FUSION-no-votes",
        "POM-R",
        "SVLOR-R",
        "SVOREX-R",
        "SVORIM-R",
        "LDLOR",
        "DMLNN-R",
        "SVORIM+",
    ],
)
def test_model_files_of_format_1_predict_as_they_did(cli, method):
    Path("samples").symlink_to(ROOT / "tests/samples")
    cli(f"predict samples/model-1-{method}.ordcore samples/new-items.csv --out out.csv")
    released = read(f"samples/model-1-{method}.csv")
    pd.testing.assert_frame_equal(read("out.csv").iloc[:, :7], released, atol=1e-7)


# The items that each sample predicted, and to within what it must repeat that.
FORMAT_3 = {
    "FUSION": ("new-items.csv", 1e-7),
    "FUSION-grade-votes": ("new-items.csv", 1e-7),
    "BT": ("new-items.csv", 1e-7),
    "groups": ("new-outputs.jsonl", 1e-7),
    "graders": ("new-marked.csv", 1e-7),
    "features": ("new-items.csv", 1e-7),
    "text": ("new-items.csv", 1e-5),
    "pictures": ("pictures/items.csv", 1e-5),
    # An encoder's last digits differ from one machine to another.
    "encoders": ("pictures/items.csv", 1e-3),
}


FORMAT_4 = ["graders", "features", "text", "pictures", "late"]
MORE = {
    "features": "--features samples/new-features.npy",
    "late": "--comparisons samples/late-votes.csv",
}


@pytest.mark.parametrize(
    ("version", "sample"), [*((3, name) for name in FORMAT_3), *((4, name) for name in FORMAT_4)]
)
def test_model_files_of_formats_3_and_4_predict_as_they_did(cli, version, sample):
    for name in (TEXT, PICTURE) if sample == "encoders" else ():
        encoder_or_skip(name)
    Path("samples").symlink_to(ROOT / "tests/samples")
    (items, within), more = (
        FORMAT_3["graders" if sample == "late" else sample],
        MORE.get(sample, ""),
    )
    cli(f"predict samples/model-{version}-{sample}.ordcore samples/{items} {more} --out out.csv")
    released = read(f"samples/model-{version}-{sample}.csv")
    pd.testing.assert_frame_equal(read("out.csv"), released, atol=within)


@pytest.mark.filterwarnings("ignore:.*(count as blanks|had no votes)")
@pytest.mark.parametrize("sample", [name for name in FORMAT_3 if name != "encoders"])
def test_loaded_models_of_format_3_predict_a_data_frame_as_they_did(tmp_path, monkeypatch, sample):
    samples, (name, within) = ROOT / "tests/samples", FORMAT_3[sample]
    monkeypatch.chdir((samples / name).parent)  # Where the paths of pictures start.
    items = pd.read_json(samples / name, lines=True) if sample == "groups" else read(samples / name)
    more = {"features": np.load("new-features.npy")} if sample == "features" else {}
    model = ordcore.load(samples / f"model-3-{sample}.ordcore")
    model.predict(items, **more).save(tmp_path / "out.csv")
    released = read(samples / f"model-3-{sample}.csv")
    pd.testing.assert_frame_equal(read(tmp_path / "out.csv"), released, atol=within)


@pytest.mark.parametrize("sample", ["FUSION", "FUSION-grade-votes", "BT", "text"])
def test_only_the_sample_whose_votes_are_about_grades_has_trees(sample):
    arrays = unpack(ROOT / f"tests/samples/model-3-{sample}.ordcore", "model", 3)[1]
    assert ("model/trees.share" in arrays) == (sample == "FUSION-grade-votes")


def test_a_model_of_format_3_counts_a_code_and_an_unseen_category_as_blanks():
    model = ordcore.load(ROOT / "tests/samples/model-3-graders.ordcore")
    items = read(ROOT / "tests/samples/new-marked.csv")
    assert (items[["x", "z"]] == -999).any().all() and "unseen" in set(items["kind"])
    with pytest.warns(UserWarning, match="count as blanks"):
        found = model.predict(items).table
    blanked = items.replace([-999, "unseen"], np.nan)
    pd.testing.assert_frame_equal(found, model.predict(blanked).table)


def test_a_model_with_a_later_releases_measures_is_refused(cli):
    meta, arrays = unpack(ROOT / "tests/samples/model-3-text.ordcore", "model", 3)
    meta["content"][0]["version"] += 1
    Path("model").write_bytes(pack("model", 3, meta, arrays))
    assert "cannot compute. Upgrade ordcore" in cli("predict model items.csv --out out.csv", 2).err


@pytest.mark.parametrize("sample", ["3-FUSION-grade-votes", "1-DMLNN-R", "1-SVORIM+"])
def test_a_model_is_written_under_the_released_names(tmp_path, sample):
    released = ROOT / f"tests/samples/model-{sample}.ordcore"
    (tmp_path / "again").write_bytes(SavedModel.read(released).to_bytes())
    before, after = (unpack(file, "model", FORMAT)[1] for file in (released, tmp_path / "again"))
    for part in ("model", "scaling"):
        assert under(part, before)
        np.testing.assert_equal(under(part, after), under(part, before))


def test_a_new_fit_has_the_released_names(cli):
    read = "items.csv --label grade --order poor,fair,good --text notes --comparisons votes.csv"
    cli(f"grade {read} --method DMLNN-R --out out.csv --save-model new")
    files = Path("new"), ROOT / f"tests/samples/model-{FORMAT}-text.ordcore"
    new, released = (unpack(file, "model", FORMAT) for file in files)
    assert new[0].keys() == released[0].keys() and new[1].keys() == released[1].keys()


@pytest.mark.parametrize(
    ("renamed", "message"),
    [(None, "lacks one of its scores"), ("describe.by_labels.", "unknown part")],
)
def test_a_fusion_model_without_one_of_its_scores_is_refused(cli, renamed, message):
    meta, arrays = unpack(ROOT / "tests/samples/model-1-FUSION-many-labels.ordcore", "model", 1)
    for name in [name for name in arrays if "describe.labels." in name]:
        array = arrays.pop(name)
        if renamed:
            arrays[name.replace("describe.labels.", renamed)] = array
    Path("model").write_bytes(pack("model", 1, meta, arrays))
    assert message in cli("predict model items.csv --out out.csv", 2).err


def test_a_released_question_sheet_is_read_once_answered(cli):
    sheet = pd.read_csv(ROOT / "tests/samples/questions-1.csv", dtype=str)
    sheet.loc[sheet["question"] == "label", "grade"] = "fair"
    sheet.loc[sheet["question"] == "compare", "choice"] = "a"
    sheet.to_csv("answers.csv", index=False)
    read = "items.csv --label grade --order poor,fair,good --ignore notes"
    told = cli(f"grade {read} --comparisons answers.csv --method DMLNN-R --out out.csv").out
    assert "42 given" in told and "answers.csv: 20 votes used" in told


def test_a_released_question_sheet_with_groups_is_read_once_answered(cli):
    cli("example . --job outputs")
    sheet = pd.read_csv(ROOT / "tests/samples/questions-1-groups.csv", dtype=str)
    sheet.loc[sheet["question"] == "label", "grade"] = "ok"
    sheet.loc[sheet["question"] == "compare", "choice"] = "a"
    sheet.to_csv("answers.csv", index=False)
    read = "outputs.parquet --label quality --order bad,ok,great --id model --group prompt_id"
    told = cli(f"grade {read} --comparisons answers.csv --method LDLOR-R --out out.csv").out
    assert "62 given" in told and "answers.csv: 20 votes used" in told
