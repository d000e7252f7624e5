"""A primal-dual interior-point method (Mehrotra's, with Gondzio's correctors) for SVORIM+.

    minimise   |w|^2 / 2 + gamma / 2 * sum of |w*_j|^2 + sum of cost_i * slack_ji
    such that  room_ji = sign_ji * (score_i - cut_j) - 1 + slack_ji >= 0      (multiplier alpha)
               slack_ji = w*_j . privileged_i + offset_j >= 0                 (multiplier beta)

for each threshold j and row i. A row without privileged values has a free slack. In the kernels,
score = K sum_j sign_j alpha_j, and slack_j = K* excess_j / gamma + offset_j, where the excess is
alpha + beta - cost.
"""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.solvers.jit import in_place_kernel, kernel
from ordcore.solvers.linalg import dot, longest_step, symmetric_product
from ordcore.solvers.privileged.kernels import ScoreKernel, SlackKernel
from ordcore.solvers.privileged.newton import Equations, empty_equations, factorise, solve_equations
from ordcore.solvers.solution import Solution, gap_scale, relative_gap

MAX_STEPS = 100
ALPHA, BETA, ROOM, SLACK = range(4)
# The share of a warm start that is the cold one, which keeps it off the boundary.
COLD_SHARE = 0.07
# The products' sum is never aimed below this share of the allowed gap, which would cost digits.
LEAST_PRODUCTS = 0.05
# The steps that may be taken at that level, for the residuals to catch up.
MAX_STALLED = 20
MAX_CORRECTORS = 4
# Each of Gondzio's correctors tries for a step that is longer by this.
STRETCH = 0.3
# The share of the way to the boundary that a step may go.
REACH = 0.999


class PrivilegedProblem(NamedTuple):
    score: ScoreKernel
    star: SlackKernel
    sign: Floats
    cost: Floats
    gamma: float


def solve_privileged(problem: PrivilegedProblem, tol: float, starts: Sequence[Floats]) -> Solution:
    """The variables are (alpha / cost, beta / cost, room, slack), each by threshold and row.

    It begins near the best of `starts`, which are such variables from problems with the same signs.
    """
    score, star, sign, cost, gamma = problem
    above = (sign > 0) @ cost / cost.sum()
    variables = np.ones((4, *sign.shape))
    variables[ALPHA] = (sign > 0) - sign * above[:, None]
    variables[BETA] -= variables[ALPHA]
    if starts:
        best = starts[int(_dual_objectives(problem, np.array(starts)).argmax())]
        variables = COLD_SHARE * variables + (1 - COLD_SHARE) * best
    sign, cost = sign.take(star.order, axis=1), cost[star.order]
    state = variables.take(star.order, axis=2)
    state[:ROOM] *= cost
    solution = _interior_point(PrivilegedProblem(score, star, sign, cost, gamma), state, 0.5 * tol)
    solution.variables[:ROOM] /= cost
    return solution._replace(variables=solution.variables.take(star.order.argsort(), axis=2))


def _dual_objectives(problem: PrivilegedProblem, variables: Floats) -> Floats:
    """One for each set of variables, along the first axis."""
    alpha = variables[:, ALPHA] * problem.cost
    coef = (alpha * problem.sign).sum(axis=1)
    excess, slack = _modelled_slack(problem, variables)
    sizes = (coef @ problem.score.matrix * coef).sum(axis=1)
    return np.asarray((alpha - 0.5 * excess * slack).sum(axis=(1, 2)) - 0.5 * sizes)


def _modelled_slack(problem: PrivilegedProblem, variables: Floats) -> tuple[Floats, Floats]:
    """The excess, and the slack that it gives without the offset."""
    order, n = problem.star.order, len(problem.cost)
    excess = (variables[..., ALPHA, :, :] + variables[..., BETA, :, :] - 1) * problem.cost
    slack = excess.reshape(-1, n).take(order, axis=1) @ problem.star.matrix[:n, :n]
    return excess, slack.take(order.argsort(), axis=1).reshape(excess.shape) / problem.gamma


def best_cuts(problem: PrivilegedProblem, variables: Floats, scores: Floats) -> Floats:
    """The middle of each threshold's optimal interval, given the scores and the w*.

    The privileged rows act as one hinge on each side, with all their cost.
    """
    sign, cost = problem.sign, problem.cost
    known = np.empty(len(cost), bool)
    known[problem.star.order] = problem.star.known[: len(cost)]
    kinks, weight, below = (scores - sign)[:, ~known], cost[~known], sign[:, ~known] < 0
    if known.any():
        slack = _modelled_slack(problem, variables)[1]
        needs = 1 - sign * scores - slack
        low, high = (np.where(known & (sign == at), needs, -np.inf).max(axis=1) for at in (-1, 1))
        if known.all():  # The two hinges weigh the same, so the middle is halfway between them.
            return np.asarray(0.5 * (low - high))
        offset = np.maximum(-slack[:, known].min(axis=1), 0.5 * (low + high))
        kinks = np.column_stack([kinks, low - offset, offset - high])
        below = np.column_stack([below, np.tile([True, False], (len(sign), 1))])
        weight = np.append(weight, [cost[known].sum()] * 2)
    cuts = []
    for its_kinks, weight_below in zip(kinks, below @ weight, strict=True):
        order, wanted = np.argsort(its_kinks), weight_below * np.array([1 - 1e-12, 1 + 1e-12])
        cuts.append(its_kinks[order[np.searchsorted(weight[order].cumsum(), wanted)]].mean())
    return np.array(cuts)


def _interior_point(problem: PrivilegedProblem, state: Floats, tol: float) -> Solution:
    """The rows of `state`, and of the signs and costs, are in the order of the slack kernel."""
    sign, multipliers, partners = problem.sign, state[:ROOM], state[ROOM:]
    equations = empty_equations(problem.score, problem.star, problem.gamma, len(sign))
    intercepts, imbalance = np.zeros((2, 2, len(sign)))
    drift = np.empty(partners.shape)
    best, best_value, bound, steps, stalled = state.copy(), np.inf, -np.inf, 0, 0
    while steps < MAX_STEPS and stalled < MAX_STALLED:
        value, lower, product = _evaluate(problem, state, intercepts, drift, imbalance)
        bound = max(bound, lower)
        if value < best_value:
            best, best_value = state.copy(), value
        enough = tol * gap_scale(best_value)
        if best_value - bound <= enough or not product < np.inf:
            break
        least_centre = LEAST_PRODUCTS * enough / drift.size
        steps, stalled = steps + 1, stalled + (product < 2 * least_centre)
        factorise(equations, problem.star, sign, multipliers, partners)
        take_step(equations, sign, state, intercepts, drift, imbalance, product, least_centre)
    return Solution(best, best_value, relative_gap(best_value, bound), steps)


@kernel
def _evaluate(
    problem: PrivilegedProblem,
    state: Floats,
    intercepts: Floats,
    drift: Floats,
    imbalance: Floats,
) -> tuple[float, float, float]:
    """Fill in the residuals.

    Return the objective at a feasible point, a lower bound, and the mean product of a multiplier
    and its partner.
    """
    n_cuts, n = problem.sign.shape
    sign, cost, known = problem.sign, problem.cost, problem.star.known
    cuts, offsets = intercepts[0], intercepts[1]
    order, coef, excess = problem.star.order, np.zeros(n), np.zeros(len(known))
    for j in range(n_cuts):
        for i in range(n):
            coef[order[i]] += sign[j, i] * state[ALPHA, j, i]
    scores = symmetric_product(problem.score.matrix, coef)
    value = 0.5 * dot(coef, scores)
    lower, products = -value, 0.0
    for j in range(n_cuts):
        for i in range(n):
            excess[i] = known[i] * (state[ALPHA, j, i] + state[BETA, j, i] - cost[i])
        imbalance[0, j], imbalance[1, j] = dot(sign[j], state[ALPHA, j]), dot(excess, known)
        modelled = symmetric_product(problem.star.matrix, excess)
        size = 0.5 * dot(excess, modelled) / problem.gamma
        least_offset, reach = -1e100, 1.0 + abs(cuts[j]) + abs(offsets[j])
        for i in range(n):
            need = 1.0 - sign[j, i] * (scores[order[i]] - cuts[j])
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
        products += dot(state[ALPHA, j], state[ROOM, j]) + dot(state[BETA, j], state[SLACK, j])
        value += size + least_offset * dot(cost, known)
        # The equalities hold only to rounding, so the bound pays for what is left of them.
        lower -= size + reach * (abs(imbalance[0, j]) + abs(imbalance[1, j]))
    return value, lower, products / drift.size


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
    """Move `state` and `intercepts`, given their residuals `drift` and `imbalance`.

    Mehrotra's predictor sets the centre, at which each product of a multiplier and its partner is
    aimed. His corrector follows, and then Gondzio's for as long as they lengthen the step. They
    cost little beside a factorisation.
    """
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
            shrink = _product_after(now, change, min(step, 1.0)) / mean_product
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


@in_place_kernel
def _product_after(now: Floats, change: Floats, step: float) -> float:
    total = 0.0
    for k in range(now.shape[1]):
        total += (now[0, k] + step * change[0, k]) * (now[1, k] + step * change[1, k])
    return float(total / now.shape[1])


@in_place_kernel
def _recentre(now: Floats, change: Floats, step: float, centre: float, force: Floats) -> None:
    """Aim the products that so long a step would give at the centre, large ones only a little."""
    for k in range(len(force)):
        product = (now[0, k] + step * change[0, k]) * (now[1, k] + step * change[1, k])
        force[k] += max(centre - product, -centre) / now[1, k]


@in_place_kernel
def _advance(values: Floats, change: Floats, step: float) -> None:
    for k in range(len(values)):
        values[k] += step * change[k]


class Neighbours:
    """Starts along a grid: for each parameter, the latest solution that differs only in it."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._latest: OrderedDict[Hashable, tuple[float, Floats]] = OrderedDict()

    def add(self, point: Sequence[Hashable], C: float, variables: Floats) -> None:
        for line in _lines_through(point):
            self._latest[line] = C, variables
            self._latest.move_to_end(line)
        while len(self._latest) * variables.nbytes > self._max_bytes:
            self._latest.popitem(last=False)

    def starts(self, point: Sequence[Hashable], C: float) -> list[Floats]:
        """Variables whose multipliers, as shares of the cost, are feasible at the point."""
        starts = []
        for its_C, variables in filter(None, map(self._latest.get, _lines_through(point))):
            starts.append(variables)
            if its_C < C:  # Where margins are met, alpha stays as it was and beta takes the rise.
                starts.append(variables.copy())
                starts[-1][:2] *= its_C / C
                starts[-1][1] += 1 - its_C / C
        return starts


def _lines_through(point: Sequence[Hashable]) -> list[Hashable]:
    return [(*point[:axis], None, *point[axis + 1 :]) for axis in range(len(point))]
