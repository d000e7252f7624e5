"""All of a user's files of votes, read and joined."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.comparisons import Comparisons
from ordcore.core.errors import InputError, unknown_name
from ordcore.grading.request import Request
from ordcore.inputs.ids import Roster
from ordcore.inputs.reader import Reader, Source, name_of
from ordcore.inputs.sheet import folded
from ordcore.inputs.vote_layouts import check_stated_layout, headers_of_votes
from ordcore.inputs.votes import VoteFile, read_votes


def read_vote_files(request: Request, reader: Reader, roster: Roster) -> list[VoteFile]:
    sources, stated = request.comparisons, request.vote_columns
    if not sources:
        needing = {"--sided": request.sided, "--drop-rater": request.drop_rater}
        needing["--vote-columns"] = bool(stated.columns or stated.answers or stated.shown)
        for option in (option for option, is_given in needing.items() if is_given):
            raise InputError(f"{option} is about the votes, so it needs --comparisons.")
        return []
    sheets = []
    for at, source in enumerate(sources):
        name = name_of(source, "votes" if len(sources) == 1 else f"votes {at + 1}")
        sheets.append(reader.read(source, headers_of_votes(stated), name))
        if any(_is_same(source, earlier) for earlier in sources[:at]):
            raise InputError(f"{name} is given twice, so its votes would count twice.")
    check_stated_layout(sheets, stated)
    files = [read_votes(sheet, roster, stated) for sheet in sheets]
    if request.sided and not any(file.has_sides for file in files):
        raise InputError(
            f"{files[0].name} lists the winner first, so it does not say which item was shown "
            "first. --sided needs columns such as item_a,item_b,choice."
        )
    for file in files if request.sided is not None else []:
        file.is_sided = bool(request.sided) and file.has_sides
    raters = rater_spellings(files)
    for name in (name for name in request.drop_rater if folded(name) not in raters):
        raise unknown_name("rater in --drop-rater:", name, raters.values())
    return [_without_raters(file, request.drop_rater) for file in files]


def _is_same(one: Source, other: Source) -> bool:
    if isinstance(one, str | os.PathLike) and isinstance(other, str | os.PathLike):
        return os.path.samefile(one, other)
    return one is other


def _without_raters(file: VoteFile, names: Sequence[str]) -> VoteFile:
    if not names or not file.rater:
        return file
    dropped = set(map(folded, names))
    kept = np.array([folded(rater) not in dropped for rater in file.rater])
    arrays = {name: each[kept] for name, each in vars(file).items() if isinstance(each, np.ndarray)}
    skipped = file.skipped | {"--drop-rater": len(np.unique(file.lines[~kept]))}
    return replace(file, rater=list(compress(file.rater, kept)), skipped=skipped, **arrays)


def rater_spellings(files: Sequence[VoteFile]) -> dict[str, str]:
    """For each rater's folded name, how it is most often written."""
    counts = Counter(rater for file in files for rater in file.rater or [])
    return {folded(name): name for name in sorted(counts, key=lambda name: (counts[name], name))}


class Votes(NamedTuple):
    first: Ints
    second: Ints
    outcome: Ints
    weight: Floats
    # Folded, so that Ann and ANN are one. "" where there is none.
    rater: NDArray[np.object_]
    strength: Floats | None
    # -1 for a vote on a pair alone.
    ranking: Ints
    has_sides: NDArray[np.bool_]
    is_sided: NDArray[np.bool_]

    @classmethod
    def join(cls, files: Sequence[VoteFile]) -> Self | None:
        if not sum(len(file.first) for file in files):
            return None
        parts, n_rankings = [], 0
        for file in files:
            size, forms = len(file.first), {name: folded(name) for name in set(file.rater or [])}
            ranking = np.full(size, -1) if file.ranking is None else file.ranking + n_rankings
            n_rankings = max(n_rankings, ranking.max(initial=-1) + 1)
            parts.append(
                cls(
                    file.first,
                    file.second,
                    file.outcome,
                    file.count,
                    np.array([forms[name] for name in file.rater or []] or [""] * size, object),
                    np.abs(file.outcome) if file.strength is None else file.strength,
                    ranking,
                    np.full(size, file.has_sides),
                    np.full(size, file.is_sided),
                )
            )
        votes = cls(*map(np.concatenate, zip(*parts, strict=True)))
        has_strengths = any(file.strength is not None for file in files)
        return votes if has_strengths else votes._replace(strength=None)

    def as_comparisons(self, X: Floats, ids: Sequence[str]) -> Comparisons:
        rater = self.rater if self.rater.any() else None
        votes = Comparisons(X, self.first, self.second, None, self.weight, rater, ids)
        # Set afterwards, since the checks for a caller's mistakes do not suit a file's own words.
        votes.outcome, votes.strength = self.outcome, self.strength
        votes.sided, votes.has_side = bool(self.is_sided.any()), self.is_sided
        if self.ranking.max() >= 0:
            # One rater's votes on a pair alone are held out together, as a ranking is.
            rater_number = np.unique(self.rater, return_inverse=True)[1]
            duels = np.vstack([np.sort([self.first, self.second], axis=0), rater_number])
            alone = self.ranking.max() + 1 + np.unique(duels, axis=1, return_inverse=True)[1]
            votes.ranking = np.where(self.ranking >= 0, self.ranking, alone)
        return votes
