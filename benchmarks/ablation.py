"""What each addition to Fusion is worth, on real votes and on simulated ones.

    python -m benchmarks.ablation [--data DIR] [--mirror DIR] [--draws N]

Each row fits Fusion with and without one addition, on the same draws, and scores the items that
have no label. The real rows need a folder with the files that docs/datasets.md describes.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import data as datasets
from benchmarks import draws, simulated
from benchmarks.marks import markdown, plus_or_minus, show
from benchmarks.simulated import Problem
from ordcore import Comparisons, Fusion

MEASURES = ["MAE", "Log loss"]


class Arm(NamedTuple):
    problem: Problem
    # The argument of Fusion that is set to False, if any.
    without: str | None = None


# From a draw's random numbers to the arms without and with an addition.
Contrast = Callable[[np.random.Generator], tuple[Arm, Arm]]


def real_problem(folder: Path, name: str, n_labels: int, rng: np.random.Generator) -> Problem:
    items = pd.read_csv(folder / f"{name}_items.csv", dtype={"item": str}, index_col="item")
    votes = pd.read_csv(folder / f"{name}_pairs.csv", dtype={"item_a": str, "item_b": str})
    X = np.empty((len(items), 0))
    if "system" in items:
        X = pd.get_dummies(items["system"]).to_numpy(float)
    if "text" in items:
        X = simulated.text_features(items["text"].tolist())
    first, second = (items.index.get_indexer(votes[side]) for side in ("item_a", "item_b"))
    outcome = votes["choice"].map({"a": 1, "tie": 0, "b": -1}).to_numpy()
    rater, ids = votes["rater"].to_numpy(), np.arange(len(items))
    strength = votes["strength"].to_numpy() if "strength" in votes else None
    cast = Comparisons(X, first, second, outcome, rater=rater, ids=ids, strength=strength)
    return Problem.drawn(X, np.unique(items["target"], return_inverse=True)[1], cast, n_labels, rng)


def changed(problem: Problem, rows: Any = slice(None), **changes: Any) -> Problem:
    """With only some of the votes, or with other arguments of `Comparisons`."""
    votes = problem.votes
    parts = {name: getattr(votes, name) for name in ("outcome", "weight", "rater", "strength")}
    given = {name: None if part is None else part[rows] for name, part in parts.items()}
    given |= {"ids": votes.ids, "sided": votes.sided} | changes
    return problem._replace(
        votes=Comparisons(votes.items, votes.first[rows], votes.second[rows], **given)
    )


def by_argument(problem: Problem, **switched_off: Any) -> tuple[Arm, Arm]:
    return Arm(changed(problem, **switched_off)), Arm(problem)


def by_ranking(problem: Problem) -> tuple[Arm, Arm]:
    """The same pairs as independent votes, and as rankings."""
    return by_argument(problem, weight=None)


def by_graders(problem: Problem) -> tuple[Arm, Arm]:
    """Each item's mean mark, rounded half up; and the marks with their graders."""
    means = pd.Series(problem.marks).groupby(problem.labelled).mean()
    marks = np.floor(means.to_numpy() + 0.5).astype(int)
    return Arm(problem._replace(labelled=means.index.to_numpy(), marks=marks, graders=None)), Arm(
        problem
    )


def by_part(problem: Problem, part: str) -> tuple[Arm, Arm]:
    return Arm(problem, part), Arm(problem)


def cows(folder: Path, n_votes: int, rng: np.random.Generator) -> Problem:
    problem = real_problem(folder, "cow_lameness", 8, rng)
    return changed(problem, rng.permutation(len(problem.votes.first))[:n_votes], sided=True)


def ranked_summaries(folder: Path, rng: np.random.Generator) -> Problem:
    problem = real_problem(folder, "summaries", 30, rng)
    items = pd.Index(pd.read_csv(folder / "summaries_items.csv")["item"])
    rows = pd.read_csv(folder / "summaries_rankings.csv").sort_values("rank").groupby("ranking")
    rankings = [items.get_indexer(each["item"]) for _, each in rows]
    votes = Comparisons.from_rankings(
        problem.X, rankings, rater=rows["rater"].first(), ids=np.arange(len(items))
    )
    return problem._replace(votes=votes)


def with_real_marks(
    folder: Path, name: str, n_items: int, n_marks: int, rng: np.random.Generator
) -> Problem:
    """Each labelled item keeps the marks of so many of its graders, at random."""
    problem = real_problem(folder, name, n_items, rng)
    items = pd.read_csv(folder / f"{name}_items.csv")
    marks = pd.read_csv(folder / f"{name}_grades.csv").sample(frac=1, random_state=rng)
    marks["item"] = pd.Index(items["item"]).get_indexer(marks["item"])
    marks = marks[marks["item"].isin(problem.labelled)].drop_duplicates(["item", "grader"])
    marks = marks.groupby("item").head(n_marks)
    if np.ptp(marks.groupby("item")["grade"].mean()) < 1:  # A fit needs two grades.
        return with_real_marks(folder, name, n_items, n_marks, rng)
    # The cows' targets are in half grades, and their marks go beyond the targets' range.
    step = np.diff(np.unique(items["target"])).min()
    lowest = min(marks["grade"].min(), items["target"].min())
    grade, positions = (
        ((each - lowest) / step).round().to_numpy(int) for each in (items["target"], marks["grade"])
    )
    return problem._replace(
        grade=grade,
        labelled=marks["item"].to_numpy(),
        marks=positions,
        graders=marks["grader"].to_numpy(),
    )


def from_dataset(
    name: str, n_labels: int, n_votes: int, noise: float, rng: np.random.Generator
) -> Problem:
    """Simulated votes on half of a dataset's items, by their grades. The rest are scored."""
    dataset = datasets.dataset(name)
    X, grade = dataset.standardized(), dataset.grades.position
    seen, tested = np.array_split(rng.permutation(len(X)), 2)
    first, second = seen[np.array(simulated.random_pairs(len(seen), n_votes, rng))]
    outcome = np.sign(grade[first] - grade[second] + noise * rng.logistic(size=n_votes))
    votes, labelled = Comparisons(X, first, second, outcome, ids=np.arange(len(X))), seen[:n_labels]
    return Problem(X, grade, votes, labelled, grade[labelled], tested=tested)


def dataset_contrasts() -> Iterator[tuple[str, str, Contrast]]:
    for addition, part, name, n_labels, n_votes, noise in (
        ("RBF score", "smooth", "BS", 30, 2000, 0.3),
        ("Trees", "trees", "HO10", 30, 2000, 0.3),
        ("Correction", "correction", "HO5", 60, 30, 0.3),
        ("The labels' score", "label_score", "CO2-10", 2000, 30, 0.3),
        ("Votes as grades", "grade_votes", "SW", 25, 2000, 0.0),
    ):
        problem = partial(from_dataset, name, n_labels, n_votes, noise)
        data = f"{name}, {n_labels:,} labels, {n_votes:,} simulated votes"
        yield addition, data, lambda r, problem=problem, part=part: by_part(problem(r), part)


def real_contrasts(folder: Path) -> Iterator[tuple[str, str, Contrast]]:
    def of(name: str, rng: np.random.Generator) -> Problem:
        return real_problem(folder, name, 30, rng)

    for n_votes in (60, 7806):
        data = f"cows, {n_votes:,} votes"
        yield "Strengths", data, lambda r, n=n_votes: by_argument(cows(folder, n, r), strength=None)
    yield "Side bias", "cows, 300 votes", lambda r: by_argument(cows(folder, 300, r), sided=False)
    yield "Rankings", "summaries", lambda r: by_ranking(ranked_summaries(folder, r))
    for data, name, n_items, n_marks in (
        ("cows, 8 with 1 mark", "cow_lameness", 8, 1),
        ("cows, 8 with 3 marks", "cow_lameness", 8, 3),
        ("summaries, 30 with 3 marks", "summaries", 30, 3),
    ):
        marked = partial(with_real_marks, folder, name, n_items, n_marks)
        yield "Graders", data, lambda r, marked=marked: by_graders(marked(r))
    yield (
        "Raters' slopes",
        "film reviews",
        lambda r: by_part(of("movie_reviews", r), "rater_slopes"),
    )
    yield "Several scores", "rankme", lambda r: by_part(of("rankme", r), "other_scores")
    yield "Group levels", "summaries", lambda r: by_part(of("summaries", r), "group_levels")


def simulated_contrasts() -> Iterator[tuple[str, str, Contrast]]:
    data = "simulated"
    yield "Strengths", data, lambda r: by_argument(simulated.graded_votes(r), strength=None)
    yield "Side bias", data, lambda r: by_argument(simulated.biased_judge(r), sided=False)
    yield "Rankings", data, lambda r: by_ranking(simulated.rankings(r))
    yield "Graders", data, lambda r: by_graders(simulated.several_graders(r))
    yield (
        "Several scores",
        "simulated close pairs",
        lambda r: by_part(simulated.close_pairs(r), "other_scores"),
    )
    yield "Raters' slopes", data, lambda r: by_part(simulated.unequal_raters(r), "rater_slopes")
    yield "Group levels", data, lambda r: by_part(simulated.two_classes(r), "group_levels")
    yield "Votes as grades", data, lambda r: by_part(simulated.grade_votes(r), "grade_votes")


def errors(arm: Arm) -> list[float]:
    """The MAE and the log loss."""
    problem = arm.problem
    model = problem.fit(partial(Fusion, **({arm.without: False} if arm.without else {})))
    rows = problem.unlabelled if problem.tested is None else problem.tested
    chances = model.predict_proba(problem.X[rows], rows)
    predicted, true = model.predict(problem.X[rows], rows), problem.grade[rows]
    return [np.abs(predicted - true).mean(), -np.log(chances[np.arange(len(rows)), true]).mean()]


def contrasts(folder: Path | None) -> dict[tuple[str, str], Contrast]:
    every = (
        *(real_contrasts(folder) if folder else []),
        *dataset_contrasts(),
        *simulated_contrasts(),
    )
    return {(part, data): contrast for part, data, contrast in every}


def one_draw(folder: Path | None, part: str, data: str, rng: np.random.Generator) -> dict[str, Any]:
    without, whole = map(errors, contrasts(folder)[part, data](rng))
    row: dict[str, Any] = {"Part": part, "Data": data}
    for measure, before, after in zip(MEASURES, without, whole, strict=True):
        row |= {f"{measure} without": before, f"{measure} with": after, measure: after - before}
    return row


def main() -> None:
    options = draws.options(__doc__, 20)
    found = draws.table(partial(one_draw, options.data), list(contrasts(options.data)), options)
    by_row = found.groupby(["Part", "Data"], sort=False)
    table = by_row.mean().drop(columns=MEASURES)
    for measure in MEASURES:
        table[f"{measure} with"] = plus_or_minus(table[f"{measure} with"], by_row[measure].sem())
    show("ablation", markdown(table))


if __name__ == "__main__":
    main()
