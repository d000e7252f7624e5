"""One draw of the active study: rounds of suggested questions, beside as many random ones.

Answers are simulated from the hidden grades. A pair of equal grade is a tie, and is paid for.
"""

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.data.votes import Comparisons
from ordcore.models.fusion.questions import Beliefs, pick_labels, pick_pairs
from ordcore.pipeline.training.fold_result import WHOLE, FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.studies.shared.fitting import Trial, tune_and_predict
from ordcore.studies.shared.trials import groups_handed, taken_by


def fit_fold(task: Task, fold: int) -> FoldResult:
    settings, dataset = task.settings, task.dataset
    pool, test = task.split[f"{fold}/train"], task.split[f"{fold}/test"]
    start, batch = settings["start"], settings["batch"]
    total = {kind: start[kind] + settings["rounds"] * batch[kind] for kind in start}
    if total["labels"] > len(pool) or 2 * total["comparisons"] > len(pool) * (len(pool) - 1):
        raise InputError(
            f"Study active, dataset {task.name}: {total['labels']} labels and "
            f"{total['comparisons']} comparisons are more than its {len(pool)} items can supply."
        )
    scaled = task.features(fold)
    X, grade, result = scaled[pool], dataset.grades.position[pool], FoldResult()
    groups = groups_handed(task, pool)
    handed = taken_by(task.model(fold), groups=groups)
    for arm in ("random", "suggested"):
        rng = task.stream(fold, "questions")  # Both arms start from the same random questions.
        labelled, pairs, beliefs = np.empty(0, np.int64), np.empty((0, 2), np.int64), None
        for round_ in range(settings["rounds"] + 1):
            size = batch if round_ else start
            if beliefs is None:
                unlabelled = rng.permutation(np.setdiff1d(np.arange(len(X)), labelled))
                labels = unlabelled[: size["labels"]].tolist()
                asked = _random_pairs(len(X), pairs, size["comparisons"], rng)
            else:
                labels = pick_labels(beliefs, labelled, size["labels"], rng)
                asked = pick_pairs(beliefs, pairs, size["comparisons"], rng)
            labelled = np.array([*labelled, *labels], np.int64)
            pairs = np.array([*pairs, *asked], np.int64).reshape(-1, 2)
            first, second = pairs.T
            outcome = np.sign(grade[first] - grade[second])
            votes = Comparisons(X, first, second, groups=groups).changed(outcome=outcome)
            trial = Trial(
                X[labelled],
                grade[labelled],
                dataset.grades.size,
                [],
                scaled[test],
                dataset.grades.position[test],
                test,
                {"comparisons": votes} | {name: each[labelled] for name, each in handed.items()},
            )
            part = tune_and_predict(task.model(fold), {}, trial, task.fitter)
            fit = part.fits[WHOLE]["mae"]
            if round_ < settings["rounds"]:  # Only the last model is kept, as each is large.
                part.arrays = {k: a for k, a in part.arrays.items() if not k.startswith("model/")}
            counts = {"n_labels": len(labelled), "n_comparisons": len(pairs)}
            cost = settings["label_cost"] * len(labelled) + len(pairs)
            result.add_point(part, f"{arm}{round_}", {"arm": arm, "cost": cost, **counts})
            result.arrays |= {f"{arm}/labelled": pool[labelled], f"{arm}/pairs": pool[pairs]}
            beliefs = None
            if arm == "suggested" and not fit.has_one_grade:
                scores, chances = fit.call("latent", X), fit.call("predict_proba", X)
                beliefs = Beliefs.of(scores, chances, labelled, grade[labelled])
    return result


def _random_pairs(
    n: int, asked: Ints, count: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    seen = dict.fromkeys((low, high) for low, high in asked.tolist())
    while len(seen) < min(len(asked) + count, n * (n - 1) // 2):
        low, high = sorted(rng.choice(n, 2, replace=False).tolist())
        seen[low, high] = None
    return list(seen)[len(asked) :]
