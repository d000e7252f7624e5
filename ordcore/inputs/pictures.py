"""Find the items' pictures, and open them as people see them."""

import os
import unicodedata
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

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


class Picture(NamedTuple):
    path: Path
    # What messages call it, such as "items.csv, row 7: the picture 'a.jpg'".
    name: str

    def open(self) -> Image.Image:
        """Upright and in RGB, on white where it is transparent. Of several frames, the first."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Checked here.
                with Image.open(self.path, formats=FORMATS) as image:
                    if image.width * image.height > MAX_PIXELS:
                        raise self._too_large()
                    return _as_rgb(ImageOps.exif_transpose(image))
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


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would cut the values off at 255.
        levels = np.asarray(image)
        if 0 < levels.max() < 2**12:
            raise ValueError(
                "it uses at most 12 of its 16 bits, so it looks black. Scale its values up."
            )
        image = Image.fromarray((levels >> 8).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise ValueError("it has 32-bit values, with no set level for white. Save it with 8 or 16.")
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
