"""The solutions at neighbouring points of a grid, from the best of which a fit starts."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence

from ordcore.core.arrays import Floats


class Neighbours:
    """For each parameter, the latest solution that differs from a point in that one at most."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._latest: OrderedDict[Hashable, tuple[float, Floats]] = OrderedDict()

    def add(self, point: Sequence[Hashable], C: float, variables: Floats) -> None:
        for line in _lines_through(point):
            self._latest[line] = C, variables
            self._latest.move_to_end(line)
        while len(self._latest) * variables.nbytes > self._max_bytes:
            self._latest.popitem(last=False)

    def starts(self, point: Sequence[Hashable], C: float) -> list[Floats]:
        """Variables whose multipliers, as shares of the cost, are feasible at the point."""
        starts = []
        for its_C, variables in filter(None, map(self._latest.get, _lines_through(point))):
            starts.append(variables)
            if its_C < C:  # Where margins are met, alpha stays as it was and beta takes the rise.
                starts.append(variables.copy())
                starts[-1][:2] *= its_C / C
                starts[-1][1] += 1 - its_C / C
        return starts


def _lines_through(point: Sequence[Hashable]) -> list[Hashable]:
    return [(*point[:axis], None, *point[axis + 1 :]) for axis in range(len(point))]
