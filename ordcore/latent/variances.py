"""The prior variances of the model's terms, which the votes choose by MacKay's fixed-point rule."""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.latent.terms import FEATURES, FIXED, SCORES, SPREADS, ItemPrior, Terms

# Votes that never contradict each other would raise the scores' variance without end.
LEAST, MOST = 1e-4, 25.0
# The rule is slow where the votes say little, so steps in one direction grow, up to this factor.
GROWTH, MAX_GAIN = 1.5, 16.0


class Variances:
    def __init__(self, terms: Terms, items: ItemPrior) -> None:
        self._terms, self._items = terms, items
        self.of_term = {name: SPREADS[name].start for name in terms.places}
        self._gains, self._steps = (
            dict.fromkeys(terms.places, 1.0),
            dict.fromkeys(terms.places, 0.0),
        )

    def of_variables(self, variables: Floats) -> Floats:
        """An item whose features are uncertain may lie further from what they say."""
        variances, items = np.empty(self._terms.size), self._items
        for name, place in self._terms.places.items():
            variances[place] = self.of_term[name]
        of_items = self._terms.of(SCORES, variances)
        of_items += items.feature_variances @ self._terms.of(FEATURES, variables) ** 2
        of_items[~np.isnan(items.anchors)] = FIXED
        return variances

    def update(self, deviations: Floats, variances: Floats, determined: Floats) -> float:
        """One step, from each variable's distance from its prior mean and its prior variance.

        `determined` is the share of that variance which the votes remove. It returns the largest
        relative change.
        """
        largest = 0.0
        for name, place in self._terms.places.items():
            if (scale := SPREADS[name].scale) is None:
                continue
            old = self.of_term[name]
            share = np.where(variances[place] > FIXED, old / variances[place], 0.0)
            squares = ((share * deviations[place]) ** 2).sum() + old * SPREADS[name].avoids_zero
            count = share @ determined[place]
            new = 2 * squares / (count + np.sqrt(count**2 + 4 * squares / scale**2) + 1e-300)
            step = np.log(max(new, 1e-300) / old)
            gain = self._gains[name] * (GROWTH if step * self._steps[name] > 0 else 0.4)
            self._gains[name], self._steps[name] = np.clip(gain, 1.0, MAX_GAIN), step
            new = np.clip(old * np.exp(np.clip(self._gains[name] * step, -1, 1)), LEAST, MOST)
            self.of_term[name] = float(new)
            largest = max(largest, abs(new - old) / (old + 0.02))
        return largest
