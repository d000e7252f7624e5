"""How far `ordcore rank` can be trusted: its intervals, its flags, and its peers' scores.

    python -m benchmarks.ranks [--draws N] [--seed N] [--data DIR]

DIR has the seven sets of real votes that docs/datasets.md describes.
"""

from typing import Any, NamedTuple

import choix
import evalica
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

import ordcore
from benchmarks import draws
from benchmarks.data import REAL_VOTES
from benchmarks.marks import PERCENT, markdown, show
from benchmarks.simulated import random_pairs
from ordcore.core.arrays import Floats, Ints

N_RATERS, N_GUESSES = 8, 50


class Kind(NamedTuple):
    n_items: int
    n_votes: int
    # Of the true scores, in logits.
    spread: float
    # A lead smaller than this is a tie.
    tie: float = 0.0
    side_bias: float = 0.0
    has_long_tails: bool = False


KINDS = {
    "100 items, 500 votes": Kind(100, 500, 1.5),
    "100 items, 2,000 votes": Kind(100, 2000, 1.5),
    "10 items, 2,000 votes": Kind(10, 2000, 0.7),
    "100 items far apart, 1,000 votes": Kind(100, 1000, 3.0),
    "100 items close together, 1,000 votes": Kind(100, 1000, 0.5),
    "100 items with long tails, 1,000 votes": Kind(100, 1000, 1.0, has_long_tails=True),
    "50 items, 1,000 votes, ties and a side bias": Kind(50, 1000, 1.5, 0.5, 0.7),
}


def simulate(kind: Kind, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
    """Votes on items that are numbered from 0, and their true scores."""
    size = kind.n_items
    true = kind.spread * (rng.standard_t(3, size) if kind.has_long_tails else rng.normal(size=size))
    first, second = random_pairs(size, kind.n_votes, rng)
    lead = true[first] - true[second] + kind.side_bias + rng.logistic(size=len(first))
    choice = np.where(np.abs(lead) < kind.tie, "tie", np.where(lead > 0, "a", "b"))
    votes = {"item_a": first, "item_b": second, "choice": choice}
    raters = [f"r{each}" for each in rng.integers(N_RATERS, size=len(first))]
    return pd.DataFrame(votes | {"rater": raters}), true


def coverage(kind: Kind, rng: np.random.Generator) -> dict[str, float]:
    votes, true = simulate(kind, rng)
    result = ordcore.rank(votes, sided=bool(kind.side_bias))
    table = result.table
    true = true[table["id"]] - true[table["id"]].mean()
    place = rankdata(-true)
    return {
        "Score held": (np.abs(table["score"] - true) <= 1.96 * table["se"]).mean(),
        "Rank held": ((table["rank_low"] <= place) & (place <= table["rank_high"])).mean(),
        "Separation": result.reliability["separation"],
        "Split-half": result.reliability["split_half"],
        "True": np.corrcoef(table["score"], true)[0, 1] ** 2,
    }


def flags(kind: Kind, rng: np.random.Generator) -> dict[str, float]:
    """With one more rater, who guesses."""
    votes, _ = simulate(kind._replace(side_bias=0.0), rng)
    guesses, _ = simulate(Kind(kind.n_items, N_GUESSES, 0.0), rng)
    raters = ordcore.rank(pd.concat([votes, guesses.assign(rater="guesser")])).raters
    is_flagged = raters.set_index("rater")["flag"] != ""
    return {"Guesser named": is_flagged.pop("guesser"), "Others named": is_flagged.mean()}


def decidable(votes: pd.DataFrame) -> pd.DataFrame:
    """The votes among items that beat each other in cycles.

    Only there does plain Bradley-Terry, which has no prior, have a finite answer.
    """
    if "winner" in votes:
        votes = votes.rename(columns={"winner": "item_a", "loser": "item_b"}).assign(choice="a")
    votes = votes[["item_a", "item_b", "choice"]].query("item_a != item_b")
    ids = pd.Index(np.union1d(votes["item_a"], votes["item_b"]))
    winner, loser = wins_of(votes, ids).T
    wins = coo_array((np.ones(len(winner)), (winner, loser)), (len(ids), len(ids)))
    cycle = pd.Series(connected_components(wins, connection="strong")[1], ids)
    return votes[votes["item_a"].map(cycle) == votes["item_b"].map(cycle)]


def wins_of(votes: pd.DataFrame, ids: pd.Index) -> Ints:
    """Winners and losers. choix knows no ties, so a vote is two wins, and a tie one for each."""
    pairs = np.column_stack([ids.get_indexer(votes[side]) for side in ("item_a", "item_b")])
    by_first = votes["choice"].map({"a": 2, "tie": 1, "b": 0}).to_numpy()
    return np.vstack([pairs.repeat(by_first, axis=0), pairs[:, ::-1].repeat(2 - by_first, axis=0)])


def agreement(votes: pd.DataFrame) -> dict[str, Any]:
    """Spearman's correlation with each peer, of the ranks within each set of items that meet."""
    table = ordcore.rank(votes).table.set_index("id")
    wins = wins_of(votes, table.index).tolist()
    by_choix = choix.ilsr_pairwise(len(table), wins, alpha=1e-6, max_iter=5000, tol=1e-6)
    sides = {"a": evalica.Winner.X, "b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    winners = [sides[choice] for choice in votes["choice"]]
    fit = evalica.bradley_terry(list(votes["item_a"]), list(votes["item_b"]), winners, limit=5000)
    scores = table[["score"]].assign(choix=by_choix, evalica=np.log(fit.scores))
    # Rounded, so that items with the same record tie.
    scores = (scores - scores.groupby(table["component"]).transform("mean")).round(3)
    found = scores.groupby(table["component"]).rank(pct=True).corr("spearman")["score"]
    return {"Items": len(table), "Votes": len(votes), **found.drop("score")}


def one_draw(name: str, rng: np.random.Generator) -> dict[str, Any]:
    return {"Kind": name, **coverage(KINDS[name], rng), **flags(KINDS[name], rng)}


def main() -> None:
    options = draws.options(__doc__, 100, seed=1)
    found = draws.table(one_draw, [(name,) for name in KINDS], options)
    means = found.groupby("Kind", sort=False).mean()
    formats = {name: PERCENT if name.endswith(("held", "named")) else ".2f" for name in means}
    show("ranks", markdown(means, formats))
    if options.data:
        files = {f"`{name}`": options.data / f"{name}_pairs.csv" for name in REAL_VOTES}
        rows = {name: agreement(decidable(pd.read_csv(f, dtype=str))) for name, f in files.items()}
        table = pd.DataFrame.from_dict(rows, "index").rename_axis("Set")
        show("ranks-peers", markdown(table, {"Votes": ",", "choix": ".4f", "evalica": ".4f"}))


if __name__ == "__main__":
    main()
