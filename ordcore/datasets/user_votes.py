"""Encode the items of the votes study, which come with real votes and are all graded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError
from ordcore.datasets import user_table
from ordcore.datasets.dataset import Dataset


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    dataset = user_table.load({**entry, "votes_suffice": True}, files)
    if (dataset.grade < 0).any():
        raise InputError(
            f"{files[0].name}: this study scores every item, so each needs a grade. The "
            "comparisons study takes items that are only partly graded."
        )
    return dataset
