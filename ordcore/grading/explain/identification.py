"""Refuse a model whose effects the data cannot show, and name the columns that are the cause."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.grading.explain.columns import Terms
from ordcore.grading.explain.sample import Sample
from ordcore.latent.regression.estimate import MAX_SD, Estimate

# Terms are collinear if some combination of them has less than this share of a term's squares.
FLAT = 1e-11
# A term has a part in a direction if it has this share of the largest part.
PART = 1e-4


def flat_directions(matrix: Floats) -> Floats:
    """They are the result's columns. The matrix holds sums of products, or information."""
    units = np.sqrt(matrix.diagonal().clip(min=FLAT * matrix.diagonal().max()))
    sizes, axes = np.linalg.eigh(matrix / np.outer(units, units))
    return np.asarray(axes[:, sizes < FLAT * 10] / units[:, None])


def products(values: Floats) -> Floats:
    """The sums of products of the terms, and last of a constant, which the cuts stand for."""
    sums = values.sum(axis=1, keepdims=True)
    return np.block([[values @ values.T, sums], [sums.T, np.array(values.shape[1], float)]])


def refuse_collinear(terms: Terms, values: Floats, where: str = "") -> None:
    if not (flat := flat_directions(products(values))).size:
        return
    is_involved = _has_part(flat)[:-1]
    if len(names := terms.columns_of(is_involved)) == 1:
        raise InputError(
            f"Column {names[0]!r} does not vary enough{where} to show the effect of "
            f"{_named(terms, is_involved)}. Merge its levels, or leave it out with --ignore."
        )
    raise InputError(
        f"Columns {listing(map(repr, names), 20)} are collinear{where}: one follows from the "
        "others, so their effects cannot be told apart. Leave one out with --ignore."
    )


def require_effects(sample: Sample, terms: Terms, estimate: Estimate) -> None:
    if estimate.is_separated:
        raise _separation(sample, terms, estimate)
    if (flat := flat_directions(estimate.fixed.information)).size:
        is_involved = _of_terms(estimate, _has_part(flat))
        raise InputError(
            f"The grades cannot show the effects of {_named(terms, is_involved)}, since too few "
            f"different values of {listing(map(repr, terms.columns_of(is_involved)), 20)} have a "
            "grade. Grade more items, or leave a column out with --ignore."
        )
    if (random := sample.random) and not (
        abs(estimate.quick.parameters[-1]) < MAX_SD
        and np.linalg.eigvalsh(estimate.full.information)[0] > 0
    ):
        raise InputError(
            f"The groups of {random!r}, with the columns, separate the grades, so the random "
            "effect has no finite estimate. If a group's grades are all alike, keep one row of it."
        )
    if not estimate.full.has_converged:
        raise InputError(
            "The fit did not converge. The grades may be too few for "
            f"{listing(repr(column.name) for column in terms.columns)}, so try fewer columns."
        )


def _separation(sample: Sample, terms: Terms, estimate: Estimate) -> InputError:
    """Once some columns separate the grades, all may drift. So the needless ones are left out."""
    marks = estimate.marks
    is_kept = _of_terms(estimate, _has_part(estimate.fixed.next_step[:, None]))
    is_kept = np.isin(terms.owner, terms.owner[is_kept])
    least = estimate
    if estimate.votes is None:
        for column in np.unique(terms.owner[is_kept])[::-1]:
            fewer = is_kept & (terms.owner != column)
            if fewer.any() and Estimate(marks.with_terms(fewer)).is_separated:
                is_kept = fewer
        least = Estimate(marks.with_terms(is_kept))
        is_kept[is_kept] = _of_terms(least, _has_part(least.fixed.next_step[:, None]))
    moving = sample.graded[least.marks.moving_marks(least.fixed)]
    names = listing(map(repr, columns := terms.columns_of(is_kept)), 20)
    plain = replace(marks, is_nominal=marks.is_nominal & ~is_kept)
    if marks.is_nominal[is_kept].any() and not replace(estimate, marks=plain).is_separated:
        return InputError(
            f"Separation: {names} cannot have an effect at each cut, since some values never occur "
            f"with some grade ({_levels(terms, columns, moving)}). Merge grades or levels, or do "
            "without --nominal."
        )
    subject = f"columns {names} together order" if columns[1:] else f"column {names} orders"
    return InputError(
        f"Separation: {subject} some of the grades with no exception, so there is no finite "
        f"estimate for {_levels(terms, columns, moving)}. Grade more items, merge rare levels, or "
        "leave a column out with --ignore."
    )


def _levels(terms: Terms, names: list[str], rows: Ints) -> str:
    """Name the levels that these rows have; or else the column, if they have all its levels."""
    found = []
    for column in (each for each in terms.columns if each.name in names):
        levels = column.levels and [column.levels[int(at)] for at in np.unique(column.values[rows])]
        is_part = levels and levels != column.levels
        found += [f"{column.name}[{level}]" for level in levels or ()] if is_part else [column.name]
    return listing(found, 10)


def _has_part(directions: Floats) -> NDArray[np.bool_]:
    return np.asarray((np.abs(directions) > PART * np.abs(directions).max(axis=0)).any(axis=1))


def _of_terms(estimate: Estimate, of_parameters: NDArray[np.bool_]) -> NDArray[np.bool_]:
    marks = estimate.marks
    return np.array([of_parameters[marks.places_of(at)].any() for at in range(len(marks.values))])


def _named(terms: Terms, is_chosen: NDArray[np.bool_]) -> str:
    return listing((terms.names[at] for at in np.flatnonzero(is_chosen)), 10)
