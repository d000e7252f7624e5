"""Write the simulated dataset on which privileged features explain the noise in the grades.

An item's true score is the sum of its ten features, scaled to unit variance. Three items in ten
are graded with a large error. The true score and that error are known only in training.
"""

import numpy as np
import pandas as pd

from ordcore.datasets.catalogue import BUNDLED

N_ITEMS, N_FEATURES, CARELESS, ERROR_SIZE = 200, 10, 0.3, 1.5

rng = np.random.default_rng(2026)
X = rng.normal(size=(N_ITEMS, N_FEATURES)).round(2)
score = X.sum(axis=1) / np.sqrt(N_FEATURES)
error = np.where(rng.random(N_ITEMS) < CARELESS, rng.normal(0, ERROR_SIZE, N_ITEMS), 0)
table = pd.DataFrame(X, columns=[f"x{at + 1}" for at in range(N_FEATURES)])
table = table.assign(true_score=score.round(3), error=error.round(3))
table["grade"] = pd.qcut(score + error, 5, labels=False) + 1
table.to_csv(BUNDLED / "simulated_noise.csv", index=False)
