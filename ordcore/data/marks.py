"""The marks that graders gave to items."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.data.names import numbered


class Marks(NamedTuple):
    """A row for each mark. An item may have several, or none."""

    item: Ints
    # The mark's place on the scale of grades, from 0.
    position: Ints
    weight: Floats
    # Who gave it. None if the marks are all taken as one grader's.
    grader: NDArray[Any] | None = None

    @classmethod
    def of(cls, item: Ints, position: Ints, grader: NDArray[Any] | None = None) -> Self:
        """Marks that all count alike."""
        return cls(item, position, np.ones(len(item)), grader)

    def on(self, items: Ints) -> "Marks":
        """The marks of these items."""
        kept = np.isin(self.item, items)
        grader = None if self.grader is None else self.grader[kept]
        return Marks(self.item[kept], self.position[kept], self.weight[kept], grader)

    def graders(self) -> tuple[list[str], Ints]:
        """Their names in order, and for each mark the place there of its grader."""
        return numbered(np.full(len(self.item), "") if self.grader is None else self.grader)

    def ends(self, n_items: int) -> tuple[Ints, Ints]:
        """Each item's lowest and highest mark. Both are -1 if it has none."""
        highest = np.full(n_items, -1)
        np.maximum.at(highest, self.item, self.position)
        lowest = highest.copy()
        np.minimum.at(lowest, self.item, self.position)
        return lowest, highest
