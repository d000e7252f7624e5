"""Plain measures of a picture, such as sharpness and noise, which hardly depend on its subject.

Most are statistics of the local contrast: each pixel's distance from its neighbours' mean, in
their standard deviations. It is much alike in all undamaged photographs.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ordcore.core.arrays import Floats
from ordcore.features.embedding_cache import cached_vectors, picture_hash
from ordcore.inputs.pictures import Picture

# Saved models rely on these. Other measures would need a new version beside this one.
# Version 1 measures a picture's values as they are stored, and 2 in sRGB.
VERSION = 2
SCALES = (1, 2)
AT_EACH_SCALE = ("local contrast", "evenness", "smoothness", "noise", "sharpness")
NAMES = (
    *("pixels", "blockiness", "flat areas", "brightness", "redness", "yellowness"),
    *(f"{kind} at 1/{scale}" for scale in SCALES for kind in AT_EACH_SCALE),
)
# Larger pictures are shrunk to this, about as a screen shows them.
LONGEST_SIDE = 1024
JPEG_BLOCK = 8
# The standard deviation, in pixels, of the window that holds a pixel's neighbours.
WINDOW = 7 / 6


def measure_pictures(pictures: Sequence[Picture], version: int = VERSION) -> Floats:
    """A row for each picture, and a column for each of NAMES."""

    def measure(rows: Sequence[int]) -> Floats:
        return np.array([_measures(pictures[row].open(as_stored=version == 1)) for row in rows])

    hashes = list(map(picture_hash, pictures))
    found = cached_vectors(f"picture-measures-{version}", hashes, measure, "Measuring pictures")
    return found.astype(np.float64)


def _measures(image: Image.Image) -> list[float]:
    measures = [np.log(image.width * image.height), *_marks_of_compression(image)]
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    red, green, blue = np.asarray(image).mean(axis=(0, 1))
    grey = image.convert("L")
    measures += [np.asarray(grey).mean(), red - green, (red + green) / 2 - blue]
    return measures + [each for scale in SCALES for each in _local_contrast(grey.reduce(scale))]


def _local_contrast(grey: Image.Image) -> list[float]:
    """The measures of AT_EACH_SCALE. The small constants keep those of a blank picture finite."""
    from scipy.ndimage import gaussian_filter  # Slow to import.

    levels = np.asarray(grey, np.float64)
    mean = gaussian_filter(levels, WINDOW)
    spread = np.sqrt(np.abs(gaussian_filter(levels**2, WINDOW) - mean**2))
    contrast = (levels - mean) / (spread + 1)
    power = (contrast**2).mean() + 1e-6
    products = (contrast[:, 1:] * contrast[:, :-1]).sum() + (contrast[1:] * contrast[:-1]).sum()
    return [
        np.sqrt(power),
        np.abs(contrast).mean() / np.sqrt(power),
        products / (2 * contrast.size * power),
        # Noise lifts the spread of the calmest parts, and blur lowers that of the edges.
        *np.log(np.quantile(spread, [0.05, 0.99]) + 0.2),
    ]


def _marks_of_compression(image: Image.Image) -> tuple[float, float]:
    """How much larger the steps are at the edges of JPEG's blocks; and the share that are 0."""
    rows = np.asarray(image.convert("L"))[:: image.height // LONGEST_SIDE + 1]
    steps = np.abs(np.diff(rows.astype(np.int16), axis=1))
    if steps.shape[1] < JPEG_BLOCK:
        return 0.0, 0.0
    by_place = np.array([steps[:, at::JPEG_BLOCK].mean() for at in range(JPEG_BLOCK)]) + 0.1
    return float(np.log(by_place.max() / np.median(by_place))), float((steps == 0).mean())
