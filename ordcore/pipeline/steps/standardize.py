"""The standardize step: encode a dataset, and keep it both raw and scaled as a whole."""

from ordcore.core.errors import InputError
from ordcore.core.storage import write_bytes
from ordcore.pipeline.job import Job


def run(job: Job) -> None:
    loader = job.module()
    try:
        dataset = loader.load(job.params["entry"], job.inputs.raw)
    except InputError as error:
        raise InputError(f"Dataset {job.name}: {error}") from None
    for note in dataset.notes:
        print(f"Note: {note}")
    write_bytes(job.outputs[0], dataset.to_bytes())
