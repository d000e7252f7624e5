"""Standardisation, with blanks filled by the mean."""

from typing import NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints


class Scaling(NamedTuple):
    mean: Floats
    # 0 for a constant column, which so becomes 0.
    factor: Floats

    @classmethod
    def fit(cls, X: Floats) -> Self:
        known = ~np.isnan(X)
        mean = np.where(known, X, 0.0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        spread = np.where(known, X - mean, 0.0).std(axis=0)
        varied = spread > 1e-13 * np.abs(mean) + 1e-100
        return cls(mean, np.divide(1.0, spread, out=np.zeros(len(mean)), where=varied))

    def together(self, block: Ints) -> Self:
        """Scale all the features of a block as its widest is, which keeps their proportions."""
        least = np.full(block.max(initial=0) + 1, np.inf)
        np.minimum.at(least, block, np.where(self.factor > 0, self.factor, np.inf))
        return self._replace(factor=np.where(self.factor > 0, least[block], 0.0))

    def apply(self, X: Floats) -> Floats:
        scaled = X - self.mean
        scaled *= self.factor
        return np.nan_to_num(scaled, copy=False, nan=0.0)


def scaled_privileged(values: Floats) -> Floats:
    """Standardised, but for a row that is all blank: it has no privileged values, and stays so."""
    absent = np.isnan(values).all(axis=1)
    scaled = Scaling.fit(values[~absent]).apply(values) if not absent.all() else values.copy()
    scaled[absent] = np.nan
    return scaled
