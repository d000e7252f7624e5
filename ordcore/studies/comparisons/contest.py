"""The one family of tests behind the comparison study's verdict, its tables and its lead figure."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

from ordcore.evaluation.measures import described
from ordcore.evaluation.significance import (
    ALPHA,
    ENOUGH_DATASETS,
    Difference,
    FoldDifferences,
    across_datasets,
    across_folds,
    holm_corrected,
)
from ordcore.studies.comparisons.means import Means
from ordcore.studies.shared.contrasts import FOLD_TEST

Pair = tuple[str, str]


class Contest:
    """The `leader` against each of its `rivals`.

    A `focus` is named beforehand, so only its own pairs count for Holm's correction. Without one
    the leader is the method with the best mean. As that is picked from the scores, all pairs count.
    """

    def __init__(
        self, means: Means, main: str, focus: str | None, test_ratios: Mapping[str, float]
    ) -> None:
        self.means, self.main, self.has_focus = means, main, focus is not None
        self._test_ratios = test_ratios
        self.average = means.tables[main].mean()
        errors = described(main).sign * self.average[means.rivals]
        ranked = list(errors.sort_values(kind="stable").index)
        self.leader = focus or ranked[0]
        self.rivals = [name for name in ranked if name != self.leader]
        own = [(self.leader, rival) for rival in self.rivals]
        self.pairs: list[Pair] = own if focus else list(combinations(ranked, 2))
        n_datasets = int((means.n_scored(main) > 0).sum())
        # Wilcoxon's least p-value is 2 ** (1 - n), and must be able to survive the correction.
        self.is_across_datasets = (
            n_datasets >= ENOUGH_DATASETS and len(self.pairs) * 2.0 ** (1 - n_datasets) < ALPHA
        )
        self.overall = {measure: self._overall(measure) for measure in means.by_fold}

    @property
    def test(self) -> str:
        if self.is_across_datasets:
            return "Wilcoxon's signed-rank test across the datasets"
        return FOLD_TEST

    def on_dataset(self, dataset: str) -> dict[Pair, Difference]:
        """By the main measure."""
        return self._corrected(
            [across_folds([self._folds(self.main, dataset, p)]) for p in self.pairs]
        )

    def between(self, first: str, second: str) -> Difference | None:
        """Overall, by the main measure. None if the pair is not tested."""
        tests = self.overall[self.main]
        if (found := tests.get((second, first))) is None:
            return tests.get((first, second))
        turned = {"estimate": -found.estimate, "low": -found.high, "high": -found.low}
        return replace(found, effect=-found.effect, **turned)

    def _overall(self, measure: str) -> dict[Pair, Difference]:
        means, datasets = self.means.tables[measure], self.means.datasets
        if self.is_across_datasets:
            found = [across_datasets((means[a] - means[b]).to_numpy()) for a, b in self.pairs]
        else:
            found = [
                across_folds([self._folds(measure, dataset, pair) for dataset in datasets])
                for pair in self.pairs
            ]
        return self._corrected(found)

    def _folds(self, measure: str, dataset: str, pair: Pair) -> FoldDifferences:
        scores = self.means.by_fold[measure].loc[dataset]
        differences = scores[pair[0]].to_numpy() - scores[pair[1]].to_numpy()
        return FoldDifferences(differences, self._test_ratios[dataset])

    def _corrected(self, found: list[Difference]) -> dict[Pair, Difference]:
        return dict(zip(self.pairs, holm_corrected(found), strict=True))
