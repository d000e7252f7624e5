"""`Fusion`: grades from labels and votes together, with nothing to tune."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import as_weights
from ordcore.core.errors import InputError, unknown_name
from ordcore.data.marks import Marks
from ordcore.data.names import as_keys, as_names
from ordcore.models.fusion.fitter import RANDOM_STATE, TOL, FusionFitter
from ordcore.models.fusion.grade_model import DECISIONS, narrowest_ranges
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.predictor import Predictions, Predictor
from ordcore.models.fusion.scores.feature_blocks import read_blocks
from ordcore.models.fusion.stored import to_arrays
from ordcore.models.known_items import ClassifierWithIds
from ordcore.models.ordered import by_class
from ordcore.models.training_set import read_privileged
from ordcore.solvers.solution import Solution


class Fusion(ClassifierWithIds):
    """Learns a nonlinear score from the votes, and from the labels how far to trust it.

        s             = f(x) + the cohort's level + the item's own term
        f             = linear + RBF + boosted trees
        P(vote > cut) = logistic(slope * (s_a - s_b + the prompt's lead) + side + controls - cut)
        P(grade <= k) = logistic(threshold_k - trust * s - correction(x) - the groups' levels)

    The last line is averaged over several normal priors, by their evidence.

    It uses all that `Comparisons` can hold, and works with no votes at all. Given ids, an item that
    was itself compared is also judged by its own record, and X needs no columns. docs/fusion.md
    describes the method.

    Parameters
    ----------
    random_state : int, optional
        Seeds the landmarks, the trees and the held-out folds.
    order : list, optional
        The grades from low to high. One that the labels lack still gets some probability.
    tol : float
        The relative distance from their optimum at which the fits to the labels stop.
    blocks : list of int, optional
        For each column of X, the number of its block, or -1 if it stands alone. A block is one
        kind of feature, such as the components of an embedding. Its columns keep their relative
        spreads, and the data decide how much each block counts.
    smooth, trees, rater_slopes, other_scores, group_levels, correction, label_score, grade_votes
        Each is a part of the method, which False switches off. They are for ablations.

    Attributes
    ----------
    vote_trust_ : float
        Logits of grade for one standard deviation of the votes' score. It is near 0 if the votes
        were of no use, and negative if they run against the grades.
    votes_mean_grades_ : bool
        Whether the votes were read as "has the higher grade", and not as "is better".
    rater_trust_ : dict
        Each rater's slope: 1 for a typical rater, and 0 for one who guesses or is reversed.
    side_bias_ : dict
        With `sided` votes, the logits that an item gains with each rater by being shown first.
        Unnamed raters are "".
    grader_severity_ : dict
        With `graders`, how many grades below the average grader each one marks.
    grader_consistency_ : dict
        With `graders`, the share of the variance of each one's marks that is not noise. It is NaN
        for one who shares fewer than 10 items with the others.

    Examples
    --------
    >>> X, y = [[0], [1], [4], [5], [8], [9]], ["poor", "poor", "fair", "fair", "good", "good"]
    >>> model = Fusion(order=["poor", "fair", "good"]).fit(X, y)
    >>> model.predict([[0.5], [8.5]], measure="mze").tolist()
    ['poor', 'good']
    """

    _weights_are_counts = False
    _predictor: Predictor
    thresholds_: Floats

    def __init__(
        self,
        random_state: Any = RANDOM_STATE,
        *,
        order: Any = None,
        tol: float = TOL,
        blocks: Any = None,
        smooth: bool = True,
        trees: bool = True,
        rater_slopes: bool = True,
        other_scores: bool = True,
        group_levels: bool = True,
        correction: bool = True,
        label_score: bool = True,
        grade_votes: bool = True,
    ) -> None:
        self.random_state = random_state
        self.order = order
        self.tol = tol
        self.blocks = blocks
        self.smooth = smooth
        self.trees = trees
        self.rater_slopes = rater_slopes
        self.other_scores = other_scores
        self.group_levels = group_levels
        self.correction = correction
        self.label_score = label_score
        self.grade_votes = grade_votes

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        comparisons: Any = None,
        ids: Any = None,
        graders: Any = None,
        privileged: Any = None,
    ) -> Self:
        """`ids` name the rows of X, as `Comparisons.ids` name the compared items.

        `graders` name who gave each row's grade. An item may then have a row for each grader, and
        the model predicts the average grader's grade.

        `privileged` has features that `predict` will lack, for each row of X, with or without a
        grade. A row that is all NaN has none.
        """
        checked = self._read(X, y, sample_weight, comparisons, ids, graders, privileged)
        self._record(self._solve(self._prepare(checked), None))
        return self

    def predict(self, X: Any, ids: Any = None, measure: str = "mae") -> NDArray[Any]:
        """The grades that are best for `measure`: "mae", "mze", "mmae" or "c_index"."""
        if measure not in DECISIONS:
            raise unknown_name("measure", measure, DECISIONS)
        chances = self._predictions(X, ids).chances
        return self.order_[self._predictor.decide(chances, measure)]

    def predict_proba(self, X: Any, ids: Any = None) -> Floats:
        """One column for each of `classes_`. An unknown id is a new item."""
        return by_class(self._predictions(X, ids).chances, self.order_)

    def predict_range(self, X: Any, ids: Any = None, level: float = 0.9) -> NDArray[Any]:
        """For each row, the lowest and highest grade of a range that holds with chance `level`.

        It is the narrowest such range around the grade that `predict` gives.
        """
        if not isinstance(level, Real) or not 0 < level < 1:
            raise InputError(f"level must be between 0 and 1, such as 0.9, not {level!r}.")
        chances = self._predictions(X, ids).chances
        median = self._predictor.decide(chances, "mae")
        return self.order_[narrowest_ranges(chances, median, level)]

    def latent(self, X: Any, ids: Any = None, return_std: bool = False) -> Any:
        """The score of each row, on the scale of `thresholds_`; and its standard error if asked."""
        found = self._predictions(X, ids)
        return (found.scores, found.errors) if return_std else found.scores

    def _predictions(self, X: Any, ids: Any) -> Predictions:
        check_is_fitted(self, "objective_")
        table = self._read_rows(X)
        if ids is None and self.n_features_in_ == 0:
            raise InputError("The model has no features, so it needs the ids of the items.")
        return self._predictor(table, ids)

    def _read(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        comparisons: Any = None,
        ids: Any = None,
        graders: Any = None,
        privileged: Any = None,
    ) -> Any:
        data, table, keys, votes = self._read_with_ids(
            X, y, sample_weight, comparisons, ids, may_repeat=graders is not None
        )
        if graders is not None:
            graders = as_keys(as_names(graders, len(table), "graders", "rows"))[data.rows]
            if len(blank := data.rows[graders == ""]):
                raise InputError(f"graders is blank in row {blank[0]}, which has a grade.")
        # A row with no weight is not among the items at all.
        rows = np.flatnonzero(as_weights(sample_weight, len(table), "sample_weight", "rows"))
        marks = Marks(rows.searchsorted(data.rows), data.position, data.weight, graders)
        blocks = read_blocks(self.blocks, self.n_features_in_)
        keys = None if keys is None else keys[rows]
        if privileged is not None:
            privileged = read_privileged(privileged, len(table), rows)
        return table[rows], keys, marks, len(self.order_), votes, blocks, privileged

    def _prepare(self, checked: Any) -> FusionFitter:
        X, ids, marks, size, votes, blocks, privileged = checked
        parts = Parts._make(getattr(self, name) for name in Parts._fields)
        return FusionFitter(
            X, ids, marks, size, votes, blocks, privileged, self.random_state, parts
        )

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name in Parts._fields:
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise InputError(f"Fusion: {name} must be True or False, not {value!r}.")

    def _solve(self, prepared: FusionFitter, start: Any) -> Solution:
        fit = prepared.fit(self.tol)
        self._predictor = fit.predictor
        self.__dict__.update(fit.attributes)
        return fit.solution

    def _positions(self, X: Floats) -> Ints:
        return self._predictor.decide(self._predictor(X).chances, "mae")

    def _scores(self, X: Floats) -> Floats:
        return self._predictor(X).scores

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return to_arrays(self._predictor)


def set_predictor(model: Fusion, predictor: Predictor) -> None:
    model._predictor, model.thresholds_ = predictor, predictor.thresholds
