"""Find a mistake in a method's entry before any job starts."""

from collections.abc import Mapping, Sequence
from inspect import Parameter, signature

from sklearn.base import clone

from ordcore.core.errors import InputError, errors_about
from ordcore.evaluation.grid_search import grid_points
from ordcore.evaluation.measures import MEASURES
from ordcore.models import interface
from ordcore.pipeline.reruns.recipes import Recipe
from ordcore.pipeline.training.estimators import Method, build


def check_methods(recipes: Mapping[str, Recipe]) -> None:
    """`recipes` are those of training jobs, by id."""
    seen = []
    for job, recipe in recipes.items():
        method = recipe.params["method"] | {"folder": recipe.locations.estimator_folder}
        if method not in seen:
            seen.append(method)
            with errors_about(f"Method {job.split('/')[3]}"):
                _check(method, recipe.params["settings"].get("aims", []))


def _check(method: Method, aims: Sequence[str]) -> None:
    """`aims` are the measures that it is tuned on."""
    model = build(method)
    accepted = signature(model.fit).parameters
    open_ended = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    for argument in ("comparisons", "privileged"):
        if method.get(argument) and argument not in accepted and not open_ended:
            raise InputError(f"it has `{argument}: true`, but its fit takes no {argument}.")
        is_needed = argument in accepted and accepted[argument].default is Parameter.empty
        if is_needed and not method.get(argument):
            raise InputError(f"its fit needs {argument}. Add `{argument}: true` to its entry.")
    only = MEASURES.get(aims[0]) if len(aims) == 1 and method.get("grid") else None
    if only and only.needs_probabilities and not hasattr(model, "predict_proba"):
        raise InputError(f"it has no predict_proba, so it cannot be tuned on {aims[0]}.")
    if method.get("probabilities") and not hasattr(model, "predict_proba"):
        raise InputError("it has `probabilities: true`, but no predict_proba.")
    for name in method.get("params", {}).keys() & method.get("grid", {}).keys():
        raise InputError(
            f"{name} is fixed in `params`, but its grid tunes it. Set `{name}: null` in the grid."
        )
    points = grid_points(model, method.get("grid", {}))
    if interface.is_ours(model):
        interface.check_grid(model, points)
    elif hasattr(model, "_parameter_constraints"):
        try:
            for point in points:
                clone(model).set_params(**point)._validate_params()
        except ValueError as error:
            raise InputError(str(error)) from None
