"""A fitted `Fusion` as named arrays, and back.

The names are part of the model file's format, and of a fold's. They are the keys below, and
never change. The classes and fields that they fill can be renamed freely.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ordcore.core.files import Arrays
from ordcore.models.fusion.decisions import Decider
from ordcore.models.fusion.forest import Forest
from ordcore.models.fusion.grade_model import GradeModel
from ordcore.models.fusion.predictor import (
    ComparedItems,
    GradeFeatures,
    Predictions,
    Predictor,
    Trees,
)
from ordcore.models.fusion.scores.smooth_score import Basis, SmoothScore
from ordcore.models.fusion.scores.tree_score import TreeScore
from ordcore.models.fusion.scores.views import View
from ordcore.models.fusion.scores.vote_score import VoteScore


class Part(NamedTuple):
    """What a stored name holds: a field of its parent, and unless that is an array, its parts."""

    field: str
    kind: Any = None
    parts: Any = None


_VIEW = {"knots": Part("knots"), "values": Part("values")}
_BASIS = {"view": Part("view", View, _VIEW), "axes": Part("axes"), "landmarks": Part("landmarks")}
_SMOOTH = {"basis": Part("basis", Basis, _BASIS), "coef": Part("coef")}
_TREES = {"features": Part("features"), "cuts": Part("cuts"), "values": Part("values")}
_SCORE = {
    "linear": Part("linear", SmoothScore, _SMOOTH),
    "smooth": Part("smooth", SmoothScore, _SMOOTH),
    "trees": Part("trees", TreeScore, _TREES),
    "offset": Part("offset"),
}
_FEATURES = {
    "basis": Part("basis", Basis, _BASIS),
    "reduction": Part("reduction"),
    "centre": Part("centre"),
    "votes": Part("votes", VoteScore, _SCORE),
    "labels": Part("labels", VoteScore, _SCORE),
}
_GRADES = {
    "shares": Part("shares"),
    "means": Part("means"),
    "covariances": Part("covariances"),
    "unexplained": Part("unexplained"),
}
_DECIDER = {"shares": Part("shares"), "rank_cuts": Part("rank_cuts")}
_PREDICTIONS = {
    "cumulative": Part("cumulative"),
    "scores": Part("scores"),
    "errors": Part("errors"),
}
_COMPARED = {"ids": Part("ids"), "predictions": Part("predictions", Predictions, _PREDICTIONS)}
_FOREST = {
    "roots": Part("roots"),
    "features": Part("features"),
    "cuts": Part("cuts"),
    "children": Part("children"),
    "leaves": Part("leaves"),
}
_PREDICTOR = {
    "describe": Part("features", GradeFeatures, _FEATURES),
    "grades": Part("grades", GradeModel, _GRADES),
    "decide": Part("decide", Decider, _DECIDER),
    "variance": Part("variance"),
    "compared": Part("compared", ComparedItems, _COMPARED),
    "trees": Part(
        "trees", Trees, {"forest": Part("forest", Forest, _FOREST), "share": Part("share")}
    ),
}
# What a model has of these depends on its votes, ids and labels.
_OPTIONAL = (
    "describe.votes",
    "describe.labels",
    "grades.unexplained",
    "compared",
    "trees",
)


def to_arrays(predictor: Predictor) -> Arrays:
    return _flatten(predictor, _PREDICTOR, "")


def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Predictor:
    """Raises KeyError or ValueError unless the arrays are exactly those of a whole model."""
    predictor = Predictor(**_fields(arrays, _PREDICTOR, ""))
    if unused := arrays.keys() - to_arrays(predictor).keys():
        raise ValueError(f"it has an unknown part, {min(unused)}")
    if (
        predictor.features.width + len(predictor.decide.shares) - 1
        != predictor.grades.means.shape[1]
    ):
        raise ValueError("it lacks one of its scores")
    if predictor.trees is not None:
        predictor.trees.forest.check(len(predictor.features.basis.view.knots) + 1)
    return predictor


def _flatten(parent: Any, parts: Mapping[str, Part], prefix: str) -> Arrays:
    arrays = {}
    for name, part in parts.items():
        value = getattr(parent, part.field)
        if value is None:
            continue
        if part.kind is None:
            arrays[prefix + name] = value
        else:
            arrays |= _flatten(value, part.parts, f"{prefix}{name}.")
    return arrays


def _fields(
    arrays: Mapping[str, NDArray[Any]], parts: Mapping[str, Part], prefix: str
) -> dict[str, Any]:
    fields = {}
    for name, part in parts.items():
        key = prefix + name
        if key in _OPTIONAL and not any(f"{each}.".startswith(f"{key}.") for each in arrays):
            continue
        if part.kind is None:
            fields[part.field] = arrays[key]
        else:
            fields[part.field] = part.kind(**_fields(arrays, part.parts, f"{key}."))
    return fields
