"""Read what the options name into a project.

Nothing here loads pandas, SciPy, scikit-learn or Numba unless the data need them, so that a mistake
is reported at once.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, counted, listing
from ordcore.features.encoders.source import find_encoder, require_extra
from ordcore.features.encoding import Encoding, RawFeatures
from ordcore.features.reading import choose_blocks, read_features, read_privileged
from ordcore.features.scaling import scaled_privileged
from ordcore.features.unusual import answer_columns, note_outliers
from ordcore.grading.project import Project
from ordcore.inputs.graded_items import read_graded_items
from ordcore.inputs.leaks import (
    are_answers_optional,
    blank_in_answers,
    without_earlier_output,
    without_filled_columns,
)
from ordcore.inputs.options import Options
from ordcore.inputs.pictures import pictures_in
from ordcore.inputs.roles import Roles, read_item_sheet
from ordcore.inputs.tables.columns import value_form
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet

MAX_SETS = 200


def read_project(options: Options, needs_grades: bool = True) -> Project:
    """Unless it `needs_grades`, a project may have too few of them. It then has no features."""
    if needs_grades and not (options.label or options.grades is not None or options.comparisons):
        raise InputError("Say where the grades are: in --label COL, or in --grades FILE.")
    reader = Reader.of(options)
    sheet = read_item_sheet(options, reader)
    roles = without_earlier_output(sheet, Roles.of(sheet, options), options.order)
    _check_encoders(roles, options)
    read = read_graded_items(sheet, roles, options, reader, needs_grades, may_add_items=True)
    by = _sets(sheet, roles.by) if roles.by else None
    read.roles = roles = without_filled_columns(read, options.features is not None)
    pictures = [picture for name in roles.images for picture in pictures_in(sheet, name)]
    with progress.stage("Preparing the features"):
        raw, encoders = RawFeatures([], [], len(read.items)), {}
        if len(read.grades.present) > 1:
            encoders = {option: find_encoder(name) for option, name in options.encoders.items()}
            blocks = choose_blocks(sheet, read.roles, encoders, options.features is not None)
            raw = read_features(sheet, blocks, encoders, options.features)
        encoding, X = Encoding.fit(raw)
    raw = replace(raw, blocks=encoding.blocks)
    note_outliers(sheet, raw)
    without_votes = np.setdiff1d(np.flatnonzero(read.grades.position < 0), read.compared)
    answers = answer_columns(sheet, encoding, raw)
    read.has_optional_answers = are_answers_optional(sheet, answers, read.grades.labelled)
    read.dropouts = blank_in_answers(sheet, answers, without_votes, read.has_optional_answers)
    if len(read.dropouts):
        sheet.notes.append(
            f"Items with no grade, no votes and no features: {len(read.dropouts):,}. Their grades "
            "are guesses and are flagged, and no estimate of the error is for them."
        )
    read.votes = read.votes and read.votes.changed(items=X)
    can_teach = roles.privileged and len(read.grades.present) > 1
    project = Project(
        **vars(read),
        X=X,
        encoding=encoding,
        privileged=_privileged(sheet, roles, read.grades.labelled) if can_teach else None,
        by=by,
        encoders=encoders,
        pictures=pictures,
        blanks=raw.blanks(),
    )
    if needs_grades and not X.shape[1]:
        _require_linked_votes(project)
    return project


def _sets(sheet: Sheet, name: str) -> tuple[list[str | None], Ints]:
    """Spellings of one value are one set, named by the most usual. So are the blanks."""
    counts = Counter(cells := sheet.columns[name])
    forms = {cell: value_form(cell) for cell in counts}
    spelling = {forms[cell]: cell for _, cell in sorted(zip(counts.values(), counts, strict=True))}
    if len(spelling) > MAX_SETS:
        raise InputError(
            f"{sheet.name} has {len(spelling):,} values of {name!r}, and --by takes at most "
            f"{MAX_SETS}. If it names the prompts, give it in --group."
        )
    used, member = np.unique([forms[cell] for cell in cells], return_inverse=True)
    return [spelling[form] if form else None for form in used.tolist()], member


def _check_encoders(roles: Roles, options: Options) -> None:
    if options.encoder and not roles.texts:
        raise InputError("--encoder reads texts, so say which columns have them: --text COL.")
    if options.image_encoder and not roles.images:
        raise InputError("--image-encoder needs pictures: --images COL, or a folder as the items.")
    if options.encoders:
        require_extra()


def _require_linked_votes(project: Project) -> None:
    """With no features, only votes on the graded items can tie the others to the scale."""
    if project.votes is None:
        problem = f"{project.sheet.name} has no column to use as a feature, and there are no votes."
        raise InputError(" ".join([problem, *project.sheet.notes]))
    unlinked = project.labelled[~project.is_compared[project.labelled]]
    if len(unlinked):
        names = listing((repr(project.ids[row]) for row in unlinked), 5)
        project.sheet.notes.append(
            f"Graded, but in no vote, so of little use: {names}. Check the ids."
        )
    if len(unlinked) == len(project.labelled):
        graded, voted = (
            listing((repr(project.ids[row]) for row in rows), 3)
            for rows in (project.labelled, np.flatnonzero(project.is_compared))
        )
        raise InputError(
            "No graded item has a vote, and there are no features, so nothing ties the votes to "
            f"the grades. Do the ids match? Graded are {graded}; the votes have {voted}."
        )


def _privileged(sheet: Sheet, roles: Roles, labelled: Ints) -> Floats:
    names, raw = roles.privileged, read_privileged(sheet, roles).fitted().table()
    absent = np.asarray(np.isnan(raw).all(axis=1))
    if absent[labelled].all():
        problem = f"{sheet.name}: no graded item has a usable value in {listing(map(repr, names))}."
        raise InputError(" ".join([problem, *sheet.notes]))
    partly = np.isnan(raw[labelled]).any(1) & ~absent[labelled]
    for count, what in (
        (absent[labelled].sum(), "no privileged values"),
        (partly.sum(), "blanks among their privileged values, filled with the mean"),
    ):
        if count:
            sheet.notes.append(f"{counted(count, 'graded item has', 'graded items have')} {what}.")
    return scaled_privileged(raw)
