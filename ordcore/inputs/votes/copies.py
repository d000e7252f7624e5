"""Files that repeat other files' votes, such as a second download, or an export of all so far."""

from dataclasses import replace
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows, distinct_values
from ordcore.data.votes import Comparisons
from ordcore.inputs.votes.one_file import VoteReading

# Two people could give fewer answers than this alike, so without names those are no copy.
# In another order, as on shuffled sheets of the same easy questions, it takes more.
MIN_VOTES, MIN_UNORDERED = 20, 100
# Sorted files of a few items have long runs of equal rows, which show nothing.
MIN_DISTINCT = 3
# Files overlap if they have the same answer to this share of the questions that both ask once.
MIN_AGREEMENT = 0.98
# A file whose votes are all in another is a copy if independent votes would be so this seldom.
MAX_CHANCE = 1e-4


def without_copies(files: list[VoteReading]) -> list[VoteReading]:
    """A vote is a copy only if all its cells are the same, and the files show it is no chance."""
    if len(files) < 2 or not sum(len(file.votes.first) for file in files):
        return files
    questions, answers = _numbered([file.votes for file in files])
    is_kept, files = [np.ones(len(each), bool) for each in answers], list(files)
    once = list(map(_asked_once, questions, answers))
    for large, small in _overlapping(answers):
        votes, is_among = files[small].votes, _are_among(answers[small], answers[large])
        has_names = votes.rater is not None and all(votes.rater[:MIN_VOTES])
        _, here, there = np.intersect1d(once[small][0], once[large][0], True, True)
        agree = once[small][1][here] == once[large][1][there]
        least = MIN_VOTES if has_names else MIN_UNORDERED
        is_within = len(is_among) >= least and is_among.all()
        if (len(agree) >= least and agree.mean() >= MIN_AGREEMENT) or (
            is_within and _chance_of_being_within(answers[small], answers[large]) < MAX_CHANCE
        ):
            is_copy = is_among
        else:
            is_copy = _shared_run(answers[small], answers[large], has_names or _has_figures(votes))
            if is_within and not is_copy.any() and len(answers[large]) < 3 * len(is_among):
                files[small].notes.append(
                    f"{files[large].name} has votes just like all of these, which may be chance, "
                    "so both count. If it is a later export of the same votes, give only that."
                )
        if (is_copy := is_copy & is_kept[small]).any():
            is_kept[small] &= ~is_copy
            count = len(np.unique(files[small].votes.columns["line"][is_copy]))
            skipped = {f"a copy of a row of {files[large].name}": count}
            files[small] = replace(files[small], skipped=files[small].skipped | skipped)
    return [
        replace(file, votes=file.votes.where(kept))
        for file, kept in zip(files, is_kept, strict=True)
    ]


def _numbered(tables: list[Comparisons]) -> tuple[list[Ints], list[Ints]]:
    """For each table, a number for each vote's question, and one for the whole vote."""
    votes = Comparisons.joined(tables)
    # A column that is the same all through each file, such as the date of export, is the file's.
    shared = [
        name
        for name in set.intersection(*(set(table.extra) for table in tables))
        if any((table.extra[name] != table.extra[name][:1]).any() for table in tables)
    ]
    asked: list[Any] = [votes.rater, votes.cluster, *(votes.extra[name] for name in shared)]
    answered = [votes.first, votes.outcome, votes.strength, _doubts(votes), votes.weight]

    def codes(columns: list[Any]) -> list[Ints]:
        return [
            distinct_values(each.tolist()).codes
            if each.dtype == object
            else np.unique(each, return_inverse=True)[1]
            for each in columns
            if each is not None
        ]

    pair = np.sort([votes.first, votes.second], axis=0)
    question = distinct_rows([*pair, *codes([*asked, *votes.control_columns.values()])]).codes
    answer = distinct_rows([question, *codes(answered)]).codes
    ends = np.cumsum([len(table.first) for table in tables])[:-1]
    return np.split(question, ends), np.split(answer, ends)


def _doubts(votes: Comparisons) -> Floats | None:
    """The loser's chance, to as many places as a spreadsheet keeps. A plain vote has 0."""
    if votes.probability is None:
        return None
    return np.nan_to_num(np.minimum(votes.probability, 1 - votes.probability) % 0.5).round(9)


def _has_figures(votes: Comparisons) -> bool:
    """Whether it has such varied counts or probabilities that no other file is equal by chance."""
    columns = (votes.counts().round(9), _doubts(votes))
    return any(each is not None and len(np.unique(each)) > MIN_DISTINCT for each in columns)


def _overlapping(answers: list[Ints]) -> list[tuple[int, int]]:
    """The pairs of files that share enough votes, the larger first. That one keeps the votes."""
    from scipy.sparse import coo_array  # Slow to import, and one file needs none.

    sizes, codes = np.array(list(map(len, answers))), np.concatenate(answers)
    counts = coo_array((np.ones(len(codes)), (np.repeat(range(len(sizes)), sizes), codes))).tocsr()
    shared = (counts.sign() @ counts.T).tocoo()
    place = np.argsort(np.argsort(-sizes, kind="stable"))
    large, small = shared.coords
    kept = (place[large] < place[small]) & (shared.data >= np.minimum(sizes[small], MIN_VOTES))
    return sorted(
        zip(large[kept].tolist(), small[kept].tolist(), strict=True),
        key=lambda pair: (place[pair[0]], place[pair[1]]),
    )


def _chance_of_being_within(small: Ints, large: Ints) -> float:
    """That no vote is more often in the smaller file, were all dealt between the two at random."""
    from scipy.special import bdtr  # Slow to import.

    both = np.unique(np.append(small, large), return_counts=True)[1]
    return float(bdtr(both // 2, both, len(small) / (len(small) + len(large))).prod())


def _asked_once(question: Ints, answer: Ints) -> tuple[Ints, Ints]:
    distinct, firsts, counts = np.unique(question, return_index=True, return_counts=True)
    return distinct[counts == 1], answer[firsts[counts == 1]]


def _shared_run(small: Ints, large: Ints, is_distinctive: bool) -> Any:
    """The rows of the smaller file that are, in order, within the larger or at either end of it."""
    is_shared = np.zeros(len(small), bool)
    if np.array_equal(small, large):
        return ~is_shared if is_distinctive or len(small) >= MIN_VOTES else is_shared
    for step in (1, -1):
        start, within = small[::step][:MIN_VOTES], large[::step]
        if len(start) < MIN_VOTES or len(set(start)) < MIN_DISTINCT:
            continue
        at, misaligned = divmod(within.tobytes().find(start.tobytes()), within.itemsize)
        run = within[at : at + len(small)]
        if at >= 0 and not misaligned and np.array_equal(run, small[::step][: len(run)]):
            is_shared[::step][: len(run)] = True
    return is_shared


def _are_among(small: Ints, large: Ints) -> Any:
    """A vote that the larger file has twice accounts for up to two of the smaller's."""
    order, large = np.argsort(small, kind="stable"), np.sort(large)
    nth = np.empty(len(small), np.int64)
    nth[order] = np.arange(len(small)) - small[order].searchsorted(small[order])
    return nth < large.searchsorted(small, "right") - large.searchsorted(small)
