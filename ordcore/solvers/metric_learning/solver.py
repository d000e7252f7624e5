"""The solver of metric learning.

    minimise   lam * trace(M) + sum over triplets of cost * max(0, slack),   M positive semidefinite

With many triplets, quasi-Newton steps on a factor of M first find those near their kink. The
interior-point method then solves for these, with all that are plainly violated merged into one
hinge, which can only lower the objective. So its bound holds for the whole problem.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import add_outer_products, cholesky, cholesky_solve
from ordcore.solvers.metric_learning.triplets import (
    Triplets,
    add_symmetric_product,
    pack,
    packed_rows,
    pull_on_items,
    squared_lengths,
    triplet_slacks,
    unpack,
)
from ordcore.solvers.solution import Solution, relative_gap

# The most numbers that the working set's rows may hold: 384 MiB.
MAX_CELLS = 3 * 2**24
# Above this many independent features only the first stage runs, and no bound is known.
MAX_WIDTH = 90
MAX_STEPS = 100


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


class Iterate(NamedTuple):
    """The variables at one step. The same type holds a change to them."""

    metric: Floats
    loss: Floats
    room: Floats
    dual: Floats
    force: Floats
    spare: Floats

    def advanced(self, change: "Iterate", primal_step: float, dual_step: float) -> "Iterate":
        steps = 3 * [primal_step] + 3 * [dual_step]
        return Iterate(
            *(now + step * by for now, by, step in zip(self, change, steps, strict=True))
        )

    def products(self) -> float:
        hinges = self.force @ self.room + self.spare @ self.loss
        return float(hinges + np.vdot(self.metric, self.dual))


def solve_semidefinite(
    price: Floats, rows: Floats, cost: Floats, tol: float
) -> tuple[Floats, float, int]:
    """A primal-dual interior-point method. Return M, a lower bound, and the steps taken.

        minimise   sum of price * diag(M) + sum of cost * max(0, 1 - rows . pack(M))

    Any forces between 0 and `cost` with diag(price) - unpack(force . rows) positive semidefinite
    bound the optimum from below by their sum. `threshold/interior.py` names the hinges' variables.
    """
    width = len(price)
    cone_cost = 0.5 * cost.sum() / width
    metric = np.eye(width) / width
    slack = 1.0 - rows @ pack(metric)
    smaller = 1.0 + 1.0 / (np.hypot(1.0, 0.5 * slack) + 0.5 * np.abs(slack))
    loss, room = smaller + np.maximum(slack, 0.0), smaller + np.maximum(-slack, 0.0)
    dual = np.diag(price + cone_cost * width)
    now = Iterate(metric, loss, room, dual, cost / room, cost / loss)
    best, best_value, bound, steps = metric, np.inf, 0.0, 0
    while steps < MAX_STEPS:
        slack = 1.0 - rows @ pack(now.metric)
        value = float(price @ np.diag(now.metric) + cost @ np.maximum(slack, 0.0))
        if value < best_value:
            best, best_value = now.metric, value
        bound = max(bound, _lower_bound(price, rows, np.minimum(now.force, cost)))
        if best_value - bound <= tol * best_value or not now.products() > 1e-15 * best_value:
            break
        steps += 1
        try:
            now = _step(now, price, rows, cost, cone_cost, slack)
        except np.linalg.LinAlgError:  # Rounding has reached the cone's edge.
            break
    return best, bound, steps


def _lower_bound(price: Floats, rows: Floats, force: Floats) -> float:
    """Shrink the forces until they are feasible."""
    demand = unpack(force @ rows, len(price)) / np.sqrt(np.outer(price, price))
    return float(force.sum() / max(1.0, np.linalg.eigvalsh(demand)[-1]))


def _step(
    now: Iterate, price: Floats, rows: Floats, cost: Floats, cone_cost: float, slack: Floats
) -> Iterate:
    """Mehrotra's predictor and corrector, in the direction of Helmberg, Kojima and Monteiro."""
    width = len(price)
    inverse = np.linalg.inv(now.metric)
    inverse = 0.5 * (inverse + inverse.T)
    stiffness = 1.0 / (now.loss / now.spare + now.room / now.force)
    hessian = np.zeros((rows.shape[1], rows.shape[1]))
    add_symmetric_product(inverse, now.dual, hessian)
    add_outer_products(rows, stiffness, hessian)
    factor = cholesky(hessian)
    drift = slack - (now.loss - now.room)

    def direction(for_room: Floats, for_loss: Floats, for_dual: Floats) -> Iterate:
        push = stiffness * (for_room / now.force - for_loss / now.spare + drift)
        move = cholesky_solve(factor, pack(for_dual - np.diag(price)) + (now.force + push) @ rows)
        extra = push - stiffness * (rows @ move)
        dual = np.diag(price) - unpack((now.force + extra) @ rows, width) - now.dual
        loss = (for_loss + now.loss * extra) / now.spare
        room = (for_room - now.room * extra) / now.force
        return Iterate(unpack(move, width), loss, room, dual, extra, -extra)

    guess = direction(-now.force * now.room, -now.spare * now.loss, np.zeros((width, width)))
    steps = _longest_steps(now, guess, 1.0)
    shrink = now.advanced(guess, *steps).products() / now.products()
    centre = max(shrink**2, 1e-3) * now.products() / (2.0 * cost.sum() + cone_cost * width)
    damping = min(1.0, 2.0 * min(steps))
    change = direction(
        centre * cost - now.force * now.room - damping * guess.force * guess.room,
        centre * cost - now.spare * now.loss - damping * guess.spare * guess.loss,
        centre * cone_cost * inverse - damping * inverse @ guess.metric @ guess.dual,
    )
    return now.advanced(change, *_longest_steps(now, change, 0.95))


def _longest_steps(now: Iterate, change: Iterate, share: float) -> tuple[float, float]:
    rates = [
        -(_eigenvalues(by, at) if at.ndim == 2 else by / at).min()
        for at, by in zip(now, change, strict=True)
    ]
    return share / max(*rates[:3], share), share / max(*rates[3:], share)


def _eigenvalues(matrix: Floats, definite: Floats) -> Floats:
    """Those of definite^-1 matrix. The checks in SciPy's `eigh` take longer than this does."""
    values, _, info = lapack.dsygvd(matrix, definite, jobz="N")
    if info:
        raise np.linalg.LinAlgError
    return np.asarray(values)
