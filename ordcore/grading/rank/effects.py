"""What a board's model estimated besides the scores: controls, sides, ties, proxies and cohorts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ordcore.latent.fit_votes import with_fewer_proxies
from ordcore.latent.model import Proxy, VoteModel
from ordcore.latent.terms import COHORTS, CONTROLS, FEATURES, OWN_SIDES, PROMPTS, SIDE

CONTROL, SIDE_BIAS, TIES, STRENGTH = "control", "side", "ties", "strength"
PROMPT, PROXY, COHORT = "prompts", "proxy", "cohort"
MAX_COHORTS, N_DRAWS = 200, 64


class Effect(NamedTuple):
    kind: str
    name: str
    estimate: float
    se: float
    # For a proxy, how many more of the other raters' votes would have narrowed the intervals alike.
    worth: float = np.nan
    # The proxy in whose own votes it was found, if any.
    of_proxy: str = ""


def effects_of(model: VoteModel) -> list[Effect]:
    found = [
        each._replace(se=np.hypot(each.se, model.scale_error * each.estimate))
        for each in (*effects_in_votes(model), *_of_proxies(model), *_of_cohorts(model))
    ]
    found += _of_prompts(model)
    for proxy in model.proxies:
        name = model.merged.raters[proxy.rater]
        found += [each._replace(of_proxy=name) for each in effects_in_votes(proxy.model)]
    return found


def effects_in_votes(model: VoteModel) -> Iterator[Effect]:
    fit, places = model.fit, model.fit.terms.places
    if CONTROLS in places:
        values, errors = model.values(CONTROLS), np.sqrt(model.covariance(CONTROLS).diagonal())
        for at, name in enumerate(fit.merged.votes.control_columns):
            unit = fit.terms.control_units[at]
            if fit.merged.votes.control_columns[name].any():  # A proxy's votes may not vary in it.
                yield Effect(CONTROL, name, values[at] / unit, errors[at] / unit)
    if SIDE in places:
        yield Effect(SIDE_BIAS, "first", *_mean_side(model))
    for level, (cut, error) in enumerate(zip(*fit.cuts.typical(), strict=True)):
        if cut > 0:
            yield Effect(
                *((STRENGTH, f"above level {level}") if level else (TIES, "margin")), cut, error
            )


def _of_prompts(model: VoteModel) -> Iterator[Effect]:
    if PROMPTS in model.fit.terms.places:
        variance, error = model.fit.prompt_variance()
        yield Effect(PROMPT, "spread", variance**0.5, (variance + error) ** 0.5 - variance**0.5)


def _mean_side(model: VoteModel) -> tuple[float, float]:
    """Over the votes. The raters' own biases directly follow the common one."""
    fit, contrast = model.fit, np.ones(1)
    if OWN_SIDES in fit.terms.places:
        totals = np.bincount(fit.merged.rater, fit.weight * fit.side**2, len(fit.merged.raters))
        contrast = np.append(1.0, totals / totals.sum())
    values = np.append(model.values(SIDE), model.values(OWN_SIDES))
    return float(contrast @ values), float(model.covariance(SIDE, contrast[:, None]).item() ** 0.5)


def _of_proxies(model: VoteModel) -> Iterator[Effect]:
    if not model.proxies:
        return
    errors, main = np.sqrt(model.covariance(FEATURES).diagonal()), model.fit.merged
    alone, known = _uncertainty(model, [])
    for at, proxy in enumerate(model.proxies):
        # A score's precision is that of the prior, plus an amount for each vote.
        gain = (1 / _uncertainty(model, [proxy])[0] - 1 / alone) / (known / alone)
        worth = round(max(gain, 0.0) * main.votes.ballots().sum())
        name = main.raters[proxy.rater]
        yield Effect(
            PROXY,
            name,
            model.values(FEATURES)[at],
            errors[at],
            worth if proxy.is_stated else np.nan,
        )


def _uncertainty(model: VoteModel, proxies: list[Proxy]) -> tuple[float, float]:
    """With only these proxies: the scores' mean variance, and the share of the prior's removed."""
    if len(proxies) < len(model.proxies):
        model = with_fewer_proxies(model, proxies)
    variance = model.posterior(N_DRAWS).variances.mean() + 1e-12
    return variance, max(model.scores.var() / (model.scores.var() + variance), 0.05)


def _of_cohorts(model: VoteModel) -> Iterator[Effect]:
    """Each level against that of the first cohort that its items meet."""
    merged = model.fit.merged
    sizes = np.bincount(merged.cohort)
    component = model.component[np.unique(merged.cohort, return_index=True)[1]]
    leaders = np.unique(component, return_index=True, return_inverse=True)
    reference = leaders[1][leaders[2]]
    others = np.flatnonzero(reference != np.arange(len(sizes)))
    others = np.sort(others[np.argsort(-sizes[others], kind="stable")[:MAX_COHORTS]])
    if not len(others):
        return
    contrasts = np.zeros((len(sizes), len(others)))
    contrasts[others, range(len(others))], contrasts[reference[others], range(len(others))] = 1, -1
    errors = np.sqrt(model.covariance(COHORTS, contrasts).diagonal())
    for at, gap, error in zip(others, model.values(COHORTS) @ contrasts, errors, strict=True):
        name = f"{merged.cohorts[at]} against {merged.cohorts[reference[at]]}"
        yield Effect(COHORT, name, gap, error)
