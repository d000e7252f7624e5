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
        return pd.DataFrame(self._by_grade(chances), index, self.order_)

    def _by_class(self, by_grade: Floats) -> Floats:
        """From columns in the order of `order_` to that of `classes_`."""
        return by_grade.take(sorting(self.order_), axis=1)

    def _by_grade(self, by_class: Floats) -> Floats:
        return by_class.take(np.argsort(sorting(self.order_)), axis=1)


def sorting(grades: NDArray[Any]) -> Ints:
    """As `argsort`, but numbers may stand beside words."""
    keys = [(isinstance(grade, str), grade) for grade in grades.tolist()]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
