"""Simulated grading problems, each with one of the things that real votes and graders do."""

from typing import Any, NamedTuple, Self

import numpy as np

from ordcore import Comparisons
from ordcore.core.arrays import Floats, Ints
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.data.marks import Marks
from ordcore.features.encoding import Encoding, RawFeatures
from ordcore.features.words import Words
from ordcore.grading.project import Project
from ordcore.inputs.options import Options
from ordcore.inputs.roles import Roles
from ordcore.inputs.tables.sheet import Sheet

CUTS = [-1.3, -0.45, 0.45, 1.3]


class Problem(NamedTuple):
    """Items are known by their row numbers."""

    X: Floats
    grade: Ints
    votes: Comparisons
    # For each label: its item, the grade given, and who gave it.
    labelled: Ints
    marks: Ints
    graders: Any = None
    quality: Floats | None = None
    # The items that are scored, if not all those that have no label.
    tested: Ints | None = None

    @classmethod
    def drawn(
        cls, X: Floats, grade: Ints, votes: Comparisons, n_labels: int, rng: np.random.Generator
    ) -> Self:
        """With labels of at least two grades, on items drawn at random."""
        while not np.ptp(grade[labelled := rng.permutation(len(grade))[:n_labels]]):
            pass
        return cls(X, grade, votes, labelled, grade[labelled])

    @property
    def unlabelled(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.X)), self.labelled)

    def fit(self, estimator: Any) -> Any:
        model = estimator(order=range(max(self.grade.max(), self.marks.max()) + 1))
        graders = {} if self.graders is None else {"graders": self.graders}
        rows = self.labelled
        return model.fit(self.X[rows], self.marks, comparisons=self.votes, ids=rows, **graders)


def text_features(texts: list[str]) -> Floats:
    return Words("text").fit(texts).transform(texts)


def as_project(X: Floats, position: Ints, n_grades: int, votes: Comparisons | None) -> Project:
    """As `grade` would have read it. `X` is taken as it is, and -1 is an item with no label."""
    items, grades = Items.named(range(len(X))), Grades(list(map(str, range(n_grades))), position)
    encoding = Encoding.fit(RawFeatures.of_numbers(map(str, range(X.shape[1])), X))[0]
    marks = Marks.of(grades.labelled, position[grades.labelled])
    sheet = Sheet("simulated", {}, list(range(len(X))), "", "")
    votes = votes and items.voted_on(votes).changed(items=X)
    return Project(sheet, Roles.of(sheet, Options()), items, grades, marks, votes, [], X, encoding)


def random_pairs(n_items: int, n_votes: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    first = rng.integers(n_items, size=n_votes)
    return first, (first + rng.integers(1, n_items, size=n_votes)) % n_items


def from_quality(
    quality: Floats, votes: Comparisons, rng: np.random.Generator, n_labels: int = 30
) -> Problem:
    grade = np.digitize(quality + 0.2 * rng.normal(size=len(quality)), CUTS)
    return Problem.drawn(votes.items, grade, votes, n_labels, rng)._replace(quality=quality)


def plain_votes(rng: np.random.Generator, n_votes: int = 1500) -> Problem:
    """Bradley-Terry votes on 150 items with no features."""
    quality, (first, second) = rng.normal(size=150), random_pairs(150, n_votes, rng)
    outcome = np.sign(2 * (quality[first] - quality[second]) + rng.logistic(size=n_votes))
    votes = Comparisons(np.empty((150, 0)), first, second, outcome, ids=np.arange(150))
    return from_quality(quality, votes, rng)


def close_pairs(rng: np.random.Generator, n_votes: int = 900) -> Problem:
    """As in adaptive judging, each of 300 items meets only items of about its own quality."""
    quality, first = rng.normal(size=300), rng.integers(300, size=n_votes)
    second = np.abs(first + rng.integers(1, 40, size=n_votes) * rng.choice([-1, 1], n_votes))
    second = np.where(second < 300, second, 598 - second)
    by_guess = np.argsort(quality + 0.4 * rng.normal(size=300))
    first, second = by_guess[first[first != second]], by_guess[second[first != second]]
    outcome = np.sign(2 * (quality[first] - quality[second]) + rng.logistic(size=len(first)))
    votes = Comparisons(np.empty((300, 0)), first, second, outcome, ids=np.arange(300))
    return from_quality(quality, votes, rng)


def graded_votes(rng: np.random.Generator) -> Problem:
    """Raters say "slightly", "clearly" or "much better"."""
    quality, (first, second) = rng.normal(size=150), random_pairs(150, 450, rng)
    felt = 2 * (quality[first] - quality[second]) + rng.logistic(size=450)
    strength, ids = 1 + np.digitize(np.abs(felt), [1.5, 3.5]), np.arange(150)
    votes = Comparisons(
        np.empty((150, 0)), first, second, np.sign(felt), ids=ids, strength=strength
    )
    return from_quality(quality, votes, rng)


def biased_judge(rng: np.random.Generator) -> Problem:
    """The judge adds 1.5 logits to the first item, and half of the items are mostly shown first."""
    quality, pairs = rng.normal(size=150), np.array(random_pairs(150, 1500, rng))
    swapped = (pairs[0] > pairs[1]) == (rng.random(1500) < 0.9)
    first, second = np.where(swapped, pairs[::-1], pairs)
    outcome = np.sign(2 * (quality[first] - quality[second]) + 1.5 + rng.logistic(size=1500))
    votes = Comparisons(np.empty((150, 0)), first, second, outcome, ids=np.arange(150), sided=True)
    return from_quality(quality, votes, rng)


def rankings(rng: np.random.Generator) -> Problem:
    """15 careless rankings of 20 items, beside 300 rankings of two."""
    quality, sizes = rng.normal(size=150), [20] * 15 + [2] * 300
    shown = [rng.permutation(150)[:size] for size in sizes]
    ranked = [rows[np.argsort(-1.2 * quality[rows] - rng.gumbel(size=len(rows)))] for rows in shown]
    votes = Comparisons.from_rankings(np.empty((150, 0)), ranked, ids=np.arange(150))
    return from_quality(quality, votes, rng)


def several_graders(rng: np.random.Generator) -> Problem:
    """A severe, a lenient, a fair and a careless grader. Each labelled item has one or two."""
    problem = plain_votes(rng)
    assert problem.quality is not None
    severity, noise = np.array([0.7, -0.7, 0.0, 0.0]), np.array([0.2, 0.2, 0.2, 1.5])
    grader = rng.choice(4, 30, p=[0.5, 0.15, 0.15, 0.2])
    grader = np.append(grader, (grader[:15] + rng.integers(1, 4, size=15)) % 4)
    rows = np.append(problem.labelled, problem.labelled[:15])
    seen = problem.quality[rows] - severity[grader] + noise[grader] * rng.normal(size=45)
    return problem._replace(labelled=rows, marks=np.digitize(seen, CUTS), graders=grader)


def two_classes(rng: np.random.Generator) -> Problem:
    """A strong class of 60 and a weak one, whose items never meet. There are 12 labels."""
    quality = np.repeat([1.0, -1.0], 60) + 0.6 * rng.normal(size=120)
    first, second = np.array(random_pairs(60, 1200, rng)) + np.repeat([0, 60], 600)
    outcome = np.sign(3 * (quality[first] - quality[second]) + rng.logistic(size=1200))
    votes = Comparisons(np.empty((120, 0)), first, second, outcome, ids=np.arange(120))
    return from_quality(quality, votes, rng, 12)


def unequal_raters(rng: np.random.Generator) -> Problem:
    """Of six raters, two guess and one is reversed."""
    problem, rater = plain_votes(rng), np.arange(1500) % 6
    outcome = np.where(rater < 2, rng.choice([-1, 1], 1500), problem.votes.outcome)
    outcome = np.where(rater == 2, -outcome, outcome)
    return problem._replace(votes=problem.votes.changed(outcome=outcome, rater=rater))


def grade_votes(rng: np.random.Generator) -> Problem:
    """Each vote says which item has the higher grade, or that they tie. One in 20 is random."""
    X = rng.normal(size=(150, 2))
    grade = np.digitize(0.7 * X[:, 0] + 0.7 * rng.normal(size=150), CUTS)
    first, second = random_pairs(150, 750, rng)
    outcome = np.sign(grade[first] - grade[second])
    outcome = np.where(rng.random(750) < 0.05, rng.integers(-1, 2, size=750), outcome)
    votes = Comparisons(X, first, second, outcome, ids=np.arange(150))
    return Problem.drawn(X, grade, votes, 20, rng)
