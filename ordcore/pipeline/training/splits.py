"""A split's file. Its folds are numbered from 0, through every repeat and label share.

Each fold has the arrays `FOLD/train` and `FOLD/test`, and those that its study adds.
"""

from pathlib import Path
from typing import Any

from ordcore.core.files import Arrays, unpack
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.layout import FORMAT
from ordcore.storage.earlier.results import upgrade_split

# A split may have the array `place/NAME` for each of these, with a value for each fold.
PLACE_COLUMNS = ("fold", "repeat", "label_share")


def read_split(file: Path) -> Arrays:
    return upgrade_split(unpack(file, "split", FORMAT)[1])


def fold_numbers(split: Arrays) -> range:
    return range(sum(key.endswith("/train") for key in split))


def place_of(split: Arrays, fold: int) -> dict[str, Any]:
    """What scores.csv calls this fold."""
    stated = [name for name in PLACE_COLUMNS if f"place/{name}" in split]
    return {"fold": fold} | {name: split[f"place/{name}"][fold].item() for name in stated}


def component_keys(dataset: Dataset, fold: int) -> list[str]:
    """The arrays that hold the fold's components of each text column and each embedding."""
    counts = {"text": len(dataset.texts), "embedding": len(dataset.embeddings)}
    return [f"{fold}/{kind}/{at}" for kind, count in counts.items() for at in range(count)]
