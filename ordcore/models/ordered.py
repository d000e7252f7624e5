"""The two orders of a fitted classifier's grades: the scale's, and scikit-learn's."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing


class OrderedClassifierMixin(ClassifierMixin):
    """`order_` has the grades from low to high. `classes_` has them sorted, as scorers assume."""

    order_: NDArray[Any]

    @property
    def classes_(self) -> NDArray[Any]:
        return self.order_[sorting(self.order_)]

    def __sklearn_clone__(self) -> Any:
        _refuse_recoded_words()
        return BaseEstimator.__sklearn_clone__(self)

    @available_if(lambda self: hasattr(self, "predict_proba"))
    def probability_table(self, X: Any, *arguments: Any, **keywords: Any) -> pd.DataFrame:
        """As `predict_proba`, but a DataFrame with a column for each grade, from low to high."""
        chances = self.predict_proba(X, *arguments, **keywords)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(chances[:, np.argsort(sorting(self.order_))], index, self.order_)


def _refuse_recoded_words() -> None:
    """Asked for probabilities, `cross_val_predict` numbers the grades in alphabetical order.

    `fit` then sees only those numbers, and perhaps in another process. So the words can be found
    nowhere but in that function's own variables, while it clones the model.
    """
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "cross_val_predict":
        frame = frame.f_back
    words = getattr(frame and frame.f_locals.get("le"), "classes_", np.empty(0))
    if words.dtype.kind in "OUS" and any(isinstance(each, str) for each in words.tolist()):
        raise InputError(
            f"cross_val_predict has numbered the grades in alphabetical order: {listing(words)}. "
            "Give it their positions from 0, such as y.cat.codes, and give the model no `order`."
        )


def by_class(by_grade: Floats, order: NDArray[Any]) -> Floats:
    """From columns in the scale's `order` to those of `classes_`."""
    return by_grade.take(sorting(order), axis=1)


def sorting(grades: NDArray[Any]) -> Ints:
    """As `argsort`, but numbers may stand beside words."""
    keys = [(isinstance(grade, str), grade) for grade in grades.tolist()]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
