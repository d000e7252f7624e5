"""What a model file keeps of a grading."""

import numpy as np

from ordcore.grading.grade import review
from ordcore.grading.grade.estimators import as_estimator, knows_ids
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.validation import ON_NEW
from ordcore.storage.model_file import SavedModel


def saved_model(grading: Grading) -> SavedModel:
    project, known = grading.project, {}
    model = as_estimator(grading.model, project)
    signatures = project.encoding.signatures(project.X)
    if knows_ids(model):
        rows = np.flatnonzero(project.is_compared)
        ids = [project.ids[row] for row in rows]
        known = dict(zip(ids, signatures[rows].tolist(), strict=True))
    label = project.label_columns[0] if len(project.label_columns) == 1 else None
    unlikely = {
        project.ids[row]: [float(signatures[row]), int(project.position[row])]
        for row in np.flatnonzero(grading.reasons == review.UNLIKELY)
    }
    return SavedModel(
        grading.method,
        model,
        project.encoding,
        project.grades,
        label,
        project.id_column,
        known,
        project.roster.group_column,
        project.roster.is_by_group,
        list(grading.estimates.get(ON_NEW, grading.estimates[grading.method])),
        grading.review_cutoff,
        unlikely,
    )
