"""Plain measures of a picture, such as sharpness and noise, which hardly depend on its subject."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ordcore.core.arrays import Floats
from ordcore.inputs.embedding_cache import cached_vectors, picture_hash
from ordcore.inputs.pictures import Picture

# Saved models rely on these. Other measures would need a new version beside this one.
VERSION = 1
SCALES = (1, 2, 4)
NAMES = (
    *("brightness", "contrast", "shadows", "highlights", "saturation", "colourfulness"),
    *("redness", "yellowness", "blockiness", "pixels"),
    *(f"{kind} at 1/{scale}" for scale in SCALES for kind in ("noise", "detail", "sharpness")),
)
# Larger pictures are shrunk to this, about as a screen shows them.
LONGEST_SIDE = 1024
JPEG_BLOCK = 8


def measure_pictures(pictures: Sequence[Picture]) -> Floats:
    """A row for each picture, and a column for each of NAMES."""

    def measure(rows: Sequence[int]) -> Floats:
        return np.array([_measures(pictures[row].open()) for row in rows])

    hashes = list(map(picture_hash, pictures))
    found = cached_vectors(f"picture-measures-{VERSION}", hashes, measure, "Measuring pictures")
    return found.astype(np.float64)


def _measures(image: Image.Image) -> list[float]:
    of_whole = [_blockiness(image), np.log(image.width * image.height)]
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    red, green, blue = np.asarray(image, np.float64).transpose(2, 0, 1)
    grey, redness, yellowness = image.convert("L"), red - green, (red + green) / 2 - blue
    levels = np.asarray(grey, np.float64)
    contrast = np.log1p(levels.std())
    measures = [levels.mean(), contrast, *np.quantile(levels, [0.01, 0.99])]
    measures.append(np.ptp([red, green, blue], axis=0).mean())
    measures += [np.sqrt(redness.var() + yellowness.var()), redness.mean(), yellowness.mean()]
    measures += of_whole
    for scale in SCALES:
        faint, typical, strong = np.log1p(_edge_sizes(grey.reduce(scale)))
        measures += [faint, typical - contrast, strong - contrast]
    return measures


def _edge_sizes(grey: Image.Image) -> Floats:
    """The median, mean and 99th percentile of the Laplacian's size. Noise lifts the first."""
    levels = np.pad(np.asarray(grey, np.float64), 1, mode="edge")
    around = levels[:-2, 1:-1] + levels[2:, 1:-1] + levels[1:-1, :-2] + levels[1:-1, 2:]
    sizes = np.abs(around - 4 * levels[1:-1, 1:-1])
    return np.array([np.median(sizes), sizes.mean(), np.quantile(sizes, 0.99)])


def _blockiness(image: Image.Image) -> float:
    """How much larger the steps are at one place in every eight, as JPEG's blocks make them."""
    step = image.height // LONGEST_SIDE + 1
    steps = np.abs(np.diff(np.asarray(image.convert("L"))[::step].astype(np.int16), axis=1))
    if steps.shape[1] < JPEG_BLOCK:
        return 0.0
    by_place = np.array([steps[:, at::JPEG_BLOCK].mean() for at in range(JPEG_BLOCK)]) + 0.1
    return float(np.log(by_place.max() / np.median(by_place)))
