"""Simulate the example in ordcore/example. No real cheese, expert or taster is behind it."""

from pathlib import Path

import numpy as np
import pandas as pd

EXAMPLE = Path(__file__).parents[1] / "ordcore" / "example"
N_ITEMS, N_LABELS, N_VOTES, N_RATERS = 300, 40, 600, 8
GOOD_WORDS, BAD_WORDS = ["nutty", "creamy", "rich", "clean"], ["bitter", "rubbery", "sour", "flat"]


def main() -> None:
    rng = np.random.default_rng(0)
    age, moisture, salt, acidity, flavour = rng.normal(size=(5, N_ITEMS))
    milk = rng.choice(["cow", "goat", "sheep"], N_ITEMS)
    quality = 0.9 * age - 0.6 * moisture - 0.6 * salt**2 + 0.7 * (milk == "sheep") + 0.6 * flavour
    quality += rng.normal(0, 0.3, N_ITEMS)
    notes = [
        " and ".join(rng.choice(GOOD_WORDS if each > 0 else BAD_WORDS, 2, replace=False))
        for each in flavour + rng.normal(0, 0.4, N_ITEMS)
    ]
    grade = np.array(["poor", "fair", "good"])[
        np.quantile(quality, [0.3, 0.7]).searchsorted(quality)
    ]
    ids = np.array([f"{at + 1:03}" for at in range(N_ITEMS)])
    items = {
        "id": ids,
        "milk": milk,
        "age_weeks": np.round(20 + 5 * age),
        "moisture": np.where(rng.random(N_ITEMS) < 0.04, np.nan, np.round(39 + 2.5 * moisture, 1)),
        "salt": np.round(1.8 + 0.2 * salt, 2),
        "ph": np.round(5.3 + 0.1 * acidity, 2),
        "notes": notes,
        "grade": np.where(rng.permutation(N_ITEMS) < N_LABELS, grade, ""),
    }
    pd.DataFrame(items).to_csv(EXAMPLE / "items.csv", index=False, float_format="%g")

    first, second = np.array([rng.choice(N_ITEMS, 2, replace=False) for _ in range(N_VOTES)]).T
    rater = rng.integers(1, N_RATERS + 1, N_VOTES)
    # The last rater guesses.
    lead = (quality[first] - quality[second]) * (rater < N_RATERS) + rng.normal(0, 0.7, N_VOTES)
    choice = np.where(np.abs(lead) < 0.15, "tie", np.where(lead > 0, "a", "b"))
    votes = {"item_a": ids[first], "item_b": ids[second], "choice": choice}
    pd.DataFrame(votes | {"rater": [f"r{each}" for each in rater]}).to_csv(
        EXAMPLE / "votes.csv", index=False
    )


if __name__ == "__main__":
    main()
