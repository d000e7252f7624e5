"""A fitted estimator as named arrays, and back. The names are part of the model file's format."""

from typing import Any

import numpy as np

from ordcore.core.files import Arrays, under
from ordcore.models import interface
from ordcore.models.base import Calibration, OrdinalClassifier
from ordcore.models.fusion.estimator import Fusion, set_predictor
from ordcore.models.link import Link
from ordcore.storage.earlier.fusion import predictor_of_any_format


def to_arrays(model: OrdinalClassifier) -> Arrays:
    """All that the model needs for grades and probabilities."""
    arrays = {f"model/{name}": array for name, array in interface.fitted_arrays(model).items()}
    if hasattr(model, "_calibration"):
        link = model._calibration.link()
        arrays |= {"link/slope": np.array(link.slope), "link/cuts": link.cuts}
    return arrays


def from_arrays(estimator_class: Any, n_grades: int, n_features: int, arrays: Arrays) -> Any:
    """An estimator that predicts positions from 0."""
    model = restored(estimator_class(), n_grades, n_features, under("model", arrays))
    if "link/cuts" in arrays:
        link = Link(float(arrays["link/slope"]), arrays["link/cuts"])
        model._calibration = Calibration(None, None, link)
    return model


def restored(model: Any, n_grades: int, n_features: int, fitted_arrays: Arrays) -> Any:
    """Turn a new estimator into the fitted one that those arrays came from."""
    model.order_, model.objective_ = np.arange(n_grades), np.nan
    model.n_features_in_ = n_features
    if isinstance(model, Fusion):
        set_predictor(model, predictor_of_any_format(fitted_arrays))
    else:
        interface.restore(model, fitted_arrays)
    return model


def borrow_calibration(model: Any, twin: Any) -> None:
    """Give a restored model any link to probabilities that a fit to the same data has."""
    if hasattr(twin, "_calibration"):
        model._calibration = twin._calibration
