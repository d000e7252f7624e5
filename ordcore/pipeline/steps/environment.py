"""The environment step: make a method's conda environment or fetch its image, and describe it."""

from ordcore.core.errors import InputError
from ordcore.core.files import write_json
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.methods.environments import Environment


def run(job: Job) -> None:
    environment = Environment(job.params["kind"], job.recipe.locations.environment)
    if environment.name != job.name:
        raise InputError(f"{environment.source} was edited after the run began. Run it again.")
    job.findings["contents"] = contents = environment.make()
    print(f"The environment is {environment.place}.")
    write_json(job.outputs[0], {"kind": environment.kind, "contents": contents})
