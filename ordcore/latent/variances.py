"""The prior variances of the model's terms, which the votes choose by MacKay's fixed-point rule."""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.latent import terms as names
from ordcore.latent.terms import FEATURES, FIXED, SCORES, ItemPrior, Terms


class Prior(NamedTuple):
    """The choice of a variance starts as if `weight` variables had shown the `usual` one."""

    usual: float
    # Infinite for a variance that is fixed.
    weight: float = 1.0
    # Votes that never contradict each other would raise a variance without end.
    most: float = 25.0


PRIORS = {
    SCORES: Prior(1.0),
    names.COHORTS: Prior(4.0),
    names.SETS: Prior(4.0),
    names.OWN_SIDES: Prior(0.1),
    # The scale of the scores depends on this one, so it is near 0 unless the votes show otherwise.
    names.PROMPTS: Prior(0.01, 0.5, 9.0),
    FEATURES: Prior(25.0, np.inf),
    names.SIDE: Prior(4.0, np.inf),
    names.CONTROLS: Prior(25.0, np.inf),
}
# Of the part of a score that the proxies do not predict. A few votes say little of it, so the
# scores take a proxy to be as good as most are, and their errors allow for a poorer one.
BESIDE_PROXIES, BESIDE_POOR_PROXIES = Prior(0.04, 2.0), Prior(0.16)
# Of the part that a proxy does predict.
FROM_A_PROXY = 4.0
START_OF_PROMPTS = 0.5
LEAST = 1e-4
# The rule is slow where the votes say little, so steps in one direction grow, up to this factor.
GROWTH, MAX_GAIN = 1.5, 16.0
# The most that a variance's logarithm changes in one step, and that such growth may make it change.
MAX_STEP, MAX_GROWN_STEP = 1.0, 0.3


class Variances:
    def __init__(self, terms: Terms, items: ItemPrior) -> None:
        self._terms, self._items = terms, items
        self.of_term = {name: PRIORS[name].usual for name in terms.places}
        self._priors = PRIORS | ({SCORES: BESIDE_PROXIES} if items.feature_variances.any() else {})
        if names.PROMPTS in terms.places:
            self.of_term[names.PROMPTS] = START_OF_PROMPTS
        self._gains = dict.fromkeys(terms.places, 1.0)
        self._steps = dict.fromkeys(terms.places, 0.0)

    def for_poor_proxies(self) -> "Variances":
        wider = Variances(self._terms, self._items)
        wider._priors = self._priors | {SCORES: BESIDE_POOR_PROXIES}
        wider.of_term = self.of_term | {
            SCORES: max(self.of_term[SCORES], BESIDE_POOR_PROXIES.usual)
        }
        return wider

    def of_variables(self, variables: Floats) -> Floats:
        """An item whose features are uncertain may lie further from what they say."""
        variances, items = np.empty(self._terms.size), self._items
        for name, place in self._terms.places.items():
            variances[place] = self.of_term[name]
        if (is_proxy := items.feature_variances.any(axis=0)).any():
            squares = (items.features**2 + items.feature_variances)[:, is_proxy].mean(axis=0)
            self._terms.of(FEATURES, variances)[is_proxy] = FROM_A_PROXY / squares
        of_items = self._terms.of(SCORES, variances)
        of_items += items.feature_variances @ self._terms.of(FEATURES, variables) ** 2
        of_items[~np.isnan(items.anchors)] = FIXED
        return variances

    def update(
        self, deviations: Floats, variances: Floats, determined: Floats, pace: float
    ) -> float:
        """Take the share `pace` of a step, and return the largest relative change.

        For each variable it takes the distance from the prior mean, the prior variance, and the
        share of that variance which the votes remove.
        """
        largest = 0.0
        for name, place in self._terms.places.items():
            usual, count, most = self._priors[name]
            if count == np.inf:
                continue
            old = self.of_term[name]
            share = np.where(variances[place] > FIXED, old / variances[place], 0.0)
            squares = ((share * deviations[place]) ** 2).sum() + count * usual
            step = np.log(squares / (share @ determined[place] + count) / old)
            gain = self._gains[name] * (GROWTH if step * self._steps[name] > 0 else 0.4)
            self._gains[name], self._steps[name] = np.clip(gain, 1.0, MAX_GAIN), step
            size = max(min(abs(step), MAX_STEP), min(self._gains[name] * abs(step), MAX_GROWN_STEP))
            new = np.clip(old * np.exp(np.sign(step) * size * pace), LEAST, most)
            self.of_term[name] = float(new)
            largest = max(largest, abs(new - old) / (old + 0.02) / pace)
        return largest
