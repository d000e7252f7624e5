"""The solver of metric learning.

    minimise   lam * trace(M) + sum over triplets of cost * max(0, slack),   M positive semidefinite

With many triplets, quasi-Newton steps on a factor of M first find those near their kink. The
interior-point method then solves for these, with all that are plainly violated merged into one
hinge, which can only lower the objective. So its bound holds for the whole problem.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.metric_learning.semidefinite import solve_semidefinite
from ordcore.solvers.metric_learning.triplets import (
    Triplets,
    pack,
    packed_rows,
    pull_on_items,
    squared_lengths,
    triplet_slacks,
)
from ordcore.solvers.solution import Solution, relative_gap

# The most numbers that the working set's rows may hold: 384 MiB.
MAX_CELLS = 3 * 2**24
# Above this many independent features only the first stage runs, and no bound is known.
MAX_WIDTH = 90


def learn_metric(triplets: Triplets, lam: float, tol: float) -> Solution:
    """The solution's variables are a factor L of M = L L'."""
    basis = _whitening(triplets)
    width = basis.shape[1]
    if width == 0:
        return Solution(np.zeros((len(basis), 1)), float(triplets.cost.sum()), 0.0, 0)
    triplets = triplets._replace(items=(triplets.items - triplets.items.mean(axis=0)) @ basis)
    price = lam * (basis**2).sum(axis=0)
    n_packed, n_triplets = width * (width + 1) // 2, len(triplets.cost)
    size, limit = 1000 + 5 * n_packed, MAX_CELLS // n_packed
    factor, n_iter = np.eye(width) / np.sqrt(width), 0
    if n_triplets > min(1.5 * size, limit) or width > MAX_WIDTH:
        for mu in (0.3, 0.05):
            factor, steps = _quasi_newton(_smoothed(triplets, price, mu), factor, 0.1 * tol)
            n_iter += steps
    value, bound = _objective(triplets, price, factor), 0.0
    while width <= MAX_WIDTH:
        size = min(n_triplets if n_triplets <= 1.5 * size else size, limit)
        rows, cost = _working_set(triplets, factor, size)
        metric, new_bound, steps = solve_semidefinite(price, rows, cost, 0.3 * tol)
        del rows
        n_iter, bound = n_iter + steps, max(bound, new_bound)
        for share in (1.0, 0.5, 0.2):
            trial = _factor(share * metric + (1 - share) * factor @ factor.T)
            if (trial_value := _objective(triplets, price, trial)) < value:
                factor, value = trial, trial_value
                break
        if relative_gap(value, bound) <= tol or size >= min(n_triplets, limit):
            break
        size *= 2
    return Solution(basis @ factor, value, relative_gap(value, bound), n_iter)


def _whitening(triplets: Triplets) -> Floats:
    """Orthogonal axes of the space that the pairs span, scaled so that pairs have unit spread."""
    scatter = np.zeros((triplets.items.shape[1],) * 2)
    for start in range(0, len(triplets.pairs), 4096):
        left, right = triplets.pairs[start : start + 4096].T
        steps = triplets.items[left] - triplets.items[right]
        scatter += steps.T @ steps
    spread, axes = np.linalg.eigh(scatter / len(triplets.pairs))
    spanned = spread > 1e-14 * max(spread[-1], 1e-200)
    return np.asarray(axes[:, spanned] / np.sqrt(spread[spanned]))


def _factor(metric: Floats) -> Floats:
    values, axes = np.linalg.eigh(metric)
    return np.asarray(axes * np.sqrt(np.maximum(values, 0.0)))


def _objective(triplets: Triplets, price: Floats, factor: Floats) -> float:
    lengths = squared_lengths(triplets.items @ factor, triplets.pairs)
    hinges = triplets.cost @ np.maximum(triplet_slacks(triplets.members, lengths), 0.0)
    return float(price @ (factor**2).sum(axis=1) + hinges)


def _working_set(triplets: Triplets, factor: Floats, size: int) -> tuple[Floats, Floats]:
    items, pairs, members, cost = triplets
    slack = triplet_slacks(members, squared_lengths(items @ factor, pairs))
    # Long pairs move fast when the metric changes, and costly triplets matter more if crossed.
    speed = squared_lengths(items, pairs)[members].sum(axis=1) * np.sqrt(cost) + 1e-300
    chosen = np.sort(np.argsort(np.abs(slack) / speed, kind="stable")[:size])
    violated = cost * (slack > 0)
    violated[chosen] = 0.0
    if not violated.any():
        return packed_rows(items, pairs, members[chosen]), cost[chosen]
    rows = packed_rows(items, pairs, members[np.append(chosen, 0)])
    rows[-1] = -pack(items.T @ pull_on_items(items, pairs, members, violated)) / violated.sum()
    return rows, np.append(cost[chosen], violated.sum())


Smooth = Callable[[Floats], tuple[float, Floats]]


def _smoothed(triplets: Triplets, price: Floats, mu: float) -> Smooth:
    items, pairs, members, cost = triplets

    def value_and_gradient(factor: Floats) -> tuple[float, Floats]:
        mapped = items @ factor
        slack = triplet_slacks(members, squared_lengths(mapped, pairs))
        share = np.clip(0.5 + slack * (0.5 / mu), 0.0, 1.0)
        force, priced = cost * share, price[:, None] * factor
        value = force @ (slack + mu * (1.0 - share)) + np.vdot(priced, factor)
        return float(value), 2.0 * (priced + items.T @ pull_on_items(mapped, pairs, members, force))

    return value_and_gradient


def _quasi_newton(smooth: Smooth, x: Floats, tol: float) -> tuple[Floats, int]:
    """L-BFGS, until ten steps gain less than a share `tol` of the value."""
    value, gradient = smooth(x)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=10)
    values = [value]
    while len(values) < 500 and (len(values) <= 10 or values[-11] - value > tol * value):
        move, amounts = -gradient, []
        for step, turn, curvature in reversed(history):
            amounts.append(np.vdot(step, move) / curvature)
            move = move - amounts[-1] * turn
        move *= history[-1][2] / np.vdot(history[-1][1], history[-1][1]) if history else 0.1
        for (step, turn, curvature), amount in zip(history, reversed(amounts), strict=True):
            move += (amount - np.vdot(turn, move) / curvature) * step
        for _ in range(30):
            new_value, new_gradient = smooth(x + move)
            if new_value < value:
                break
            move *= 0.4
        else:
            break
        turn = new_gradient - gradient
        if (curvature := float(np.vdot(move, turn))) > 0:
            history.append((move, turn, curvature))
        x, value, gradient = x + move, new_value, new_gradient
        values.append(value)
    return x, len(values)
