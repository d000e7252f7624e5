"""The model's variables, their normal priors, and how each enters a vote's lead.

score = features . coefficients + the cohort's level + the item's own term
lead  = the rater's slope * (the difference in score + the prompt's own lead)
        + side * (the common bias + the rater's own) + controls . effects
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows
from ordcore.latent.merged_votes import MergedVotes
from ordcore.solvers.paired.design import Design

SCORES, COHORTS, FEATURES, PROMPTS = "scores", "cohorts", "features", "prompts"
SIDE, OWN_SIDES, CONTROLS, SETS = "side", "own sides", "controls", "sets"
# An anchor's prior variance.
FIXED = 1e-12


class ItemPrior(NamedTuple):
    """What is known of the items before the votes."""

    # A column for each feature, and the variance of the error in each entry.
    features: Floats
    feature_variances: Floats
    # A fixed score, or NaN.
    anchors: Floats
    # Numbers the sets of items between which the features say nothing. Each has its own level.
    sets: Ints

    @classmethod
    def of(cls, n_items: int, features: Any = None, anchors: Any = None) -> "ItemPrior":
        features = np.empty((n_items, 0)) if features is None else features
        anchors = np.full(n_items, np.nan) if anchors is None else anchors
        return cls(features, np.zeros(features.shape), anchors, np.zeros(n_items, np.int64))


@dataclass
class Terms:
    # The variables of each term that the model has.
    places: dict[str, slice]
    # A row for each vote. The first `n_judged` entries are multiplied by the rater's slope.
    design: Design
    n_judged: int
    # For each vote, how many of its items have no other vote on its prompt.
    n_unshared: Floats
    # A row for each variable: the combination of variables that has a normal prior, and its mean.
    prior: Design
    means: Floats
    # A control's variable is its effect times this.
    control_units: Floats

    @property
    def size(self) -> int:
        return len(self.means)

    def of(self, name: str, values: Floats) -> Floats:
        """One term's part of an array with an entry for each variable. It may be empty."""
        return values[self.places.get(name, slice(0))]


def build_terms(merged: MergedVotes, items: ItemPrior, side: Floats, has_prompts: bool) -> Terms:
    """`side` is 0 for the votes that have no bias to be fitted."""
    votes, places, size = merged.votes, {}, 0

    def new_term(name: str, count: int) -> int:
        nonlocal size
        places[name], size = slice(size, size + count), size + count
        return size - count

    new_term(SCORES, merged.n_items)
    entries: list[tuple[Any, Any]] = [(votes.first, 1.0), (votes.second, -1.0)]
    n_unshared, units = np.zeros(len(side)), []
    if has_prompts and (cells := _prompt_cells(merged)) is not None:
        cell, is_shared, is_alone = cells
        start, n_unshared = new_term(PROMPTS, cell.max() + 1), is_alone.sum(axis=0) * 1.0
        entries += [(start + cell[0], 1.0 * is_shared[0]), (start + cell[1], -1.0 * is_shared[1])]
    n_judged = len(entries)
    if side.any():
        entries.append((new_term(SIDE, 1), side))
        if len(merged.raters) > 1:
            entries.append((new_term(OWN_SIDES, len(merged.raters)) + merged.rater, side))
    if differences := list(votes.control_columns.values()):
        units = [np.sqrt(each @ each / len(each)) or 1.0 for each in differences]
        start = new_term(CONTROLS, len(units))
        entries += [(start + at, each / units[at]) for at, each in enumerate(differences)]

    is_free, parents = np.isnan(items.anchors), list[tuple[Any, Any]]()
    # Beside anchors, the other items need a level even if they are all one cohort.
    if len(merged.cohorts) > 1 or not is_free.all():
        parents.append((new_term(COHORTS, len(merged.cohorts)) + merged.cohort, 1.0))
    if items.sets.any():
        parents.append((new_term(SETS, items.sets.max() + 1) + items.sets, 1.0))
    if width := items.features.shape[1]:
        start = new_term(FEATURES, width)
        parents += [(start + at, column) for at, column in enumerate(items.features.T)]
    prior = Design.of(size, [(np.arange(size), 1.0), *[(0, 0.0)] * len(parents)])
    for at, (columns, values) in enumerate(parents, 1):
        prior.columns[at, places[SCORES]] = columns
        prior.values[at, places[SCORES]] = -(values * is_free)
    means = np.zeros(size)
    if not is_free.all():
        means[places[SCORES]] = np.nan_to_num(items.anchors)
        means[places[COHORTS]] = np.nanmean(items.anchors)
    design = Design.of(len(side), entries)
    return Terms(places, design, n_judged, n_unshared, prior, means, np.array(units))


def _prompt_cells(merged: MergedVotes) -> tuple[Ints, Any, Any] | None:
    """For each side of each vote, the variable for how well its item does on its prompt.

    Also whether other votes share that variable; and whether none does, so that it is only noise
    and needs no place. None if no two votes share one.
    """
    votes = merged.votes
    if votes.cluster is None:
        return None
    item, prompt = np.append(votes.first, votes.second), np.tile(votes.cluster, 2)
    firsts, cell = distinct_rows([prompt, item])
    # If most items belong to one prompt, as answers do, how they do there is their score.
    recurs = np.bincount(item[firsts], minlength=merged.n_items) > 1
    exists = (recurs | (recurs.mean() > 0.5))[item[firsts]] & (prompt[firsts] >= 0)
    is_shared = exists & (np.bincount(cell, np.tile(np.maximum(votes.weight, 1.0), 2)) > 1)
    if not is_shared.any():
        return None
    number, cell = (is_shared.cumsum() - 1).clip(min=0), cell.reshape(2, -1)
    return number[cell], is_shared[cell], (exists & ~is_shared)[cell]
