"""Distance metric learning for nearest neighbours, with the augmented k-NN rule."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import require_count, require_positive
from ordcore.core.errors import InputError
from ordcore.data.votes import Comparisons
from ordcore.models.base import OrdinalClassifier
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.metric_learning.neighbours import nearest_couples, nearest_rows
from ordcore.solvers.metric_learning.solver import MAX_WIDTH, learn_metric
from ordcore.solvers.metric_learning.triplets import Triplets
from ordcore.solvers.solution import Solution

# Features times distances in the search for neighbours: some minutes of work.
MAX_WORK = 1e12


class TripletSet(NamedTuple):
    """Triplets as rows of four pairs of items (near, near, far, far). The shares sum to 1."""

    pairs: Ints
    share: Floats


class DMLNN(OrdinalClassifier):
    """Learns a metric M, and predicts from the nearest labelled examples.

    Minimises lam * trace(M) + alpha * the mean hinge of triplets of labels + beta * the mean hinge
    of triplets of couples. A hinge is max(0, 1 + d(near) - d(far)), where d sums the squared
    distances (u - v)' M (u - v). Neighbourhoods are found once, in the Euclidean metric.

    Parameters
    ----------
    n_neighbors, n_couples : int
        The sizes of the neighbourhoods of labels and of couples, in training and prediction.
    lam, alpha, beta : float
        The weights of the trace, the labels and the comparisons.
    order : list, optional
        The grades from low to high.
    tol : float
        The relative distance from the optimum at which to stop.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1]
    >>> DMLNN(n_neighbors=3).fit(X, y).predict([[3], [6]]).tolist()
    [0, 1]
    """

    _prepared_by: ClassVar[tuple[str, ...]] = ("n_neighbors", "n_couples")

    _weights_are_counts = False

    def __init__(
        self,
        n_neighbors: int = 5,
        n_couples: int = 5,
        lam: float = 1e-4,
        alpha: float = 1.0,
        beta: float = 1.0,
        *,
        order: Any = None,
        tol: float = 1e-3,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_couples = n_couples
        self.lam = lam
        self.alpha = alpha
        self.beta = beta
        self.order = order
        self.tol = tol

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_count(self, "n_neighbors", "n_couples")
        require_positive(self, "lam")
        require_positive(self, "alpha", "beta", allow_zero=True)

    def _prepare(self, data: TrainingSet) -> tuple[TrainingSet, TripletSet, TripletSet]:
        votes = _without_repeats(data.votes)
        work = data.X.shape[1] * (len(data.X) ** 2 + 2 * len(votes.weight) * len(votes.items))
        if work > MAX_WORK:
            raise InputError(
                f"DMLNN would need {work:.1e} operations to find the neighbours of {len(data.X):,} "
                f"labels and {len(votes.weight):,} votes; its limit is {MAX_WORK:.0e}. "
                "Use a threshold model, such as POM."
            )
        labels = _label_triplets(data, int(self.n_neighbors))
        couples = _couple_triplets(votes, int(self.n_couples), len(data.X))
        return replace(data, votes=votes), labels, couples

    def _solve(self, prepared: tuple[TrainingSet, TripletSet, TripletSet], start: Any) -> Solution:
        data, labels, couples = prepared
        cost = np.concatenate([self.alpha * labels.share, self.beta * couples.share])
        if cost.any():
            items = np.vstack([data.X, data.votes.items])
            pairs = np.concatenate([labels.pairs, couples.pairs])[cost > 0]
            solution = learn_metric(_numbered(items, pairs, cost[cost > 0]), self.lam, self.tol)
            if solution.gap > self.tol and data.X.shape[1] > MAX_WIDTH:
                warnings.warn(
                    f"DMLNN proves its optimum only for up to {MAX_WIDTH} independent features. "
                    "Reduce them first, for example with PCA.",
                    stacklevel=4,
                )
        else:
            solution = Solution(np.eye(data.X.shape[1]), self.lam * data.X.shape[1], 0.0, 0)
        self._restore(
            {
                "factor": solution.variables,
                "X": data.X,
                "position": data.position,
                "weight": data.weight,
                "sizes": np.array([self.n_neighbors, self.n_couples]),
                "items": data.votes.items,
                "above": data.votes.first,
                "below": data.votes.second,
                "share": data.votes.weight,
            }
        )
        return solution

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return self._stored

    def _restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._stored = dict(arrays)
        self.metric_ = arrays["factor"] @ arrays["factor"].T

    def _positions(self, X: Floats) -> Ints:
        return self._vote(X)[0]

    def _scores(self, X: Floats) -> Floats:
        position, neighbours_mean = self._vote(X)
        return 0.5 * (position + neighbours_mean)

    def _vote(self, X: Floats) -> tuple[Ints, Floats]:
        """The predicted positions, and the mean position of each row's neighbours."""
        stored = self._stored
        points, examples = X @ stored["factor"], stored["X"] @ stored["factor"]
        near = nearest_rows(points, examples, stored["sizes"][0])
        grade, weight = stored["position"][near], stored["weight"][near]
        weight = weight / weight.sum(axis=1, keepdims=True)
        mean, present = (grade * weight).sum(axis=1), np.unique(stored["position"])
        regret = np.stack([(weight * np.abs(grade - each)).sum(axis=1) for each in present], 1)
        median = present[_is_least(regret).argmax(axis=1)]
        if not len(stored["share"]):
            return median, mean
        # Each couple gives an interval from the neighbour's grade to one end of the scale.
        upward = (weight * self._share_above(points, examples, near)).sum(axis=1)[:, None]
        regret += upward * (present[-1] - present) + (1 - upward) * (present - present[0])
        away = np.where(_is_least(regret), np.abs(present - median[:, None]), np.inf)
        return present[away.argmin(axis=1)], mean

    def _share_above(self, points: Floats, examples: Floats, near: Ints) -> Floats:
        """How many of the couples nearest to (point, neighbour) have their first member above."""
        stored = self._stored
        couples = nearest_couples(
            np.vstack([points, examples]),
            np.repeat(np.arange(len(points)), near.shape[1]),
            len(points) + near.ravel(),
            stored["items"] @ stored["factor"],
            stored["above"],
            stored["below"],
            stored["sizes"][1],
        )
        n_votes = len(stored["share"])
        weight = stored["share"][couples % n_votes]
        share = (weight * (couples < n_votes)).sum(axis=1) / weight.sum(axis=1)
        return np.asarray(share).reshape(near.shape)


def _is_least(regret: Floats) -> NDArray[np.bool_]:
    return np.asarray(regret <= regret.min(axis=1, keepdims=True) + 1e-9)


def _label_triplets(data: TrainingSet, k: int) -> TripletSet:
    """A neighbour must be nearer than another if its grade lies on the way to the other's."""
    near = nearest_rows(data.X, data.X, k, skip_self=True)
    step = data.position[near] - data.position[:, None]
    close, far = step[:, :, None], step[:, None, :]
    anchor, j, m = np.nonzero((np.abs(close) < np.abs(far)) & (close * far >= 0))
    zero = np.zeros_like(anchor)
    ends = [anchor, near[anchor, j], zero, zero, anchor, near[anchor, m], zero, zero]
    return _triplet_set(ends, data.weight[anchor])


def _without_repeats(votes: Comparisons) -> Comparisons:
    """Each repeated vote once, where it first came, with all its weight. Equal items once too."""
    same = votes.with_identities()
    pair = same.first * len(votes.items) + same.second
    _, firsts, inverse = np.unique(pair, return_index=True, return_inverse=True)
    weight = np.bincount(inverse, votes.weight)[np.argsort(firsts)].astype(np.float64)
    votes = votes.where(np.sort(firsts))
    items, item = np.unique(votes.items, axis=0, return_inverse=True)
    first, second = item[votes.first], item[votes.second]
    return votes.changed(items=items, first=first, second=second, weight=weight)


def _couple_triplets(votes: Comparisons, k: int, offset: int) -> TripletSet:
    """A couple must be nearer if it points the same way. Reversed anchors would add nothing."""
    above, below, n_votes = votes.first, votes.second, len(votes.weight)
    if not n_votes:
        return TripletSet(np.empty((0, 4, 2), np.int64), np.empty(0))
    near = nearest_couples(votes.items, above, below, votes.items, above, below, k, skip_self=True)
    first, second = np.concatenate([above, below]), np.concatenate([below, above])
    anchor, j, m = np.nonzero((near < n_votes)[:, :, None] & (near >= n_votes)[:, None, :])
    ends = []
    for couple in (near[anchor, j], near[anchor, m]):
        ends += [above[anchor], first[couple], below[anchor], second[couple]]
    return _triplet_set([offset + end for end in ends], votes.weight[anchor])


def _triplet_set(ends: list[Ints], weight: Floats) -> TripletSet:
    return TripletSet(np.stack(ends, axis=1).reshape(-1, 4, 2), weight / (weight.sum() or 1.0))


def _numbered(items: Floats, pairs: Ints, cost: Floats) -> Triplets:
    """List each distinct pair once, since neighbourhoods share most of them."""
    low, high = np.minimum(pairs[..., 0], pairs[..., 1]), np.maximum(pairs[..., 0], pairs[..., 1])
    keys, members = np.unique((low * len(items) + high).ravel(), return_inverse=True)
    distinct = np.stack(np.divmod(keys, len(items)), axis=1)
    return Triplets(
        items, distinct.astype(np.uint32), members.reshape(-1, 4).astype(np.uint32), cost
    )
