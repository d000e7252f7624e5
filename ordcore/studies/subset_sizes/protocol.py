"""Fit one fold of the amount, cost or entropy study."""

from collections.abc import Sequence

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.evaluation.splits import rounded
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.subsets import Point, fit_points, fold_size, smallest_fold_size


def fit_fold(task: Task, fold: int) -> FoldResult:
    """The settings say which study this is, since each states its sizes under keys of its own."""
    if "shares" in task.settings:
        return _amount(task, fold)
    return _cost(task, fold) if "labels" in task.settings else _entropy(task, fold)


def _amount(task: Task, fold: int) -> FoldResult:
    """All the labels, with a growing share of the comparisons."""
    n_labels, n_pairs = fold_size(task, fold)
    shares = sorted(task.settings["shares"]) if task.method.get("comparisons") else [0]
    points = [
        {"share": share, "n_labels": n_labels, "n_comparisons": rounded(share * n_pairs)}
        for share in shares
    ]
    return fit_points(task, fold, "amount", points, (n_labels, n_pairs))


def _cost(task: Task, fold: int) -> FoldResult:
    """Every number of labels with every number of comparisons."""
    counts = sorted(task.settings["comparisons"]) if task.method.get("comparisons") else [0]
    points = [
        {"n_labels": labels, "n_comparisons": count}
        for labels in sorted(task.settings["labels"])
        for count in counts
    ]
    return fit_points(task, fold, "cost", points, smallest_fold_size(task))


def _entropy(task: Task, fold: int) -> FoldResult:
    """Each total of bits, divided between labels and comparisons."""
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
