"""The standardize step: a dataset as numbers, kept both raw and scaled as a whole."""

from dataclasses import replace

from ordcore.core.errors import InputError
from ordcore.core.files import write_bytes
from ordcore.datasets.dataset import Dataset
from ordcore.features.text_measures import measure_texts
from ordcore.pipeline.jobs.job import Job


def run(job: Job) -> None:
    # Where there is an encode step, that has loaded it already.
    dataset = Dataset.read(job.inputs.data[0]) if job.inputs.data else _load(job)
    measures = {column: measure_texts(texts) for column, texts in dataset.texts.items()}
    for note in dataset.notes:
        print(f"Note: {note}")
    write_bytes(job.outputs[0], replace(dataset, measures=measures | dataset.measures).to_bytes())


def _load(job: Job) -> Dataset:
    loader = job.module()
    try:
        dataset: Dataset = loader.load(job.params["entry"], job.inputs.raw)
    except InputError as error:
        raise InputError(f"Dataset {job.name}: {error}") from None
    return dataset
