"""Load a dataset of the catalogue that has people's real votes, and grades given apart."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.data.votes import WINNER_FIRST, Comparisons
from ordcore.datasets.catalogue_tables import published_features
from ordcore.datasets.dataset import Dataset

# The items, by id, with their categories and then the target; and each vote's winner, loser, rater.
Tables = tuple[pd.DataFrame, pd.DataFrame]


def load(entry: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    table, cast = READERS[entry["reader"]](*files)
    scale, position = np.unique(table.pop("target"), return_inverse=True)
    cast, items = cast[cast["winner"] != cast["loser"]], Items.named(table.index)
    winner, loser = (table.index.get_indexer(pd.Index(cast[side])) for side in ("winner", "loser"))
    rater = pd.factorize(cast["rater"])[0].astype(str).astype(object)
    side = np.full(len(cast), WINNER_FIRST, np.int8)
    votes = items.voted_on(Comparisons.unchecked(winner, loser, rater=rater, side=side))
    grades = Grades(list(map(str, scale)), position)
    return Dataset(items, grades, published_features(table), votes=votes)


def _reading_level(passages: Path, votes: Path) -> Tables:
    """The winner is the harder passage."""
    return (
        pd.read_csv(passages, sep=r"\s+", names=["item", "target"], index_col="item"),
        pd.read_csv(votes, sep=r"\s+", names=["rater", "winner", "loser"]),
    )


def _lightfield(file: Path) -> Tables:
    """The grade is the place of the distortion's level, so the picture not preferred wins."""
    trials, sides = pd.read_csv(file), []
    for side in "12":
        parts = trials[["scene", f"dist_type{side}", f"dist_level{side}"]]
        parts = parts.set_axis(["scene", "distortion", "level"], axis=1)
        sides.append(parts.set_index(parts.astype(str).agg("_".join, axis=1)))
    items = pd.concat(sides).drop_duplicates().sort_index()
    items["target"] = np.unique(items.pop("level"), return_inverse=True)[1]
    first, second, prefers_first = sides[0].index, sides[1].index, trials["selected"] == 1
    votes = {
        "winner": np.where(prefers_first, second, first),
        "loser": np.where(prefers_first, first, second),
        "rater": trials["observer"],
    }
    return items, pd.DataFrame(votes)


def _summaries(marks_file: Path, ranks_file: Path) -> Tables:
    """The grade is the mean mark, rounded half up. Each ranking gives all its pairs."""
    marks, ranks = (
        pd.read_csv(file).assign(item=lambda rows: rows["document"].str[:8] + "_" + rows["system"])
        for file in (marks_file, ranks_file)
    )
    items = marks.groupby("item").agg(system=("system", "first"), target=("score", "mean"))
    items["target"] = np.floor(items["target"] + 0.5).astype(int)
    pairs = ranks.merge(ranks, on=["annotator", "document"]).query("rank_x < rank_y")
    return items, pairs.rename(
        columns={"item_x": "winner", "item_y": "loser", "annotator": "rater"}
    )


READERS: dict[str, Callable[..., Tables]] = {
    "reading_level": _reading_level,
    "lightfield": _lightfield,
    "summaries": _summaries,
}
