"""Pictures as people save them, and the measures of pictures and texts."""

import io
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
import tifffile
from colour_profiles import linear_grey_profile, pale_ink_profile, rgb_profile, stored_in
from PIL import Image, ImageFilter

from ordcore.core.errors import InputError
from ordcore.features import picture_measures, text_measures
from ordcore.inputs import pictures
from ordcore.inputs.pictures import Picture, pictures_in, sheet_of_folder
from ordcore.inputs.tables.frames import sheet_of_frame
from ordcore.report.questions.pictures import shown_picture

RED, BLUE, WHITE = (200, 30, 30), (30, 30, 200), (255, 255, 255)


def opened(image, path, **options):
    image.save(path, **options)
    return Picture(path, path.name).open()


@pytest.fixture
def flag():
    """Wider than high, and red only in its top left quarter."""
    image = Image.new("RGB", (64, 32), BLUE)
    image.paste(RED, (0, 0, 32, 16))
    return image


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize(
    ("orientation", "as_stored"),
    [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (6, "ROTATE_90"), (8, "ROTATE_270")],
)
def test_a_turned_picture_is_put_upright(flag, tmp_path, suffix, orientation, as_stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    found = opened(flag.transpose(Image.Transpose[as_stored]), tmp_path / f"a.{suffix}", exif=exif)
    assert found.size == flag.size
    np.testing.assert_allclose([found.getpixel((x, 8)) for x in (16, 48)], [RED, BLUE], atol=8)


@pytest.mark.parametrize(
    ("mode", "value", "suffix", "seen"),
    [
        ("L", 90, "jpg", (90, 90, 90)),
        ("1", 1, "bmp", WHITE),
        ("I;16", 90 * 257, "png", (90, 90, 90)),
        ("RGBA", (*RED, 0), "png", WHITE),
        ("RGBA", (0, 0, 0, 128), "png", (127, 127, 127)),
        ("LA", (0, 0), "png", WHITE),
        ("CMYK", (0, 255, 255, 0), "jpg", (255, 0, 0)),
        ("CMYK", (0, 0, 0, 255), "tif", (0, 0, 0)),
    ],
)
def test_each_kind_of_colour_is_seen_as_people_see_it(tmp_path, mode, value, suffix, seen):
    found = opened(Image.new(mode, (16, 16), value), tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(found.getpixel((8, 8)), seen, atol=2)


def test_a_palettes_transparent_colour_is_white(flag, tmp_path):
    palette = flag.quantize(2)
    found = opened(palette, tmp_path / "a.gif", transparency=palette.getpixel((0, 0)))
    assert [found.getpixel((x, 8)) for x in (16, 48)] == [WHITE, BLUE]


def test_a_broken_or_huge_picture_is_named(flag, tmp_path, monkeypatch):
    flag.save(whole := io.BytesIO(), "JPEG")
    for content, message in (
        (b"", "is broken"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is no picture"),
        (whole.getvalue()[:-30], "cannot be read"),
    ):
        (tmp_path / "a.jpg").write_bytes(content)
        with pytest.raises(InputError, match=f"^a.jpg .*{message}"):
            Picture(tmp_path / "a.jpg", "a.jpg").open()
    for side in (9000, 14_000):  # Pillow's own limit lies between them.
        with pytest.raises(InputError, match=r"big\.png has more than 80,000,000 pixels"):
            opened(Image.new("1", (side, side)), tmp_path / "big.png")
    monkeypatch.setattr(pictures, "MAX_BYTES", 100)
    with pytest.raises(InputError, match=r"'a\.jpg' is larger than the limit"):
        pictures_in(sheet_of_folder(tmp_path, "id", "picture"), "picture")


@pytest.mark.parametrize(("mode", "message"), [("I;16", "12 of its 16 bits"), ("F", "32-bit")])
def test_a_picture_that_would_be_read_as_black_or_white_is_refused(tmp_path, mode, message):
    with pytest.raises(InputError, match=message):
        opened(Image.new(mode, (16, 16), 4095), tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
@pytest.mark.parametrize("space", ["Adobe RGB", "Display P3"])
def test_a_wide_colour_space_is_converted_to_srgb_for_raters_too(tmp_path, space, suffix):
    stored, path = stored_in(space, RED), tmp_path / f"a.{suffix}"
    assert RED[0] - stored[0] > 12
    image = Image.new("RGB", (16, 16), stored)
    found = opened(image, path, icc_profile=rgb_profile(space))
    shown = Image.open(io.BytesIO(shown_picture(Picture(path, ""), 100, "PNG").content))
    np.testing.assert_allclose(
        [each.getpixel((8, 8)) for each in (found, shown)], [RED] * 2, atol=4
    )
    assert "icc_profile" not in shown.info  # Or a browser would convert it again.


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_a_profile_leaves_what_is_transparent_white(tmp_path, mode):
    image = Image.new("RGBA", (2, 1), (*stored_in("Adobe RGB", RED), 255))
    image.putpixel((1, 0), (0, 0, 0, 0))
    found = opened(image.convert(mode), tmp_path / "a.png", icc_profile=rgb_profile("Adobe RGB"))
    np.testing.assert_allclose(np.asarray(found)[0], [RED, WHITE], atol=2)


@pytest.mark.parametrize(
    ("mode", "value", "suffix", "profile", "seen"),
    [
        # Half the light is 188 in sRGB.
        ("L", 128, "jpg", linear_grey_profile(), 188),
        ("LA", (128, 255), "png", linear_grey_profile(), 188),
        ("I;16", 2**15, "png", linear_grey_profile(), 188),
        ("CMYK", (255, 0, 0, 0), "jpg", pale_ink_profile(), 119),
        ("CMYK", (0, 0, 0, 0), "tif", pale_ink_profile(), 255),
        # Viewers ignore these.
        ("RGB", (90, 90, 90), "jpg", pale_ink_profile(), 90),
        ("RGB", (90, 90, 90), "jpg", b"damaged", 90),
        ("RGB", (90, 90, 90), "jpg", rgb_profile("Adobe RGB")[:400], 90),
    ],
    ids=lambda each: "" if isinstance(each, bytes) else None,
)
def test_grey_and_ink_follow_their_profiles(tmp_path, mode, value, suffix, profile, seen):
    found = opened(Image.new(mode, (16, 16), value), tmp_path / f"a.{suffix}", icc_profile=profile)
    np.testing.assert_allclose(found.getpixel((8, 8)), [seen] * 3, atol=2)


def one_pixel_of_16_bits(path, values):
    """Pillow cannot write it."""
    if path.suffix == ".tif":
        tifffile.imwrite(path, np.array([[values]], np.uint16), photometric="rgb")
        return Picture(path, path.name)
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", 1, 1, 16, {2: 4, 3: 2, 4: 6}[len(values)]),
        b"IDAT" + zlib.compress(b"\0" + np.array(values, ">u2").tobytes()),
        b"IEND",
    )
    parts = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))
    return Picture(path, path.name)


@pytest.mark.parametrize(
    ("name", "n_colours", "alpha"),
    [
        ("a.png", 3, []),
        ("a.tif", 3, []),
        ("a.png", 3, [65535]),
        ("a.tif", 3, [65535]),
        ("a.png", 1, [65535]),
    ],
)
def test_12_bits_of_16_are_refused_in_colour_too(tmp_path, name, n_colours, alpha):
    for value in (4095, 255):
        with pytest.raises(InputError, match="12 of its 16 bits"):
            one_pixel_of_16_bits(tmp_path / name, [value] * n_colours + alpha).open()
    whole = one_pixel_of_16_bits(tmp_path / name, [90 * 257] * n_colours + alpha).open()
    assert whole.getpixel((0, 0)) == (90, 90, 90)


def test_a_dark_picture_of_8_bits_is_read(tmp_path):
    for name in ("a.png", "a.tif"):
        assert opened(Image.new("RGB", (1, 1), (9, 9, 9)), tmp_path / name).tobytes() == b"\t\t\t"


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("kind", "order"), [(np.uint8, "<"), (np.uint16, "<"), (np.uint16, ">")])
def test_a_tiff_in_which_0_is_white_is_no_negative(tmp_path, kind, order, compression):
    levels = np.array([[0, 200, 255]], kind) * (256 if kind is np.uint16 else 1)
    options = {"photometric": "miniswhite", "byteorder": order, "compression": compression}
    tifffile.imwrite(tmp_path / "a.tif", levels, **options)
    assert np.asarray(Picture(tmp_path / "a.tif", "").open())[0, :, 0].tolist() == [255, 55, 0]


def test_16_bit_colours_in_separate_planes_are_refused_and_not_garbled(tmp_path):
    planes = np.full((3, 8, 8), 200 * 256, np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    with pytest.raises(InputError, match="separate planes"):
        Picture(tmp_path / "a.tif", "").open()


def test_a_file_from_a_mac_is_found_by_its_typed_name(flag, tmp_path):
    flag.save(tmp_path / "cafe\u0301.png")
    sheet = sheet_of_frame(pd.DataFrame({"photo": ["caf\xe9.png"]}), "items")
    sheet.folder = tmp_path
    assert pictures_in(sheet, "photo")[0].open().size == flag.size


@pytest.mark.parametrize(("cell", "message"), [("b.png", "'b.png' is missing"), ("", "names no")])
def test_a_missing_picture_is_named_with_its_row(flag, tmp_path, cell, message):
    (tmp_path / "in").mkdir()
    flag.save(tmp_path / "in/a.png")
    sheet = sheet_of_frame(pd.DataFrame({"id": [1, 2], "photo": ["in\\a.png", cell]}), "items")
    sheet.folder = tmp_path
    with pytest.raises(InputError, match=f"row 2.*{message}"):
        pictures_in(sheet, "photo")


def test_a_folder_lists_its_pictures_and_names_its_other_files(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("b.JPG", "more/a.png", "phone.heic", "._b.JPG", ".DS_Store", "notes.txt"):
        (tmp_path / name).touch()
    sheet = sheet_of_folder(tmp_path, "id", None)
    assert sheet.columns["id"] == ["b.JPG", "more/a.png", "phone.heic"]
    assert sheet.notes == ["Not pictures, so left out: notes.txt."]


def picture_table(tmp_path, images):
    for name, image in images.items():
        image.save(tmp_path / name, quality=5)
    found = picture_measures.measure_pictures([Picture(tmp_path / name, name) for name in images])
    return pd.DataFrame(found, list(images), picture_measures.NAMES)


def test_each_kind_of_damage_moves_its_measure(tmp_path):
    photo = pytest.importorskip("skimage.data").astronaut()
    noisy = (photo + np.random.default_rng(0).normal(0, 15, photo.shape)).clip(0, 255)
    clean = Image.fromarray(photo)
    images = {"clean.png": clean, "blur.png": clean.filter(ImageFilter.GaussianBlur(2))}
    images |= {"noise.png": Image.fromarray(noisy.astype(np.uint8)), "blocks.jpg": clean}
    table = picture_table(tmp_path, images)
    assert table["sharpness at 1/1"].idxmin() == "blur.png"
    assert table["noise at 1/1"].idxmax() == "noise.png"
    assert table["blockiness"].idxmax() == table["flat areas"].idxmax() == "blocks.jpg"


def test_blank_and_tiny_pictures_have_finite_measures(tmp_path):
    sizes = (1, 1), (1, 3000), (3000, 2), (40, 40)
    images = {f"{at}.png": Image.new("RGB", size, RED) for at, size in enumerate(sizes)}
    assert np.isfinite(picture_table(tmp_path, images)).all(axis=None)


def test_the_measures_of_a_text_are_those_counted_by_hand():
    text = "The cat sat, and the cat slept.\nwhy 2 naps?"
    found = dict(zip(text_measures.NAMES, text_measures.measure_texts([text])[0], strict=True))
    counts = {"characters": 43, "words": 10, "different words": 8, "word length": 3.1}
    counts |= {"sentences": 2, "sentence length": 5, "paragraphs": 2}
    assert {name: np.expm1(found[name]) for name in counts} == pytest.approx(counts)
    assert found["variety of words"] == 0.8 and found["sentences without a capital"] == 0.5
    assert found["commas"] ** 2 == pytest.approx(0.1) and found["long words"] == 0


def test_the_measures_of_a_text_ignore_how_it_was_saved_and_are_finite():
    texts = [
        "One.\nTwo naïve.",
        " One. \r\n\r\nTwo  nai\u0308ve.\r",
        "",
        "n/a",
        "?!",
        "日本語です。",
    ]
    found = text_measures.measure_texts(texts)
    np.testing.assert_array_equal(found[[0, 2]], found[[1, 3]])
    assert np.isfinite(found).all() and np.expm1(found[-1, 1]) == pytest.approx(5)
