"""Read what the options name into a project.

Nothing here loads pandas, SciPy, scikit-learn or Numba unless the data need them, so that a mistake
is reported at once.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.features.blocks import Category
from ordcore.features.encoders.source import SavedEncoder, find_encoder, require_extra
from ordcore.features.encoding import Encoding, RawFeatures
from ordcore.features.reading import choose_blocks, read_features, read_privileged
from ordcore.features.scaling import scaled_privileged
from ordcore.features.unusual import note_outliers
from ordcore.features.words import Words
from ordcore.grading.project import Project
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import ItemFinder, read_items
from ordcore.inputs.marks import grade_columns, read_grades
from ordcore.inputs.options import Options
from ordcore.inputs.pictures import pictures_in
from ordcore.inputs.roles import Roles, read_item_sheet
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.votes.all_files import read_votes


def read_project(options: Options, needs_grades: bool = True) -> Project:
    """Unless it `needs_grades`, a project may have too few of them. It then has no features."""
    if needs_grades and not (options.label or options.grades is not None or options.comparisons):
        raise InputError("Say where the grades are: in --label COL, or in --grades FILE.")
    reader = Reader(options.sheet, options.encoding)
    sheet = read_item_sheet(options, reader)
    roles = Roles.of(sheet, options)
    _check_options(sheet, roles, options)
    columns = [GradeColumn.whole(sheet, name) for name in roles.labels]
    is_open = _lists_only_anchors(sheet, roles, options, columns)[0]
    items = read_items(sheet, roles.id, roles.group, True if is_open else None)
    columns = grade_columns(sheet, roles.labels, items, options, reader)
    if options.grades is not None and (twin := sheet.get(columns[-1].name)) in roles.others:
        sheet.notes.append(
            f"Column {twin!r} is used as a feature. If it holds grades, name it in --label or "
            "--ignore."
        )
    finder = ItemFinder(items, *_lists_only_anchors(sheet, roles, options, columns))
    votes, files = read_votes(options, reader, finder)
    reader.account_for_sheets()
    grades, marks = read_grades(columns, files, options.order, sheet, items)
    if needs_grades and len(grades.present) < 2:
        raise _too_few_grades(columns, grades.present)
    pictures = [picture for name in roles.images for picture in pictures_in(sheet, name)]
    if items.is_by_group and not finder.is_open:
        roles = roles.with_recurring_id(sheet)
    with progress.stage("Preparing the features"):
        raw, encoders = RawFeatures([], [], len(items)), {}
        if len(grades.present) > 1:
            encoders = {option: find_encoder(name) for option, name in options.encoders.items()}
            blocks = choose_blocks(sheet, roles, encoders, options.features is not None)
            raw = read_features(sheet, blocks, encoders, options.features)
        # Items that come from the votes have no row in the sheet, but then there are no features.
        encoding, X = Encoding.fit(replace(raw, n_rows=len(items)))
    raw = replace(raw, blocks=encoding.blocks)
    note_outliers(sheet, raw)
    project = Project(
        items,
        grades,
        marks,
        X,
        encoding,
        votes and votes.changed(items=X),
        _privileged(sheet, roles, grades.labelled) if roles.privileged else None,
        {key: SavedEncoder(e.name, e.revision, e.fingerprint) for key, e in encoders.items()},
        {name: sheet.columns[name] for name in roles.texts},
        pictures,
        name=sheet.name,
        form=sheet.form,
        lines=sheet.lines,
        label_columns=roles.labels,
        privileged_columns=roles.privileged,
        blanks=raw.blanks(),
        notes=sheet.notes,
        vote_files=files,
    )
    if n_added := len(items) - len(sheet.lines):
        sheet.notes.append(f"All its rows have a grade, so {n_added:,} items come from the votes.")
        sheet.notes += finder.lookalikes()
    if needs_grades and not X.shape[1]:
        _require_linked_votes(project)
    _check_blanks(project, sheet)
    return project


def _check_options(sheet: Sheet, roles: Roles, options: Options) -> None:
    if options.encoder and not roles.texts:
        raise InputError("--encoder reads texts, so say which columns have them: --text COL.")
    if options.image_encoder and not roles.images:
        raise InputError("--image-encoder needs pictures: --images COL, or a folder as the items.")
    if options.encoders:
        require_extra()
    if roles.id is None and (options.comparisons or options.grades is not None):
        raise InputError(
            f"The {'votes' if options.comparisons else 'grades'} name items, so say which column "
            f"of {sheet.name} has their ids: --id COL."
        )


def _lists_only_anchors(
    sheet: Sheet, roles: Roles, options: Options, columns: list[GradeColumn]
) -> tuple[bool, str]:
    """Whether there is nothing but ids and grades, and nothing left to grade; or else advice."""
    if roles.texts or roles.images or options.features is not None or not options.comparisons:
        return False, ""
    graded = {
        item
        for column in columns
        for item, cell in zip(column.items, column.cells, strict=True)
        if not is_blank(cell)
    }
    ungraded = [line for item, line in enumerate(sheet.lines) if item not in graded]
    filled = [name for name in roles.others if not all(map(is_blank, sheet.columns[name]))]
    steps = [f"name {listing(map(repr, filled))} in --ignore"] if filled else []
    steps += [f"remove the ungraded row {listing(ungraded)}"] if ungraded else []
    if 2 * len(ungraded) > len(sheet.lines):
        return False, ""
    advice = (
        f" If {sheet.name} lists only anchors, {' and '.join(steps)}; the votes can then add items."
    )
    return not steps, advice


def _too_few_grades(columns: Sequence[GradeColumn], present: list[str]) -> InputError:
    if not columns and not present:
        return InputError(
            "There are no grades. Say where they are, in --label COL or --grades FILE. To order "
            "the items by their votes alone, use `ordcore rank`."
        )
    found = f"only one grade, {present[0]!r}" if present else "no grades"
    where = [f"{each.sheet.name}: column {each.name!r}" for each in columns] or ["The answers"]
    return InputError(
        f"{listing(where)} {'has' if len(columns) == 1 else 'have'} {found}. Examples of at least "
        "two different grades are needed."
    )


def _require_linked_votes(project: Project) -> None:
    """With no features, only votes on the graded items can tie the others to the scale."""
    if project.votes is None:
        problem = f"{project.name} has no column to use as a feature, and there are no votes."
        raise InputError(" ".join([problem, *project.notes]))
    unlinked = project.labelled[~project.is_compared[project.labelled]]
    if len(unlinked):
        names = listing((repr(project.ids[row]) for row in unlinked), 5)
        project.notes.append(f"Graded, but in no vote, so of little use: {names}. Check the ids.")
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
    names, raw = roles.privileged, read_privileged(sheet, roles)
    absent = np.asarray(np.isnan(raw).all(axis=1))
    if absent[labelled].all():
        problem = f"{sheet.name}: no graded item has a usable value in {listing(map(repr, names))}."
        raise InputError(" ".join([problem, *sheet.notes]))
    partly = np.isnan(raw[labelled]).any(1) & ~absent[labelled]
    for count, what in (
        (absent[labelled].sum(), "no privileged values, and keep an ordinary slack"),
        (partly.sum(), "blanks among their privileged values, filled with the mean"),
    ):
        if count:
            sheet.notes.append(f"{count} graded items have {what}.")
    return scaled_privileged(raw)


def _check_blanks(project: Project, sheet: Sheet) -> None:
    """Refuse or note a column that only the graded items fill in, as it flatters the estimate."""
    graded, blocks = project.position >= 0, project.encoding.blocks
    if (~graded).sum() < 5 or not graded.any():
        return
    ticks = [each.column for each in blocks if isinstance(each, Category) and each.is_tick]
    texts = [each.column for each in blocks if isinstance(each, Words)]
    for name in [*project.blanks, *ticks, *texts]:
        blank = np.array([is_blank(cell) for cell in sheet.columns[name]])
        among_graded, among_others = blank[graded].mean(), blank[~graded].mean()
        problem = (
            f"{name!r} is blank for {among_others:.0%} of the ungraded items, but for "
            f"{among_graded:.0%} of the graded ones"
        )
        if among_others >= 0.95 and among_graded <= 0.5:
            raise InputError(
                f"{project.name}: column {problem}, so it cannot help to grade them. "
                "Name it in --privileged or --ignore; or in --label, if it is another grader's."
            )
        if among_others - among_graded > 0.4:
            sheet.notes.append(f"Column {problem}, so the estimated error may be too low.")
