"""The split step: folds, the rows that keep their labels, and simulated pairs among the rest."""

import numpy as np

from ordcore.datasets.dataset import Dataset
from ordcore.errors import InputError
from ordcore.folds import deal, stream
from ordcore.solvers.arrays import Ints
from ordcore.studies.steps import Step
from ordcore.studies.task import write_split


def run(step: Step) -> None:
    grade, params = Dataset.read(step.inputs["data"][0]).grade, step.params
    seed, name = params["seed"], params["dataset"]
    if len(grade) < params["folds"]:
        raise InputError(
            f"Dataset {name} has {len(grade)} rows, too few for {params['folds']} folds."
        )
    arrays = {"fold": deal(grade, params["folds"], stream(seed, name, "folds"))}
    for fold in range(params["folds"]):
        rng = stream(seed, name, fold, "labels")
        train = rng.permutation(np.flatnonzero(arrays["fold"] != fold))
        n_labels = label_count(len(train), params["label_share"])
        if n_labels < 2:
            raise InputError(
                f"Dataset {name}: only {n_labels} of {len(train)} training rows would keep "
                "a label. "
                "Raise comparisons.label_share."
            )
        labelled = np.sort(train[:n_labels])
        arrays[f"{fold}/labelled"] = labelled
        arrays[f"{fold}/inner"] = deal(grade[labelled], params["inner_folds"], rng)
        arrays[f"{fold}/pairs"] = simulated_pairs(train[n_labels:], grade, params["group_size"])
    write_split(step, arrays)


def label_count(n_train: int, share: float) -> int:
    return int(n_train * share + 0.5 + 1e-9)  # Half rounds up.


def simulated_pairs(rows: Ints, grade: Ints, group_size: int) -> Ints:
    """Rows of (above, below): all pairs of unequal grade within each run of `group_size` rows."""
    groups = rows[: len(rows) - len(rows) % group_size].reshape(-1, group_size)
    left, right = (groups[:, side].ravel() for side in np.triu_indices(group_size, 1))
    pairs = np.where(grade[left] > grade[right], [left, right], [right, left]).T
    return np.ascontiguousarray(pairs[grade[left] != grade[right]])
