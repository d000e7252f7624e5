"""The standardize step: encode a dataset, and keep it both raw and scaled as a whole."""

from importlib import import_module
from pathlib import Path

from ordcore.errors import InputError
from ordcore.storage import write_bytes
from ordcore.studies.steps import Step


def run(step: Step) -> None:
    loader = import_module(step.params["loader"])
    try:
        dataset = loader.load(step.params["entry"], [Path(file) for file in step.inputs["raw"]])
    except InputError as error:
        raise InputError(f"Dataset {step.name}: {error}") from None
    for note in dataset.notes:
        print(f"Note: {note}")
    write_bytes(Path(step.outputs[0]), dataset.to_bytes())
