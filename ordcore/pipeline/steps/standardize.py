"""The standardize step: a dataset's files, read into one file of numbers, grades and votes."""

from ordcore.core.errors import errors_about
from ordcore.core.files import write_bytes
from ordcore.datasets.partition_files import unbundled
from ordcore.pipeline.jobs.job import Job
from ordcore.storage.dataset_file import dataset_bytes, read_dataset_file


def run(job: Job) -> None:
    if job.inputs.data:  # The encode step has loaded it already.
        dataset = read_dataset_file(job.inputs.data[0])
    else:
        entry = job.params["entry"]
        with errors_about(f"Dataset {job.name}"), unbundled(entry, job.inputs.raw) as files:
            dataset = job.module().load(entry, files)
    for note in dataset.notes:
        print(f"Note: {note}")
    write_bytes(job.outputs[0], dataset_bytes(dataset))
