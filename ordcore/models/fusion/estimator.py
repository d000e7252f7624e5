"""`Fusion`: grades from labels and votes together, with nothing to tune."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ordcore.core.arrays import Floats, Ints
from ordcore.core.comparisons import as_names
from ordcore.core.errors import InputError, unknown_name
from ordcore.core.randomness import as_generator
from ordcore.models.base import OrdinalClassifier
from ordcore.models.fusion.decisions import DECISIONS
from ordcore.models.fusion.evidence import as_keys, from_votes
from ordcore.models.fusion.predictor import Predictor
from ordcore.models.fusion.stored import from_arrays, to_arrays
from ordcore.models.fusion.training import VoteStage, learn_from_votes, learn_grades
from ordcore.models.training_set import TrainingSet, read_comparisons
from ordcore.solvers.solution import Solution

MAX_FEATURES = 2000


@dataclass
class PreparedFit:
    """The checked input of a fit, and what was learned from its votes."""

    data: TrainingSet
    ids: NDArray[np.str_] | None
    unlabelled: Floats
    stage: VoteStage | None
    seed: int

    def with_labels(self, rows: Ints) -> "PreparedFit":
        """A copy in which only these rows of X keep their grade."""
        kept = np.isin(self.data.rows, rows)
        ids = None if self.ids is None else self.ids[kept]
        unlabelled = np.vstack([self.unlabelled, self.data.X[~kept]])
        return PreparedFit(
            self.data.subset(np.flatnonzero(kept)), ids, unlabelled, self.stage, self.seed
        )


class Fusion(OrdinalClassifier):
    """Learns a nonlinear score from the votes, and from the labels how far to trust it.

    It uses ties, weights and raters, and works with no votes at all. Given ids, an item that was
    itself compared is also judged by its own record. docs/fusion.md describes the stages.

    Parameters
    ----------
    random_state : int, optional
        Seeds the landmarks, the trees and the held-out folds.
    order : list, optional
        The grades from low to high. One that the labels lack still gets some probability.
    tol : float
        The relative distance from their optimum at which the fits to the labels stop.

    Attributes
    ----------
    vote_trust_ : float
        Logits of grade for one standard deviation of the votes' score. It is near 0 if the votes
        were of no use, and negative if they run against the grades.
    rater_trust_ : dict
        The factor on each rater's votes, from 0 to 1.5.

    Examples
    --------
    >>> X, y = [[0], [1], [4], [5], [8], [9]], ["poor", "poor", "fair", "fair", "good", "good"]
    >>> model = Fusion(order=["poor", "fair", "good"]).fit(X, y)
    >>> model.predict([[0.5], [8.5]], measure="mze").tolist()
    ['poor', 'good']
    """

    def __init__(self, random_state: Any = 0, *, order: Any = None, tol: float = 1e-6) -> None:
        self.random_state = random_state
        self.order = order
        self.tol = tol

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, comparisons: Any = None, ids: Any = None
    ) -> Self:
        """`ids` name the rows of X, as `Comparisons.ids` name the compared items."""
        checked = self._read(X, y, sample_weight, comparisons, ids)
        self._record(self._solve(self._prepare(checked), None))
        return self

    def predict(self, X: Any, ids: Any = None, measure: str = "mae") -> NDArray[Any]:
        """The grades that are best for `measure`: "mae", "mze", "mmae" or "c_index"."""
        if measure not in DECISIONS:
            raise unknown_name("measure", measure, DECISIONS)
        chances = self.predict_proba(X, ids)
        return self.classes_[self._predictor.decide(chances, measure)]

    def predict_proba(self, X: Any, ids: Any = None) -> Floats:
        """One column for each of `classes_`. An unknown id is a new item."""
        check_is_fitted(self, "objective_")
        table = self._read_rows(X)
        return self._predictor.probabilities(table, _keys(ids, len(table)))

    def latent(self, X: Any, ids: Any = None) -> Floats:
        """The score of each row, on the scale of `thresholds_`."""
        check_is_fitted(self, "objective_")
        table = self._read_rows(X)
        return self._predictor.scores(table, _keys(ids, len(table)))

    def _read(
        self, X: Any, y: Any, sample_weight: Any = None, comparisons: Any = None, ids: Any = None
    ) -> Any:
        data, table = super()._read(X, y, sample_weight), self._read_rows(X)
        if table.shape[1] > MAX_FEATURES:
            raise InputError(f"X has {table.shape[1]:,} features; Fusion takes {MAX_FEATURES:,}.")
        votes = read_comparisons(comparisons, table, getattr(self, "feature_names_in_", None))
        keys = _keys(ids, len(table))
        if keys is not None and len(
            again := np.flatnonzero(pd.Index(keys).duplicated() & (keys != ""))
        ):
            raise InputError(f"ids repeats {str(keys[again[0]])!r} in row {again[0]}.")
        if keys is not None and len(votes.first) and votes.ids is None:
            raise InputError("ids were given for X, so Comparisons needs ids for its items too.")
        weighed = (
            np.ones(len(table), bool) if sample_weight is None else np.asarray(sample_weight) > 0
        )
        others = np.setdiff1d(np.flatnonzero(np.broadcast_to(weighed, len(table))), data.rows)
        return data, None if keys is None else keys[data.rows], table[others], votes

    def _prepare(self, checked: Any) -> PreparedFit:
        data, ids, unlabelled, votes = checked
        rng, evidence = as_generator(self.random_state), from_votes(votes)
        seed = int(rng.integers(2**31))
        stage = learn_from_votes(evidence, rng) if evidence else None
        return PreparedFit(data, ids, unlabelled, stage, seed)

    def _solve(self, prepared: PreparedFit, start: Any) -> Solution:
        rng, stage = np.random.default_rng(prepared.seed), prepared.stage
        predictor, solution = learn_grades(
            prepared.data,
            prepared.ids,
            len(self.classes_),
            prepared.unlabelled,
            stage,
            rng,
            self.tol,
        )
        self._keep(predictor)
        self._stage = stage  # For choosing questions.
        self.vote_trust_, self.rater_trust_ = 0.0, {}
        if stage is not None:
            scores = (
                stage.fit.held_out
                if stage.known is None or not len(stage.known.ids)
                else stage.known.strengths
            )
            self.vote_trust_ = float(
                predictor.grades.shares @ predictor.grades.means[:, 0] * scores.std()
            )
        if stage is not None and stage.trust is not None and stage.evidence.raters is not None:
            self.rater_trust_ = dict(
                zip(stage.evidence.raters.tolist(), stage.trust.tolist(), strict=True)
            )
        return solution

    def _keep(self, predictor: Predictor) -> None:
        self._predictor = predictor
        mean = predictor.grades.shares @ predictor.grades.means
        self.thresholds_ = mean[1 - len(self.classes_) :]

    def _positions(self, X: Floats) -> Ints:
        return self._predictor.decide(self._predictor.probabilities(X, None), "mae")

    def _scores(self, X: Floats) -> Floats:
        return self._predictor.scores(X, None)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return to_arrays(self._predictor)

    def _restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._keep(from_arrays(arrays))


def _keys(ids: Any, n_rows: int) -> NDArray[np.str_] | None:
    return None if ids is None else as_keys(as_names(ids, n_rows, "ids", "rows"))
