"""Encode graded items that come with real votes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core.errors import InputError
from ordcore.datasets import user_table
from ordcore.datasets.dataset import Dataset, Votes
from ordcore.inputs.ids import read_ids
from ordcore.inputs.sheet import read_sheet
from ordcore.inputs.votes import read_votes


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    sheet = read_sheet(files[0], [[entry["target"]]])
    ids = read_ids(sheet, sheet.find(entry["id"]))
    dataset = user_table.encode(sheet, {**entry, "ignore": [entry["id"], *entry.get("ignore", [])]})
    if len(dataset.grade) < len(ids):
        raise InputError(f"{sheet.name}: this study scores every item, so each needs a grade.")
    votes = read_votes(files[1], ids, dataset.grades)
    rater = np.unique(votes.rater or [""] * len(votes.first), return_inverse=True)[1]
    cast = Votes(votes.first, votes.second, votes.outcome, votes.count, rater)
    skipped = [f"Votes skipped for {reason}: {count}." for reason, count in votes.skipped.items()]
    return replace(dataset, votes=cast, notes=dataset.notes + votes.notes + skipped)
