"""The encode step: a dataset with its encoders' vectors and its pictures' measures.

It needs no network. Each vector is cached by content, so a rerun encodes only what is new.
"""

import os
from pathlib import Path

from ordcore.core.errors import InputError, errors_about
from ordcore.core.files import read_json, value_hash, write_bytes
from ordcore.datasets.partition_files import unbundled
from ordcore.datasets.picture_files import Pictures, find_pictures, hashes_of
from ordcore.datasets.sources import Content
from ordcore.features.encoders.source import Encoder, require_extra
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.provenance.encoders import is_at_hand, recorded_encoder
from ordcore.storage.dataset_file import dataset_bytes


def run(job: Job) -> None:
    # Before the library is imported. A compute node's requests could hang, and not just fail.
    os.environ["HF_HUB_OFFLINE"] = "1"
    entry, folders = job.params["entry"], job.recipe.locations.picture_folders
    with errors_about(f"Dataset {job.name}"), unbundled(entry, job.inputs.raw) as files:
        content = Content({key: _encoder(job, key) for key in job.params["encoders"]}, folders)
        dataset = job.module().load(entry, files, content)
        if folders:
            _record_pictures(job, find_pictures(entry, files[: len(folders)], folders))
    write_bytes(job.outputs[0], dataset_bytes(dataset))


def _encoder(job: Job, key: str) -> Encoder:
    require_extra()
    name = job.params["encoders"][key]
    fetched = read_json(next(file for file in job.inputs.encoders if file.stem == name))
    if folder := job.recipe.locations.encoder_folders.get(name):
        fetched["folders"] = [os.path.relpath(folder), folder]
    if not is_at_hand(fetched):
        raise InputError(
            f"{fetched['name']} is not in Hugging Face's cache on this machine. Set HF_HOME to a "
            "folder that the submitting host and the nodes share, and run it again."
        )
    job.findings.setdefault("encoders", {})[key] = fetched
    return recorded_encoder(fetched, Path())


def _record_pictures(job: Job, pictures: Pictures) -> None:
    hashes = hashes_of(pictures)
    if value_hash(hashes) != job.params["pictures"]:
        raise InputError("a picture was edited after the run began. Run it again.")
    job.findings["pictures"] = [
        {"folders": [os.path.relpath(folder), folder], "files": files}
        for folder, files in zip(job.recipe.locations.picture_folders, hashes, strict=True)
    ]
