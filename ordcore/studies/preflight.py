"""Find a mistake in a method's entry before any job starts."""

from collections.abc import Iterable
from inspect import signature

from sklearn.base import clone

from ordcore.errors import InputError
from ordcore.search import grid_points
from ordcore.studies.methods import Method, build
from ordcore.studies.steps import Step


def check_methods(steps: Iterable[Step]) -> None:
    seen = []
    for step in steps:
        method = step.params["method"] | {"folder": step.context["config_folder"]}
        if method not in seen:
            seen.append(method)
            try:
                _check(method)
            except InputError as error:
                raise InputError(f"Method {step.context['method']}: {error}") from None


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
    if hasattr(model, "_check_parameters"):
        model = clone(model)
        for point in points:
            vars(model).update(point)
            model._check_parameters()
    elif hasattr(model, "_parameter_constraints"):
        try:
            for point in points:
                clone(model).set_params(**point)._validate_params()
        except ValueError as error:
            raise InputError(str(error)) from None
