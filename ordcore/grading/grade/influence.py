"""Which columns matter: how far the expected grade moves when one is shuffled among the items."""

from operator import itemgetter
from typing import Any

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats
from ordcore.core.likeness import sampled_rows
from ordcore.core.randomness import stream
from ordcore.features.blocks import Block, Category, Number
from ordcore.grading.grade.grade import Grading
from ordcore.models.fusion.predictor import Predictor
from ordcore.models.registry import USE_NO_FEATURES

N_SHOWN = 20
# So many items are used; or for a table of few columns, up to four times as many.
SAMPLE, FEW_COLUMNS = 500, 20
# Of more columns than the finalists, a few items first weed out those that matter least. Each such
# round keeps one in so many, and the next has so many times the items.
FINALISTS, FIRST_SAMPLE, THINNING = 30, 12, 5


def influence_rows(grading: Grading) -> list[list[Any]]:
    """For the columns that matter most: the name, the mean move, and any direction."""
    project, rng = grading.project, stream("influence")
    if grading.method in USE_NO_FEATURES or not project.X.shape[1]:
        return []
    parts, size = project.encoding.parts(), FIRST_SAMPLE
    count = SAMPLE * int(np.clip(FEW_COLUMNS // len(parts), 1, 4))
    # Sorted first, so that the file's order does not matter. Few items each serve several times.
    X = project.X[np.resize(rng.permutation(sampled_rows(project.X, 10 * SAMPLE)), count)]
    donors = X[rng.permutation(len(X))]
    while len(parts) > FINALISTS and size < len(X):
        moves = _moves(grading.model, X[:size], donors[:size], parts)
        largest = np.argsort(-np.abs(moves).mean(axis=1), kind="stable")
        parts = [parts[at] for at in np.sort(largest[: max(len(parts) // THINNING, FINALISTS)])]
        size *= THINNING
    rows = []
    for (part, at), move in zip(parts, _moves(grading.model, X, donors, parts), strict=True):
        rows.append([part.title, np.abs(move).mean(), _direction(part, move, (donors - X)[:, at])])
    rows.sort(key=itemgetter(1), reverse=True)
    # The sample does not show more digits.
    return [[name, f"{size:.2f}", direction] for name, size, direction in rows[:N_SHOWN]]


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


def _direction(block: Block, move: Floats, change: Floats) -> str:
    """Of the grade, as a number rises; or for the categories that raise and lower it most."""
    if not np.abs(move).mean() > 1e-3 or not isinstance(block, Number | Category):
        return ""
    if isinstance(block, Category) and block.levels and not block.is_checkbox:
        # A rare level's few changes count for less.
        effects = move @ np.sign(change) / (np.count_nonzero(change, axis=0) + 10)
        highest, lowest = block.levels[effects.argmax()], block.levels[effects.argmin()]
        return f"higher for {highest}, lower for {lowest}"
    agreement = move @ np.sign(change[:, 0]) / np.abs(move).sum()
    return "higher" if agreement > 0.6 else "lower" if agreement < -0.6 else "either way"
