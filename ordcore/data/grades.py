"""A scale of grades, and where each item stands on it."""

from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Ints

# The position of an item that has no grade.
BLANK = -1


class Grades(NamedTuple):
    # The grades from low to high: a list of texts from a file, or an array of a caller's values.
    scale: Any
    # For each item, its place on the scale from 0. With several graders, their consensus.
    position: Ints

    @property
    def size(self) -> int:
        """How many grades the scale has."""
        return len(self.scale)

    @property
    def labelled(self) -> Ints:
        """The rows of the items that have a grade."""
        return np.flatnonzero(self.position != BLANK)

    @property
    def present(self) -> list[Any]:
        """The grades that some item has."""
        return [self.scale[at] for at in np.unique(self.position[self.labelled])]
