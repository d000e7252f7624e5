"""One fold of the cost study: every number of labels with every number of comparisons."""

from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.subsets import fit_points, smallest_fold_size


def fit_fold(task: Task, fold: int) -> FoldResult:
    counts = sorted(task.settings["comparisons"]) if task.method.get("comparisons") else [0]
    points = [
        {"n_labels": labels, "n_comparisons": count}
        for labels in sorted(task.settings["labels"])
        for count in counts
    ]
    return fit_points(task, fold, "cost", points, smallest_fold_size(task))
