"""The numbers of labels and comparisons at which each study fits, and what they cost."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordcore.solvers.arrays import Ints

Point = dict[str, Any]


def total_cost(n_labels: Any, n_comparisons: Any, price: float) -> Any:
    """A label costs 1, and a comparison `price`."""
    return n_labels + price * n_comparisons


def label_entropy(grade: Ints) -> float:
    """The bits in one label. A comparison has 1."""
    shares = np.unique(grade, return_counts=True)[1] / len(grade)
    return float(-(shares * np.log2(shares)).sum())


def wanted_points(
    settings: Mapping[str, Any], n_labels: int, n_pairs: int, bits: float
) -> list[Point]:
    """For a fold that has `n_labels` and `n_pairs`. A point may ask for more than that."""
    if settings["study"] == "amount":
        return [
            {"share": share, "n_labels": n_labels, "n_comparisons": _nearest(share * n_pairs)}
            for share in sorted(settings["shares"])
        ]
    if settings["study"] == "cost":
        return [
            {"n_labels": labels, "n_comparisons": comparisons}
            for labels in sorted(settings["labels"])
            for comparisons in sorted(settings["comparisons"])
        ]
    return [
        {
            "entropy": total,
            "label_share": share,
            "n_labels": _nearest(share * total / bits),
            "n_comparisons": _nearest((1 - share) * total),
        }
        for total in sorted(settings["totals"])
        for share in sorted(settings["label_shares"])
    ]


def _nearest(value: float) -> int:
    return int(value + 0.5 + 1e-9)
