"""`ordcore rank` on real votes about language models: machine judges, prompts and length.

    python -m benchmarks.judges --folder DIR [--draws N] [--seed N]

DIR has arena_pairs.csv and mtbench_pairs.csv, which docs/datasets.md describes.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ordcore
from benchmarks import arena_rank

N_PEOPLE = 500
JUDGES = {
    "None": [],
    "GPT-4": ["judge_gpt4"],
    "Claude 3": ["judge_claude3"],
    "GPT-3.5": ["judge_gpt35"],
    "All three": ["judge_gpt4", "judge_claude3", "judge_gpt35"],
}


def board(votes: pd.DataFrame, **keywords: Any) -> pd.DataFrame:
    return ordcore.rank(votes, **keywords).table.set_index("id").sort_index()


def proxies(folder: Path, n_draws: int, seed: int) -> pd.DataFrame:
    """A few people's votes and all of a machine's, against the scores from all people's votes."""
    battles = pd.read_csv(folder / "arena_pairs.csv").filter(regex="item_|choice|judge_")
    true, rows = board(battles, sided=True)["score"], []
    for draw in range(n_draws):
        kept = np.random.default_rng([seed, draw]).permutation(len(battles)) < N_PEOPLE
        votes = battles.assign(choice=battles["choice"].where(kept))
        for name, judges in JUDGES.items():
            result = ordcore.rank(votes, sided=True, proxy=judges)
            table = result.table.set_index("id").sort_index()
            errors = table["score"] - true
            held = (errors.abs() <= 1.96 * table["se"]).mean()
            worth = result.effects["worth"].max() if len(judges) == 1 else np.nan
            rows.append({"Proxy": name, "RMSE": (errors**2).mean(), "Held": held, "Worth": worth})
    means = pd.DataFrame(rows).groupby("Proxy", sort=False).mean()
    return means.assign(RMSE=means["RMSE"] ** 0.5)


def mtbench(folder: Path) -> pd.DataFrame:
    """The people's votes, between systems."""
    votes = pd.read_csv(folder / "mtbench_pairs.csv").query("kind == 'human'")
    votes["winner"] = votes["choice"].map({"a": "model_a", "b": "model_b", "tie": "tie"})
    names = {"system_a": "model_a", "system_b": "model_b", "group": "prompt_id"}
    return votes[[*names, "winner", "rater", "length_a", "length_b"]].rename(columns=names)


def against_bootstrap(votes: pd.DataFrame, n_draws: int, seed: int) -> pd.DataFrame:
    rng, prompts = np.random.default_rng(seed), [rows for _, rows in votes.groupby("prompt_id")]
    scores = []
    for _ in range(n_draws):
        drawn = rng.integers(len(prompts), size=len(prompts))
        again = pd.concat(prompts[each].assign(prompt_id=at) for at, each in enumerate(drawn))
        scores.append(board(again)["score"])
    table = board(votes)[["score", "se"]].assign(bootstrap=pd.DataFrame(scores).std())
    return table.assign(ratio=table["se"] / table["bootstrap"])


def against_arena_rank(votes: pd.DataFrame) -> pd.DataFrame | None:
    """Its ties are half wins, and it has no prompts. So our scale is shrunk to match it."""
    if (found := arena_rank.fit(votes)) is None:
        return None
    result = ordcore.rank(votes, control="length")
    ours, theirs = result.table.set_index("id")["score"], pd.Series(found["ratings"])
    theirs = (theirs - theirs.mean()) * np.log(10) / 400
    scale = (ours * theirs).sum() / (ours**2).sum()
    length = result.effects.set_index("name").loc["length", "estimate"]
    table = pd.DataFrame({"ours": ours, "shrunk": scale * ours, "arena-rank": theirs})
    table = table.sort_values("ours", ascending=False)
    table.loc["1,000 of length"] = 1000 * np.array([length, scale * length, found["length"]])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    votes = mtbench(options.folder)
    for table in (
        proxies(options.folder, options.draws, options.seed),
        against_bootstrap(votes, options.draws, options.seed),
        against_arena_rank(votes),
    ):
        if table is not None:
            print(table.to_markdown(floatfmt=".3f"), end="\n\n")


if __name__ == "__main__":
    main()
