"""How well `grade --by` gives each system's mean grade and shares, from 100 random labels.

    python -m benchmarks.group_means [--draws N] [--data FOLDER]

The truth is the mean of all the system's grades. It is compared with the mean of its labels alone.
`--data` names the folder of hanna_items.csv, summaries_items.csv and summaries_pairs.csv.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ordcore
from benchmarks import draws
from benchmarks.marks import PERCENT, markdown, show

N_LABELS = 100
REAL = {"hanna": "HANNA", "summaries": "Summaries"}
# The number of systems; how far they differ in what the features show; and in what they do not.
SIMULATED = {
    "simulated, fair scores": (8, 0.6, 0.0),
    "simulated, biased scores": (8, 0.6, 0.4),
    "simulated, very biased scores": (8, 0.3, 1.0),
    "simulated, 25 systems": (25, 0.6, 0.3),
    "simulated, 2 systems": (2, 0.6, 0.3),
}


def simulated(name: str, rng: np.random.Generator) -> pd.DataFrame:
    n_systems, shown, hidden = SIMULATED[name]
    system, X = rng.integers(n_systems, size=1000), rng.normal(size=(1000, 3))
    X[:, 0] += rng.normal(0, shown, n_systems)[system]
    quality = X @ [1.0, 0.5, 0.0] + rng.normal(0, hidden, n_systems)[system]
    target = 1 + np.digitize(quality + 0.7 * rng.normal(size=1000), [-1.8, -0.6, 0.6, 1.8])
    return pd.DataFrame(X, columns=["a", "b", "c"]).assign(
        system=np.char.add("s", system.astype(str)), target=target
    )


def one_draw(name: str, folder: Path, rng: np.random.Generator) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if name in SIMULATED:
        items = simulated(name, rng)
    else:
        items = pd.read_csv(folder / f"{name}_items.csv").filter(regex="^(?!mark_)")
        options = {"id": "item", "group": "group"}
        options |= {"comparisons": folder / "summaries_pairs.csv"} if name == "summaries" else {}
    true = items["target"].groupby(items["system"])
    given = items["target"].where(rng.permutation(len(items)) < N_LABELS)
    scale = sorted(set(items["target"]))
    result = ordcore.grade(
        items.assign(target=given), "target", by="system", order=scale, **options
    )
    found, means = (
        result.shares.set_index("system").sort_index(),
        true.mean(),
    )
    alone = given.groupby(items["system"]).mean().fillna(given.mean())
    shares = true.value_counts(normalize=True).unstack(fill_value=0.0).to_numpy()
    low, high = (found.filter(regex=f"^share_.*_{end}$").to_numpy(float) for end in ("low", "high"))
    return {
        "Items": name,
        "Error": ((found["mean"] - means) ** 2).mean(),
        "Of the labels alone": ((alone - means) ** 2).mean(),
        "Width": (found["mean_high"] - found["mean_low"]).mean(),
        # An interval that is withheld counts as a miss.
        "Means held": means.between(found["mean_low"] - 1e-9, found["mean_high"] + 1e-9).mean(),
        "Shares held": ((low - 1e-9 <= shares) & (shares <= high + 1e-9)).mean(),
    }


def main() -> None:
    options = draws.options(__doc__, 100)
    names = [*SIMULATED, *(REAL if options.data else [])]
    table = draws.table(one_draw, [(name, options.data) for name in names], options)
    means = table.groupby("Items", sort=False).mean()
    means[["Error", "Of the labels alone"]] **= 0.5
    means.insert(2, "Ratio", means["Error"] / means["Of the labels alone"])
    means = means.rename(lambda name: REAL.get(name, name.capitalize()))
    show("group-means", markdown(means, {"Means held": PERCENT, "Shares held": PERCENT}))


if __name__ == "__main__":
    main()
