"""The mean grade and the grades' shares for each value of a column, such as a system or a school.

    P(grade <= k) = logistic(cut_k - slope * score - trend * the set's mean score - the set's level)

Counting predicted grades would give too few extreme ones, and would repeat any bias that the scores
have for one set. So this model is fitted to the held-out labels, and the missing grades are drawn
from it. The given grades stay. The intervals are for the items at hand, had all been graded.
"""

from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.core.randomness import stream
from ordcore.grading.grade.calibration import draw_links
from ordcore.grading.grade.learner import HeldOut
from ordcore.grading.grade.sample import Sample
from ordcore.grading.grade.table import are_numbers
from ordcore.grading.project import Project
from ordcore.grading.rows import Rows
from ordcore.inputs.tables.sheet import folded
from ordcore.models.fusion.grade_model import as_chances

# The prior spreads of the sets' levels, in logits, which are averaged by their evidence. None is 0,
# since a few labels of each set can never show that the scores are fair to all.
LEVEL_SPREADS = (0.3, 0.6, 1.2, 2.4)
TREND_SPREADS = (0.5, 1.5)
# A set's ungraded items are drawn in at most so many runs of about equal scores.
N_RUNS = 30


def share_table(project: Project, scores: Floats, held_out: HeldOut, sample: Sample) -> Rows:
    """A row for each value, from the highest mean."""
    assert project.by is not None and project.roles.by is not None
    (names, member), scale, position = project.by, project.grades.scale, project.position
    labelled, rng = project.labelled, stream("shares")
    centre, spread = scores.mean(), scores.std() or 1.0
    standard = (scores - centre) / spread
    standard[labelled] = (held_out.score - centre) / spread
    sizes = np.bincount(member)
    trends = np.bincount(member, standard) / sizes
    of_sets = np.column_stack([trends, np.eye(len(names))])
    rows = np.column_stack([standard[labelled], of_sets[member[labelled]]])
    priors = [np.repeat(each, [1, len(names)]) for each in product(TREND_SPREADS, LEVEL_SPREADS)]
    coef, cuts = draw_links(rows, position[labelled], sample, len(scale), priors, rng)
    values = np.array(scale, float) if are_numbers(scale) else np.arange(1.0, len(scale) + 1)
    summaries = []
    for at, of_set in enumerate(of_sets):
        given, margins = position[member == at], cuts - (coef[:, 1:] @ of_set)[:, None]
        known = np.bincount(given[given >= 0], minlength=len(scale))
        others = _counts(standard[member == at][given < 0], coef[:, 0], margins, rng)
        expected, drawn = ((known + each) / sizes[at] for each in others)
        summaries.append(_summary(*(np.column_stack([a @ values, a]) for a in (expected, drawn))))
    table = np.array(summaries)
    if not sample.can_promise:
        table[:, :, 1:] = np.nan
    measures = ["mean", *(f"share_{grade}" for grade in scale)]
    header = ["items", "labels", *(m + end for m in measures for end in ("", "_low", "_high"))]
    n_labels, order = np.bincount(member, position >= 0), np.argsort(-table[:, 0, 0], kind="stable")
    columns: list[Any] = [np.array(names, object), sizes, n_labels.astype(np.int64)]
    columns += list(table.reshape(len(names), -1).T)
    name = project.roles.by + "_2" * (folded(project.roles.by) in map(folded, header))
    return Rows.of_columns([name, *header], [each[order] for each in columns])


def _counts(
    scores: Floats, slopes: Floats, cuts: Floats, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """For each draw of the model, these items' expected and drawn number in each grade."""
    runs = np.array_split(np.sort(scores), min(len(scores), N_RUNS)) if len(scores) else []
    expected = np.zeros((len(cuts), cuts.shape[1] + 1))
    drawn = np.zeros(expected.shape, np.int64)
    for run in runs:
        chances = as_chances(expit(cuts - slopes[:, None] * run.mean()))
        expected += len(run) * chances
        drawn += rng.multinomial(len(run), chances)
    return expected, drawn


def _summary(expected: Floats, drawn: Floats) -> Floats:
    """For each column: its estimate, and the ends of its 95% interval."""
    estimate, (low, high) = expected.mean(axis=0), np.quantile(drawn, [0.025, 0.975], axis=0)
    return np.column_stack([estimate, np.minimum(low, estimate), np.maximum(high, estimate)])
