"""A fitted `Fusion` as named arrays, and back.

The names are part of the model file's format, and of a fold's. They are spelt out here so that
the classes and fields that they fill can be renamed freely.
"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from ordcore.core.storage import Arrays
from ordcore.models.fusion.decisions import Decider
from ordcore.models.fusion.grade_model import GradeModel
from ordcore.models.fusion.predictor import GradeFeatures, KnownItems, Predictor
from ordcore.models.fusion.smooth_score import Basis, SmoothScore
from ordcore.models.fusion.tree_score import TreeScore
from ordcore.models.fusion.views import View
from ordcore.models.fusion.vote_score import VoteScore

# A class, and for each of its fields in order the stored name, with the layout of any parts.
Layout = tuple[Any, dict[str, "Layout | None"]]

_VIEW: Layout = View, dict.fromkeys(["knots", "values"])
_BASIS: Layout = Basis, {"view": _VIEW, "axes": None, "landmarks": None}
_SMOOTH: Layout = SmoothScore, {"basis": _BASIS, "coef": None}
_TREES: Layout = TreeScore, dict.fromkeys(["features", "cuts", "values"])
_SCORE: Layout = (
    VoteScore,
    {"linear": _SMOOTH, "smooth": _SMOOTH, "trees": _TREES, "offset": None},
)
_KNOWN: Layout = (
    KnownItems,
    dict.fromkeys(["ids", "strengths", "variances", "gain", "prior_variance"]),
)
_FEATURES: Layout = (
    GradeFeatures,
    {
        "basis": _BASIS,
        "reduction": None,
        "centre": None,
        "votes": _SCORE,
        "known": _KNOWN,
        "labels": _SCORE,
    },
)
_GRADES: Layout = GradeModel, dict.fromkeys(["shares", "means", "covariances"])
_DECIDER: Layout = Decider, dict.fromkeys(["shares", "rank_cuts"])
_PREDICTOR: Layout = Predictor, {"describe": _FEATURES, "grades": _GRADES, "decide": _DECIDER}
# A model lacks these if it had no votes, no ids, or few labels.
_OPTIONAL = ("describe.votes", "describe.known", "describe.labels")


def to_arrays(predictor: Predictor) -> Arrays:
    return _flatten(predictor, _PREDICTOR, "")


def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Predictor:
    """Raises KeyError or ValueError unless the arrays are exactly those of a whole model."""
    predictor: Predictor = _assemble(arrays, _PREDICTOR, "")
    if unused := arrays.keys() - to_arrays(predictor).keys():
        raise ValueError(f"it has an unknown part, {min(unused)}")
    n_cuts = len(predictor.decide.shares) - 1
    if predictor.features.width + n_cuts != predictor.grades.means.shape[1]:
        raise ValueError("it lacks one of its scores")
    return predictor


def _flatten(value: Any, layout: Layout, prefix: str) -> Arrays:
    arrays = {}
    for (name, inner), part in zip(layout[1].items(), value, strict=True):
        if inner is None:
            arrays[prefix + name] = part
        elif part is not None:
            arrays |= _flatten(part, inner, f"{prefix}{name}.")
    return arrays


def _assemble(arrays: Mapping[str, NDArray[Any]], layout: Layout, prefix: str) -> Any:
    parts: list[Any] = []
    for name, inner in layout[1].items():
        key = prefix + name
        if inner is None:
            parts.append(arrays[key])
        elif key in _OPTIONAL and not any(each.startswith(f"{key}.") for each in arrays):
            parts.append(None)
        else:
            parts.append(_assemble(arrays, inner, f"{key}."))
    return layout[0](*parts)
