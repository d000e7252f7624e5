"""A primal-dual interior-point method for hinges of a positive semidefinite matrix.

    minimise   sum of price * diag(M) + sum of cost * max(0, 1 - rows . pack(M))

Any forces between 0 and `cost` with diag(price) - unpack(force . rows) positive semidefinite bound
the optimum from below by their sum. The hinges' variables are named as in `threshold/interior.py`.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ordcore.core.arrays import Floats
from ordcore.solvers.linalg import add_outer_products, cholesky, cholesky_solve
from ordcore.solvers.metric_learning.triplets import add_symmetric_product, pack, unpack

MAX_STEPS = 100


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
    """Return M, a lower bound on the optimum, and the steps taken."""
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
        -(eigh(by, at, eigvals_only=True, check_finite=False) if at.ndim == 2 else by / at).min()
        for at, by in zip(now, change, strict=True)
    ]
    return share / max(*rates[:3], share), share / max(*rates[3:], share)
