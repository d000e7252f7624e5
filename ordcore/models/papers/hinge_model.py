"""Threshold models that take comparisons as R(w), a mean of hinges on the score."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import require_choice, require_count, require_positive
from ordcore.models.papers.threshold import KERNELS, FeatureMap, ThresholdClassifier, map_features
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.link.likelihood import Labels
from ordcore.solvers.solution import Solution
from ordcore.solvers.threshold.cuts import best_cuts
from ordcore.solvers.threshold.problem import (
    NO_TERMS,
    Problem,
    Terms,
    make_terms,
    subtract_centre,
)
from ordcore.solvers.threshold.solver import solve
from ordcore.solvers.threshold.visited import Visited

KERNEL_DOC = """alpha : float
        R(w) is alpha * the weighted mean over the votes of max(0, 1 - w . (above - below)).
    kernel : "linear" or "rbf"
    sigma : float
        The RBF kernel is exp(-distance^2 / (2 * sigma^2)).
    max_rank : int
        The RBF kernel is exact up to this many distinct rows, labelled or compared. With more, it
        is approximated from this many landmarks.
    order : list, optional
        The grades from low to high.
    tol : float
        The relative distance from the optimum at which to stop."""


@dataclass
class Design:
    """Centred features: the labelled rows, then the compared items, then any that a model adds."""

    items: Floats
    centre: Floats
    feature_map: FeatureMap
    labels: Labels
    present: Ints
    unit_votes: Terms
    # What a model works out once for all points of a grid.
    precomputed: Any = None
    visited: Visited = field(default_factory=Visited)

    @cached_property
    def radius(self) -> float:
        """The length of the longest row. The items must not change once it has been read."""
        return float(np.sqrt(np.einsum("ij,ij->i", self.items, self.items).max()))

    def votes(self, alpha: float) -> Terms:
        return scaled(self.unit_votes, alpha) if alpha > 0 else NO_TERMS

    def label_scores(self, variables: Floats) -> Floats:
        return self.items[: len(self.labels.grade)] @ variables[: len(self.centre)]


def scaled(terms: Terms, factor: float) -> Terms:
    return terms._replace(cost=terms.cost * factor)


class HingeModel(ThresholdClassifier):
    alpha: float
    kernel: str
    sigma: float
    max_rank: int
    _prepared_by: ClassVar[tuple[str, ...]] = ("kernel", "sigma", "max_rank")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = (cls.__doc__ or "").replace("{shared}", KERNEL_DOC)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_positive(self, "alpha", allow_zero=True)
        require_positive(self, "sigma")
        require_count(self, "max_rank")
        require_choice(self, "kernel", KERNELS)

    def _prepare(self, data: TrainingSet) -> Design:
        return self._centred(data, 0)

    def _centred(self, data: TrainingSet, n_spare: int) -> Design:
        """The design, with `n_spare` rows of zeros after the items for a model to fill."""
        n, votes = len(data.X), data.votes
        linear = self.kernel == "linear"
        # Linear features are the rows themselves, so they are stacked as they are centred.
        rows = data.X if linear else np.vstack([data.X, votes.items])
        rows, feature_map = map_features(rows, self.kernel, float(self.sigma), int(self.max_rank))
        centre = data.weight @ rows[:n] / data.weight.sum()
        end = n + len(votes.items)
        items = np.empty((end + n_spare, len(centre))) if linear or n_spare else rows
        subtract_centre(rows[:n], centre, items[:n])
        subtract_centre(votes.items if linear else rows[n:], centre, items[n:end])
        items[end:] = 0.0
        present = data.present
        labels = Labels(data.grade, data.weight, len(present))
        terms = make_terms(n + votes.first, n + votes.second, votes.weight)
        return Design(items, centre, feature_map, labels, present, terms)

    def _keep_centred(self, design: Design, variables: Floats, cuts: Floats) -> None:
        w = variables[: len(design.centre)]
        self._keep(design.feature_map.score(w), cuts + design.centre @ w, design.present)


class MarginModel(HingeModel):
    """The parameters of the three support vector models."""

    def __init__(
        self,
        C: float = 1.0,
        alpha: float = 1.0,
        *,
        kernel: str = "linear",
        sigma: float = 1.0,
        max_rank: int = 1000,
        order: Any = None,
        tol: float = 1e-6,
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.kernel = kernel
        self.sigma = sigma
        self.max_rank = max_rank
        self.order = order
        self.tol = tol

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_positive(self, "C")

    def _solve_with_cuts(
        self, design: Design, start: Floats | None, adjacent_only: bool
    ) -> Solution:
        """For a design whose `precomputed` has the families of hinges that cost C."""
        terms = *(scaled(each, self.C) for each in design.precomputed), design.votes(self.alpha)
        free = np.zeros(design.labels.n_grades - 1)
        problem = Problem(design.items, 1.0, free, terms, design.labels)
        solution = solve(problem, self.tol, design.radius, start, design.visited)
        cuts = best_cuts(design.labels, design.label_scores(solution.variables), adjacent_only)
        self._keep_centred(design, solution.variables, cuts)
        return solution


def threshold_terms(design: Design, row: Ints, cut: Ints) -> Terms:
    """For each labelled row and threshold given, the hinge that keeps the row on its side."""
    node, above = len(design.items) + cut, design.labels.grade[row] > cut
    return make_terms(
        np.where(above, row, node), np.where(above, node, row), design.labels.weight[row]
    )
