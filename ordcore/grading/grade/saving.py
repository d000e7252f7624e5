"""What a model file keeps of a grading."""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.likeness import Profile, sampled_rows
from ordcore.features.blocks import Encoded
from ordcore.features.encoding import Encoding
from ordcore.features.unusual import profile_of
from ordcore.grading.grade import review
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.learner import assess
from ordcore.grading.grade.validation import ON_NEW
from ordcore.models.fusion.late_items import FrozenScale
from ordcore.models.registry import USE_NO_FEATURES
from ordcore.storage.model_file import SavedModel

N_SCORED = 1000


def saved_model(grading: Grading) -> SavedModel:
    project, items, method = grading.project, grading.project.items, grading.method
    signatures = signatures_of(project.encoding, project.X).tolist()
    knows_ids = method in ("FUSION", *USE_NO_FEATURES)
    compared = np.flatnonzero(project.is_compared & knows_ids)
    unlikely = np.flatnonzero(grading.reasons == review.UNLIKELY)
    ids, chances = np.array(items.ids, str), grading.assessment.probabilities
    X = np.delete(project.X, project.dropouts, axis=0)
    return SavedModel(
        grading.model,
        project.encoding,
        project.encoders,
        profile_of(project.encoding, X),
        _score_profile(grading, X),
        FrozenScale.of(grading.fusion, project.X, ids, chances) if grading.fusion else None,
        method,
        project.grades.scale,
        label_column=project.roles.labels[0] if len(project.roles.labels) == 1 else None,
        id_column=items.id_column,
        group_column=items.group_column,
        ids_by_group=items.is_by_group,
        signatures={items.ids[row]: signatures[row] for row in compared},
        unlikely_labels={
            items.ids[row]: [signatures[row], int(project.position[row])] for row in unlikely
        },
        error_on_new=list(grading.estimates.get(ON_NEW, grading.estimates.get(method, ()))),
        review_cutoff=grading.review_cutoff,
        has_optional_answers=project.has_optional_answers,
    )


def _score_profile(grading: Grading, X: Floats) -> Profile:
    """From the features alone. They spread more on the items of the fit, so that is not tested."""
    X = X[sampled_rows(X, N_SCORED)]
    profile = Profile.of(assess(grading.model, X, [""] * len(X)).score[:, None])
    profile.spreads[:, 1] = np.inf
    return profile


def signatures_of(encoding: Encoding, X: Floats) -> Floats:
    """A number for each row, which almost any change to the row changes.

    An encoder has no part in it, since its last digits differ from one machine to another.
    """
    weights = np.sin(1.0 + np.arange(X.shape[1]))
    for block, at in encoding.parts():
        if isinstance(block, Encoded):
            weights[at] = 0.0
    return np.asarray((X * weights).sum(axis=1))
