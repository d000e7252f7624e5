"""Blocks of features, as model files and dataset files hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from ordcore.core.files import Arrays
from ordcore.features.blocks import Block
from ordcore.features.encoding import KINDS


def stored_blocks(blocks: Sequence[Block]) -> tuple[list[dict[str, Any]], Arrays]:
    """Each block's kind and plain fields; and the fields that are arrays."""
    entries, arrays = [], {}
    for at, block in enumerate(blocks):
        entries.append({"kind": block.KIND})
        for name, value in vars(block).items():
            if isinstance(value, np.ndarray):
                arrays[f"block/{at}/{name}"] = value
            else:
                entries[-1][name] = value
    return entries, arrays


def restored_blocks(entries: Sequence[Mapping[str, Any]], arrays: Arrays) -> list[Block]:
    blocks = []
    for at, entry in enumerate(entries):
        kind = KINDS[entry["kind"]]
        names = [each.name for each in fields(kind)]
        values = {
            name: entry[name] if name in entry else arrays[f"block/{at}/{name}"] for name in names
        }
        blocks.append(kind(**values))
    return blocks
