"""`ordcore rank` on real votes about language models: machine judges, prompts and length.

    python -m benchmarks.judges --data DIR [--draws N] [--seed N]

DIR has arena_pairs.csv and mtbench_pairs.csv, which docs/datasets.md describes.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ordcore
from benchmarks import arena_rank, draws
from benchmarks.marks import PERCENT, markdown, show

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


def against_arena_rank(votes: pd.DataFrame) -> str:
    """Its ties are half wins, and it has no prompts. So our scale is shrunk to match it."""
    if (found := arena_rank.fit(votes)) is None:
        return ""
    theirs = pd.Series(found["ratings"])
    theirs, rows = (theirs - theirs.mean()) * np.log(10) / 400, {}
    for name, unused in (("Ours", []), ("Ours, without prompts or raters", ["prompt_id", "rater"])):
        result = ordcore.rank(votes.drop(columns=unused), control="length")
        ours = result.table.set_index("id")["score"]
        length = 1000 * result.effects.set_index("name").loc["length", ["estimate", "se"]]
        shrunk = length["estimate"] * (ours * theirs).sum() / (ours**2).sum()
        rows[name] = [*length, shrunk, ours.corr(theirs, "spearman")]
    rows["arena-rank"] = [None, None, 1000 * found["length"], None]
    columns = ["Effect of 1,000 units of length", "Standard error", "On arena-rank's scale"]
    columns += ["Spearman's correlation with its ranks"]
    return markdown(pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("Fit"))


def main() -> None:
    options = draws.options(__doc__, 200, seed=1)
    if not options.data:
        raise SystemExit("This needs --data.")
    sizes = options.draws, options.seed
    table = draws.kept(options.keep, sizes, partial(proxies, options.data, *sizes))
    held, worth = "95% interval held", "The proxy's stated worth, in people's votes"
    table = table.rename(columns={"Held": held, "Worth": worth})
    show("proxies", markdown(table, {held: PERCENT, worth: ".0f"}))
    votes = mtbench(options.data)
    ratios = against_bootstrap(votes, *sizes)["ratio"]
    errors = (
        f"The {len(ratios)} models' standard errors are from {ratios.min():.2f} to "
        f"{ratios.max():.2f} times those of a bootstrap over prompts."
    )
    show("mtbench", errors, against_arena_rank(votes))


if __name__ == "__main__":
    main()
