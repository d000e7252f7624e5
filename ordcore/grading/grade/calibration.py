"""Draws of a cumulative link that is fitted to the held-out scores of the labelled items.

It asks nothing of the method but its scores, and so gives intervals for any method.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax

from ordcore.core.arrays import Floats, Ints
from ordcore.grading.grade.sample import Sample
from ordcore.latent.marks import Observations, fit_laplace
from ordcore.models.fusion.grade_model import PROBIT_SCALE

N_DRAWS = 2000
# The prior mean and spread of the logits that one standard deviation of the scores is worth.
SLOPE = 2.0, 3.0
# The weights of labels that were picked by their grade are estimates, which move each cut by about
# so many logits.
FROM_WEIGHTS = 0.5
PRIOR_SCALE = (1 + PROBIT_SCALE * SLOPE[0] ** 2) ** -0.5


def draw_links(
    rows: Floats,
    position: Ints,
    sample: Sample,
    n_grades: int,
    spreads: list[Floats],
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """A row for each draw of the coefficients, and of the cuts.

    The first column of `rows` is the standardised score. Each of `spreads` is a prior for the other
    columns, and gets its share of the draws by its evidence.
    """
    weight, kept = sample.weight, sample.weight > 0
    # Unequal weights are worth fewer labels.
    weight = weight[kept] * weight.sum() / (weight @ weight)
    seen = Observations(rows[kept], np.ones(len(weight)), position[kept], weight, n_grades)
    means = np.append(SLOPE[0], np.zeros(rows.shape[1] - 1))
    fits = [fit_laplace(seen, means, np.append(SLOPE[1], s), PRIOR_SCALE, 1e-6) for s in spreads]
    counts = rng.multinomial(N_DRAWS, softmax([fit.log_evidence for fit in fits]))
    draws = np.vstack(
        [
            fit.solution.variables
            + solve_triangular(fit.factor.T, rng.standard_normal((len(fit.factor), count))).T
            for fit, count in zip(fits, counts, strict=True)
            if count
        ]
    )
    coef, cuts = np.split(draws, [rows.shape[1]], axis=1)
    if sample.are_picked and not sample.is_drawn:
        cuts += rng.normal(0.0, FROM_WEIGHTS, cuts.shape)
    return coef, np.sort(cuts, axis=1)
