"""Which labels and comparisons would teach a fitted `Fusion` most.

A question's worth is how much it would lower the posterior variance of the items' distances from
the thresholds, counting most the items whose grade is in doubt. Questions are picked one by one,
each given those before it, so that a batch does not ask the same thing twice.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.special import expit

from ordcore.models.fusion_parts.item_terms import BLUR
from ordcore.models.fusion_parts.predictor import Predictor
from ordcore.models.fusion_parts.training import VoteStage
from ordcore.solvers.arrays import Floats, Ints

# The most items that are weighed up, and the most pairs of them.
MAX_ITEMS = 3000
N_PAIRS = 4000


class Question(NamedTuple):
    # One row to label, or two to compare.
    rows: tuple[int, ...]
    worth: float


class Pool(NamedTuple):
    """The items that may be asked about, and what the model believes of them."""

    rows: Ints
    X: Floats
    features: Floats
    sharpness: Floats
    # For each item and threshold, the chance of being below it times that of being above.
    doubt: Floats


def make_pool(predictor: Predictor, X: Floats, ids: NDArray[np.str_] | None, rng: np.random.Generator) -> Pool:
    rows = np.sort(rng.permutation(len(X))[:MAX_ITEMS])
    features, sharpness = predictor.describe(X[rows], None if ids is None else ids[rows])
    below = predictor.grades.cumulative(features, sharpness)
    return Pool(rows, X[rows], features, sharpness, below * (1 - below))


def label_questions(predictor: Predictor, pool: Pool, labelled: NDArray[np.bool_]) -> Iterator[Question]:
    grades, n_cuts = predictor.grades, pool.doubt.shape[1]
    apart = grades.means - grades.shares @ grades.means
    covariance = np.tensordot(grades.shares, grades.covariances, 1) + (apart.T * grades.shares) @ apart
    sizes, axes = np.linalg.eigh(covariance)
    root = axes[:, sizes > 1e-9] * np.sqrt(sizes[sizes > 1e-9])
    on_scores, on_cuts = pool.features @ root[:-n_cuts], root[-n_cuts:]
    target = (on_scores.T * pool.doubt.sum(axis=1)) @ on_scores + (on_cuts.T * pool.doubt.sum(axis=0)) @ on_cuts
    target -= 2 * on_cuts.T @ (pool.doubt.T @ on_scores)
    free = np.flatnonzero(~labelled[pool.rows])
    total = pool.doubt[free].sum(axis=1) + 1e-12
    directions = (pool.doubt[free] / total[:, None]) @ on_cuts - on_scores[free]
    # Doubt that is only the model's own ignorance will not be there once the answer is known.
    information = np.minimum(total, 1 / 3) * pool.sharpness[free] ** 2
    for pick, worth in _greedy(directions, information, target, np.zeros(len(free)), free[:, None]):
        yield Question((int(pool.rows[free[pick]]),), worth / len(pool.rows))


def pair_questions(
    predictor: Predictor, stage: VoteStage | None, pool: Pool, asked: set[tuple[int, int]],
    rng: np.random.Generator,
) -> Iterator[Question]:  # fmt: skip
    """`asked` holds the pairs to avoid, the lower row first. Without votes, the worth is NaN."""
    asked = set(asked)
    doubt = pool.doubt.sum(axis=1) + 1e-9
    if stage is not None:
        smooth = stage.fit.smooth
        whitened = solve_triangular(smooth.fit.factor, (smooth.basis(pool.X) - smooth.centre).T, lower=True).T
        centred = whitened - doubt @ whitened / doubt.sum()
        target = (centred.T * doubt) @ centred
        trust = float(predictor.grades.shares @ predictor.grades.means[:, 0])
        own = (pool.sharpness**-2 - 1) / BLUR
    for batch in count():  # Each item is in one pair of a batch at most.
        pairs = _fresh_pairs(pool, doubt, asked, rng)
        if not len(pairs):
            return
        if stage is None:
            used: set[int] = set()
            apart = (at for at, pair in enumerate(pairs.tolist()) if used.isdisjoint(pair) and not used.update(pair))
            picks = ((at, float("nan")) for at in apart)
        else:
            directions, variance = whitened[pairs[:, 0]] - whitened[pairs[:, 1]], own[pairs].sum(axis=1)
            lead = pool.features[pairs[:, 0], 0] - pool.features[pairs[:, 1], 0]
            blur = np.sqrt(1 + BLUR * (variance + (directions**2).sum(axis=1)))
            chance = expit(lead / blur)
            information = chance * (1 - chance) / blur + 1e-12
            bonus = (doubt * own**2)[pairs].sum(axis=1)
            found = _greedy(directions, information / (1 + information * variance), target, bonus, pairs)
            scale = trust**2 / len(pool.rows) / (1 + batch)
            picks = ((at, worth * scale) for at, worth in found)
        for _, (at, worth) in zip(range(len(pool.rows) // 4 + 1), picks, strict=False):
            rows = int(pool.rows[pairs[at, 0]]), int(pool.rows[pairs[at, 1]])
            asked.add(rows)
            yield Question(rows, worth)


def _fresh_pairs(pool: Pool, doubt: Floats, asked: set[tuple[int, int]], rng: np.random.Generator) -> Ints:
    """Candidates in random order, leaning to doubtful items."""
    n = len(pool.rows)
    if n * (n - 1) <= 4 * N_PAIRS:
        pairs = np.column_stack(np.triu_indices(n, 1))
    else:
        chances = 0.5 / n + 0.5 * doubt / doubt.sum()
        pairs = np.unique(np.sort(rng.choice(n, (N_PAIRS, 2), p=chances), axis=1), axis=0)
    fresh = [a != b and (a, b) not in asked for a, b in pool.rows[pairs].tolist()]
    return rng.permutation(pairs[np.array(fresh, bool)])


def _greedy(
    directions: Floats, information: Floats, target: Floats, bonus: Floats, members: Ints
) -> Iterator[tuple[int, float]]:
    """The posterior starts as the identity. A question adds information * d d' to its inverse.

    Each pick lowers trace(target posterior) most, and rules out questions that share a member.
    """
    posterior, open_ = np.eye(directions.shape[1]), np.ones(len(directions), bool)
    target = 0.5 * (target + target.T)
    variance, reach = (directions**2).sum(axis=1), ((directions @ target) * directions).sum(axis=1)
    while open_.any():
        worth = np.where(open_, information * (reach + bonus) / (1 + information * variance), -np.inf)
        pick = int(worth.argmax())
        yield pick, max(float(worth[pick]), 0.0)
        step = posterior @ directions[pick] * np.sqrt(information[pick] / (1 + information[pick] * variance[pick]))
        overlap, pull = directions @ step, target @ step
        reach += overlap * (overlap * (step @ pull) - 2 * (directions @ (posterior @ pull)))
        variance -= overlap**2
        posterior -= np.outer(step, step)
        open_ &= ~np.isin(members, members[pick]).any(axis=1)
