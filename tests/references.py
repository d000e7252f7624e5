"""The objectives written a second time, from their definitions, for cvxpy with Clarabel."""

import warnings
from contextlib import suppress

import cvxpy as cp
import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

TIGHT = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-11, "tol_feas": 1e-11, "max_iter": 400}


def clarabel(problem):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for step in (0.99, 0.9, 0.7):  # It sometimes stalls, and shorter steps get it through.
            with suppress(cp.SolverError):
                problem.solve(solver=cp.CLARABEL, warm_start=False, max_step_fraction=step, **TIGHT)
                if problem.status == cp.OPTIMAL:
                    break
    assert problem.value is not None, "Clarabel failed"
    return problem


def threshold_problem(model, X, y, differences=None, weight=None, vote_weight=None):
    """The problem of a threshold model on grades 0 .. r - 1, with its variables w and b."""
    name, top = type(model).__name__, y.max()
    weight = np.ones(len(y)) if weight is None else weight
    w, b = cp.Variable(X.shape[1]), cp.Variable(top)
    s, constraints = X @ w, []
    if name == "POM":
        total = model.lam * (cp.norm1(w) if model.penalty == "l1" else cp.sum_squares(w) / 2)
        for k in range(top + 1):
            rows = y == k
            if k < top:
                total += weight[rows] @ cp.logistic(s[rows] - b[k])
            if k > 0:
                total += weight[rows] @ cp.logistic(b[k - 1] - s[rows])
            if 0 < k < top:
                total -= weight[rows].sum() * cp.log(1 - cp.exp(b[k - 1] - b[k]))
    elif name == "SVLOR":
        i, j = np.nonzero(y[:, None] > y)
        hinges = (weight[i] * weight[j]) @ cp.pos(1 - (X[i] - X[j]) @ w)
        total = cp.sum_squares(w) / 2 + model.C * hinges
    elif name == "LDLOR":
        means = np.array([np.average(X[y == k], 0, weight[y == k]) for k in range(top + 1)])
        within = (X - means[y]) * np.sqrt(weight / weight.sum())[:, None]
        total = cp.sum_squares(within @ w) + model.ridge * cp.sum_squares(w)
        total -= model.C * cp.min(np.diff(means, axis=0) @ w)
    else:
        total = cp.sum_squares(w) / 2
        for k in range(top):
            below, above = (y <= k, y > k) if name == "SVORIM" else (y == k, y == k + 1)
            total += model.C * (weight[below] @ cp.pos(1 + s[below] - b[k]))
            total += model.C * (weight[above] @ cp.pos(1 - s[above] + b[k]))
        if name == "SVOREX" and top > 1:
            constraints = [cp.diff(b) >= 0]
    if differences is not None:
        share = np.ones(len(differences)) if vote_weight is None else vote_weight
        total += model.alpha * ((share / share.sum()) @ cp.pos(1 - differences @ w))
    return cp.Problem(cp.Minimize(total), constraints), w, b


def reference_optimum(problem, w, b):
    """The objective at Clarabel's point, made feasible: never below the true optimum."""
    clarabel(problem)
    if problem.constraints:
        b.value = np.maximum.accumulate(b.value)
    return problem.objective.value


def value_at(problem, w, b, coef, thresholds):
    w.value, b.value = coef, np.nan_to_num(thresholds, posinf=0, neginf=0)
    return problem.objective.value


def nearest(distances, k):
    return np.argsort(np.round(distances, 9), kind="stable")[:k]


def couple_distances(a, b, first, second):
    return np.linalg.norm(first - a, axis=1) + np.linalg.norm(second - b, axis=1)


def dmlnn_problem(model, X, y, A=None, B=None):
    def outer(u, v):
        return np.outer(u - v, u - v).ravel()

    labels, couples = [], []
    for i in range(len(X)):
        distances = np.linalg.norm(X - X[i], axis=1)
        distances[i] = np.inf
        near = nearest(distances, min(model.n_neighbors, len(X) - 1))
        for j in near:
            for m in near:
                if y[i] == y[j] != y[m] or y[i] > y[j] > y[m] or y[i] < y[j] < y[m]:
                    labels.append(outer(X[i], X[m]) - outer(X[i], X[j]))
    if A is not None:
        first, second, count = np.vstack([A, B]), np.vstack([B, A]), len(A)
        for p in range(count):
            distances = couple_distances(A[p], B[p], first, second)
            distances[p] = np.inf
            near = nearest(distances, model.n_couples)
            for q in near[near < count]:
                for t in near[near >= count]:
                    far = outer(A[p], first[t]) + outer(B[p], second[t])
                    couples.append(far - outer(A[p], first[q]) - outer(B[p], second[q]))
    M = cp.Variable((X.shape[1],) * 2, PSD=True)
    total = model.lam * cp.trace(M)
    for rows, weight in ((labels, model.alpha), (couples, model.beta)):
        if rows:
            total += weight * cp.mean(cp.pos(1 - np.array(rows) @ cp.vec(M, order="C")))
    return cp.Problem(cp.Minimize(total)), M


def augmented_knn(points, X, y, A, B, k=5, n_couples=5):
    first, second = np.vstack([A, B]), np.vstack([B, A])
    predictions = []
    for x in points:
        near = nearest(np.linalg.norm(X - x, axis=1), k)
        ends = []
        for j in near:
            for couple in nearest(couple_distances(x, X[j], first, second), n_couples):
                ends += [y[j], y.max() if couple < len(A) else y.min()]
        median = np.sort(y[near])[(len(near) - 1) // 2]
        ranking = [(sum(abs(g - end) for end in ends), abs(g - median), g) for g in np.unique(y)]
        predictions.append(min(ranking)[2])
    return np.array(predictions)


def kernel_features(rows, kind, sigma):
    """Explicit features with the kernel's inner products, from its eigenvectors."""
    if kind == "linear":
        return rows
    values, vectors = np.linalg.eigh(rbf_kernel(rows, gamma=0.5 / sigma**2))
    return vectors[:, values > 1e-14] * np.sqrt(values[values > 1e-14])


def privileged_problem(model, X, y, privileged):
    """The primal problem of SVORIM+, with the training scores and thresholds."""
    known = ~np.isnan(privileged).all(axis=1)
    features = kernel_features(X, model.kernel, model.sigma)
    starred = kernel_features(privileged[known], model.kernel_star, model.sigma_star)
    w, b = cp.Variable(features.shape[1]), cp.Variable(y.max())
    scores = cp.Variable(len(y))
    total, constraints = cp.sum_squares(w) / 2, [scores == features @ w]
    for j in range(y.max()):
        w_star, b_star, slack = cp.Variable(starred.shape[1]), cp.Variable(), cp.Variable(len(y))
        total += model.gamma * cp.sum_squares(w_star) / 2 + model.C * cp.sum(slack)
        constraints += [slack[known] == starred @ w_star + b_star, slack >= 0]
        constraints += [cp.multiply(np.where(y > j, 1, -1), scores - b[j]) >= 1 - slack]
    return cp.Problem(cp.Minimize(total), constraints), scores, b
