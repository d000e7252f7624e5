"""Questions to ask while there are too few grades for a model.

The items of each group are put in a ring, and each is compared with the next. So they are all
connected, asked about equally often, and shown as often on one side as on the other. Each ring has
a new order: at random, or once there are votes, by scores drawn from their posterior.
"""

from collections.abc import Iterator

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.grading.advice.sharing import Question
from ordcore.grading.project import Project
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.merged_votes import merge_votes
from ordcore.models.fusion.questions import count_open_pairs


def plan_without_grades(
    project: Project, n_labels: int, n_pairs: int, rng: np.random.Generator
) -> list[Question]:
    score, error = np.zeros(len(project.ids)), np.ones(len(project.ids))
    if merged := project.votes and merge_votes(project.votes):
        model = fit_votes(merged)
        error *= np.sqrt(np.mean(model.scores**2 + model.fit.score_variances))
        score[merged.rows], error[merged.rows] = model.scores, np.sqrt(model.fit.score_variances)
    unlabelled = rng.permutation(np.flatnonzero(project.position < 0))
    by_score = unlabelled[np.argsort(score[unlabelled], kind="stable")]
    labels = by_score[np.linspace(0, len(by_score), 2 * n_labels + 1)[1::2].astype(np.int64)]
    pairs = _plan_pairs(score, error, project.group, project.asked_pairs(), n_pairs, rng)
    return [
        *((row,) for row in labels.tolist()),
        *(pairs[at] for at in rng.permutation(len(pairs))),
    ]


def _plan_pairs(
    score: Floats, error: Floats, group: Ints, asked: Ints, count: int, rng: np.random.Generator
) -> list[Question]:
    count, seen = min(count, count_open_pairs(asked, group)), set(map(frozenset, asked.tolist()))
    picked: list[Question] = []
    while len(picked) < count:
        before = len(picked)
        for pair in _rings(np.lexsort([rng.normal(score, error), group]), group, rng):
            if frozenset(pair) not in seen and len(picked) < count:
                seen.add(frozenset(pair))
                picked.append(pair)
        if len(picked) < before + len(score) / 2:  # Near neighbours are used up.
            error = np.minimum(2 * error, 1e6)
    return picked


def _rings(order: Ints, group: Ints, rng: np.random.Generator) -> Iterator[Question]:
    """Every other link comes first, so that half a round already has every item."""
    links = []
    for ring in (
        each for each in np.split(order, np.bincount(group).cumsum()[:-1]) if len(each) > 1
    ):
        # Up one way and down the other, so that neighbours are close and either may be the better.
        items = [*ring[::2].tolist(), *ring[1::2].tolist()[::-1]]
        pairs = zip(items, [*items[1:], items[0]], strict=True)
        links += [(at % 2, rng.random(), pair) for at, pair in enumerate(pairs)]
    return (pair for *_, pair in sorted(links))
