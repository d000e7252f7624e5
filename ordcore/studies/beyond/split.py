"""The split step: random draws of test items, and the other items in random order."""

from ordcore.datasets.dataset import Dataset
from ordcore.errors import InputError
from ordcore.folds import stream
from ordcore.storage import Arrays
from ordcore.studies.steps import Step
from ordcore.studies.task import write_split


def run(step: Step) -> None:
    params, n = step.params, len(Dataset.read(step.inputs["data"][0]).grade)
    n_test = int(n * params["held_out"])
    arrays: Arrays = {}
    if not n_test:
        raise InputError(f"Dataset {params['dataset']} has {n} rows, too few to hold any out.")
    for draw in range(params["draws"]):
        order = stream(params["seed"], params["dataset"], draw, "draw").permutation(n)
        arrays |= {f"{draw}/test": order[:n_test], f"{draw}/train": order[n_test:]}
    write_split(step, arrays)
