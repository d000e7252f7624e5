"""The split step: a dataset's folds, labels and pairs, as its study draws them."""

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays, pack, write_bytes
from ordcore.datasets.components import learn_components
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.training.splits import component_keys, fold_numbers


def run(job: Job) -> None:
    dataset, module = Dataset.read(job.inputs.data[0]), job.module()
    params = job.params | {"functions": job.functions()}
    try:
        arrays = with_components(module.make_split(dataset, params), dataset)
    except InputError as error:
        raise InputError(f"Dataset {job.name.partition('/')[2]}: {error}") from None
    write_bytes(job.outputs[0], pack("split", FORMAT, {}, arrays))


def with_components(split: Arrays, dataset: Dataset) -> Arrays:
    """Learn each fold's components here, once, and not again for each method."""
    learned: dict[bytes, list[Floats]] = {}
    split = dict(split)
    for fold in fold_numbers(split):
        train = split[f"{fold}/train"]
        if train.tobytes() not in learned:
            learned[train.tobytes()] = learn_components(dataset, train)
        split |= zip(component_keys(dataset, fold), learned[train.tobytes()], strict=True)
    return split
