"""One fold of the amount study: all its labels, with a growing share of its comparisons."""

from ordcore.evaluation.splits import rounded
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.subsets import fit_points, fold_size


def fit_fold(task: Task, fold: int) -> FoldResult:
    n_labels, n_pairs = fold_size(task, fold)
    shares = sorted(task.settings["shares"]) if task.method.get("comparisons") else [0]
    points = [
        {"share": share, "n_labels": n_labels, "n_comparisons": rounded(share * n_pairs)}
        for share in shares
    ]
    return fit_points(task, fold, "amount", points, (n_labels, n_pairs))
