"""The error on items that `predict --comparisons` places late, beside that of a whole refit.

    python -m benchmarks.late_items [--draws N] [--data FOLDER]

A fifth of the ungraded items, and all their votes, are kept from the first fit. `--data` names a
folder of real NAME_items.csv and NAME_pairs.csv, of which 30 labels are drawn.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import ordcore
from benchmarks import draws, simulated
from benchmarks.marks import PERCENT, markdown, plus_or_minus, show
from benchmarks.picked_labels import KINDS, simulated_world

N_LABELS = 30
SIMULATED = {
    "plain_votes": "plain",
    "close_pairs": "close pairs only",
    "graded_votes": "with strengths",
    "biased_judge": "a bias for a side",
    "unequal_raters": "unequal raters",
    "two_classes": "two classes that never meet",
    "grade_votes": "votes that mean grades",
    "features and votes": "with features",
}
REAL = ("argquality", "cow_lameness", "movie_reviews", "reading_level", "summaries")


def simulated_tables(
    name: str, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    """The items, the votes, and whether those say which item was shown first."""
    drawn = simulated_world(KINDS[name], rng) if name in KINDS else getattr(simulated, name)(rng)
    votes, items = drawn.votes, pd.DataFrame(drawn.X).add_prefix("x")
    choice = np.array(["b", "tie", "a"])[votes.outcome + 1]
    columns = {"item_a": votes.first, "item_b": votes.second, "choice": choice}
    columns |= {key: vars(votes)[key] for key in ("rater", "strength") if key in votes.columns}
    return items.assign(item=items.index, target=drawn.grade), pd.DataFrame(columns), votes.sided


def one_draw(name: str, folder: Path, rng: np.random.Generator) -> dict[str, Any]:
    if name in SIMULATED:
        items, votes, sided = simulated_tables(name, rng)
    else:
        items, votes = (pd.read_csv(folder / f"{name}_{kind}.csv") for kind in ("items", "pairs"))
        items, sided = items[["item", "target"]].dropna(), False
        votes = votes[votes.iloc[:, :2].isin(set(items["item"])).all(axis=1)]
    place, true = rng.permutation(len(items)), items["target"]
    n_labels = min(N_LABELS, len(items) // 2)
    is_late = place >= len(items) - (len(items) - n_labels) // 5
    items = items.assign(target=true.where(place < n_labels))
    are_late = votes.iloc[:, :2].isin(set(items["item"][is_late])).any(axis=1)
    options = {"id": "item", "order": sorted(set(true)), "sided": sided}
    first = ordcore.grade(items[~is_late], "target", comparisons=votes[~are_late], **options)
    with TemporaryDirectory() as temporary:
        first.save(path := Path(temporary) / "model.npz")
        model = ordcore.load(path)
    tables = {
        "Without votes": model.predict(items[is_late]).table,
        "Late": model.predict(items[is_late], comparisons=votes[are_late], sided=sided).table,
        "Refit": ordcore.grade(items, "target", comparisons=votes, **options).table[is_late],
    }
    errors = {title: (each["grade"] - true[is_late]).abs().mean() for title, each in tables.items()}
    held = true[is_late].between(tables["Late"]["low"], tables["Late"]["high"]).mean()
    return {"Votes": name, **errors, "Gap": errors["Late"] - errors["Refit"], "Range held": held}


def main() -> None:
    options = draws.options(__doc__, 40)
    names = [*SIMULATED, *(REAL if options.data else [])]
    table = draws.table(one_draw, [(name, options.data) for name in names], options)
    by_name = table.groupby("Votes", sort=False)
    means = by_name.mean().assign(Gap=plus_or_minus(by_name["Gap"].mean(), by_name["Gap"].sem()))
    titles = {"Without votes": "Without their votes", "Late": "Placed late", "Refit": "Whole refit"}
    titles |= {"Gap": "Difference", "Range held": "Late: 90% range held"}
    rows = {name: f"Simulated: {what}" for name, what in SIMULATED.items()}
    means = means.rename(index=lambda name: rows.get(name, f"`{name}`"), columns=titles)
    show("late-items", markdown(means, {titles["Range held"]: PERCENT}))


if __name__ == "__main__":
    main()
