"""Find a mistake in a method's entry before any job starts."""

import os
from collections.abc import Mapping
from inspect import Parameter, signature
from typing import Any

from sklearn.base import BaseEstimator, clone, is_regressor

from ordcore.core.errors import InputError, errors_about
from ordcore.evaluation.grid_search import grid_points
from ordcore.evaluation.measures import MEASURES
from ordcore.models import interface
from ordcore.pipeline.dependencies.recorded import joined
from ordcore.pipeline.layout import method_of
from ordcore.pipeline.methods.entries import EXTRAS, Method, is_built_in, tuned_values
from ordcore.pipeline.methods.estimators import build, has_own_environment, in_its_folder
from ordcore.pipeline.reruns.recipes import Recipe


def check_methods(recipes: Mapping[str, Recipe]) -> None:
    """`recipes` are those of training jobs, by id."""
    seen = []
    for job, recipe in recipes.items():
        method = recipe.params["method"] | {"folder": recipe.locations.estimator_folder}
        if method not in seen:
            seen.append(method)
            with errors_about(f"Method {method_of(job)}"):
                _check_entry(method)
                # An estimator in an environment of its own is checked by its first job.
                if "command" in method or not has_own_environment(method):
                    with in_its_folder(method):
                        check_estimator(build(method), method, recipe.params["settings"])


def _check_entry(method: Method) -> None:
    for key in filter(method.get, ("inputs", "conda", "container") if is_built_in(method) else ()):
        raise InputError(f"it is one of ordcore's own, so it cannot have `{key}`.")
    for name in method.get("inputs", []):
        if not os.path.exists(path := joined(method["folder"], name)):
            raise InputError(f"its `inputs` name {name}, but there is no {path}.")
    for name in method.get("params", {}).keys() & tuned_values(method).keys():
        raise InputError(
            f"{name} is fixed in `params`, but its grid tunes it. Set `{name}: null` in the grid."
        )


def check_estimator(model: Any, method: Method, settings: Mapping[str, Any]) -> None:
    """Whether it can do what its entry, and the settings of its study, ask of it."""
    accepted = signature(model.fit).parameters
    open_ended = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    for argument in EXTRAS:
        # A classifier can be given unlabelled rows among the others, and so can any of ours.
        is_optional = argument == "unlabelled" and not (
            isinstance(model, BaseEstimator) and is_regressor(model)
        )
        if method.get(argument) and not (argument in accepted or open_ended or is_optional):
            raise InputError(f"it has `{argument}: true`, but its fit takes no {argument}.")
        is_needed = argument in accepted and accepted[argument].default is Parameter.empty
        if is_needed and not method.get(argument):
            raise InputError(f"its fit needs {argument}. Add `{argument}: true` to its entry.")
    aims = settings.get("aims", [])
    only = MEASURES.get(aims[0]) if len(aims) == 1 and method.get("grid") else None
    if only and only.needs_probabilities and not hasattr(model, "predict_proba"):
        raise InputError(f"it has no predict_proba, so it cannot be tuned on {aims[0]}.")
    if method.get("probabilities") and not hasattr(model, "predict_proba"):
        raise InputError("it has `probabilities: true`, but no predict_proba.")
    points = grid_points(model, method.get("grid", {}))
    if interface.is_ours(model):
        interface.check_grid(model, points)
    elif hasattr(model, "_parameter_constraints"):
        try:
            for point in points:
                clone(model).set_params(**point)._validate_params()
        except ValueError as error:
            raise InputError(str(error)) from None
