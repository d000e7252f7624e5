"""One step of the interior-point method, from equations that are already factorised.

Mehrotra's predictor sets the centre, at which each product of a multiplier and its partner is
aimed. His corrector follows, and then Gondzio's for as long as they lengthen the step. They cost
little beside a factorisation.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import longest_step
from ordcore.solvers.privileged.newton import Equations, solve_equations

MAX_CORRECTORS = 4
# Each of Gondzio's correctors tries for a step that is longer by this.
STRETCH = 0.3
# The share of the way to the boundary that a step may go.
REACH = 0.999


@kernel
def take_step(
    equations: Equations,
    sign: Floats,
    state: Floats,
    intercepts: Floats,
    drift: Floats,
    imbalance: Floats,
    mean_product: float,
    least_centre: float,
) -> None:
    """Move `state` and `intercepts`, given their residuals `drift` and `imbalance`."""
    size, n_cuts, n = drift.size, drift.shape[1], drift.shape[2]
    # The first row has the multipliers, and the second their partners, room and slack.
    now, behind = state.reshape(2, size), drift.reshape(size)
    change, trial, force = np.empty((2, size)), np.empty((2, size)), np.empty(size)
    shift, trial_shift = np.empty((2, n_cuts)), np.empty((2, n_cuts))
    for k in range(size):
        force[k] = -now[0, k] - now[0, k] / now[1, k] * behind[k]
    step = centre = 0.0
    for stage in range(2 + MAX_CORRECTORS):
        forces, changes = force.reshape(2, n_cuts, n), trial.reshape(4, n_cuts, n)
        solve_equations(equations, sign, forces, imbalance, changes, trial_shift)
        _advance(trial[1], behind, 1.0)
        longest = longest_step(now, trial)
        if stage > 1 and longest < step:
            break
        step, change, trial, shift, trial_shift = longest, trial, change, trial_shift, shift
        if stage == 0:
            shrink = _mean_product(now, change, min(step, 1.0)) / mean_product
            centre = max(max(shrink**6.0, 1e-3) * mean_product, least_centre)
            damping = min(1.0, 2.0 * step)  # After a short predictor, its second order misleads.
            for k in range(size):
                force[k] += (centre - damping * change[0, k] * change[1, k]) / now[1, k]
        elif step < 1.0:
            _recentre(now, change, min(1.0, step + STRETCH), centre, force)
        else:
            break
    step = min(1.0, REACH * step)
    for side in range(2):
        _advance(now[side], change[side], step)
        _advance(intercepts[side], shift[side], step)


@kernel
def _mean_product(now: Floats, change: Floats, step: float) -> float:
    total = 0.0
    for k in range(now.shape[1]):
        total += (now[0, k] + step * change[0, k]) * (now[1, k] + step * change[1, k])
    return float(total / now.shape[1])


@kernel
def _recentre(now: Floats, change: Floats, step: float, centre: float, force: Floats) -> None:
    """Aim the products that so long a step would give at the centre, large ones only a little."""
    for k in range(len(force)):
        product = (now[0, k] + step * change[0, k]) * (now[1, k] + step * change[1, k])
        force[k] += max(centre - product, -centre) / now[1, k]


@kernel
def _advance(values: Floats, change: Floats, step: float) -> None:
    for k in range(len(values)):
        values[k] += step * change[k]
