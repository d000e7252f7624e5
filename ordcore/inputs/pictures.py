"""Find the items' pictures, and open them as people see them."""

import io
import os
import unicodedata
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms, ImageFile, ImageOps, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from ordcore.core.errors import InputError, listing
from ordcore.inputs.folders import visible_files
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet

# Pillow knows more, but it opens some of them through other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif")
# In a folder these are items too, so that they are refused and not passed over.
UNREADABLE_SUFFIXES = (".heic", ".heif", ".jxl", ".svg", ".dng", ".cr2", ".cr3", ".nef", ".arw")
MAX_PIXELS, MAX_BYTES = 80_000_000, 2**29
# What a folder's column of pictures is called.
FOLDER_COLUMN = "picture"
_FEW_BITS = "it uses at most 12 of its 16 bits, so it looks blank. Scale its values up."
# For each colour space of a profile: the modes that it can describe, and the one to convert from.
_PROFILE_MODES = {
    "RGB ": (("RGB", "RGBA", "P", "PA", "L", "LA"), "RGB"),
    "GRAY": (("L", "LA"), "L"),
    "CMYK": (("CMYK",), "CMYK"),
}
# Pillow opens a 16-bit TIFF in which 0 is white in only one byte order. This adds the other.
TiffImagePlugin.OPEN_INFO.setdefault((b"MM", 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


class Picture(NamedTuple):
    path: Path
    # What messages call it, such as "items.csv, row 7: the picture 'a.jpg'".
    name: str

    def open(self, as_stored: bool = False) -> Image.Image:
        """Upright and in sRGB, on white where it is transparent. Of several frames, the first.

        With `as_stored`, its values are taken to be sRGB already, whatever the file says of them.
        """
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Checked here.
                with Image.open(self.path, formats=FORMATS) as image:
                    if image.width * image.height > MAX_PIXELS:
                        raise self._too_large()
                    return _on_white(_upright(image) if as_stored else _in_srgb(image))
        except InputError:
            raise
        except Image.DecompressionBombError:
            raise self._too_large() from None
        except Image.UnidentifiedImageError:
            is_other = self.path.suffix.lower() in UNREADABLE_SUFFIXES
            cause = "is in a format that is not read" if is_other else "is broken, or is no picture"
            raise InputError(
                f"{self.name} {cause}. Save it as one of {', '.join(FORMATS)}."
            ) from None
        except Exception as error:  # Each of Pillow's decoders raises errors of its own.
            raise InputError(f"{self.name} cannot be read: {error}") from None

    def _too_large(self) -> InputError:
        return InputError(f"{self.name} has more than {MAX_PIXELS:,} pixels. Make it smaller.")


def _upright(image: Image.Image) -> Image.Image:
    """With at most 8 bits a value."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow would cut the values off at 255.
        levels = np.asarray(image)
        if 0 < levels.max() < 2**12:
            raise ValueError(_FEW_BITS)
        return Image.fromarray((levels >> 8).astype(np.uint8))
    if image.mode in ("I", "F"):
        raise ValueError("it has 32-bit values, with no set level for white. Save it with 8 or 16.")
    return image


def _in_srgb(file: ImageFile.ImageFile) -> Image.Image:
    tags, profile = getattr(file, "tag_v2", {}), file.info.get("icc_profile")
    # Pillow keeps only the upper 8 bits of a colour, and forgets the depth once it has loaded them.
    raw_mode = str(file.tile[0].args) if file.format == "PNG" else ""
    has_16_bits = ";16" in raw_mode or 16 in tags.get(Tag.BitsPerSample, ())
    if has_16_bits and len(file.getbands()) > 1 and tags.get(Tag.PlanarConfiguration) == 2:
        raise ValueError("it has 16-bit colours in separate planes. Save it as a PNG.")
    image = _upright(file)
    if has_16_bits and image.mode in ("RGB", "RGBA") and np.asarray(image)[..., :3].max() < 2**4:
        raise ValueError(_FEW_BITS)
    if has_16_bits and tags.get(Tag.PhotometricInterpretation) == 0:  # 0 is white.
        image = ImageOps.invert(image)
    if raw_mode.startswith("LA"):  # Pillow opens it as RGBA, which its profile does not describe.
        image = image.convert("LA")
    return _by_profile(image, profile) if profile else image


def _by_profile(image: Image.Image, embedded: bytes) -> Image.Image:
    """A profile that is damaged, or is for other colours, is ignored, as viewers ignore it."""
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
        modes, mode = _PROFILE_MODES.get(profile.profile.xcolor_space, ((), ""))
        if image.mode not in modes:
            return image
        transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return image
    if not image.has_transparency_data:
        return transform.apply(image.convert(mode))
    image = image.convert("RGBA")
    converted = transform.apply(image.convert(mode))
    converted.putalpha(image.getchannel("A"))
    return converted


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info.clear()
    return image


def pictures_in(sheet: Sheet, column: str) -> list[Picture]:
    """The file that each row names, relative to the sheet's own. They are not yet opened."""
    pictures, missing = [], []
    for row, cell in enumerate(sheet.columns[column]):
        if is_blank(cell):
            raise InputError(f"{sheet.where(row)}: column {column!r} names no picture.")
        place = sheet.name if sheet.form == "folder" else sheet.where(row)
        picture = Picture(stored_path(sheet.folder, cell), f"{place}: the picture {cell!r}")
        if not os.path.isfile(picture.path):
            missing.append(picture)
        elif picture.path.stat().st_size > MAX_BYTES:
            raise InputError(f"{picture.name} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        pictures.append(picture)
    if missing:
        raise InputError(
            f"{missing[0].name} is missing ({len(missing):,} of {len(pictures):,} are). Pictures "
            f"are files, with paths that start from {sheet.folder.resolve()}."
        )
    return pictures


def stored_path(folder: Path, cell: str) -> Path:
    """A table from Windows has backslashes, and a file from a Mac may have its accents apart."""
    path = cell.replace("\\", "/")
    spellings = (folder / unicodedata.normalize(form, path) for form in ("NFC", "NFD"))
    return next(filter(os.path.isfile, [folder / path, *spellings]), folder / path)


def sheet_of_folder(folder: Path, id_column: str, picture_column: str) -> Sheet:
    """A row for each picture in the folder or below. Its id is its path from there."""
    files = sorted(file.relative_to(folder).as_posix() for file in visible_files(folder))
    is_picture = {file: file.lower().endswith(SUFFIXES + UNREADABLE_SUFFIXES) for file in files}
    paths, name = [file for file in files if is_picture[file]], folder.resolve().name
    if not paths:
        raise InputError(f"{folder} is a folder, and has no pictures. Name a table of items.")
    # A Mac may store an accent apart from its letter, where a typed id has them as one.
    columns = {id_column: [unicodedata.normalize("NFC", path) for path in paths]}
    columns[picture_column] = paths
    sheet = Sheet(name, columns, list(range(1, len(paths) + 1)), "", "folder", folder=folder)
    if others := [file for file in files if not is_picture[file]]:
        sheet.notes.append(f"Not pictures, so left out: {listing(others, 5)}.")
    return sheet
