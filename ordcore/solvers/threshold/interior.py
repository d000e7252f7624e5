"""A primal-dual interior-point method (Mehrotra's) for a quadratic plus a few hinges.

    minimise   x' Q x / 2 + g . x + sum of cost * max(0, slack - rows . x)

Each hinge has a loss and a room, both positive, with loss - room = slack - rows . x, and two
multipliers, force + spare = cost.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import in_place_kernel, kernel
from ordcore.solvers.linalg import (
    add_narrow_gram,
    add_rows,
    cholesky,
    cholesky_solve,
    longest_step,
    multiply,
)

MAX_STEPS = 80
LOSS, ROOM, FORCE, SPARE = range(4)
# (ridge, n_ridged, reach): the first variables have that curvature, and the others are within
# `reach` of their optimum.
Limits = tuple[float, int, float]


@in_place_kernel
def residual_penalty(residual: Floats, limits: Limits) -> float:
    """The most that the Lagrangian can fall from a point where its gradient is `residual`."""
    (ridge, n_ridged, reach), penalty = limits, 0.0
    for j in range(len(residual)):
        if j < n_ridged and ridge > 0.0:
            penalty += 0.5 * residual[j] * residual[j] / ridge
        else:
            penalty += abs(residual[j]) * reach
    return penalty


@kernel
def interior_point(
    quadratic: Floats,
    linear: Floats,
    rows: Floats,
    slack: Floats,
    cost: Floats,
    mu: float,
    offset: float,
    tol: float,
    limits: Limits,
) -> tuple[Floats, Floats, int]:
    """Return x, the forces and the steps taken. `tol` is relative to the objective + `offset`."""
    n, size = rows.shape
    x = np.zeros(size)
    total_cost = 0.0
    for k in range(n):
        total_cost += cost[k]
    state = _central_state(slack, cost, mu * total_cost / n)
    best_x, best_force, best_gap = x.copy(), state[FORCE].copy(), np.inf
    product, stiffness, target = np.empty(n), np.empty(n), np.empty((2, n))
    steps = stalled = 0
    while steps < MAX_STEPS:
        descent, value = _quadratic_descent(quadratic, linear, x)
        add_rows(rows, state[FORCE], descent)
        multiply(rows, x, product)
        gap, products = residual_penalty(descent, limits), 0.0
        for k in range(n):
            loss, room, force, spare = state[0, k], state[1, k], state[2, k], state[3, k]
            now = slack[k] - product[k]
            value += cost[k] * max(now, 0.0)
            gap += spare * now if now > 0.0 else -force * now
            products += force * room + spare * loss
            stiffness[k] = 1.0 / (loss / spare + room / force)
            product[k] = now - (loss - room)
            target[0, k], target[1, k] = -force * room, -spare * loss
        wanted = tol * max(abs(value + offset), 1e-9)
        stalled += products < wanted and not gap < 0.5 * best_gap
        if gap < best_gap:
            best_x, best_force, best_gap = x.copy(), state[FORCE].copy(), gap
        if gap <= wanted or stalled > 3 or not gap < 1e30 * best_gap:
            break
        steps += 1
        hessian = quadratic.copy()
        add_narrow_gram(rows, stiffness, hessian)
        factor = cholesky(hessian)
        move, change = _direction(factor, rows, state, stiffness, descent, product, target)
        step = min(1.0, longest_step(state, change))
        predicted = 0.0
        for k in range(n):
            for a, b in ((FORCE, ROOM), (SPARE, LOSS)):
                predicted += (state[a, k] + step * change[a, k]) * (
                    state[b, k] + step * change[b, k]
                )
        shrink = predicted / (products + 1e-300)
        centre = max(shrink * shrink * shrink, 1e-6) * products / (2.0 * n)
        damping = min(1.0, 2.0 * step)  # After a short predictor, its second order misleads.
        for k in range(n):
            target[0, k] += centre - damping * change[FORCE, k] * change[ROOM, k]
            target[1, k] += centre - damping * change[SPARE, k] * change[LOSS, k]
        move, change = _direction(factor, rows, state, stiffness, descent, product, target)
        step = min(1.0, 0.99 * longest_step(state, change))
        for j in range(size):
            x[j] += step * move[j]
        for part in range(4):
            for k in range(n):
                state[part, k] += step * change[part, k]
    return best_x, best_force, steps


@kernel
def _central_state(slack: Floats, cost: Floats, product: float) -> Floats:
    state = np.empty((4, len(slack)))
    for k in range(len(slack)):
        mu, half = product / cost[k], 0.5 * abs(slack[k])
        smaller = mu + mu * mu / (np.sqrt(mu * mu + half * half) + half)
        state[LOSS, k] = smaller + max(slack[k], 0.0)
        state[ROOM, k] = smaller + max(-slack[k], 0.0)
        state[FORCE, k] = product / state[ROOM, k]
        state[SPARE, k] = product / state[LOSS, k]
    return state


@kernel
def _quadratic_descent(quadratic: Floats, linear: Floats, x: Floats) -> tuple[Floats, float]:
    """Minus the gradient of the quadratic part, and its value."""
    descent = np.zeros(len(x))
    for i in range(len(x)):
        total, x_i = 0.0, x[i]
        for j in range(i):
            total += quadratic[i, j] * x[j]
            descent[j] -= quadratic[i, j] * x_i
        descent[i] -= total + quadratic[i, i] * x_i + linear[i]
    value = 0.0
    for i in range(len(x)):
        value += 0.5 * x[i] * (linear[i] - descent[i])
    return descent, value


@kernel
def _direction(
    factor: Floats,
    rows: Floats,
    state: Floats,
    stiffness: Floats,
    descent: Floats,
    drift: Floats,
    target: Floats,
) -> tuple[Floats, Floats]:
    """The Newton step that changes force * room and spare * loss by `target`."""
    n = len(rows)
    push, product = np.empty(n), np.empty(n)
    for k in range(n):
        excess = target[0, k] / state[FORCE, k] - target[1, k] / state[SPARE, k] + drift[k]
        push[k] = stiffness[k] * excess
    right = descent.copy()
    add_rows(rows, push, right)
    move = cholesky_solve(factor, right)
    multiply(rows, move, product)
    change = np.empty((4, n))
    for k in range(n):
        extra = push[k] - stiffness[k] * product[k]
        change[FORCE, k], change[SPARE, k] = extra, -extra
        change[ROOM, k] = (target[0, k] - state[ROOM, k] * extra) / state[FORCE, k]
        change[LOSS, k] = (target[1, k] + state[LOSS, k] * extra) / state[SPARE, k]
    return move, change
