"""The error on new texts and pictures, with each kind of feature and each encoder.

    python -m benchmarks.encoders texts --data DIR [--mirror DIR] [--encoder NAME ...]
    python -m benchmarks.encoders pictures [--encoder NAME ...]

Each draw holds a quarter of the items out, with their votes, and labels 30 of the rest. Features
are learned from that rest, as `ordcore grade` learns them. All columns share their draws. The
folder has the files that docs/datasets.md describes.
"""

import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import data, draws
from benchmarks.marks import markdown, show
from benchmarks.photographs import damaged_crops
from benchmarks.simulated import random_pairs
from ordcore import Comparisons, Fusion
from ordcore.core.arrays import Floats, Ints
from ordcore.features.blocks import PICTURE, TEXT, Block
from ordcore.features.encoders.source import find_encoder
from ordcore.features.reading import Encoders, content_blocks, read_features
from ordcore.features.scaling import Scaling
from ordcore.features.words import Words
from ordcore.inputs.tables.frames import sheet_of_frame

N_LABELS, HELD_OUT = 30, 0.25
VOTED = ("movie_reviews", "argquality", "rankme")
ENCODERS = {
    "texts": [
        "intfloat/e5-base-v2",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
    ],
    "pictures": ["microsoft/resnet-50", "google/vit-base-patch16-224"],
}
# For simulated votes: how many for each item, and the log odds of a lead of one grade.
VOTES_PER_ITEM, ODDS_PER_GRADE = 4, 1.5


class Items(NamedTuple):
    # The columns are `content`, `grade`, and `group`, which is held out as a whole.
    table: pd.DataFrame
    # `first`, `second`, `outcome` and `rater`. None where they are to be simulated.
    votes: pd.DataFrame | None = None


def voted_texts(folder: Path, name: str) -> Items:
    items = pd.read_csv(folder / f"{name}_items.csv", dtype={"item": str}, index_col="item")
    votes = pd.read_csv(folder / f"{name}_pairs.csv", dtype={"item_a": str, "item_b": str})
    votes["first"], votes["second"] = (items.index.get_indexer(votes[f"item_{s}"]) for s in "ab")
    votes["outcome"] = votes["choice"].map({"a": 1, "tie": 0, "b": -1})
    table = {"content": items["text"], "grade": np.unique(items["target"], return_inverse=True)[1]}
    return Items(pd.DataFrame(table | {"group": items.get("group", items.index)}), votes)


def cefr_sentences(count: int = 800) -> Items:
    whole = data.dataset("CEFR-SP")
    table = pd.DataFrame({"content": whole.features.values[0], "grade": whole.grades.position})
    return Items(table.sample(count, random_state=0).assign(group=range(count)))


def photographs(folder: Path, seed: int) -> Items:
    crops = damaged_crops(folder, 30, seed)
    return Items(crops.assign(content=crops["picture"], grade=crops["target"] - 1))


def training_votes(items: Items, train: Ints, rng: np.random.Generator) -> pd.DataFrame:
    if items.votes is not None:
        return items.votes[items.votes[["first", "second"]].isin(train).all(axis=1)]
    first, second = train[np.array(random_pairs(len(train), VOTES_PER_ITEM * len(train), rng))]
    grade = items.table["grade"].to_numpy()
    lead = ODDS_PER_GRADE * (grade[first] - grade[second]) + rng.logistic(size=len(first))
    return pd.DataFrame({"first": first, "second": second, "outcome": np.sign(lead), "rater": 1})


# Finding one hashes all its weights.
encoder_named = cache(find_encoder)


def feature_sets(
    contents: pd.Series, train: Ints, kind: str, encoders: list[str]
) -> Iterator[tuple[str, list[Floats]]]:
    """Each column of the table: its name, and its blocks of features for all items."""
    sheet = sheet_of_frame(contents.to_frame("content"), "items")
    texts, images, option = (
        (["content"], [], "encoder") if kind == TEXT else ([], ["content"], "image_encoder")
    )

    def features(blocks: list[Block], found: Encoders) -> list[Floats]:
        raw = read_features(sheet, blocks, found).fitted(train)
        return [block.transform(values) for block, values in raw]

    base = features([Words(name) for name in texts], {})
    if base:
        yield "TF-IDF", base
    for encoder in (None, *encoders):
        found = {option: encoder_named(encoder)} if encoder else {}
        measures, *components = features(content_blocks(texts, images, found), found)
        scaled = Scaling.fit(measures[train]).apply(measures)
        title = f"+ {Path(encoder).name}" if encoder else "+ measures" if base else "Measures"
        yield title, [*base, scaled, *components]


def errors(
    sets: dict[str, Items], kind: str, encoders: list[str], name: str, rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Those of one draw."""
    items = sets[name]
    groups, grade = items.table["group"], items.table["grade"].to_numpy()
    held_out = rng.choice(groups.unique(), round(HELD_OUT * groups.nunique()), replace=False)
    is_new, ids = groups.isin(held_out).to_numpy(), np.arange(len(grade))
    train, labelled = ids[~is_new], rng.choice(ids[~is_new], N_LABELS, replace=False)
    votes = training_votes(items, train, rng)
    first, second = (np.searchsorted(train, votes[side]) for side in ("first", "second"))
    guess = np.abs(np.quantile(grade[labelled], 0.5, method="lower") - grade[is_new]).mean()
    rows = {"yes": {"Guessing": guess}, "no": {"Guessing": guess}}
    for title, parts in feature_sets(items.table["content"], train, kind, encoders):
        X, blocks = np.hstack(parts), np.repeat(range(len(parts)), [p.shape[1] for p in parts])
        cast = Comparisons(
            X[train], first, second, votes["outcome"], rater=votes["rater"], ids=train
        )
        for with_votes, given in (("yes", cast), ("no", None)):
            model = Fusion(order=range(grade.max() + 1), blocks=blocks)
            model.fit(X[labelled], grade[labelled], comparisons=given, ids=labelled)
            predicted = model.predict(X[is_new], ids[is_new])
            rows[with_votes][title] = np.abs(predicted - grade[is_new]).mean()
    return [{"Data": name, "Votes": with_votes, **row} for with_votes, row in rows.items()]


def main() -> None:
    parser = draws.parser(__doc__)
    parser.add_argument("items", choices=ENCODERS)
    parser.add_argument("--encoder", action="append", help="in place of those of the docs")
    options = draws.options(__doc__, 20, own=parser)
    kind = TEXT if options.items == "texts" else PICTURE
    with tempfile.TemporaryDirectory() as scratch:
        if kind == TEXT:
            sets = {f"`{name}`": voted_texts(options.data, name) for name in VOTED if options.data}
            sets["CEFR-SP"] = cefr_sentences()
        else:
            sets = {"Photographs": photographs(Path(scratch), options.seed)}
        measure = partial(errors, sets, kind, options.encoder or ENCODERS[options.items])
        table = draws.table(measure, [(name,) for name in sets], options)
    by_row = table.groupby(["Data", "Votes"], sort=False)
    doubts = by_row.sem().to_numpy()
    doubt = f"The standard errors are {doubts.min():.2f} to {doubts.max():.2f}."
    show(options.items, markdown(by_row.mean()), doubt)


if __name__ == "__main__":
    main()
