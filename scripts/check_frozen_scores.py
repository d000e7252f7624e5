"""Compare a run of the default studies with the frozen means, and exit with 1 if they differ.

    python scripts/check_frozen_scores.py results

Add --freeze to replace the frozen means, after a change that is meant to alter predictions.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

FROZEN = Path(__file__).resolve().parents[1] / "tests" / "samples" / "scores-default.csv"
# The exact solvers repeat every prediction, so this allows only for the file's nine decimals.
EXACT = 1e-8
# Fusion's rounding differs between processors, which can move a few items across a threshold.
FUSION = 0.01


def means(results: Path) -> pd.DataFrame:
    """Over the folds, for each study, dataset, method, measure and whatever the study varies."""
    scores = pd.read_csv(results / "scores.csv").drop(columns="fold")
    keys = list(scores.columns.drop("value"))
    return scores.groupby(keys, dropna=False)["value"].mean().reset_index()


def differences(frozen: pd.DataFrame, found: pd.DataFrame, fusion: float = FUSION) -> pd.DataFrame:
    """The means that are further apart than their method may be, or that one table lacks."""
    keys = list(dict.fromkeys([*frozen.columns.drop("value"), *found.columns.drop("value")]))
    frozen, found = (table.reindex(columns=[*keys, "value"]) for table in (frozen, found))
    both = frozen.merge(found, "outer", keys, suffixes=("_frozen", "_found"), validate="1:1")
    allowed = both["method"].eq("FUSION").map({True: fusion, False: EXACT})
    return both[~((both["value_frozen"] - both["value_found"]).abs() <= allowed)]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path, help="the folder that `ordcore run` wrote")
    parser.add_argument("--fusion", type=float, default=FUSION, help="the tolerance for Fusion")
    parser.add_argument("--frozen", type=Path, default=FROZEN, help="another file of means")
    parser.add_argument("--freeze", action="store_true", help="replace the frozen means")
    options = parser.parse_args(arguments)
    found = means(options.results)
    if options.freeze:
        found.round({"value": 9}).to_csv(options.frozen, index=False)
    frozen = pd.read_csv(options.frozen)
    differing = differences(frozen, found, options.fusion)
    if differing.empty:
        print(f"All {len(frozen)} means are as frozen.")
        return 0
    print(differing.dropna(axis=1, how="all").to_string(index=False, na_rep=""))
    print(f"{len(differing)} means differ, or are in only one of the two.")
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
