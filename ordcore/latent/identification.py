"""Whether the votes can tell an effect, such as a bias for a side, from the items' scores.

If one model is always listed first, then a bias for that side and a higher score for that model
predict the very same votes. Only the part of an effect's column that no scores could mimic counts.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.latent.merged_votes import MergedVotes
from ordcore.solvers.paired.design import Design, add_column_sums, row_sums
from ordcore.solvers.paired.precision import Precision

# A side is fitted if what is left of its column is worth so many votes, or this share of them.
MIN_VOTES, MIN_SHARE = 20.0, 0.5
# A control is explained by something else if less than this share of its squares is left.
MIN_LEFT = 1e-3
# A control that never changes within an item is estimated across so many items, or more.
ITEMS_PER_CONTROL = 10
RIDGE = 1e-6


def unexplained(merged: MergedVotes, column: Floats, features: Floats | None = None) -> Floats:
    """The residuals of a column of the votes, by least squares on the differences of any scores.

    Given `features`, an item with a single vote has no score of its own, but only what they say.
    """
    votes, n_items = merged.votes, merged.n_items
    # A count may be one vote repeated, which would tell nothing more.
    weight = np.minimum(votes.weight, 1.0)
    n_rows = np.bincount(votes.first, None, n_items) + np.bincount(votes.second, None, n_items)
    ridges = np.where((n_rows > 1) | (features is None), RIDGE, 1 / RIDGE)
    columns = [] if features is None or (n_rows > 1).all() else list(features.T)
    size = n_items + len(columns)
    parents = [(n_items + at, -np.pad(each, (0, len(columns)))) for at, each in enumerate(columns)]
    prior = Design.of(size, [(np.arange(size), 1.0), *parents])
    design = Design.of(len(weight), [(votes.first, 1.0), (votes.second, -1.0)])
    precision = Precision(design, weight, prior, np.append(ridges, np.full(len(columns), RIDGE)))
    right = np.zeros(size)
    add_column_sums(design, weight * column, right)
    return column - row_sums(design, precision.solve(right, 0.0, 1e-9))


def can_tell_side(merged: MergedVotes, side: Floats, features: Floats) -> bool:
    if not side.any():
        return False
    left = merged.votes.weight @ unexplained(merged, side, features) ** 2
    return bool(left >= min(MIN_VOTES, MIN_SHARE * float(merged.votes.weight @ side**2)))


def check_controls(merged: MergedVotes) -> None:
    """Refuse a control whose effect the votes cannot show."""
    columns = merged.votes.control_columns
    known = {"the side": merged.shown_side} if columns and merged.shown_side.any() else {}
    for name, column in columns.items():
        if not column.any():
            raise InputError(
                f"The control {name!r} is the same for both items of every vote, so the votes "
                "cannot show its effect."
            )
        if known:
            others = np.array(list(known.values()))
            products = others @ column
            explained = products @ np.linalg.lstsq(others @ others.T, products, rcond=None)[0]
            if explained > (1 - MIN_LEFT) * (column @ column):
                raise InputError(
                    f"The control {name!r} follows from {listing(known)}, so the votes cannot "
                    "tell their effects apart. Leave it out."
                )
        known[repr(name)] = column
    if merged.n_items < ITEMS_PER_CONTROL * len(columns):
        of_items = controls_of_items(merged)
        if merged.n_items < ITEMS_PER_CONTROL * len(of_items):
            raise InputError(
                f"The control {of_items[-1]!r} never changes within an item, so the votes cannot "
                f"tell its effect from the scores of these {merged.n_items} items. It takes "
                f"{ITEMS_PER_CONTROL} items for each such control, or values that differ from "
                "vote to vote."
            )


def controls_of_items(merged: MergedVotes) -> list[str]:
    """The controls that scores could mimic. Only the prior on the scores tells them apart."""
    return [
        name
        for name, column in merged.votes.control_columns.items()
        if (unexplained(merged, column) ** 2).sum() < MIN_LEFT * (column @ column)
    ]
