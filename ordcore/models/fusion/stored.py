"""A fitted `Fusion` as named arrays, and back.

The names are part of the model file's format, and of a fold's. They are the keys below, and
never change. A field whose name differs from its key needs an entry in `_FIELDS`.
"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from ordcore.core.files import Arrays
from ordcore.latent.frozen import VoteEffects
from ordcore.models.fusion.grade_model import Decider, GradeModel
from ordcore.models.fusion.late_items import EarlierItems, FrozenScale, VotesOnGrades
from ordcore.models.fusion.predictor import (
    ComparedItems,
    Forest,
    GradeFeatures,
    Predictions,
    Predictor,
    Trees,
)
from ordcore.models.fusion.scores.smooth_score import Basis, SmoothScore
from ordcore.models.fusion.scores.views import View
from ordcore.models.fusion.scores.vote_score import TreeScore, VoteScore

# The stored parts of each class: None for an array, or else the part's own class.
_PARTS: dict[type, dict[str, Any]] = {
    Predictor: {
        "describe": GradeFeatures,
        "grades": GradeModel,
        "decide": Decider,
        "variance": None,
        "compared": ComparedItems,
        "trees": Trees,
    },
    GradeFeatures: {
        "basis": Basis,
        "reduction": None,
        "centre": None,
        "votes": VoteScore,
        "labels": VoteScore,
    },
    Basis: {"view": View, "axes": None, "landmarks": None},
    View: {"knots": None, "values": None},
    VoteScore: {"linear": SmoothScore, "smooth": SmoothScore, "trees": TreeScore, "offset": None},
    SmoothScore: {"basis": Basis, "coef": None},
    TreeScore: {"features": None, "cuts": None, "values": None},
    GradeModel: {"shares": None, "means": None, "covariances": None, "unexplained": None},
    Decider: {"shares": None, "rank_cuts": None},
    ComparedItems: {"ids": None, "predictions": Predictions},
    Predictions: {"cumulative": None, "scores": None, "errors": None},
    FrozenScale: {
        "effects": VoteEffects,
        "model": GradeModel,
        "earlier": EarlierItems,
        "gain": None,
        "prior_variance": None,
        "least_variance": None,
        "on_grades": VotesOnGrades,
    },
    EarlierItems: {"ids": None, "strengths": None, "variances": None, "levels": None},
    VotesOnGrades: {"agreement": None, "sign": None, "noise": None, "chances": None},
    VoteEffects: {
        "raters": None,
        "slopes": None,
        "sides": None,
        "own_variances": None,
        "cuts": None,
        "controls": None,
        "control_effects": None,
        "prompt_variance": None,
    },
    Trees: {"forest": Forest, "share": None},
    Forest: {"roots": None, "features": None, "cuts": None, "children": None, "leaves": None},
}
_FIELDS = {"describe": "features"}
# What a model has of these depends on its votes, ids and labels.
_OPTIONAL = (
    "describe.votes",
    "describe.labels",
    "grades.unexplained",
    "compared",
    "trees",
    "on_grades",
)


def to_arrays(whole: Predictor | FrozenScale) -> Arrays:
    return _flatten(whole, FrozenScale if isinstance(whole, FrozenScale) else Predictor, "")


def scale_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> FrozenScale:
    scale: FrozenScale = _built(arrays, FrozenScale, "")
    return scale


def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Predictor:
    """Raises KeyError or ValueError unless the arrays are exactly those of a whole model."""
    predictor: Predictor = _built(arrays, Predictor, "")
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


def _flatten(value: Any, kind: type | None, key: str) -> Arrays:
    if kind is None:
        return {key: value}
    arrays: Arrays = {}
    for name, its_kind in _PARTS[kind].items():
        if (part := getattr(value, _FIELDS.get(name, name))) is not None:
            arrays |= _flatten(part, its_kind, f"{key}.{name}".lstrip("."))
    return arrays


def _built(arrays: Mapping[str, NDArray[Any]], kind: type | None, key: str) -> Any:
    if key in _OPTIONAL and not any(f"{each}.".startswith(f"{key}.") for each in arrays):
        return None
    if kind is None:
        return arrays[key]
    fields = {
        _FIELDS.get(name, name): _built(arrays, its_kind, f"{key}.{name}".lstrip("."))
        for name, its_kind in _PARTS[kind].items()
    }
    return kind(**fields)
