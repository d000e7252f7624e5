"""The parts of `Fusion` that can be switched off. Each is an argument of the estimator."""

from typing import NamedTuple


class Parts(NamedTuple):
    smooth: bool = True
    trees: bool = True
    rater_slopes: bool = True
    other_scores: bool = True
    group_levels: bool = True
    correction: bool = True
    label_score: bool = True
    grade_votes: bool = True
