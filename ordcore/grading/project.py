"""A user's items, labels and votes, read and encoded."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.comparisons import Comparisons
from ordcore.core.errors import InputError, listing
from ordcore.grading.encoding import Encoding
from ordcore.inputs.columns import Options, resolve
from ordcore.inputs.features import choose_features, encode_features
from ordcore.inputs.ids import id_column, read_ids
from ordcore.inputs.labels import read_grades
from ordcore.inputs.numbers import is_blank
from ordcore.inputs.scaling import Scaling
from ordcore.inputs.sheet import Sheet, read_sheet
from ordcore.inputs.votes import VoteFile, read_votes

OPTIONS = Options(ignore="--id or --ignore")


@dataclass
class Request:
    items: Path
    label: str
    id: str | None = None
    order: list[str] | None = None
    comparisons: list[Path] = field(default_factory=list)
    privileged: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    sided: bool = False

    @property
    def files(self) -> list[Path]:
        return [self.items, *self.comparisons]


@dataclass
class Project:
    name: str
    form: str
    label_column: str
    id_column: str | None
    ids: list[str]
    grades: list[str]
    # -1 for an unlabelled item.
    position: Ints
    encoding: Encoding
    X: Floats
    blanks: dict[str, int]
    notes: list[str]
    privileged: Floats | None = None
    privileged_columns: list[str] = field(default_factory=list)
    vote_files: list[VoteFile] = field(default_factory=list)
    sided: bool = False

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.position >= 0)

    @property
    def is_compared(self) -> NDArray[np.bool_]:
        named = [side for file in self.vote_files for side in (file.first, file.second)]
        return np.isin(np.arange(len(self.ids)), np.concatenate([[], *named]))

    @cached_property
    def feature_pattern(self) -> Ints:
        """A number for each item, which items with equal features share."""
        return np.unique(self.X, axis=0, return_inverse=True)[1]

    def in_fixed_order(self, rows: Ints) -> Ints:
        """Sorted by grade and features, so that the order of the file's rows does not matter."""
        return rows[np.lexsort([*self.X[rows].T, self.position[rows]])]

    def votes(self) -> Comparisons | None:
        files = self.vote_files
        if not sum(len(file.first) for file in files):
            return None
        parts = [
            np.concatenate([getattr(file, name) for file in files])
            for name in ("first", "second", "outcome", "count")
        ]
        raters = None
        if any(file.rater for file in files):
            raters = [rater for file in files for rater in file.rater or [""] * len(file.first)]
        first, second, outcome, count = parts
        return Comparisons(
            self.X, first, second, outcome, count, raters, self.ids, sided=self.sided
        )


def read_project(request: Request) -> Project:
    project = _read_items(request)
    if request.comparisons and project.id_column is None:
        raise InputError(
            f"The votes name items, so say which column of {project.name} has their ids: --id COL."
        )
    if request.sided and not request.comparisons:
        raise InputError("--sided says how the votes were shown, so it needs --comparisons.")
    project.sided = request.sided
    for at, path in enumerate(request.comparisons):
        project.vote_files.append(read_votes(path, project.ids, project.grades))
        if request.sided and not project.vote_files[-1].has_sides:
            raise InputError(
                f"{path.name} lists the winner first, so it does not say which item was shown "
                "first. --sided needs the columns item_a,item_b,choice."
            )
        if any(path.samefile(earlier) for earlier in request.comparisons[:at]):
            raise InputError(f"{path} is given twice, so its votes would count twice.")
        for item, position, where in project.vote_files[-1].labels:
            if project.position[item] not in (-1, position):
                raise InputError(
                    f"{where}: item {project.ids[item]!r} is graded {project.grades[position]!r} "
                    f"here, but {project.grades[project.position[item]]!r} elsewhere."
                )
            project.position[item] = position
    present = [project.grades[at] for at in np.unique(project.position[project.labelled])]
    if len(present) < 2:
        found = f"only one grade, {present[0]!r}" if present else "no grades"
        raise InputError(
            f"{project.name}: column {project.label_column!r} has {found}. "
            "Examples of at least two different grades are needed."
        )
    return project


def _read_items(request: Request) -> Project:
    sheet = read_sheet(request.items, [[request.label]])
    label, id = sheet.find(request.label), id_column(sheet, request.id)
    roles = {"--label": [label], "--privileged": request.privileged, "--text": request.text}
    roles["--ignore"] = request.ignore
    named = resolve(sheet, roles | ({"--id": [request.id]} if request.id else {}))
    stated = resolve(sheet, {"--numeric": request.numeric, "--categorical": request.categorical})
    kinds = stated["--numeric"], stated["--categorical"]
    taken = {name for names in named.values() for name in names}
    if request.id is None and id in {*taken, *kinds[0], *kinds[1]}:
        id = None
    ids = read_ids(sheet, id)
    grades, position = read_grades(sheet, label, request.order, OPTIONS)
    features = choose_features(
        sheet, [n for n in sheet.columns if n not in {id, *taken}], OPTIONS, *kinds
    )
    if not features and not named["--text"]:
        raise InputError(
            " ".join([f"{sheet.name} has no column to use as a feature.", *sheet.notes])
        )
    encoding, encoded = Encoding.fit(sheet, features, named["--text"], kinds[0])
    project = Project(
        sheet.name,
        sheet.form,
        label,
        id,
        ids,
        grades,
        position,
        encoding,
        encoded.X,
        encoded.blanks,
        sheet.notes,
        privileged_columns=named["--privileged"],
    )
    if named["--privileged"]:
        project.privileged = _privileged(sheet, named["--privileged"], kinds, project.labelled)
    _check_blanks(project, sheet)
    return project


def _privileged(
    sheet: Sheet, names: list[str], kinds: tuple[list[str], list[str]], labelled: Ints
) -> Floats:
    raw = encode_features(sheet, choose_features(sheet, names, OPTIONS, *kinds)).X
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
        if name in texts and blank.any():
            sheet.notes.append(f"Column {name!r} has no text in {blank.sum():,} rows.")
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
                "Name it in --privileged or --ignore."
            )
        if among_others - among_graded > 0.4:
            sheet.notes.append(f"Column {problem}, so the estimated error may be too low.")
