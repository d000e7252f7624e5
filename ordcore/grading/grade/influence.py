"""Which columns matter: how far the expected grade moves when one is shuffled among the items."""

from operator import itemgetter
from typing import Any

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats
from ordcore.core.randomness import stream
from ordcore.features.blocks import Block, Number
from ordcore.grading.grade.grade import Grading
from ordcore.models.fusion.predictor import Predictor
from ordcore.models.registry import USE_NO_FEATURES

N_SHOWN = 20
SAMPLE = 500
# Of more columns than the finalists, a few items first weed out those that matter least. Each such
# round keeps one in so many, and the next has so many times the items.
FINALISTS, FIRST_SAMPLE, THINNING = 30, 12, 5


def influence_rows(grading: Grading) -> list[list[Any]]:
    """For the columns that matter most: the name, the mean move, and any direction."""
    project, rng = grading.project, stream("influence")
    if grading.method in USE_NO_FEATURES or not project.X.shape[1]:
        return []
    X = project.X[rng.permutation(len(project.X))[:SAMPLE]]
    donors, parts, size = X[rng.permutation(len(X))], project.encoding.parts(), FIRST_SAMPLE
    while len(parts) > FINALISTS and size < len(X):
        moves = _moves(grading.model, X[:size], donors[:size], parts)
        largest = np.argsort(-np.abs(moves).mean(axis=1), kind="stable")
        parts = [parts[at] for at in np.sort(largest[: max(len(parts) // THINNING, FINALISTS)])]
        size *= THINNING
    rows = []
    for (part, at), move in zip(parts, _moves(grading.model, X, donors, parts), strict=True):
        name, is_number = part.title, isinstance(part, Number)
        direction = _direction(move, (donors - X)[:, at.start]) if is_number else ""
        rows.append([name, float(np.abs(move).mean()), direction])
    return sorted(rows, key=itemgetter(1), reverse=True)[:N_SHOWN]


def _moves(model: Any, X: Floats, donors: Floats, parts: list[tuple[Block, slice]]) -> Floats:
    """For each part and row, the change of the expected grade if the part were the donor's."""

    def expected(rows: Floats) -> Floats:
        chances = model(rows).chances if isinstance(model, Predictor) else model.predict_proba(rows)
        return np.asarray(chances @ np.arange(chances.shape[1]))

    at_once, moves, before = max(1, SAMPLE // len(X)), [], expected(X)
    with progress.steps("Shuffling columns", range(0, len(parts), at_once)) as each_start:
        for start in each_start:
            batch = parts[start : start + at_once]
            copies = np.repeat(X[None], len(batch), axis=0)
            for copy, (_, at) in zip(copies, batch, strict=True):
                copy[:, at] = donors[:, at]
            moves.append(expected(np.vstack(list(copies))).reshape(len(batch), -1) - before)
    return np.vstack(moves)


def _direction(move: Floats, change: Floats) -> str:
    """Of the grade, as the column rises."""
    if not np.abs(move).mean() > 1e-3:
        return ""
    agreement = move @ np.sign(change) / np.abs(move).sum()
    return "higher" if agreement > 0.6 else "lower" if agreement < -0.6 else "either way"
