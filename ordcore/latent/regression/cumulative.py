"""The cumulative link model of marks.

    P(grade <= k) = F(cut_k - x . effects - w . effects_k)

The *nominal* terms w have an effect of their own at each cut. The parameters are the effects of x,
and then for each cut in turn, that cut and its effects of w.

`solvers/link/` has the logit case, compiled for Fusion's hundreds of small fits. This one has every
link and nominal terms, and needs no compiling.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.latent.regression.links import FAR, Link, Probabilities
from ordcore.latent.regression.maximum import IMPOSSIBLE, SMALL_MOVE, Maximum, Point, maximise

# So many marks stay in the cache between passes.
BLOCK = 4096
# With more marks than this, a sample of them gives the starting point.
MANY_MARKS, STRIDE = 20_000, 12
# At a finite maximum, the next step would move no mark's bounds by this share.
STILL = 1e-3


@dataclass(frozen=True)
class CumulativeModel:
    link: Link
    # A row for each term, of about unit size, and a column for each mark.
    values: Floats
    is_nominal: NDArray[np.bool_]
    # In rising order, from 0 to `n_cuts`.
    position: Ints
    weight: Floats
    n_cuts: int

    @property
    def n_effects(self) -> int:
        """The number of terms that are not nominal."""
        return int((~self.is_nominal).sum())

    @property
    def size(self) -> int:
        return self.n_effects + self.n_cuts * (1 + int(self.is_nominal.sum()))

    def places_of(self, term: int) -> Ints:
        """The places of a term's parameters. The term -1 stands for the cuts."""
        if term >= 0 and not self.is_nominal[term]:
            return np.array([(~self.is_nominal[:term]).sum()])
        first = self.n_effects + self.is_nominal[: term + 1].sum()
        return np.arange(first, self.size, len(self._of_cuts))

    def with_terms(self, is_kept: NDArray[np.bool_]) -> Self:
        return replace(self, values=self.values[is_kept], is_nominal=self.is_nominal[is_kept])

    def fit(self) -> Maximum:
        if len(self.position) > MANY_MARKS:
            every = slice(None, None, STRIDE)
            values, position = self.values[:, every].copy(), self.position[every]
            sample = replace(self, values=values, position=position, weight=self.weight[every])
            if (
                len(np.unique(position)) > self.n_cuts
                and not sample.moving_marks(first := sample.fit()).any()
            ):
                found = maximise(self.at, first.parameters)
                if found.has_converged:
                    return found
        return maximise(self.at, self.without_effects())

    def without_effects(self) -> Floats:
        """The best parameters that have no effects."""
        totals, parameters = np.bincount(self.position, self.weight), np.zeros(self.size)
        parameters[self.places_of(-1)] = self.link.quantile(totals.cumsum()[:-1] / totals.sum())
        return parameters

    def moving_marks(self, found: Maximum) -> NDArray[np.bool_]:
        """Which marks a further step would move. If any, their probabilities rise for ever."""
        if np.abs(found.next_step).max() < SMALL_MOVE:
            return np.zeros(len(self.position), bool)
        moves, sizes = (np.abs(self.bounds(each)) for each in (found.next_step, found.parameters))
        return np.asarray((self._is_closed & (moves > STILL * sizes.clip(min=1.0))).any(axis=0))

    def count_crossings(self, parameters: Floats) -> float:
        """Count the marks for whose values some cuts are out of order."""
        gaps = np.diff(self._split(parameters)[1][1:-1], axis=0) @ self._of_cuts
        return float(self.weight @ (gaps < 0).any(axis=0))

    def bounds(self, parameters: Floats) -> Floats:
        """Each mark's lower bound is in the first row, and its upper bound in the second."""
        effects, cuts = self._split(parameters)
        return np.hstack([self._bounds(effects, cuts, *block) for block in self._blocks])

    def gradient(self, slopes: Floats) -> Floats:
        """The gradient of a sum over the marks, from its derivatives in their `bounds`."""
        padded = np.zeros(self.size + 2 * len(self._of_cuts))
        for grade, marks in self._blocks:
            padded[self._places(grade)] += self._block_gradient(slopes[:, marks], marks)
        return padded[self._unpadded]

    def slopes(self, parameters: Floats) -> Floats:
        """The derivatives of the log likelihood in each mark's bounds."""
        return self.weight * Probabilities(self.link, self.bounds(parameters)).first

    def at(self, parameters: Floats) -> Point:
        effects, cuts = self._split(parameters)
        size = self.size + 2 * len(self._of_cuts)
        value, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
        for grade, marks in self._blocks:
            bounds, weight = self._bounds(effects, cuts, grade, marks), self.weight[marks]
            probabilities, places = Probabilities(self.link, bounds), self._places(grade)
            value += weight @ probabilities.logs
            if not ((bounds[0] < bounds[1]).all() and np.isfinite(value)):
                return IMPOSSIBLE
            gradient[places] += self._block_gradient(weight * probabilities.first, marks)
            information[np.ix_(places, places)] += self._block_information(probabilities, marks)
        real = self._unpadded
        return Point(float(value), gradient[real], information[np.ix_(real, real)])

    def _block_gradient(self, slopes: Floats, marks: slice) -> Floats:
        of_effects = self._of_effects[:, marks] @ -(slopes[0] + slopes[1])
        return np.append(of_effects, slopes @ self._of_cuts[:, marks].T)

    def _block_information(self, probabilities: Probabilities, marks: slice) -> Floats:
        x, w, weight = self._of_effects[:, marks], self._of_cuts[:, marks], self.weight[marks]
        low, high = weight * (probabilities.first**2 - probabilities.second)
        both = weight * probabilities.first[0] * probabilities.first[1]
        x_low, x_high = (x @ (w * -(end + both)).T for end in (low, high))
        scaled = x * np.sqrt((low + high + 2 * both).clip(min=0.0))
        return np.block(
            [
                [scaled @ scaled.T, x_low, x_high],
                [x_low.T, (w * low) @ w.T, (w * both) @ w.T],
                [x_high.T, (w * both) @ w.T, (w * high) @ w.T],
            ]
        )

    def _bounds(self, effects: Floats, cuts: Floats, grade: int, marks: slice) -> Floats:
        scores = effects @ self._of_effects[:, marks]
        return np.asarray(cuts[grade : grade + 2].dot(self._of_cuts[:, marks]) - scores)

    def _split(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The effects, and a row for each cut. It is padded with a cut at each open end."""
        cuts = np.zeros((self.n_cuts + 2, len(self._of_cuts)))
        cuts[1:-1] = parameters[self.n_effects : self.size].reshape(self.n_cuts, -1)
        cuts[[0, -1], 0] = -FAR, FAR
        return parameters[: self.n_effects], cuts

    def _places(self, grade: int) -> Ints:
        """The places of the effects and of a grade's two cuts, among the padded parameters."""
        start, width = self.n_effects, len(self._of_cuts)
        return np.append(np.arange(start), start + grade * width + np.arange(2 * width))

    @cached_property
    def _unpadded(self) -> Ints:
        places = np.arange(self.size)
        return places + len(self._of_cuts) * (places >= self.n_effects)

    @cached_property
    def _is_closed(self) -> NDArray[np.bool_]:
        return np.array([self.position > 0, self.position < self.n_cuts])

    @cached_property
    def _of_effects(self) -> Floats:
        return self.values[~self.is_nominal] if self.is_nominal.any() else self.values

    @cached_property
    def _of_cuts(self) -> Floats:
        """What each cut's parameters are multiplied by."""
        return np.vstack([np.ones(len(self.position)), -self.values[self.is_nominal]])

    @cached_property
    def _blocks(self) -> list[tuple[int, slice]]:
        """The marks of a block have one grade, and so share their cuts."""
        starts = self.position.searchsorted(np.arange(self.n_cuts + 2)).tolist()
        return [
            (grade, slice(start, min(start + BLOCK, starts[grade + 1])))
            for grade in range(self.n_cuts + 1)
            for start in range(starts[grade], starts[grade + 1], BLOCK)
        ]
