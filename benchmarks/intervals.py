"""How often the 95% intervals of `ordcore rank` hold the truth, on simulated votes of many kinds.

python -m benchmarks.intervals [--draws N] [--seed N]
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import ordcore
from benchmarks import draws
from benchmarks.marks import PERCENT, markdown, show
from benchmarks.simulated import random_pairs
from ordcore.core.arrays import Floats, Ints

Rng = np.random.Generator


class Draw(NamedTuple):
    """Items are numbered from 0."""

    votes: Any
    scores: Floats
    keywords: dict[str, Any] | None = None
    # The kind of an effect, and its true value.
    effect: tuple[str, float] | None = None


def cast(first: Ints, second: Ints, lead: Floats, rng: Rng, tie: Any = 0.0) -> pd.DataFrame:
    felt = lead + rng.logistic(size=len(lead))
    choice = np.where(np.abs(felt) < tie, "tie", np.where(felt > 0, "a", "b"))
    return pd.DataFrame({"item_a": first, "item_b": second, "choice": choice})


def independent(rng: Rng, n_items: int = 50, n_votes: int = 1000, spread: float = 1.0) -> Draw:
    true, (first, second) = spread * rng.normal(size=n_items), random_pairs(n_items, n_votes, rng)
    return Draw(cast(first, second, true[first] - true[second], rng), true)


def shared_prompts(rng: Rng, spread: float = 0.7, n_prompts: int = 60, n_votes: int = 1800) -> Draw:
    """Each of 8 models is better on some prompts than on others, by 1 logit."""
    true, (first, second) = spread * rng.normal(size=8), random_pairs(8, n_votes, rng)
    prompt = rng.integers(n_prompts, size=n_votes)
    on_prompt = true + rng.normal(size=(n_prompts, 8))
    votes = cast(first, second, on_prompt[prompt, first] - on_prompt[prompt, second], rng)
    return Draw(votes.assign(prompt_id=prompt), true, effect=("prompts", 1.0))


def many_ties(rng: Rng) -> Draw:
    """About half the votes are ties."""
    true, (first, second) = rng.normal(size=30), random_pairs(30, 2000, rng)
    votes = cast(first, second, true[first] - true[second], rng, 1.5)
    return Draw(votes, true, effect=("ties", 1.5))


def unequal_raters(rng: Rng) -> Draw:
    """Eight whose slopes average 1, one who guesses, and a busy one who is reversed."""
    true, (first, second) = rng.normal(size=40), random_pairs(40, 3000, rng)
    slopes = np.array([*np.linspace(0.5, 1.5, 8), 0.0, -1.0])
    rater = rng.choice(10, 3000, p=[0.07] * 9 + [0.37])
    lead = slopes[rater] * (true[first] - true[second]) + rng.normal(0.3, 0.3, 10)[rater]
    votes = cast(first, second, lead, rng, rng.uniform(0, 1, 10)[rater])
    return Draw(votes.assign(rater=rater), true, {"sided": True})


def control(rng: Rng) -> Draw:
    """Longer answers win more, and some models are wordier than others."""
    true, (first, second) = rng.normal(size=15), random_pairs(15, 2000, rng)
    wordiness = rng.normal(6, 0.3, size=15)
    a, b = (rng.lognormal(wordiness[each], 0.4).round() for each in (first, second))
    votes = cast(first, second, true[first] - true[second] + 0.003 * (a - b), rng)
    votes = votes.assign(length_a=a, length_b=b)
    return Draw(votes, true, {"control": "length"}, ("control", 0.003))


def linked_cohorts(rng: Rng) -> Draw:
    """Two files of 100 items each, a logit apart. Ten of the first are also in the second."""
    true, files = rng.normal(size=200) + (np.arange(200) >= 100), []
    for items in (np.arange(100), np.arange(90, 200)):
        first, second = items[np.array(random_pairs(len(items), 10 * len(items), rng))]
        files.append(cast(first, second, true[first] - true[second], rng))
    return Draw(files, true, effect=("cohort", 1.0))


def proxy(rng: Rng, error: float = 0.2, n_people: int = 500) -> Draw:
    """A few of 10,500 votes are people's. The rest are a machine's, which has an `error`."""
    true, (first, second) = 0.7 * rng.normal(size=20), random_pairs(20, 10_500, rng)
    seen, is_person = 1.5 * (true + error * rng.normal(size=20)), np.arange(10_500) < n_people
    lead = np.where(is_person, true[first] - true[second], seen[first] - seen[second] + 0.5)
    votes = cast(first, second, lead, rng, np.where(is_person, 0.6, 0.2))
    rater = np.where(is_person, "", "machine")
    return Draw(votes.assign(rater=rater), true, {"proxy": "machine", "sided": True})


KINDS: dict[str, Callable[[Rng], Draw]] = {
    "Independent votes": independent,
    "The same, with 5 votes an item": lambda rng: independent(rng, 100, 500, 1.5),
    "Shared prompts": shared_prompts,
    "The same, with 3 votes a prompt": lambda rng: shared_prompts(rng, 0.7, 600),
    "Many ties": many_ties,
    "Unequal raters": unequal_raters,
    "A control": control,
    "Linked cohorts": linked_cohorts,
    "A proxy": proxy,
    "A poor proxy, and 200 people's votes": lambda rng: proxy(rng, 0.5, 200),
    "Equal models": lambda rng: independent(rng, 8, 1800, 0.0),
    "Equal models on shared prompts": lambda rng: shared_prompts(rng, 0.0),
}


def measure(draw: Draw) -> dict[str, float]:
    result = ordcore.rank(draw.votes, **(draw.keywords or {}))
    table, pairs = result.table, result.pairs.query("significant")
    true = draw.scores[table["id"]] - draw.scores[table["id"]].mean()
    errors = table["score"] - true
    first, second = (draw.scores[pairs[side].to_numpy(int)] for side in ("first", "second"))
    # Among equal models, two ranges of ranks that do not overlap also claim a false difference.
    apart = table["rank_high"].to_numpy()[:, None] < table["rank_low"].to_numpy()
    found = {
        "Score held": (errors.abs() <= 1.96 * table["se"]).mean(),
        "RMSE": (errors**2).mean() ** 0.5,
        "False lead": float((first <= second).any()),
        "False ranges": np.nan if true.any() else float(apart.any()),
    }
    if draw.effect is not None:
        rows = result.effects[result.effects["kind"] == draw.effect[0]][:1]
        found["Effect held"] = float(
            ((rows["low"] <= draw.effect[1]) & (draw.effect[1] <= rows["high"])).any()
        )
        found["Effect: estimate / truth"] = rows["estimate"].mean() / draw.effect[1]
    return found


def means(kind: str, n_draws: int, seed: int) -> pd.Series:
    drawn = (KINDS[kind](np.random.default_rng([seed, at])) for at in range(n_draws))
    return pd.DataFrame(map(measure, drawn)).mean()


def one_draw(kind: str, rng: Rng) -> dict[str, Any]:
    return {"Votes": kind, **measure(KINDS[kind](rng))}


def main() -> None:
    options = draws.options(__doc__, 200, seed=4)
    found = draws.table(one_draw, [(kind,) for kind in KINDS], options)
    table = found.groupby("Votes", sort=False).mean()
    are_equal = table["False ranges"].notna()
    columns = ["Score held", "Effect held", "Effect: estimate / truth", "RMSE"]
    held = table.loc[~are_equal, columns].rename(columns={"RMSE": "RMSE of the scores"})
    claims = {"False lead": "A lead was claimed", "False ranges": "Two ranges of ranks lay apart"}
    false = table.loc[are_equal, list(claims)].rename(columns=claims)
    formats = dict.fromkeys([*columns[:2], *claims.values()], PERCENT)
    show("intervals", markdown(held, formats), markdown(false, formats))


if __name__ == "__main__":
    main()
