"""A split's file. Its folds are numbered from 0, through every repeat and label share.

Each fold has the arrays `FOLD/train` and `FOLD/test`, and those that its study adds.
"""

from pathlib import Path
from typing import Any

from ordcore.core.arrays import Floats
from ordcore.core.storage import Arrays, unpack
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.provenance.migrations import upgrade_split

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


def with_text_features(split: Arrays, dataset: Dataset) -> Arrays:
    """Learn each fold's text features here, once, and not again for each method."""
    learned: dict[bytes, list[Floats]] = {}
    split = dict(split)
    for fold in fold_numbers(split):
        train = split[f"{fold}/train"]
        if train.tobytes() not in learned:
            learned[train.tobytes()] = dataset.text_features(train)
        split |= {f"{fold}/text/{at}": part for at, part in enumerate(learned[train.tobytes()])}
    return split


def text_features(split: Arrays, dataset: Dataset, fold: int) -> list[Floats]:
    return [split[f"{fold}/text/{at}"] for at in range(len(dataset.texts))]
