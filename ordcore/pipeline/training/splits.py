"""A split's file. Its folds are numbered from 0, through every repeat and label share.

Each fold has the arrays `FOLD/train` and `FOLD/test`, and those that its study adds.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.files import Arrays, unpack
from ordcore.features.blocks import Block, Components, Embedding
from ordcore.features.encoding import RawFeatures
from ordcore.features.words import Words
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


def with_components(split: Arrays, features: RawFeatures) -> Arrays:
    """Add each fold's components of texts and embeddings, so that not every method learns them."""
    learned: dict[bytes, list[Floats]] = {}
    split, slow = dict(split), features.only(_is_slow_to_fit)
    for fold in fold_numbers(split):
        train = split[f"{fold}/train"]
        if (key := train.tobytes()) not in learned:
            learned[key] = [block.transform(values) for block, values in slow.fitted(train)]
        split |= {f"{fold}/components/{at}": each for at, each in enumerate(learned[key])}
    return split


def using_components(features: RawFeatures, split: Arrays, fold: int) -> RawFeatures:
    """With the components that `with_components` stored, in place of the blocks that gave them."""
    blocks, values = list(features.blocks), list(features.values)
    for number, at in enumerate(np.flatnonzero(list(map(_is_slow_to_fit, blocks)))):
        values[at] = split[f"{fold}/components/{number}"]
        blocks[at] = Components(blocks[at].column, values[at].shape[1])
    return replace(features, blocks=blocks, values=values)


def _is_slow_to_fit(block: Block) -> bool:
    return isinstance(block, Words | Embedding)
