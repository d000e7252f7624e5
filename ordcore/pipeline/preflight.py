"""Find a mistake in a method's entry before any job starts."""

from collections.abc import Mapping
from inspect import signature

from sklearn.base import clone

from ordcore.core.errors import InputError
from ordcore.evaluation.grid_search import grid_points
from ordcore.models import interface
from ordcore.pipeline.estimators import Method, build
from ordcore.pipeline.reruns.recipes import Recipe


def check_methods(recipes: Mapping[str, Recipe]) -> None:
    """`recipes` are those of training jobs, by id."""
    seen = []
    for job, recipe in recipes.items():
        method = recipe.params["method"] | {"folder": recipe.locations.estimator_folder}
        if method not in seen:
            seen.append(method)
            try:
                _check(method)
            except InputError as error:
                raise InputError(f"Method {job.split('/')[3]}: {error}") from None


def _check(method: Method) -> None:
    model = build(method)
    accepted = signature(model.fit).parameters
    open_ended = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    for argument in ("comparisons", "privileged"):
        if method.get(argument) and argument not in accepted and not open_ended:
            raise InputError(f"it has `{argument}: true`, but its fit takes no {argument}.")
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
