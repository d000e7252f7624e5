"""Fit the marks, with any random effect and any votes, and give the parameters' covariance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.linalg import block_diag, eigh
from scipy.special import ndtri

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import totals
from ordcore.latent.regression.cumulative import CumulativeModel
from ordcore.latent.regression.maximum import (
    IMPOSSIBLE,
    Maximum,
    Objective,
    Point,
    maximise,
    with_information,
)
from ordcore.latent.regression.random_effect import MixedModel

if TYPE_CHECKING:  # It needs Numba, which is slow to import.
    from ordcore.latent.regression.vote_effects import VoteEffects

Z = float(ndtri(0.975))
# Quadrature with so many points replaces Laplace's approximation, if it would move some parameter
# by this many standard errors.
MANY_POINTS, BIAS = 25, 0.5
# A random effect with a larger sd leaves next to no noise within a group.
MAX_SD = 50.0
# What the items with both marks and votes can leave of a variance, at least.
LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Estimate:
    """Each part is fitted when it is first asked for."""

    marks: CumulativeModel
    # For each mark, the number of its group from 0, if there is a random effect.
    group: Ints | None = None
    n_points: int = 1
    # Their influence has a row for each group, or without groups for each mark.
    votes: "VoteEffects | None" = None

    @cached_property
    def fixed(self) -> Maximum:
        """Without the random effect."""
        if self.votes is None:
            return self.marks.fit()
        start = self.marks.without_effects()
        effects = np.linalg.lstsq(self.votes.combinations, self.votes.measured)[0]
        start[: len(effects)] = 0.1 * effects / (np.linalg.norm(effects) + 1e-300)
        return maximise(self._with_votes(self.marks.at), start)

    @cached_property
    def rough(self) -> Maximum:
        """Its log likelihood is accurate, but its information may not be."""
        if self.group is None:
            return self.fixed
        information = block_diag(self.fixed.information, self.group.max() + 1.0)
        return maximise(self._objective, np.append(self.fixed.parameters, 1.0), information)

    @cached_property
    def best(self) -> Maximum:
        if self.group is None:
            return self.fixed
        start = np.append(self.rough.parameters[:-1], abs(self.rough.parameters[-1]))
        return maximise(self._with_votes(with_information(self._of_marks.at)), start)

    @property
    def is_finite(self) -> bool:
        """If not, some terms separate the grades."""
        return self.marks.is_finite(self.fixed)

    @property
    def log_likelihood(self) -> float:
        """Of the marks alone."""
        of_votes = self.votes.at(self.best.parameters).value if self.votes else 0.0
        return self.best.log_likelihood - of_votes

    @cached_property
    def covariance(self) -> Floats:
        """An item's own term moves both its mark and its votes, so those are not independent."""
        parameters, information = self.best.parameters, self.best.information
        if self.votes is None:
            return np.asarray(np.linalg.inv(information), float)
        slopes, influence = self._of_marks.slopes(parameters), self.votes.influence
        of_marks = influence if self.group is None else influence[self.group]
        shared = np.zeros((len(parameters), influence.shape[1]))
        shared[: self.marks.size].T[:] = [self.marks.gradient(slopes * each) for each in of_marks.T]
        shared = shared @ self.votes.slopes(parameters)
        # The sandwich estimate, in axes that make the information the identity.
        shares, axes = eigh(information + shared + shared.T, information)
        return np.asarray((axes * shares.clip(min=LEAST_SHARE)) @ axes.T)

    def with_votes(self, votes: "VoteEffects", item: Ints, group_of_item: Ints | None) -> Self:
        """`item` is that of each mark. An item outside the marks' groups has the group -1."""
        if group_of_item is None:
            return replace(self, votes=votes._replace(influence=votes.influence[item]))
        sums = [totals(group_of_item + 1, each)[1:] for each in votes.influence.T]
        return replace(self, votes=votes._replace(influence=np.column_stack(sums)))

    def with_enough_points(self) -> Self:
        """Laplace's approximation is biased where there are many groups of few marks."""
        if self.group is None:
            return self
        finer, inverse = replace(self, n_points=MANY_POINTS), np.linalg.inv(self.best.information)
        step = inverse @ finer._objective(self.best.parameters).gradient
        return self if (step**2 < BIAS**2 * inverse.diagonal()).all() else finer

    def interval_of_sd(self) -> tuple[float, float]:
        """The 95% interval from the profile likelihood, since an sd's error is far from normal."""
        from scipy.optimize import brentq  # Slow to import.

        best, sd = self.best, abs(self.best.parameters[-1])

        def excess(held: float) -> float:
            def objective(others: Floats) -> Point:
                point = self._objective(np.append(others, held))
                return (
                    point if point is IMPOSSIBLE else Point(point.value, point.gradient[:-1], None)
                )

            found = maximise(objective, best.parameters[:-1], best.information[:-1, :-1])
            return float(np.sqrt(2 * max(best.log_likelihood - found.log_likelihood, 0.0)) - Z)

        high = sd + 3 * min(self.covariance[-1, -1] ** 0.5, 1 + sd)
        while high < 2 * MAX_SD and excess(high) < 0:
            high *= 2
        return (
            brentq(excess, 0.0, sd, xtol=1e-5) if excess(0.0) > 0 else 0.0,
            brentq(excess, sd, high, xtol=1e-5) if high < 2 * MAX_SD else np.nan,
        )

    @cached_property
    def _of_marks(self) -> CumulativeModel | MixedModel:
        return (
            self.marks if self.group is None else MixedModel(self.marks, self.group, self.n_points)
        )

    @property
    def _objective(self) -> Objective:
        return self._with_votes(self._of_marks.at)

    def _with_votes(self, of_marks: Objective) -> Objective:
        def both(parameters: Floats) -> Point:
            marks = of_marks(parameters)
            if self.votes is None or marks is IMPOSSIBLE:
                return marks
            value, gradient, of_votes = self.votes.at(parameters)
            assert of_votes is not None
            information = None if marks.information is None else marks.information + of_votes
            return Point(marks.value + value, marks.gradient + gradient, information)

        return both
