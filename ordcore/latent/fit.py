"""Fit the model of votes, by a variational normal approximation to its posterior.

A round replaces each vote's likelihood by a normal factor in its lead, and solves for the mean of
the posterior that these give. Then the cuts, the variances and the raters' slopes each take
a step.

This is Newton's method, with each vote's derivatives averaged over the uncertainty of its lead.
Without that average it would find the mode, which with few votes is too close to 0 and too sure.
"""

from copy import copy, deepcopy
from functools import cached_property
from typing import Self

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Indices
from ordcore.core.distinct import distinct_rows, totals
from ordcore.core.randomness import stream
from ordcore.latent.cuts import Cuts
from ordcore.latent.dispersion import are_probabilities, worth
from ordcore.latent.merged_votes import MergedVotes
from ordcore.latent.raters import HeldOut, Slopes
from ordcore.latent.repeats import Repeats
from ordcore.latent.terms import COHORTS, FEATURES, PROMPTS, SCORES, SETS, ItemPrior, build_terms
from ordcore.latent.variances import Variances
from ordcore.solvers.paired.answers import Factors, fit_factors
from ordcore.solvers.paired.design import Design, add_column_sums, row_sums
from ordcore.solvers.paired.precision import Precision

MAX_ROUNDS, MAX_REFIT_ROUNDS = 200, 20
# A fit is done when no variable moves by this many standard errors, and no variance by this share.
SETTLED, SETTLED_MODE, SETTLED_REFIT = 0.01, 1e-5, 0.05
# Votes that seldom contradict each other hardly fix the scale, which then drifts for long and to no
# purpose. So after this many rounds less is asked.
PATIENCE = 40
# The raters are first judged after this many rounds.
FIRST_ROUNDS = 3
# Far from the answer a whole step can overshoot, so no variable moves by more logits than this.
MAX_MOVE = 2.0
# The least share of a step that is taken, and the last move above which a fit has not settled.
LEAST_PACE, UNSETTLED = 0.05, 0.5
# The diagonal's error is measured again when the prior's share of it has changed by this much.
STALE = 0.05
# A lead's variance is rough, and could give one row all that is known of that lead, or more.
MAX_LEVERAGE = 0.9
# With few votes on each prompt, their variance is hard to tell from the scale of the scores, and
# its error is up to this many times larger. The formula was fitted to simulations.
FEW_VOTES = 6.0
# Probabilities are weighed so often, since their first residuals also hold the pull of the priors.
WEIGHINGS = 4


class Fit:
    def __init__(
        self, merged: MergedVotes, items: ItemPrior, side: Floats, *, is_plain: bool, judges: bool
    ) -> None:
        """If it `is_plain`, it is Bradley and Terry's model at its mode, under fixed priors.

        Unless it `judges` the raters, all have the slope 1.
        """
        self.merged, self.items, self.side, self._is_plain = merged, items, side, is_plain
        self.terms = terms = build_terms(merged, items, side, not is_plain)
        self.cuts, self.variances = Cuts(merged, not is_plain), Variances(terms, items)
        self.weight, n_rows = merged.votes.weight, len(side)
        of_raters = totals(merged.rater, self.weight, len(merged.raters))
        self.slopes = Slopes(of_raters, merged.raters)
        self.repeats = None if is_plain else Repeats(merged)
        self.judges = judges and not is_plain and bool(np.count_nonzero(of_raters) > 1)
        self._design, self._slope = terms.design, np.ones(n_rows)
        self.factors = Factors(*np.zeros((3, n_rows)))
        self.variables = terms.means.copy()
        if COHORTS in terms.places:
            self.scores[np.isnan(items.anchors)] = terms.of(COHORTS, terms.means)[0]
        self.leads = row_sums(self._design, self.variables)
        # The posterior variance of each row's lead; and that of the prompt's own lead, where no
        # other vote shares it, so that it has no variable.
        self._lead_variances, self._unshared_variances = np.zeros((2, n_rows))
        # The prior's share of the diagonal, when `_corrections` were measured.
        self._measured_at, self._corrections = np.full(terms.size, np.inf), np.ones(terms.size)
        with progress.stage("Fitting the votes"):
            self._run()
        # That of the posterior from which the standard errors come.
        self.errors_precision = self.precision

    @property
    def scores(self) -> Floats:
        return self.terms.of(SCORES, self.variables)

    @property
    def score_variances(self) -> Floats:
        """Of each score, were its opponents' known."""
        return 1 / self.terms.of(SCORES, self.precision.diagonal)

    @property
    def offsets(self) -> Floats:
        """What each row's first item gains from the side and the controls."""
        return row_sums(self._design.part(slice(self.terms.n_judged, None)), self.variables)

    def prompt_variance(self) -> tuple[float, float]:
        """That of an item's own lead on a prompt, and roughly its standard error."""
        if PROMPTS not in self.terms.places:
            return 0.0, 0.0
        variance = self.variances.of_term[PROMPTS]
        determined = self.terms.of(PROMPTS, self._determined)
        if_scale_were_known = variance * np.sqrt(2 / (determined @ determined + 1e-12))
        return variance, float(if_scale_were_known * (1 + FEW_VOTES * (1 - determined.mean()) ** 4))

    def evidence_for_own_terms(self, allowed: float) -> float:
        """Roughly twice the log likelihood ratio of the own terms' variance against `allowed`."""
        variances, determined = (
            self.terms.of(SCORES, each) for each in (self._prior_variances, self._determined)
        )
        excess = max(self.variances.of_term[SCORES] - allowed, 0.0) * np.isnan(self.items.anchors)
        # The share of the variance of each item's estimate that is due to that excess.
        share = determined.clip(0.0, 0.999) * excess / variances
        squares = self.terms.of(SCORES, self._deviations()) ** 2 / (variances * determined + 1e-30)
        return float((squares * share / (1 - share) + np.log1p(-share)).sum())

    def allow_for_poor_proxies(self) -> None:
        """Take the errors from a fit under a wider prior, and keep the variables as they are."""
        wider = copy(self)
        wider.variances = self.variances.for_poor_proxies()
        wider.factors = Factors(*np.array(self.factors))
        wider.cuts, wider.judges = deepcopy(self.cuts), False
        wider._settle()
        self.errors_precision = wider.precision

    def refitted(self, shares: Floats, features: Floats) -> Self:
        """To these shares of the rows' weights, with the same cuts, variances and slopes."""
        fit, prior = copy(self), self.terms.prior
        fit.weight, fit.factors = self.weight * shares, Factors(*np.array(self.factors))
        if features.size:
            fit.terms = copy(self.terms)
            fit.terms.prior = Design(prior.columns, prior.values.copy())
            is_free = np.isnan(self.items.anchors)
            fit.terms.prior.values[-features.shape[1] :, : len(features)] = -features.T * is_free
        for number in range(MAX_REFIT_ROUNDS):
            if np.abs(fit._step(1.0 if number < FIRST_ROUNDS else 0.5)).max() < SETTLED_REFIT:
                break
        return fit

    def held_out_leads(self) -> tuple[Floats, Floats]:
        """The mean and variance of each row's lead, without that row's votes."""
        precision = self.weight * self.factors.precision
        leverage = np.minimum(precision * self._lead_variances, MAX_LEVERAGE)
        variance = self._lead_variances / (1 - leverage)
        return self.leads - variance * self._row_gradients(), variance + self._unshared_variances

    def held_out_raters(self) -> HeldOut:
        """Each item and prompt's lead moves to where the other raters' votes alone would put it."""
        judged, cell = self.terms.design.part(slice(self.terms.n_judged)), self._rater_cells
        by_cell, n_cells = Design(cell, judged.values), int(cell.max()) + 1

        def total(amounts: Floats, squared: bool = False) -> Floats:
            sums = np.zeros(n_cells)
            add_column_sums(by_cell, amounts, sums, squared=squared)
            return sums

        precision, variable = self.weight * self.factors.precision, np.empty(n_cells, np.int64)
        variable[cell] = judged.columns
        remaining = self.precision.diagonal[variable] - total(
            precision * self._slope**2, squared=True
        )
        variance = 1 / np.maximum(remaining, 1 / self._prior_variances[variable])
        of_others = self._gradient()[variable] - total(self._row_gradients() * self._slope)
        means = self.variables[variable] + variance * of_others
        of_leads = row_sums(by_cell, variance, squared=True)
        shared = row_sums(by_cell, variance * total(precision, squared=True), squared=True)
        shared -= np.minimum(self.weight, 1.0) * self.factors.precision * of_leads
        return HeldOut(
            self.cuts.answers,
            self.merged.rater,
            row_sums(by_cell, means),
            of_leads + self.terms.n_unshared * self.variances.of_term.get(PROMPTS, 0.0),
            self.offsets,
            self.weight / (1 + shared.clip(min=0.0)),
        )

    @cached_property
    def _rater_cells(self) -> Indices:
        """A number for each rater and variable, in the shape of the design's judged entries.

        Of two raters, each would find that the other guesses. So only one row is held out then.
        """
        columns, rater = self.terms.design.columns[: self.terms.n_judged], self.merged.rater
        if self.judges and len(np.unique(rater)) == 2:
            rater = np.arange(len(rater))
        cells = distinct_rows([np.tile(rater, len(columns)), columns.ravel()]).codes
        return cells.reshape(columns.shape).astype(np.uint32)

    def _run(self) -> None:
        whole, self.n_rounds = self.weight, 0
        if self.judges:
            self.weight = whole * self.slopes.first_weights()[self.merged.rater]
            for _ in range(FIRST_ROUNDS):
                self._round(1.0, judges=False)
            self._judge_raters(1.0)
            self.weight = whole
        move = self._settle()
        # Only once, since less weight leaves larger residuals, which would lower the weight again.
        if self.repeats is not None and self.repeats.estimate(self.factors.residual):
            self.weight = whole * self.repeats.factors
            move = self._settle()
        if not self._is_plain and are_probabilities(self.merged):
            move = self._weigh_probabilities()
        self.is_settled = move <= UNSETTLED

    def _weigh_probabilities(self) -> float:
        counted, (precision, _, residuals) = self.weight, self.factors
        for _ in range(WEIGHINGS):
            leverage = self.weight * precision * self._lead_variances
            known = precision * self._unshared_variances
            sums = counted * residuals, counted * precision
            self.weight = counted * worth(self.merged, *sums, leverage, known)
            move = self._settle()
        return move

    def _settle(self) -> float:
        """It returns the last round's largest move, in standard errors."""
        last, pace = np.zeros(self.terms.size), 1.0
        for number in range(MAX_ROUNDS):
            move, change = self._round(pace, self.judges)
            limit = SETTLED_MODE if self._is_plain else SETTLED * max(number / PATIENCE, 1.0) ** 2
            if max(np.abs(move).max(), change) < limit:
                break
            # Moves that go back and forth are damped.
            is_back = move @ last < -0.5 * min(last @ last, move @ move)
            last, pace = move, max(pace / 2, LEAST_PACE) if is_back else min(1.2 * pace, 1.0)
        return float(np.abs(move).max())

    def _round(self, pace: float, judges: bool) -> tuple[Floats, float]:
        """The move of the variables, and the largest relative change of anything else."""
        self.n_rounds += 1
        move = self._step(pace)
        if self._is_plain:
            return move, 0.0
        change = self.variances.update(
            self._deviations(), self._prior_variances, self._determined, pace
        )
        if judges:
            change = max(change, self._judge_raters(pace))
        change = max(
            change,
            self.cuts.update(
                self.weight, self.leads, self._lead_variances, self._unshared_variances
            ),
        )
        if PROMPTS in self.terms.places:
            self._unshared_variances = (
                self.terms.n_unshared * self._slope**2 * self.variances.of_term[PROMPTS]
            )
        return move, change

    def _step(self, pace: float) -> Floats:
        """Fit the factors, and move to the mean. It returns the whole move, in standard errors."""
        terms, factors = self.terms, self.factors
        fit_factors(
            self.cuts.answers, self.leads, self._lead_variances, self._unshared_variances, factors
        )
        self._prior_variances = variances = self.variances.of_variables(self.variables)
        self.precision = Precision(
            self._design, self.weight * factors.precision, terms.prior, 1 / variances
        )
        error = SETTLED_MODE**2 if self._is_plain else SETTLED**2
        move = self.precision.solve(self._gradient(), error, 1e-5)
        self.variables = self.variables + move * min(pace, MAX_MOVE / (np.abs(move).max() + 1e-300))
        self.leads = row_sums(self._design, self.variables)
        if not self._is_plain:
            self._measure_variances(pace)
        return np.asarray(move * np.sqrt(self.precision.diagonal))

    def _measure_variances(self, pace: float) -> None:
        """The diagonal gives each variance roughly. It is corrected so that their sums hold."""
        diagonal = self.precision.diagonal
        of_prior = 1 / (self._prior_variances * diagonal)
        places = self.terms.places.values()
        if max(np.abs(of_prior - self._measured_at)[place].mean() for place in places) > STALE:
            determined = 1 - self.precision.shares_left(stream("probes"))
            self._measured_at, self._corrections = of_prior, np.empty(len(of_prior))
            for place in places:
                rough = (1 - of_prior[place]).sum() + 1e-12
                self._corrections[place] = max(determined[place].sum(), 0.0) / rough
        # For each variable, the share of its prior variance that the votes remove.
        self._determined = self._corrections * (1 - of_prior)
        # The leads' variances, each times its factor's precision, add up to what is determined.
        rough_leads = row_sums(self._design, 1 / diagonal, squared=True)
        total = (self.weight * self.factors.precision) @ rough_leads
        found = rough_leads * (self._determined.sum() / (total + 1e-300))
        self._lead_variances = (
            found if pace == 1 else self._lead_variances ** (1 - pace) * found**pace
        )

    def _judge_raters(self, pace: float) -> float:
        change = self.slopes.update(self.held_out_raters(), pace)
        if self.slopes.majority() < -0.5 and np.isnan(self.items.anchors).all():
            self._mirror()
        self._slope = self.slopes.values[self.merged.rater]
        self._design = Design(self._design.columns, self.terms.design.values.copy())
        self._design.values[: self.terms.n_judged] *= self._slope
        self.leads = row_sums(self._design, self.variables)
        return change

    def _mirror(self) -> None:
        """The votes cannot tell the scores from their negatives. Most raters are taken as right."""
        self.slopes.mirror()
        for name in (SCORES, COHORTS, SETS, FEATURES, PROMPTS):
            self.terms.of(name, self.variables)[:] *= -1

    def _gradient(self) -> Floats:
        """Of the log of the normal posterior, at the present variables."""
        gradient, prior = np.zeros(self.terms.size), self.terms.prior
        add_column_sums(self._design, self._row_gradients(), gradient)
        add_column_sums(prior, -self._deviations() / self._prior_variances, gradient)
        return gradient

    def _row_gradients(self) -> Floats:
        """The derivative of the log of each row's factors, at its present lead."""
        return self.weight * (self.factors.shift - self.factors.precision * self.leads)

    def _deviations(self) -> Floats:
        """Of each variable from its prior mean. For a score, that is the item's own term."""
        return row_sums(self.terms.prior, self.variables) - self.terms.means
