"""All of a user's files of votes, read and joined."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows
from ordcore.core.errors import InputError, listing, unknown_name
from ordcore.data.votes import Comparisons
from ordcore.inputs.folders import is_folder, is_table, visible_files
from ordcore.inputs.items import Roster
from ordcore.inputs.options import Request
from ordcore.inputs.tables.reader import Reader, Source, name_of
from ordcore.inputs.tables.sheet import distinct_cells, folded
from ordcore.inputs.votes.layouts import check_stated_layout, headers_of_votes
from ordcore.inputs.votes.one_file import VoteFile, read_votes
from ordcore.inputs.votes.repeats import count_once


def read_vote_files(request: Request, reader: Reader, roster: Roster) -> list[VoteFile]:
    sources, left_out = _with_folders_opened(request.comparisons)
    stated = request.vote_columns
    if not sources:
        needing = {"--sided": request.sided, "--drop-rater": request.drop_rater}
        needing["--vote-columns"] = bool(stated.columns or stated.answers or stated.shown)
        for option in (option for option, is_given in needing.items() if is_given):
            raise InputError(f"{option} is about the votes, so it needs --comparisons.")
        return []
    sheets = []
    for at, (source, name) in enumerate(zip(sources, _names(sources), strict=True)):
        sheets.append(reader.read(source, headers_of_votes(stated), name))
        if any(_is_same(source, earlier) for earlier in sources[:at]):
            raise InputError(f"{name} is given twice, so its votes would count twice.")
    check_stated_layout(sheets, stated)
    with progress.steps("Checking the votes", sheets) as each_sheet:
        files = [read_votes(sheet, roster, stated) for sheet in each_sheet]
    if left_out:
        files[0].notes.append(f"Also in the folder, but not tables: {listing(left_out, 5)}.")
    if request.sided and not any(file.has_sides for file in files):
        raise InputError(
            f"{files[0].name} lists the winner first, so it does not say which item was shown "
            "first. --sided needs columns such as item_a,item_b,choice."
        )
    for file in files if request.sided is not None else []:
        file.is_sided = bool(request.sided) and file.has_sides
    return count_once(
        sheets, _without_raters(files, request.drop_rater) if request.drop_rater else files
    )


def _with_folders_opened(sources: Sequence[Source]) -> tuple[list[Source], list[str]]:
    """A folder stands for the tables in it or below. Also the names of its other files."""
    opened: list[Source] = []
    left_out = []
    for source in sources:
        if not is_folder(source):
            opened.append(source)
            continue
        files = visible_files(Path(source))
        if not (tables := list(filter(is_table, files))):
            raise InputError(f"{source} is a folder, and has no file of votes in it.")
        opened += tables
        left_out += [file.name for file in files if not is_table(file)]
    return opened, left_out


def _names(sources: Sequence[Source]) -> list[str]:
    """What messages call each. Files of one name, from different folders, go by their paths."""
    roles = ["votes"] if len(sources) == 1 else [f"votes {at + 1}" for at in range(len(sources))]
    names = list(map(name_of, sources, roles))
    counts = Counter(names)
    return [
        str(source) if counts[name] > 1 else name
        for source, name in zip(sources, names, strict=True)
    ]


def _is_same(one: Source, other: Source) -> bool:
    if isinstance(one, str | os.PathLike) and isinstance(other, str | os.PathLike):
        return os.path.samefile(one, other)
    return one is other


def _without_raters(files: list[VoteFile], names: Sequence[str]) -> list[VoteFile]:
    raters = rater_spellings(files)
    for grades in (file.grades for file in files if file.grades and file.rater is not None):
        raters |= {folded(name): name for name in grades.graders or []}
    for name in (name for name in names if folded(name) not in raters):
        raise unknown_name("rater in --drop-rater:", name, raters.values())
    dropped = set(map(folded, names))
    return [file.without(lambda _, name: folded(name) in dropped, "--drop-rater") for file in files]


def rater_spellings(files: Sequence[VoteFile]) -> dict[str, str]:
    """For each rater's folded name, how it is most often written."""
    counts = sum((Counter(file.rater) for file in files), Counter[str]())
    return {folded(name): name for name in sorted(counts, key=lambda name: (counts[name], name))}


class Votes(NamedTuple):
    first: Ints
    second: Ints
    outcome: Ints
    weight: Floats
    # An index into `raters`.
    rater: Ints
    strength: Floats | None
    # -1 for a vote on a pair alone.
    ranking: Ints
    has_sides: NDArray[np.bool_]
    is_sided: NDArray[np.bool_]
    # Folded, so that Ann and ANN are one, and sorted. "" stands for none.
    raters: NDArray[np.object_]

    @classmethod
    def join(cls, files: Sequence[VoteFile]) -> Self | None:
        if not sum(len(file.first) for file in files):
            return None
        parts, n_rankings = [], 0
        raters, rater_by_file = _number_raters(files)
        for file, rater in zip(files, rater_by_file, strict=True):
            size = len(file.first)
            ranking = np.full(size, -1) if file.ranking is None else file.ranking + n_rankings
            n_rankings = max(n_rankings, ranking.max(initial=-1) + 1)
            strength = np.abs(file.outcome) if file.strength is None else file.strength
            sides = np.full(size, file.has_sides), np.full(size, file.is_sided)
            pairs = file.first, file.second, file.outcome, file.count
            parts.append((*pairs, rater, strength, ranking, *sides))
        joined = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        votes = cls._make([*joined, raters])
        has_strengths = any(file.strength is not None for file in files)
        return votes if has_strengths else votes._replace(strength=None)

    def as_comparisons(self, X: Floats, ids: Sequence[str]) -> Comparisons:
        rater = self.raters[self.rater] if self.raters.any() else None
        votes = Comparisons(X, self.first, self.second, None, self.weight, rater, ids)
        # Set afterwards, since the checks for a caller's mistakes do not suit a file's own words.
        votes.outcome, votes.strength = self.outcome, self.strength
        votes.sided, votes.has_side = bool(self.is_sided.any()), self.is_sided
        if self.ranking.max() >= 0:
            # One rater's votes on a pair alone are held out together, as a ranking is.
            duels = [*np.sort([self.first, self.second], axis=0), self.rater]
            alone = self.ranking.max() + 1 + distinct_rows(duels).codes
            votes.ranking = np.where(self.ranking >= 0, self.ranking, alone)
        return votes


def _number_raters(files: Sequence[VoteFile]) -> tuple[NDArray[np.object_], list[Ints]]:
    """The raters' folded names in order, and for each file the place there of each vote's."""
    found = []
    for file in files:
        firsts, codes = distinct_cells(file.rater or [])
        if file.rater:
            found.append(([folded(file.rater[at]) for at in firsts.tolist()], codes))
        else:
            found.append(([""] * bool(len(file.first)), np.zeros(len(file.first), np.int64)))
    raters = np.array(sorted({name for names, _ in found for name in names}), object)
    return raters, [raters.searchsorted(np.array(names, object))[codes] for names, codes in found]
