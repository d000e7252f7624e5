"""Read what a request names into a project.

Nothing here loads pandas, SciPy, scikit-learn or Numba unless the data need them, so that a mistake
is reported at once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.features.blocks import choose_features, encode_features
from ordcore.features.encoding import Encoding
from ordcore.features.reading import check_encoders
from ordcore.features.scaling import Scaling
from ordcore.features.words import describe_blank_texts
from ordcore.grading.project import Project
from ordcore.inputs.embeddings import ARRAY, embeddings_in, holds_embeddings, read_array
from ordcore.inputs.folders import is_folder
from ordcore.inputs.grades import GradeColumn, find_scale
from ordcore.inputs.items import USUAL_HEADERS, Roster, id_column
from ordcore.inputs.marks import headers_of_marks, read_labels, read_marks
from ordcore.inputs.options import Request
from ordcore.inputs.pictures import FOLDER_COLUMN, pictures_in, sheet_of_folder
from ordcore.inputs.tables.columns import resolve
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.reader import Reader, name_of
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.votes.all_files import read_vote_files
from ordcore.inputs.votes.layouts import headers_of_votes

# An id that recurs from group to group, as a model's name does, is also a category, if there
# are at most so many and each recurs so often.
MAX_RECURRING_IDS, MIN_RECURRENCES = 100, 5


class Roles(NamedTuple):
    """The items' columns, as the sheet spells them."""

    id: str | None
    group: str | None
    labels: list[str]
    privileged: list[str]
    texts: list[str]
    images: str | None
    numeric: list[str]
    categorical: list[str]
    # Those that may be features.
    others: list[str]


def read_project(request: Request, needs_grades: bool = True) -> Project:
    """Unless it `needs_grades`, a project may have too few of them. It then has no features."""
    if needs_grades and not (request.label or request.grades is not None or request.comparisons):
        raise InputError("Say where the grades are: in --label COL, or in --grades FILE.")
    reader = request.reader()
    sheet = read_items(request, reader)
    roles = _roles(sheet, request)
    check_encoders(request.encoders, bool(roles.texts), bool(roles.images))
    columns = [GradeColumn.whole(sheet, name) for name in roles.labels]
    is_open = _lists_only_anchors(sheet, roles, request, columns)[0]
    roster = Roster.of(sheet, roles.id, roles.group, True if is_open else None)
    if roles.id is None and (request.comparisons or request.grades is not None):
        raise InputError(
            f"The {'votes' if request.comparisons else 'grades'} name items, so say which column "
            f"of {sheet.name} has their ids: --id COL."
        )
    if request.grades is not None and roles.id is not None:
        is_of_folder = is_folder(request.items)
        columns.append(read_marks(request.grades, reader, roster, roles.id, is_of_folder))
        if (twin := sheet.get(columns[-1].name)) in roles.others:
            sheet.notes.append(
                f"Column {twin!r} is used as a feature. If it holds grades, name it in --label or "
                "--ignore."
            )
    roster.is_open, roster.advice = _lists_only_anchors(sheet, roles, request, columns)
    files = read_vote_files(request, reader, roster)
    reader.account_for_sheets()
    answers = [file.grades for file in files if file.grades]
    has_labels = any(not is_blank(cell) for each in columns for cell in set(each.cells))
    grades = find_scale(columns if has_labels else columns + answers, request.order, sheet.options)
    position, panel = read_labels(columns, answers, grades, roster.ids)
    present = [grades[at] for at in np.unique(position[position >= 0])]
    if needs_grades and len(present) < 2:
        raise _too_few_grades(columns, present)
    pictures = pictures_in(sheet, roles.images) if roles.images else []
    with progress.stage("Preparing the features"):
        encoding, X, blanks = _encode(sheet, roles, roster, request, len(present) > 1)
    names = sheet.name, sheet.form, roles.labels, roles.id
    project = Project(*names, roster, grades, position, encoding, X, blanks, sheet.notes)
    project.vote_files, project.panel, project.privileged_columns = files, panel, roles.privileged
    project.feature_blocks = encoding.blocks()
    project.texts, project.pictures = {name: sheet.columns[name] for name in roles.texts}, pictures
    if roles.privileged:
        project.privileged = _privileged(sheet, roles, project.labelled)
    if n_added := len(roster.ids) - len(sheet.lines):
        sheet.notes.append(f"All its rows have a grade, so {n_added:,} items come from the votes.")
        sheet.notes += roster.lookalikes()
    for column in (each for each in columns if each.sheet is not sheet):
        sheet.notes += [f"{column.sheet.name}: {note}" for note in column.sheet.notes]
    if needs_grades and not X.shape[1]:
        _require_linked_votes(project)
    _check_blanks(project, sheet)
    return project


def read_items(request: Request, reader: Reader) -> Sheet:
    if request.items is None:
        raise InputError("items must be a path or a pandas DataFrame, not None.")
    if is_folder(request.items):
        if request.label:
            raise InputError(
                "A folder of pictures has no column for --label. Give the grades in --grades FILE, "
                "with the columns item and grade."
            )
        return sheet_of_folder(Path(request.items), request.id or "id", request.images)
    wanted = request.label or [name for name in (request.id, request.group) if name]
    layouts = [wanted] if wanted else [[name] for name in USUAL_HEADERS]
    unlike = [*headers_of_votes(request.vote_columns), *headers_of_marks(request.id)]
    return reader.read(request.items, layouts, name_of(request.items, "items"), unlike)


def _roles(sheet: Sheet, request: Request) -> Roles:
    roles = {"--label": request.label, "--privileged": request.privileged, "--text": request.text}
    images = request.images or (FOLDER_COLUMN if is_folder(request.items) else None)
    roles["--images"] = [images] if images else []
    named = resolve(sheet, roles | {"--ignore": request.ignore})
    stated = resolve(sheet, {"--numeric": request.numeric, "--categorical": request.categorical})
    keys = {"--id": request.id, "--group": request.group}
    resolve(sheet, {"--label": request.label} | {key: [name] for key, name in keys.items() if name})
    id, group = id_column(sheet, request.id), request.group and sheet.find(request.group)
    taken = {name for names in named.values() for name in names}
    features = {name for names in stated.values() for name in names}
    if request.id is None and id in {group, *taken, *features} - {*named["--images"]}:
        id = None
    if id is None and images and len(set(sheet.columns[sheet.find(images)])) == len(sheet.lines):
        id = sheet.find(images)
    taken |= {id or "", "" if group in features else group or ""}
    return Roles(
        id,
        group,
        named["--label"],
        named["--privileged"],
        named["--text"],
        images and sheet.find(images),
        stated["--numeric"],
        stated["--categorical"],
        [name for name in sheet.columns if name not in taken],
    )


def _lists_only_anchors(
    sheet: Sheet, roles: Roles, request: Request, columns: list[GradeColumn]
) -> tuple[bool, str]:
    """Whether there is nothing but ids and grades, and nothing left to grade; or else advice."""
    if roles.texts or roles.images or request.features is not None or not request.comparisons:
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


def _encode(
    sheet: Sheet, roles: Roles, roster: Roster, request: Request, is_needed: bool
) -> tuple[Encoding, Floats, dict[str, int]]:
    """The encoding, the features, and the number of blanks in each column."""
    if is_needed:
        stated, categorical = roles.numeric + roles.categorical, list(roles.categorical)
        lists = [
            name for name in roles.others if name not in stated and holds_embeddings(sheet, name)
        ]
        names = [name for name in roles.others if name not in lists]
        most = min(MAX_RECURRING_IDS, len(sheet.lines) // MIN_RECURRENCES)
        is_free = roles.id not in (*roles.texts, roles.images) and not roster.is_open
        if roles.id and is_free and len(set(sheet.columns[roles.id])) <= most:
            ignored = map(sheet.find, request.ignore)
            names += [] if roles.id in ignored else [roles.id]
            categorical.append(roles.id)
        features = choose_features(sheet, names, roles.numeric, categorical)
        vectors = {name: embeddings_in(sheet, name) for name in lists}
        if request.features is not None:
            vectors[ARRAY] = read_array(request.features, sheet)
        encoding, encoded = Encoding.fit(
            sheet, features, roles.texts, roles.numeric, vectors, roles.images, request.encoders
        )
    else:
        encoding, encoded = Encoding.fit(sheet, [], [])
    X = encoded.X if encoded.X.shape[1] else np.empty((len(roster.ids), 0))
    return encoding, X, encoded.blanks


def _require_linked_votes(project: Project) -> None:
    """With no features, only votes on the graded items can tie the others to the scale."""
    if project.joined_votes is None:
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
    names = roles.privileged
    raw = encode_features(sheet, choose_features(sheet, names, roles.numeric, roles.categorical)).X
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
    scaled = Scaling.fit(raw[~absent]).apply(raw)
    scaled[absent] = np.nan
    return scaled


def _check_blanks(project: Project, sheet: Sheet) -> None:
    """Refuse or note a column that only the graded items fill in, as it flatters the estimate."""
    graded, texts = project.position >= 0, [text.column for text in project.encoding.texts]
    ticks = [each.column for each in project.encoding.features if len(each.levels or ()) == 1]
    for name in [*project.blanks, *ticks, *texts]:
        blank = np.array([is_blank(cell) for cell in sheet.columns[name]])
        if name in texts:
            sheet.notes += describe_blank_texts(sheet, name)
        if (~graded).sum() < 5 or not graded.any():
            continue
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
