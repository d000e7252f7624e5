"""A primal-dual interior-point method (Mehrotra's) for SVORIM+.

    minimise   |w|^2 / 2 + gamma / 2 * sum of |w*_j|^2 + sum of cost_i * slack_ji
    such that  room_ji = sign_ji * (score_i - cut_j) - 1 + slack_ji >= 0      (multiplier alpha)
               slack_ji = w*_j . privileged_i + offset_j >= 0                 (multiplier beta)

for each threshold j and row i. A row without privileged values has a free slack. In the kernels,
score = K sum_j sign_j alpha_j, and slack_j = K* excess_j / gamma + offset_j, where the excess is
alpha + beta - cost.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import kernel
from ordcore.solvers.linalg import dot, symmetric_product
from ordcore.solvers.privileged.kernels import ScoreKernel, SlackKernel
from ordcore.solvers.privileged.newton import factorise, newton_step
from ordcore.solvers.solution import Solution, relative_gap

MAX_STEPS = 100
ALPHA, BETA, ROOM, SLACK = range(4)
# The share of a warm start that is the cold one, which keeps it off the boundary.
COLD_SHARE = 0.05


class PrivilegedProblem(NamedTuple):
    score: ScoreKernel
    star: SlackKernel
    sign: Floats
    cost: Floats
    gamma: float


def solve_privileged(problem: PrivilegedProblem, tol: float, start: Floats | None) -> Solution:
    """The variables are (alpha / cost, beta / cost, room, slack), each by threshold and row."""
    sign, cost = problem.sign, problem.cost
    above = (sign > 0) @ cost / cost.sum()
    shares = np.where(sign > 0, 1 - above[:, None], above[:, None])
    state = np.stack([shares, 1 - shares, np.ones(sign.shape), np.ones(sign.shape)])
    if start is not None:
        state = COLD_SHARE * state + (1 - COLD_SHARE) * start
    state[:ROOM] *= cost
    state, value, bound, steps = _interior_point(problem, state, 0.5 * tol)
    state[:ROOM] /= cost
    return Solution(state, value, relative_gap(value, bound), steps)


def best_cuts(problem: PrivilegedProblem, variables: Floats, scores: Floats) -> Floats:
    """The middle of each threshold's optimal interval, given the scores and the w*.

    The privileged rows act as one hinge on each side, with all their cost.
    """
    known, cuts = problem.star.known > 0, []
    excess = (variables[ALPHA] + variables[BETA] - 1) * problem.cost
    for sign, slack in zip(problem.sign, excess @ problem.star.matrix / problem.gamma, strict=True):
        kinks, weight, below = (scores - sign)[~known], problem.cost[~known], sign[~known] < 0
        if known.any():
            needs = 1 - sign * scores - slack
            low, high = (needs[known & (sign == side)].max(initial=-np.inf) for side in (-1, 1))
            offset = max(-slack[known].min(), 0.5 * (low + high))
            kinks, below = np.append(kinks, [low - offset, offset - high]), np.append(below, [1, 0])
            weight = np.append(weight, [problem.cost[known].sum()] * 2)
        order = np.argsort(kinks)
        wanted = weight @ below * np.array([1 - 1e-12, 1 + 1e-12])
        cuts.append(kinks[order[np.searchsorted(weight[order].cumsum(), wanted)]].mean())
    return np.array(cuts)


@kernel
def _interior_point(
    problem: PrivilegedProblem, state: Floats, tol: float
) -> tuple[Floats, float, float, int]:
    n_cuts, n = problem.sign.shape
    star, sign = problem.star, problem.sign
    blocks = np.empty((n_cuts, len(star.core), len(star.core)))
    cuts, offsets = np.zeros(n_cuts), np.zeros(n_cuts)
    drift, imbalance = np.empty((2, n_cuts, n)), np.empty((2, n_cuts))
    ratio, force = np.empty((2, n_cuts, n)), np.empty((2, n_cuts, n))
    best, best_value, bound, steps, stalled = state.copy(), np.inf, -np.inf, 0, 0
    while steps < MAX_STEPS and stalled < 8:
        value, lower = _evaluate(problem, state, cuts, offsets, drift, imbalance)
        products = _products(state, state, 0.0)
        stalled += products < 1e-3 * tol * max(abs(value), 1e-9)
        bound = max(bound, lower)
        if value < best_value:
            best, best_value = state.copy(), value
        if best_value - bound <= tol * max(abs(best_value), 1e-9) or not products < np.inf:
            break
        steps += 1
        for side in range(2):
            for j in range(n_cuts):
                for i in range(n):
                    ratio[side, j, i] = state[side, j, i] / state[2 + side, j, i]
                    force[side, j, i] = -state[side, j, i] - ratio[side, j, i] * drift[side, j, i]
        equations = factorise(problem.score, star, problem.gamma, sign, ratio[0], ratio[1], blocks)
        for correcting in (False, True):
            change, cut_change, offset_change = newton_step(
                equations, star, sign, force[0], force[1], imbalance
            )
            step = _longest_step(state, change, drift)
            if correcting:
                step = min(1.0, 0.995 * step)
                _advance(state.reshape(-1), change.reshape(-1), step)
                _advance(cuts, cut_change, step)
                _advance(offsets, offset_change, step)
                continue
            shrink = _products(state, change, min(step, 1.0)) / products
            centre = max(shrink * shrink * shrink, 1e-5) * products / (2 * n_cuts * n)
            damping = min(1.0, 2.0 * step)  # After a short predictor, its second order misleads.
            for side in range(2):
                for j in range(n_cuts):
                    for i in range(n):
                        bend = damping * change[side, j, i] * change[2 + side, j, i]
                        force[side, j, i] += (centre - bend) / state[2 + side, j, i]
    return best, best_value, bound, steps


@kernel
def _evaluate(
    problem: PrivilegedProblem,
    state: Floats,
    cuts: Floats,
    offsets: Floats,
    drift: Floats,
    imbalance: Floats,
) -> tuple[float, float]:
    """Fill in the residuals. Return the objective at a feasible point, and a lower bound."""
    n_cuts, n = problem.sign.shape
    sign, cost, known = problem.sign, problem.cost, problem.star.known
    coef, excess = np.zeros(n), np.empty(n)
    for j in range(n_cuts):
        for i in range(n):
            coef[i] += sign[j, i] * state[ALPHA, j, i]
    scores = symmetric_product(problem.score.matrix, coef)
    value = 0.5 * dot(coef, scores)
    lower = -value
    for j in range(n_cuts):
        for i in range(n):
            excess[i] = known[i] * (state[ALPHA, j, i] + state[BETA, j, i] - cost[i])
        imbalance[0, j], imbalance[1, j] = dot(sign[j], state[ALPHA, j]), dot(excess, known)
        modelled = symmetric_product(problem.star.matrix, excess)
        size = 0.5 * dot(excess, modelled) / problem.gamma
        least_offset, reach = -1e100, 1.0 + abs(cuts[j]) + abs(offsets[j])
        for i in range(n):
            need = 1.0 - sign[j, i] * (scores[i] - cuts[j])
            slack = state[SLACK, j, i]
            if known[i]:
                correction = modelled[i] / problem.gamma
                slack = correction + offsets[j]
                least_offset = max(least_offset, max(need, 0.0) - correction)
                value += cost[i] * correction
            else:
                value += cost[i] * max(need, 0.0)
            drift[0, j, i] = slack - need - state[ROOM, j, i]
            drift[1, j, i] = slack - state[SLACK, j, i]
            lower += state[ALPHA, j, i]
        value += size + least_offset * dot(cost, known)
        # The equalities hold only to rounding, so the bound pays for what is left of them.
        lower -= size + reach * (abs(imbalance[0, j]) + abs(imbalance[1, j]))
    return value, lower


@kernel
def _products(state: Floats, change: Floats, step: float) -> float:
    now, by = state.reshape(2, -1), change.reshape(2, -1)
    total = 0.0
    for k in range(now.shape[1]):
        total += (now[0, k] + step * by[0, k]) * (now[1, k] + step * by[1, k])
    return total


@kernel
def _longest_step(state: Floats, change: Floats, drift: Floats) -> float:
    """Also completes `change`: room and slack must make up for their drift."""
    now, by = state.reshape(-1), change.reshape(-1)
    _advance(by[len(by) // 2 :], drift.reshape(-1), 1.0)
    fastest = 1e-300
    for k in range(len(now)):
        if -by[k] > fastest * now[k]:
            fastest = -by[k] / now[k]
    return 1.0 / fastest


@kernel
def _advance(values: Floats, change: Floats, step: float) -> None:
    for k in range(len(values)):
        values[k] += step * change[k]
