"""One fold of the entropy study: each total of bits, divided between labels and comparisons."""

from collections.abc import Sequence

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.evaluation.splits import rounded
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.subsets import Point, fit_points, smallest_fold_size


def fit_fold(task: Task, fold: int) -> FoldResult:
    bits = task.settings.get("label_entropy") or label_entropy(task.dataset.grades.position)
    shares = task.settings["label_shares"] if task.method.get("comparisons") else [1]
    wanted = points(task.settings["totals"], shares, bits)
    result = fit_points(task, fold, "entropy", wanted, smallest_fold_size(task))
    result.details["label_entropy"] = bits
    return result


def label_entropy(grade: Ints) -> float:
    """The bits in one label. A comparison has 1."""
    shares = np.unique(grade, return_counts=True)[1] / len(grade)
    return float(-(shares * np.log2(shares)).sum())


def points(totals: Sequence[float], label_shares: Sequence[float], bits: float) -> list[Point]:
    return [
        {
            "entropy": total,
            "label_share": share,
            "n_labels": rounded(share * total / bits),
            "n_comparisons": rounded((1 - share) * total),
        }
        for total in sorted(totals)
        for share in sorted(label_shares)
    ]
