"""The two orders of a fitted classifier's grades: the scale's, and scikit-learn's."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from ordcore.core.arrays import Floats, Ints


class OrderedClassifierMixin(ClassifierMixin):
    """`order_` has the grades from low to high. `classes_` has them sorted, as scorers assume."""

    order_: NDArray[Any]

    @property
    def classes_(self) -> NDArray[Any]:
        return self.order_[sorting(self.order_)]

    @available_if(lambda self: hasattr(self, "predict_proba"))
    def probability_table(self, X: Any, *arguments: Any, **keywords: Any) -> pd.DataFrame:
        """As `predict_proba`, but a DataFrame with a column for each grade, from low to high."""
        chances = self.predict_proba(X, *arguments, **keywords)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(chances[:, np.argsort(sorting(self.order_))], index, self.order_)


def by_class(by_grade: Floats, order: NDArray[Any]) -> Floats:
    """From columns in the scale's `order` to those of `classes_`."""
    return by_grade.take(sorting(order), axis=1)


def sorting(grades: NDArray[Any]) -> Ints:
    """As `argsort`, but numbers may stand beside words."""
    keys = [(isinstance(grade, str), grade) for grade in grades.tolist()]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
