"""Simulate the jobs in ordcore/example. No real person, model or cider is behind them."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

EXAMPLE = Path(__file__).parents[1] / "ordcore" / "example"


def essays(folder: Path, rng: np.random.Generator) -> None:
    """60 essays, 12 of them marked, and 600 judgements. The last of 8 judges guesses."""
    ids, quality = np.array([f"E{at + 1:02}" for at in range(60)]), rng.normal(0, 2.2, 60)
    one, other = np.array([rng.choice(60, 2, replace=False) for _ in range(600)]).T
    judge = np.arange(600) % 8 + 1
    wins = (quality[one] - quality[other]) * (judge < 8) + rng.logistic(size=600) > 0
    judgements = {
        "judge": [f"J{each}" for each in judge],
        "chosen": ids[np.where(wins, one, other)],
        "notChosen": ids[np.where(wins, other, one)],
        "timeTaken": rng.integers(8, 90, 600),
    }
    pd.DataFrame(judgements).to_csv(folder / "judgements.csv", index=False)
    marks = np.array(["fail", "pass", "merit", "distinction"])[np.digitize(quality, [-1.6, 0, 1.6])]
    # Anchors are picked to span the scale.
    anchors = pd.DataFrame({"id": ids, "mark": marks}).iloc[np.sort(quality.argsort()[2::5])]
    anchors.to_csv(folder / "anchors.csv", index=False)


def outputs(folder: Path, rng: np.random.Generator) -> None:
    """4 models answer 60 prompts. 15 prompts are graded, and the judges favour the first side."""
    models, rows, battles = ["base", "small", "tuned", "large"], [], []
    direction = rng.normal(size=16) / 4
    for prompt in range(1, 61):
        embedding = rng.normal(size=(4, 16))
        quality = embedding @ direction + [-0.9, -0.3, 0.3, 0.9] + rng.normal(0, 0.5, 4)
        grades = np.array(["bad", "ok", "great"])[np.digitize(quality, [-0.6, 0.6])]
        for model, vector, grade in zip(models, embedding.round(2), grades, strict=True):
            rows.append([prompt, model, vector.astype(np.float32), grade if prompt <= 15 else None])
        for a, b in map(rng.permutation, combinations(range(4), 2)):
            lead = 2 * (quality[a] - quality[b]) + 0.7 + rng.logistic()
            winner = "tie" if abs(lead) < 0.5 else "model_a" if lead > 0 else "model_b"
            sides = {"prompt_id": prompt, "model_a": models[a], "model_b": models[b]}
            battles.append(sides | {"winner": winner, "judge": f"judge_{rng.integers(1, 4)}"})
    table = pd.DataFrame(rows, columns=["prompt_id", "model", "embedding", "quality"])
    table.to_parquet(folder / "outputs.parquet", index=False)
    (folder / "battles.jsonl").write_text("".join(json.dumps(each) + "\n" for each in battles))


def tasting(folder: Path, rng: np.random.Generator) -> None:
    """3 experts mark 24 of 72 ciders, the last harshly. 9 tasters rank flights of 4."""
    ids, (sugar, acid, own) = (
        np.array([f"C{at + 1:02}" for at in range(72)]),
        rng.normal(size=(3, 72)),
    )
    quality = 0.7 * sugar - 0.5 * acid + 0.6 * own
    ciders = pd.DataFrame(
        {"Id": ids, "Sugar": (18 + 4 * sugar).round(1), "Acid": (5 + acid).round(1)}
    )
    for expert, severity in {"Expert 1": -0.3, "Expert 2": -0.1, "Expert 3": 0.6}.items():
        mark = 1 + np.digitize(quality - severity + rng.normal(0, 0.35, 72), [-1.2, -0.4, 0.4, 1.2])
        ciders[expert] = np.where(np.arange(72) % 3 == 0, mark, np.nan)
    rows = []
    for taster in range(1, 10):
        for flight, served in enumerate(rng.permutation(72)[:40].reshape(10, 4), 1):
            places = 1 + np.argsort(np.argsort(-2 * quality[served] - rng.gumbel(size=4)))
            rows += [
                [f"T{taster}", flight, *each] for each in zip(ids[served], places, strict=True)
            ]
    with pd.ExcelWriter(folder / "tasting.xlsx", engine="openpyxl") as book:
        ciders.to_excel(book, sheet_name="Ciders", index=False, startrow=2)
        book.sheets["Ciders"]["A1"] = "Autumn tasting (simulated)"
        panel = pd.DataFrame(rows, columns=["Taster", "Flight", "Cider", "Place"])
        panel.to_excel(book, sheet_name="Panel", index=False)


def leaderboard(folder: Path, rng: np.random.Generator) -> None:
    """6 models, 150 prompts. A machine judges 1,500 battles, and people judge 400 of them.

    Both like longer answers, and the model `wordy` gives the longest.
    """
    models = np.array(["base", "small", "wordy", "tuned", "large", "huge"])
    quality, usual_length = np.array([-1.2, -0.6, -0.2, 0.2, 0.6, 1.2]), [2, 2, 7, 3, 3, 4]
    on_prompt = quality + rng.normal(0, 0.8, (150, 6))
    length = (100 * np.array(usual_length) * rng.lognormal(0, 0.35, (150, 6))).round().astype(int)
    pairs = [
        (prompt, *rng.permutation(pair))
        for prompt in range(150)
        for pair in combinations(range(6), 2)
    ]
    prompt, a, b = np.array(pairs)[np.sort(rng.permutation(len(pairs))[:1500])].T
    lead = on_prompt[prompt, a] - on_prompt[prompt, b]
    longer = length[prompt, a] - length[prompt, b]

    def answers(lead: np.ndarray) -> np.ndarray:
        felt = lead + rng.logistic(size=len(lead))
        return np.where(np.abs(felt) < 0.4, "tie", np.where(felt > 0, "model_a", "model_b"))

    taste = rng.normal(0, 0.15, 6)
    battles = {
        "prompt_id": prompt + 1,
        "model_a": models[a],
        "model_b": models[b],
        "length_a": length[prompt, a],
        "length_b": length[prompt, b],
        "winner": np.where(rng.permutation(1500) < 400, answers(lead + 0.002 * longer), ""),
        "machine": answers(1.5 * (lead + taste[a] - taste[b]) + 0.004 * longer + 0.6),
    }
    pd.DataFrame(battles).to_csv(folder / "battles.csv", index=False)


def exam(folder: Path, rng: np.random.Generator) -> None:
    """Two years of 80 scripts, the second a logit better. 12 of the first are judged again."""
    ids = np.array([f"{year}{at + 1:02}" for year in "AB" for at in range(80)])
    quality = rng.normal(0, 1.2, 160) + (np.arange(160) >= 80)
    for name, scripts in {"year1": np.arange(80), "year2": np.arange(68, 160)}.items():
        one, other = np.array(
            [rng.choice(scripts, 2, replace=False) for _ in range(12 * len(scripts))]
        ).T
        wins = quality[one] - quality[other] + rng.logistic(size=len(one)) > 0
        judgements = {
            "judge": [f"J{each}" for each in rng.integers(1, 7, len(one))],
            "chosen": ids[np.where(wins, one, other)],
            "notChosen": ids[np.where(wins, other, one)],
        }
        pd.DataFrame(judgements).to_csv(folder / f"{name}.csv", index=False)


def trial(folder: Path, rng: np.random.Generator) -> None:
    """360 patients at 12 sites. Smoking matters at the top of the scale, and not at the bottom."""
    site, arm = rng.integers(12, size=360), np.arange(360) % 3
    age, smokes = rng.normal(55, 12, 360).round().astype(int), rng.random(360) < 0.35
    score = np.array([0, 0.5, 1.1])[arm] - 0.03 * (age - 55) + rng.normal(0, 0.7, 12)[site]
    cuts = np.array([-1.0, 0.4, 1.8]) + np.outer(smokes, [0.0, 0.7, 1.6])
    relief = ((score + rng.logistic(size=360))[:, None] > cuts).sum(axis=1)
    patients = {
        "patient_id": [f"P{at + 1:03}" for at in range(360)],
        "site": [f"S{each + 1:02}" for each in site],
        "arm": np.array(["placebo", "low dose", "high dose"])[arm],
        "age": age,
        "smoker": np.where(smokes, "yes", "no"),
        "relief": np.array(["none", "some", "much", "full"])[relief],
    }
    pd.DataFrame(patients).to_csv(folder / "trial.csv", index=False)


if __name__ == "__main__":
    for job in (essays, outputs, tasting, leaderboard, exam, trial):
        (EXAMPLE / job.__name__).mkdir(exist_ok=True)
        job(EXAMPLE / job.__name__, np.random.default_rng(int(job is leaderboard)))
