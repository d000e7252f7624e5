"""The standardize step: a dataset's files, read into one file of numbers, grades and votes."""

from ordcore.core.errors import InputError
from ordcore.core.files import write_bytes
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.jobs.job import Job
from ordcore.storage.dataset_file import dataset_bytes, read_dataset_file


def run(job: Job) -> None:
    # Where there is an encode step, that has loaded it already.
    dataset = read_dataset_file(job.inputs.data[0]) if job.inputs.data else _load(job)
    for note in dataset.notes:
        print(f"Note: {note}")
    write_bytes(job.outputs[0], dataset_bytes(dataset))


def _load(job: Job) -> Dataset:
    loader = job.module()
    try:
        dataset: Dataset = loader.load(job.params["entry"], job.inputs.raw)
    except InputError as error:
        raise InputError(f"Dataset {job.name}: {error}") from None
    return dataset
