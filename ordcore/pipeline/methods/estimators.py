"""From a method's entry in the config to its code and its estimator."""

import traceback
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import module_file
from ordcore.core.errors import InputError, unknown_name
from ordcore.pipeline.methods.entries import Method, is_built_in, reference_of
from ordcore.pipeline.user_functions import import_name, in_folder

# The extra of ordcore that installs a package.
PIP_EXTRAS = {"skordinal": "baselines"}


def in_its_folder(method: Method) -> AbstractContextManager[None]:
    """The context for each call of a method's code. Its folder is that of its config."""
    if is_built_in(method) or "folder" not in method:
        return nullcontext()
    return in_folder(method["folder"], reference_of(method))


def has_own_environment(method: Method) -> bool:
    return "conda" in method or "container" in method


def locate(method: Method) -> tuple[str, str, Path | None]:
    """The estimator's module and name, and the folder to import from if it is a user's file."""
    reference, folder = method["estimator"], Path(method.get("folder", "."))
    if ".py:" in reference:
        file, _, name = reference.rpartition(":")
        if not (folder / file).is_file():
            raise InputError(f"Estimator {reference}: there is no file {folder / file}.")
        return Path(file).stem, name, (folder / file).resolve().parent
    module, _, name = reference.replace(":", ".").rpartition(".")
    top = module.partition(".")[0]
    if module == "ordcore":
        # By name, or every fit's code would include every model's.
        public = import_module("ordcore").__all__
        if name not in public:
            raise unknown_name("estimator", reference, [f"ordcore.{each}" for each in public])
    if top == "ordcore":
        return module, name, None
    if module_file(module, folder):
        return module, name, folder
    if has_own_environment(method):
        return module, name, None
    spec = find_spec(top) if top.isidentifier() else None
    if spec is None and top in PIP_EXTRAS:
        raise InputError(
            f"Estimator {reference} needs {top}, which is not installed. In ordcore's folder, run: "
            f'pip install ".[{PIP_EXTRAS[top]}]"'
        )
    if spec is None:
        raise InputError(
            f"Estimator {reference}: {module!r} is not installed, and is not a file in {folder}."
        )
    origin = Path(spec.origin or next(iter(spec.submodule_search_locations or ["."])))
    if {"site-packages", "dist-packages"} & set(origin.parts):
        return module, name, None
    # An editable install or the like: its source can change while its version does not.
    return module, name, origin.parents[origin.name == "__init__.py"]


def build(method: Method, seed: int = 0, n_grades: int = 2) -> Any:
    """The estimator, with `seed` wherever a random_state was left open."""
    if "command" in method:
        from ordcore.pipeline.methods.command import Command

        return Command(method, seed, n_grades)
    module, name, folder = locate(method)
    if has_own_environment(method):
        from ordcore.pipeline.methods.remote import RemoteEstimator

        return RemoteEstimator.of(method, module, name, folder, seed)
    reference = method["estimator"]
    maker = import_name(module, name, folder, f"Estimator {reference}")
    params = deepcopy(method.get("params", {}))
    if isinstance(maker, type) and hasattr(maker, "get_params"):
        accepted = signature(maker).parameters
        open_ended = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
        for key in () if open_ended else params.keys() - accepted.keys():
            raise unknown_name(f"parameter of {name}", key, accepted)
    try:
        model = maker(**params) if callable(maker) else deepcopy(maker).set_params(**params)
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(where.filename).name}, line {where.lineno}"
        raise InputError(f"Estimator {reference} cannot be built: {error!r} at {place}.") from None
    if not all(hasattr(model, needed) for needed in ("fit", "predict", "get_params")):
        raise InputError(f"Estimator {reference} lacks fit, predict or get_params.")
    seeds = {
        key: seed
        for key, value in model.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    }
    return model.set_params(**seeds) if seeds else model
