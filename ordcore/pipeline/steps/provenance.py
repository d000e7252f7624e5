"""The provenance step: the config and every job's record, in one file."""

from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.core.files import write_json
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.layout import FORMAT, RECORDS
from ordcore.pipeline.provenance.environment import installed_packages
from ordcore.pipeline.provenance.records import as_provenance, read_record


def run(job: Job) -> None:
    records = {}
    for file in job.inputs.records:
        other = file.relative_to(RECORDS).with_suffix("").as_posix()
        if (record := read_record(Path(), other)) is None:
            raise InputError(f"{file} was damaged during the run. Run it again.")
        records[other] = record
    made = {file: sha for record in records.values() for file, sha in record["outputs"].items()}
    for record in records.values():
        for name, sha256 in record["inputs"].items():
            if made.get(name) != sha256:
                raise InputError(f"{name} changed during the run. Run it again.")
    opening = {
        "format": FORMAT,
        "config": job.config,
        "git": job.git,
        "installed": installed_packages(),
    }
    write_json(job.outputs[0], opening | as_provenance(records))
