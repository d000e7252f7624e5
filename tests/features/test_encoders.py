"""The cache of vectors, and real encoders against their libraries' own results."""

import json
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
from encoders import E5, OTHER_PICTURE, PICTURE, TEXT, encoder_or_skip
from PIL import Image
from problems import ROOT

from ordcore.core import progress
from ordcore.core.errors import InputError
from ordcore.features import embedding_cache
from ordcore.features.embedding_cache import cached_vectors, text_hash
from ordcore.features.encoders import texts
from ordcore.features.encoders.loading import best_device
from ordcore.features.encoders.pictures import embed_pictures
from ordcore.features.encoders.source import Encoder, find_encoder
from ordcore.features.encoders.texts import embed_texts, prefix_for, split_text
from ordcore.inputs.pictures import Picture

HASHES = [text_hash(str(at)) for at in range(40)]


class Counting:
    """It gives each place its own number, and is killed once it has done `limit`."""

    def __init__(self, limit=np.inf):
        self.done, self.limit = [], limit

    def __call__(self, places):
        if len(self.done) >= self.limit:
            raise KeyboardInterrupt
        self.done += places
        return np.array(places, float)[:, None]


def test_a_killed_run_and_the_next_ones_encode_nothing_twice():
    killed, second, third, other = Counting(20), Counting(), Counting(), Counting()
    with pytest.raises(KeyboardInterrupt):
        cached_vectors("a", HASHES, killed, "")
    assert cached_vectors("a", HASHES, second, "")[:, 0].tolist() == list(range(40))
    assert killed.done and killed.done + second.done == list(range(40))
    assert cached_vectors("a", HASHES[::-1] * 2, third, "")[0, 0] == 39 and not third.done
    cached_vectors("another model", HASHES * 2, other, "")
    assert len(other.done) == 40


def test_a_damaged_vector_is_made_again():
    cached_vectors("a", HASHES, Counting(), "")
    file = next(embedding_cache.cache_folder().rglob(f"{HASHES[7]}.npz"))
    file.write_bytes(file.read_bytes()[:-40])
    assert cached_vectors("a", HASHES, again := Counting(), "")[7, 0] == 7 and again.done == [7]


def test_a_cached_vector_of_format_1_is_read():
    (folder := embedding_cache.cache_folder() / "a" / HASHES[0][:2]).mkdir(parents=True)
    shutil.copy(ROOT / "tests/samples/vector-1.npz", folder / f"{HASHES[0]}.npz")
    assert cached_vectors("a", HASHES[:1], None, "").tolist() == [[0.5, -2.0]]


def test_a_cache_that_cannot_be_written_only_warns(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ORDCORE_CACHE", str(tmp_path / "file"))
    with pytest.warns(UserWarning, match="Nothing can be kept"):
        assert cached_vectors("a", HASHES, Counting(), "").shape == (40, 1)


def test_encoding_counts_its_items():
    stages = []
    with progress.watched_by(lambda stage: nullcontext(stages.append(stage))):
        cached_vectors("a", HASHES, Counting(), "Encoding texts")
    count = len(set(HASHES))
    assert [(s.title, s.done, s.total) for s in stages] == [("Encoding texts", count, count)]


@pytest.fixture(scope="module")
def library_model():
    folder = encoder_or_skip(TEXT).folder
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), device="cpu")


def test_short_texts_get_the_librarys_vectors_and_then_need_no_model(library_model, monkeypatch):
    short = ["A fine film, if long.", "Dull.", "A fine film, if long.", ""]
    found = embed_texts(encoder_or_skip(TEXT), short)
    np.testing.assert_allclose(found, library_model.encode(short), atol=1e-5)
    monkeypatch.setattr(texts, "_load", None)
    np.testing.assert_array_equal(embed_texts(encoder_or_skip(TEXT), short), found)


@pytest.mark.parametrize("unit", ["An unremarkable sentence, no. 12345. ", "日本語の文", "a,b;"])
def test_a_long_text_is_cut_into_pieces_that_fit_and_lose_nothing(library_model, unit):
    pieces = split_text(text := unit * 300, library_model.tokenizer, 256)
    sizes = [len(library_model.tokenizer(piece)["input_ids"]) for piece in pieces]
    assert len(pieces) > 3 and 150 < min(sizes) <= max(sizes) <= 256
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


def test_the_end_of_a_long_text_counts(library_model):
    opening, endings = "We met on a Monday. " * 100, ["The soup was salty. ", "The rocket flew. "]
    long = [opening + ending * 30 for ending in endings]
    np.testing.assert_allclose(*library_model.encode(long), atol=1e-5)
    found = embed_texts(encoder_or_skip(TEXT), long) @ library_model.encode(endings).T
    assert (found.diagonal() > found[::-1].diagonal() + 0.05).all()


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("intfloat/e5-base-v2", "query: "),
        ("intfloat/multilingual-e5-large", "query: "),
        ("/models/E5_small", "query: "),
        ("/hub/models--intfloat--e5-small-v2/snapshots/ffb93f3b", "query: "),
        ("intfloat/multilingual-e5-large-instruct", ""),
        ("/e5-small-trials/minilm", ""),
        ("/models/rate-1e5-small", ""),
        (TEXT, ""),
    ],
)
def test_an_e5_model_is_known_by_its_name(tmp_path, name, prefix):
    assert prefix_for(Encoder(name, "", "", tmp_path)) == prefix


def test_a_folder_of_any_name_is_known_by_its_card(tmp_path):
    (tmp_path / "README.md").write_text(
        'Use "query: " prefix if you want to use embeddings as features'
    )
    assert prefix_for(Encoder("/model", "", "", tmp_path)) == "query: "


def test_a_copy_of_a_recommended_model_is_known_by_its_files(tmp_path):
    folder = shutil.copytree(encoder_or_skip(E5).folder, tmp_path / "model")
    (folder / "README.md").unlink(missing_ok=True)
    assert prefix_for(find_encoder(str(folder))) == "query: "


def test_each_piece_gets_the_prefix_and_still_fits_and_the_cache_keeps_both():
    encoder = encoder_or_skip(E5)
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(encoder.folder), device="cpu")
    # The second has 510 tokens, so it fits whole only without the prefix.
    short, halves = "A fine film.", ["cat " * 255, "dog " * 255]
    both = [short, "".join(halves)]
    np.testing.assert_allclose(embed_texts(encoder, both), model.encode(both), atol=1e-5)
    first, *pieces = model.encode([f"query: {each}" for each in (short, *halves)])
    found = embed_texts(encoder, both, prefix_for(encoder))
    np.testing.assert_allclose(found, [first, np.mean(pieces, axis=0)], atol=1e-5)


def test_a_clip_folder_with_only_a_processor_config_is_loaded(tmp_path):
    encoder_or_skip(PICTURE)
    from transformers import CLIPConfig, CLIPModel

    small = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = CLIPConfig(text_config=small, vision_config=small | {"image_size": 64})
    CLIPModel(config).save_pretrained(folder := tmp_path / "clip")
    settings = {"image_processor_type": "CLIPImageProcessor", "size": 64, "crop_size": 64}
    parts = {"processor_class": "CLIPProcessor", "image_processor": settings}
    (folder / "processor_config.json").write_text(json.dumps(parts))
    found = embed_something(PICTURE, folder)
    (folder / "processor_config.json").unlink()
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    assert found["last layer"].shape == (1, 16)
    np.testing.assert_equal(found, embed_something(PICTURE, folder))


@pytest.mark.parametrize("name", [PICTURE, OTHER_PICTURE])
def test_a_picture_gets_a_vector_from_each_layer_and_its_edges_count(tmp_path, name):
    image = Image.new("RGB", (300, 100), "grey")
    image.save(tmp_path / "a.png"), image.save(tmp_path / "b.bmp")
    image.paste("red", (0, 0, 10, 100))
    image.save(tmp_path / "c.png")
    pictures = [Picture(file, file.name) for file in sorted(tmp_path.iterdir())]
    early, last = embed_pictures(encoder_or_skip(name), pictures).values()
    for vectors in (early, last):
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
        np.testing.assert_allclose(vectors[0], vectors[1], atol=1e-6)
        assert np.linalg.norm(vectors[0] - vectors[2]) > 0.01
    assert np.linalg.norm(early[0] - last[0]) > 0.5


def embed_something(name, folder):
    """With the copy of that model in the folder."""
    if name == TEXT:
        return embed_texts(find_encoder(str(folder)), ["A text."])
    Image.new("RGB", (9, 9)).save(folder / "a.png")
    return embed_pictures(find_encoder(str(folder)), [Picture(folder / "a.png", "a.png")])


def test_an_encoder_of_the_wrong_kind_is_refused(tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="not for pictures"):
        embed_pictures(encoder_or_skip(TEXT), [Picture(tmp_path / "a.png", "a.png")])
    with pytest.raises(InputError, match="not for texts"):
        embed_texts(encoder_or_skip(PICTURE), ["A text."])


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (TEXT, "config.json"),
        (TEXT, "modules.json"),
        (PICTURE, "config.json"),
        (PICTURE, "preprocessor_config.json"),
    ],
)
def test_a_models_own_code_is_never_run(tmp_path, name, file):
    folder = shutil.copytree(encoder_or_skip(name).folder, tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Own: pass\n")
    settings = json.loads((folder / file).read_text())
    if file == "modules.json":
        settings[1]["type"] = "own.Own"
    else:
        classes = dict.fromkeys(("AutoConfig", "AutoModel", "AutoImageProcessor"), "own.Own")
        settings |= {"model_type": "own", "image_processor_type": "Own", "auto_map": classes}
    (folder / file).write_text(json.dumps(settings))
    with pytest.raises(InputError, match="needs code from its own repository"):
        embed_something(name, folder)
    assert not (tmp_path / "ran").exists()


def test_pickled_weights_are_refused(tmp_path):
    encoder_or_skip(TEXT)
    (tmp_path / "2_Dense").mkdir()
    for folder in ("", "2_Dense/"):
        (tmp_path / folder / "pytorch_model.bin").touch()
        with pytest.raises(InputError, match=f"has no {folder}model.safetensors"):
            find_encoder(str(tmp_path))
        (tmp_path / "model.safetensors").touch()


@pytest.mark.parametrize(
    ("name", "weight"),
    [
        (TEXT, "encoder.layer.1.attention.output.dense.weight"),
        (PICTURE, "resnet.encoder.stages.1.layers.0.layer.0.convolution.weight"),
    ],
)
def test_a_model_that_lacks_a_weight_is_refused_and_not_filled_in_at_random(tmp_path, name, weight):
    folder = shutil.copytree(encoder_or_skip(name).folder, tmp_path / "model")
    from safetensors.numpy import load_file, save_file

    weights = load_file(folder / "model.safetensors")
    del weights[weight]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="lacks weights that the model needs"):
        embed_something(name, folder)


def test_an_accelerator_is_chosen_if_torch_reports_one(monkeypatch):
    torch = pytest.importorskip("torch", reason="The extra ordcore[encoders] is not installed")
    for reported, chosen in ((torch.device("cuda"), "cuda"), (None, "cpu")):
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda r=reported, **_: r)
        assert best_device() == chosen
