"""Fit the marks, with any random effect and any votes, and give the parameters' covariance."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.linalg import block_diag, eigh

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import totals
from ordcore.core.normal import Z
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

# Quadrature with so many points replaces Laplace's approximation, if it would move some parameter
# by this many standard errors.
MANY_POINTS, BIAS = 25, 0.5
# A random effect with a larger sd leaves next to no noise within a group.
MAX_SD = 50.0
# What the items with both marks and votes can leave of a variance, at least.
LEAST_SHARE = 0.1
# The weight of a mark that is there only to keep the cuts in order.
SLIGHT = 1e-4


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
        """The fit without the random effect."""
        if self.votes is None:
            return self.marks.fit()
        start = self.marks.without_effects()
        effects = np.linalg.lstsq(self.votes.combinations, self.votes.measured)[0]
        start[: len(effects)] = 0.1 * effects / (np.linalg.norm(effects) + 1e-300)
        return maximise(self._with_votes(self.marks.at), start)

    @cached_property
    def quick(self) -> Maximum:
        """The whole fit, as far as a test needs it. Its information may be inaccurate."""
        if self.group is None:
            return self.fixed
        information = block_diag(self.fixed.information, self.group.max() + 1.0)
        return maximise(self._objective, np.append(self.fixed.parameters, 1.0), information)

    @cached_property
    def full(self) -> Maximum:
        """The whole fit, with the information that the errors need."""
        if self.group is None:
            return self.fixed
        start = np.append(self.quick.parameters[:-1], abs(self.quick.parameters[-1]))
        return maximise(self._with_votes(with_information(self._of_marks.at)), start)

    @property
    def is_separated(self) -> bool:
        """Whether some terms separate the grades, so that there is no finite maximum."""
        return bool(self.marks.moving_marks(self.fixed).any())

    @property
    def log_likelihood(self) -> float:
        """That of the marks, without the votes'."""
        of_votes = self.votes.at(self.full.parameters).value if self.votes else 0.0
        return self.full.log_likelihood - of_votes

    @cached_property
    def covariance(self) -> Floats:
        """An item's own term moves both its mark and its votes, so those are not independent."""
        parameters, information = self.full.parameters, self.full.information
        if self.votes is None:
            return np.asarray(np.linalg.inv(information), float)
        slopes, influence = self._of_marks.slopes(parameters), self.votes.influence
        of_marks = influence if self.group is None else influence[self.group]
        products = np.column_stack([self.marks.gradient(slopes * each) for each in of_marks.T])
        shared = np.pad(
            products, [(0, len(parameters) - len(products)), (0, 0)]
        ) @ self.votes.slopes(parameters)
        # The sandwich estimate, in axes that make the information the identity.
        shares, axes = eigh(information + shared + shared.T, information)
        return np.asarray((axes * shares.clip(min=LEAST_SHARE)) @ axes.T)

    def with_votes(self, votes: "VoteEffects", group_of_item: Ints | None) -> Self:
        """The first items are those of the marks. One outside their groups has the group -1."""
        if group_of_item is None:
            return replace(
                self, votes=votes._replace(influence=votes.influence[: len(self.marks.weight)])
            )
        sums = [totals(group_of_item + 1, each)[1:] for each in votes.influence.T]
        return replace(self, votes=votes._replace(influence=np.column_stack(sums)))

    def with_enough_points(self) -> Self:
        """Laplace's approximation is biased where there are many groups of few marks."""
        if self.group is None:
            return self
        finer, inverse = replace(self, n_points=MANY_POINTS), np.linalg.inv(self.full.information)
        step = inverse @ finer._objective(self.full.parameters).gradient
        return self if (step**2 < BIAS**2 * inverse.diagonal()).all() else finer

    def with_ordered_cuts(self) -> Self:
        """Add a slight mark of every grade at each nominal term's extremes, so no cuts cross."""
        marks, nominal = self.marks, self.marks.values[self.marks.is_nominal]
        extremes = np.unique([nominal.argmin(axis=1), nominal.argmax(axis=1)])
        if not (is_plain := (nominal == nominal.min(axis=1, keepdims=True)).all(axis=0)).all():
            extremes = np.append(extremes, is_plain.argmax())  # The reference level.
        copied, grades = np.repeat(extremes, marks.n_cuts + 1), np.arange(marks.n_cuts + 1)
        position = np.append(marks.position, np.tile(grades, len(extremes)))
        order = position.argsort(kind="stable")
        rows = np.append(np.arange(len(marks.position)), copied)[order]
        weight = np.append(marks.weight, np.full(len(copied), SLIGHT))[order]
        more = replace(marks, values=marks.values[:, rows], position=position[order], weight=weight)
        return replace(self, marks=more, group=None if self.group is None else self.group[rows])

    def interval_of_sd(self) -> tuple[float, float]:
        """The 95% interval from the profile likelihood, since an sd's error is far from normal."""
        sd = abs(self.full.parameters[-1])
        step = min(self.covariance[-1, -1] ** 0.5, 0.3 * (1 + sd))
        return self._limit_of_sd(-step), self._limit_of_sd(step)

    def _limit_of_sd(self, step: float) -> float:
        """Walk from the estimate until the likelihood has fallen enough. NaN if it never does."""
        from scipy.optimize import brentq  # Slow to import.

        best, sd = self.full, abs(self.full.parameters[-1])
        fits = {
            sd: best._replace(
                parameters=best.parameters[:-1], information=best.information[:-1, :-1]
            )
        }

        def excess(held: float) -> float:
            def objective(others: Floats) -> Point:
                point = self._objective(np.append(others, held))
                return (
                    point if point is IMPOSSIBLE else point._replace(gradient=point.gradient[:-1])
                )

            near = fits[min(fits, key=lambda other: abs(other - held))]
            fits[held] = found = maximise(objective, near.parameters, near.information)
            if not found.has_converged:
                raise ArithmeticError
            return float(np.sqrt(2 * max(best.log_likelihood - found.log_likelihood, 0.0)) - Z)

        with suppress(ArithmeticError):
            while (further := max(sd + step, 0.0)) < MAX_SD:
                if excess(further) > 0:
                    return float(brentq(excess, sd, further, xtol=1e-4))
                if not further:
                    return 0.0
                sd, step = further, 1.3 * step
        return np.nan if step > 0 else 0.0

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
