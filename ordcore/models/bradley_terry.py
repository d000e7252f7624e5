"""`BradleyTerry`: strengths from the votes alone, then a cumulative link on the labels."""

import hashlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.data.votes import Comparisons
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.merged_votes import merge_votes
from ordcore.models.ids import IdIndex, as_ids, warn_unless_linked
from ordcore.models.known_items import ClassifierWithIds
from ordcore.models.link import Link, median_positions
from ordcore.models.ordered import by_class
from ordcore.models.papers.pom import POM
from ordcore.solvers.solution import Solution

PENALTY = 0.1


class BradleyTerry(ClassifierWithIds):
    """The usual baseline for real votes. It uses no features, so it grades only compared items.

        P(a beats b)  = logistic(s_a - s_b + the rater's side bias),   s ~ Normal(0, 1)
        P(grade <= k) = logistic(threshold_k - slope * s)

    It is the model of docs/model.md at its mode, with fixed priors and every rater alike. A tie is
    half a win. `POM(lam=0.1)` fits the second line to the standardised strengths, and the
    prediction is the median grade. An item with no votes has the average strength. Without ids,
    equal rows of features are one item.

    Parameters
    ----------
    order : list, optional
        The grades from low to high.
    tol : float
        The relative distance from its optimum at which the fit to the labels stops.

    Attributes
    ----------
    strengths_ : dict
        The strength of each compared item, by id, in logits of winning.
    side_bias_ : dict
        With `sided` votes, the logits that an item gains with each rater by being shown first.

    Examples
    --------
    >>> from ordcore import Comparisons
    >>> X, ids = np.empty((4, 0)), ["a", "b", "c", "d"]
    >>> votes = Comparisons(X, first=[2, 2, 3, 3], second=[0, 1, 0, 1], ids=ids)
    >>> model = BradleyTerry().fit(X, [1, None, 2, None], comparisons=votes, ids=ids)
    >>> model.predict(X, ids).tolist()
    [1, 1, 2, 2]
    """

    # The inner POM already warns of the weights' scale.
    _weights_are_counts = False

    def __init__(self, *, order: Any = None, tol: float = 1e-6) -> None:
        self.order = order
        self.tol = tol

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, comparisons: Any = None, ids: Any = None
    ) -> Self:
        """`ids` name the rows of X, as `Comparisons.ids` name the compared items."""
        self._record(self._solve(self._read(X, y, sample_weight, comparisons, ids), None))
        return self

    def predict(self, X: Any, ids: Any = None) -> NDArray[Any]:
        """The median grade of each row."""
        medians = median_positions(self._chances(X, ids))
        return self.order_[medians]

    def predict_proba(self, X: Any, ids: Any = None) -> Floats:
        """One column for each of `classes_`."""
        return by_class(self._chances(X, ids), self.order_)

    def _chances(self, X: Any, ids: Any) -> Floats:
        scores = self.latent(X, ids)
        return Link(1.0, self.thresholds_).probabilities(scores)

    def latent(self, X: Any, ids: Any = None) -> Floats:
        """The score of each row, on the scale of `thresholds_`."""
        check_is_fitted(self, "objective_")
        return self._slope * self._strengths_of(self._read_rows(X), ids)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def _read(
        self, X: Any, y: Any, sample_weight: Any = None, comparisons: Any = None, ids: Any = None
    ) -> Any:
        data, _, keys, votes = self._read_with_ids(
            X, y, sample_weight, comparisons, ids, may_repeat=False
        )
        if keys is None and votes.ids is not None:
            raise InputError("Comparisons has ids for its items, so give ids for X too.")
        warn_unless_linked(keys, data.rows, votes)
        return data, None if keys is None else keys[data.rows], votes

    def _solve(self, prepared: Any, start: Any) -> Solution:
        data, ids, votes = prepared
        self._has_ids = ids is not None
        self._ids, self._strengths, self.side_bias_ = np.empty(0, str), np.empty(0), {}
        merged = merge_votes(votes if self._has_ids else _named_by_features(votes))
        if merged is not None and merged.ids is not None:
            model = fit_votes(merged, is_plain=True)
            self._ids, self._strengths = merged.ids, model.scores
            self.side_bias_ = model.side_biases_by_name()
        spread = float(self._strengths.std() if self._strengths.any() else 1.0)
        link = POM(lam=PENALTY, order=range(len(self.order_)), tol=self.tol)
        link.fit(self._strengths_of(data.X, ids)[:, None] / spread, data.position, data.weight)
        self._slope, self.thresholds_ = float(link.coef_[0]) / spread, link.thresholds_
        return Solution(link.thresholds_, link.objective_, link.gap_, link.n_iter_)

    @property
    def strengths_(self) -> dict[str, float]:
        pairs = zip(self._ids.tolist(), self._strengths.tolist(), strict=True)
        return {id: strength for id, strength in pairs if id and self._has_ids}

    def _strengths_of(self, X: Floats, ids: Any) -> Floats:
        if self._has_ids and ids is None:
            raise InputError("BradleyTerry was fitted with ids, and knows an item by nothing else.")
        keys = as_ids(ids, len(X)) if self._has_ids else _hashes(X)
        assert keys is not None
        return np.asarray(np.append(self._strengths, 0.0)[IdIndex(self._ids)(keys)])

    def _positions(self, X: Floats) -> Ints:
        return median_positions(Link(1.0, self.thresholds_).probabilities(self._scores(X)))

    def _scores(self, X: Floats) -> Floats:
        return self._slope * self._strengths_of(X, None)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "ids": self._ids,
            "strengths": self._strengths,
            "has_ids": np.array(self._has_ids),
            "slope": np.array(self._slope),
            "thresholds": self.thresholds_,
        }

    def _restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._ids, self._strengths = arrays["ids"], arrays["strengths"]
        self._has_ids, self._slope = bool(arrays["has_ids"]), float(arrays["slope"])
        self.thresholds_ = arrays["thresholds"]


def _hashes(X: Floats) -> NDArray[np.str_]:
    rows = X + 0.0  # So that -0.0 is 0.0.
    return np.array([hashlib.sha256(row.tobytes()).hexdigest()[:24] for row in rows], str)


def _named_by_features(votes: Comparisons) -> Comparisons:
    names, firsts, item = np.unique(_hashes(votes.items), return_index=True, return_inverse=True)
    first, second = item[votes.first], item[votes.second]
    return votes.changed(
        items=votes.items[firsts], ids=names, groups=None, cohorts=None, first=first, second=second
    )
