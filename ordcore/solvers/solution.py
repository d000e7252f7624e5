"""What every solver returns."""

from typing import NamedTuple

from ordcore.core.arrays import Floats

# Allows for the rounding in the sums from which a gap is worked out.
ROUNDING = 1e-12


class Solution(NamedTuple):
    variables: Floats
    objective: float
    gap: float
    n_iter: int


def gap_scale(objective: float) -> float:
    return max(abs(objective), 1e-9)


def relative_gap(objective: float, lower_bound: float) -> float:
    """A bound on how far `objective` is from the optimum, as a share of itself."""
    return max(objective - lower_bound, 0.0) / gap_scale(objective) + ROUNDING
