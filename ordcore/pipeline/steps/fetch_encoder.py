"""The fetch_encoder step: bring a model into Hugging Face's cache, and write down which it is."""

from ordcore.core.errors import InputError, errors_about
from ordcore.core.files import write_json
from ordcore.features.encoders.source import find_encoder
from ordcore.pipeline.jobs.job import Job


def run(job: Job) -> None:
    where = job.recipe.locations
    with errors_about(f"Dataset {where.dataset}"):
        encoder = find_encoder(where.encoder_folders.get(job.name) or job.params["model"])
    if encoder.fingerprint != job.params.get("fingerprint", encoder.fingerprint):
        raise InputError(f"{encoder.folder} was edited after the run began. Run it again.")
    job.findings["fetched"] = identity = {
        "name": encoder.name if encoder.revision else encoder.folder.name,
        "revision": encoder.revision,
        "fingerprint": encoder.fingerprint,
    }
    print(f"The encoder is {encoder}.")
    write_json(job.outputs[0], identity)
