"""Keep the last correction, which fits to several subsets of one set of labels can share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.models.fusion.corrections import Correction


@dataclass
class LastCorrection:
    # The items that a correction was fitted to, the correction, and the generator's state after it.
    _last: tuple[Floats, Correction, Any] | None = None

    def reuse_or_fit(
        self, population: Floats, rng: np.random.Generator, fit: Callable[[], Correction]
    ) -> Correction:
        """As `fit` gives it, from the items alone. `rng` is left as `fit` would leave it."""
        if self._last is None or not np.array_equal(population, self._last[0]):
            self._last = population, fit(), rng.bit_generator.state
        rng.bit_generator.state = self._last[2]
        return self._last[1]
