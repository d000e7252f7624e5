"""The part of grading that goes through scikit-learn's interface.

That is every method but Fusion, and any model that is saved or was loaded.
"""

from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.evaluation.tuned import Tuned
from ordcore.grading.project import Project
from ordcore.models import interface
from ordcore.models.fusion import fitter as fitted
from ordcore.models.fusion.estimator import Fusion, predictor_of
from ordcore.models.fusion.fitter import FittedFusion
from ordcore.models.fusion.stored import to_arrays
from ordcore.models.known_items import ClassifierWithIds
from ordcore.models.registry import METHODS
from ordcore.storage import estimators as stored


def fit(
    method: str,
    project: Project,
    rows: Ints,
    positions: Ints,
    arguments: dict[str, Any],
    tuning: tuple[Any, Any] | None,
) -> Any:
    """`tuning` has the grid and the folds to choose from it by."""
    model = METHODS[method].estimator_class()(order=range(len(project.grades)))
    if knows_ids(model):
        arguments = arguments | {"ids": [project.ids[row] for row in rows]}
    if tuning is None:
        return model.fit(project.X[rows], positions, **arguments)
    search = Tuned(model, tuning[0], cv=tuning[1])
    return search.fit(project.X[rows], positions, **arguments).best_estimator_


def assess(model: Any, X: Floats, ids: Any) -> tuple[Ints, Floats, Floats, Floats]:
    """Each row's position, score, probabilities and standard error."""
    if isinstance(model, Fusion):
        return fitted.assess(predictor_of(model), X, ids)
    named = [ids] if knows_ids(model) else []
    score = model.latent(X, ids) if named else interface.grade_scores(model, X)
    return model.predict(X, *named), score, model.predict_proba(X, *named), np.full(len(X), np.nan)


def knows_ids(model: Any) -> bool:
    return isinstance(model, ClassifierWithIds)


def as_estimator(model: Any, project: Project) -> Any:
    if not isinstance(model, FittedFusion):
        return model
    sizes = len(project.grades), project.X.shape[1]
    return stored.restored(Fusion(), *sizes, to_arrays(model.predictor))
