"""Grading by texts and pictures, and what a saved model asks of an encoder."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from encoders import OTHER_TEXT, PICTURE, TEXT, encoder_or_skip
from worked_examples import assert_shown, commands

import ordcore
from benchmarks.photographs import damaged_crops
from ordcore.core.errors import InputError
from ordcore.features.encoders import source

READ = "items.csv --label grade --order poor,fair,good"
MEANINGS = {
    "low": ["awful", "terrible", "dreadful", "horrible", "atrocious", "abysmal", "lousy"],
    "high": ["superb", "wonderful", "excellent", "fantastic", "marvellous", "splendid", "great"],
}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Simulated noise on real photographs. The folder `new` has other sources than `known`."""
    pytest.importorskip("skimage")
    root = tmp_path_factory.mktemp("photos")
    crops = damaged_crops(root, 12, 0).query("damage == 'noise'")
    crops["folder"] = np.where(crops["group"] < "h", "known", "new")
    crops["id"] = [Path(path).name for path in crops["picture"]]
    for folder, rows in crops.groupby("folder"):
        (root / folder).mkdir()
        for path in rows["picture"]:
            shutil.move(path, root / folder)
        rows[["id", "target"]].rename(columns={"target": "grade"}).to_csv(
            root / f"{folder}.csv", index=False
        )
    return root


@pytest.mark.parametrize("encoder", [None, PICTURE])
def test_a_folder_of_pictures_is_graded_and_its_model_grades_another(photos, tmp_path, encoder):
    if encoder:
        encoder_or_skip(encoder)
    result = ordcore.grade(photos / "known", grades=photos / "known.csv", image_encoder=encoder)
    result.save(tmp_path / "model")
    table = ordcore.load(tmp_path / "model").predict(photos / "new").table.set_index("id")
    true = pd.read_csv(photos / "new.csv", index_col="id")["grade"]
    error, guess = ((found - true).abs().mean() for found in (table["grade"], true.median()))
    assert error < 0.7 * guess


def test_paths_start_from_the_items_file_and_give_the_folders_result(photos, tmp_path):
    items = pd.read_csv(photos / "known.csv").sort_values("id")
    items.assign(photo="known/" + items["id"]).to_csv(photos / "items.csv", index=False)
    by_column = ordcore.grade(photos / "items.csv", "grade", images="photo").table
    by_folder = ordcore.grade(photos / "known", grades=photos / "known.csv").table
    pd.testing.assert_frame_equal(by_column, by_folder)
    shutil.copy(photos / "items.csv", tmp_path)
    with pytest.raises(InputError, match=r"items\.csv, row 2: the picture 'known/.* is missing"):
        ordcore.grade(tmp_path / "items.csv", "grade", images="photo")


def test_the_length_of_a_text_is_learned_without_an_encoder():
    rng, grade = np.random.default_rng(0), np.arange(120) % 3
    texts = [" ".join(["the same words"] * (3**at * 10 + rng.integers(5))) for at in grade]
    items = pd.DataFrame({"essay": texts, "grade": np.where(np.arange(120) < 15, grade, np.nan)})
    assert (ordcore.grade(items, "grade", text="essay").table["grade"] == grade).all()


def test_a_new_text_unlike_any_in_training_is_flagged_and_a_blank_one_is_named(items, tmp_path):
    rng = np.random.default_rng(0)
    items["notes"] = [
        ". ".join(rng.choice(items["notes"], rng.integers(5, 15))) for _ in range(300)
    ]
    ordcore.grade(items, "grade", order="poor,fair,good", text="notes").save(tmp_path / "model")
    new = items[:3].drop(columns="grade").assign(notes=[items["notes"][9], "", "None"])
    result = ordcore.load(tmp_path / "model").predict(new)
    assert result.table["reason"].str.contains("unlike", na=False).tolist() == [False, True, True]
    assert "count as empty texts: 2." in repr(result)


@pytest.fixture
def reviews():
    rows = [
        (f"The {thing} was {word}.", grade)
        for grade, words in MEANINGS.items()
        for word in words[:4]
        for thing in ("film", "plot", "cast")
    ]
    return pd.DataFrame(rows, columns=["review", "grade"])


def test_an_encoder_knows_words_that_training_lacked_and_no_other_will_do(reviews, tmp_path):
    folder = shutil.copytree(encoder_or_skip(TEXT).folder, tmp_path / "copy")
    ordcore.grade(reviews, "grade", order="low,high", text="review", encoder=TEXT).save(
        tmp_path / "model"
    )
    model = ordcore.load(tmp_path / "model")
    new = pd.DataFrame({"review": [f"The film was {w}." for e in MEANINGS.values() for w in e[4:]]})
    table = model.predict(new).table
    assert table["grade"].tolist() == ["low"] * 3 + ["high"] * 3
    pd.testing.assert_frame_equal(model.predict(new, encoder=folder).table, table)
    revision = encoder_or_skip(TEXT).revision[:8]
    with pytest.raises(InputError, match=f"fitted with the encoder {TEXT} at {revision}, and"):
        model.predict(new, encoder=encoder_or_skip(OTHER_TEXT).name)
    with pytest.raises(InputError, match="fitted without --image-encoder"):
        model.predict(new, image_encoder=PICTURE)


def test_a_model_whose_encoders_folder_has_moved_or_changed_says_so(reviews, tmp_path):
    folder = shutil.copytree(encoder_or_skip(TEXT).folder, tmp_path / "encoder")
    result = ordcore.grade(reviews, "grade", order="low,high", text="review", encoder=folder)
    result.save(tmp_path / "model")
    model, moved = ordcore.load(tmp_path / "model"), folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="Name its folder in --encoder"):
        model.predict(reviews)
    np.testing.assert_allclose(
        model.predict(reviews, encoder=moved).table["score"], result.table["score"]
    )
    with (moved / "model.safetensors").open("ab") as weights:
        weights.write(b" ")
    with pytest.raises(InputError, match="is another"):
        model.predict(reviews, encoder=moved)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--text notes --encoder a/b", 'pip install ".[encoders]"'),
        ("--ignore notes --encoder a/b", "--text COL"),
        ("--text notes --image-encoder a/b", "--images COL"),
    ],
)
def test_what_an_encoder_lacks_is_named(cli, monkeypatch, options, message):
    monkeypatch.setattr(source, "PACKAGES", ("not_installed",))
    assert message in cli(f"grade {READ} {options} --out out.csv", 2).err


def test_nothing_imports_torch_unless_an_encoder_is_named(cli):
    script = "import sys, ordcore; ordcore.grade('items.csv', 'grade', order='poor,fair,good', "
    script += "text='notes'); sys.exit(bool({'torch', 'transformers'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_example_of_an_encoder(cli):
    encoder_or_skip(TEXT)
    examples = list(commands("encoders.md"))
    for typed, shown in examples:
        assert_shown(shown, cli(typed.removeprefix("ordcore ")).out)
    assert len(examples) == 3
