"""Questions that are answered more than once under one name.

A rater who saves part-way and again at the end counts once. Two people of one name both count.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ordcore.core.errors import InputError
from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.votes.one_file import VoteReading
from ordcore.inputs.votes.question_sheets import BEFORE_SITTING, ROUND, SAVED, is_question_sheet


class Answer(NamedTuple):
    # The place of its file among all, and its line there.
    file: int
    line: int
    # The round and sitting, the rater, and the items in a fixed order. The first two may be "".
    question: tuple[str, str, tuple[int, ...]]
    # A grade, or the outcome for the items in that order. "" if the rater skipped it on a page.
    value: str | int
    saved: float | None


def namesakes_apart(
    sheets: Sequence[Sheet], files: Sequence[VoteReading]
) -> tuple[list[VoteReading], dict[str, str]]:
    """A second sitting under one name in one round is another rater, called "NAME (2)".

    Under one name, later steps would take the answers for copies or repeats of the first's.
    It also gives the name that each such rater wrote.
    """
    places: dict[tuple[str, str], dict[str, list[tuple[int, int]]]] = defaultdict(dict)
    written: dict[tuple[int, int], str] = {}
    for at, (sheet, file) in enumerate(zip(sheets, files, strict=True)):
        if is_question_sheet(sheet):
            rounds, raters, _ = _record(sheet, file)
            for line, cell, rater in zip(sheet.lines, rounds, raters, strict=True):
                round, _, sitting = folded(cell).partition(BEFORE_SITTING)
                if round and rater:
                    places[round, folded(rater)].setdefault(sitting, []).append((at, line))
                    written[at, line] = rater
    taken = {rater for _, rater in places}
    names: list[dict[int, str]] = [{} for _ in files]
    renamed = {}
    for sittings in places.values():
        # A page's sittings sort by when they began, so the order of the files changes no name.
        first, *others = (sittings[sitting] for sitting in sorted(sittings))
        shared = written[first[0]]
        numbered = (f"{shared} ({number})" for number in range(2, len(sittings) + len(taken) + 1))
        unused = (name for name in numbered if folded(name) not in taken)
        for rows, name in zip(others, unused, strict=False):
            for at, line in rows:
                names[at][line] = name
            renamed[name] = shared
            # A study's notes go into its results, which name no rater.
            which = "" if sheets[0].option.in_config else f", {name!r}"
            files[rows[0][0]].notes.append(
                f"{files[first[0][0]].name} has another sitting under the same name, so this one "
                f"counts as another rater{which}. If one person answered the same questions twice, "
                "give only one sitting's files."
            )
    return list(map(_renamed, files, names)), renamed


def with_namesakes(names: Sequence[str], written: Mapping[str, str]) -> list[str]:
    """A name in an option stands for every sitting under it."""
    return [*names, *(new for new, old in written.items() if folded(old) in map(folded, names))]


def _renamed(file: VoteReading, names: dict[int, str]) -> VoteReading:
    """`names` has the new rater of some of its lines."""
    if not names:
        return file
    columns, grades = file.votes.columns, file.grades
    raters = list(map(names.get, columns["line"].tolist(), columns["rater"]))
    if grades and grades.graders:
        lines = [grades.sheet.lines[row] for row in grades.rows]
        graders = [names.get(*each) for each in zip(lines, grades.graders, strict=True)]
        grades = grades._replace(graders=graders)
    return replace(file, votes=file.votes.changed(rater=np.array(raters, object)), grades=grades)


def count_once(sheets: Sequence[Sheet], files: Sequence[VoteReading]) -> list[VoteReading]:
    """Keep a sitting's last answer to each question. Repeats that may be another's are noted."""
    by_question = defaultdict(list)
    for at, (sheet, file) in enumerate(zip(sheets, files, strict=True)):
        for answer in _answers(at, sheet, file) if is_question_sheet(sheet) else []:
            by_question[answer.question].append(answer)
    repeats: list[set[int]] = [set() for _ in files]
    changed: Counter[tuple[int, int]] = Counter()
    doubtful: Counter[tuple[int, int]] = Counter()
    for (round, rater, _), answers in by_question.items():
        if not (round and rater):
            first = answers[0].file
            doubtful.update((each.file, first) for each in answers if each.file != first)
            continue
        last = max(answers, key=lambda each: each.saved or 0.0)
        for answer in (each for each in answers if each is not last):
            repeats[answer.file].add(answer.line)
            if answer.value != last.value:
                _require_order(answer, last, files)
                changed[answer.file, last.file] += 1
    for (at, other), count in changed.items():
        files[at].notes.append(f"Answers that {files[other].name} later changed: {count:,}.")
    for (at, other), count in doubtful.items():
        files[at].notes.append(
            f"{count:,} of its questions are also answered in {files[other].name}, and both "
            "answers count. If these are two copies of one person's work, give only the later."
        )
    return list(map(_without_lines, files, repeats))


def _without_lines(file: VoteReading, lines: set[int]) -> VoteReading:
    return file.without(lambda line, _: line in lines, "an answer saved twice") if lines else file


def _record(sheet: Sheet, file: VoteReading) -> list[list[str]]:
    """The columns of rounds, raters and times. One that the sheet lacks is blank."""
    names = sheet.get(ROUND), file.layout.columns.get("rater"), sheet.get(SAVED)
    return [sheet.columns.get(name or "", [""] * len(sheet.lines)) for name in names]


def _answers(at: int, sheet: Sheet, file: VoteReading) -> Iterator[Answer]:
    row_of = {line: row for row, line in enumerate(sheet.lines)}
    rounds, raters, times = _record(sheet, file)

    def answer(row: int, items: list[int], value: str | int) -> Answer:
        question = folded(rounds[row]), folded(raters[row]), tuple(sorted(items))
        return Answer(at, sheet.lines[row], question, value, _as_time(times[row]))

    columns = (file.votes.columns[name].tolist() for name in ("line", "first", "second", "outcome"))
    for line, first, second, outcome in zip(*columns, strict=True):
        yield answer(row_of[line], [first, second], outcome if first < second else -outcome)
    # A page saves no row for a question not yet reached, so there a blank takes an answer back.
    for line, items in file.unanswered.items():
        if times[row_of[line]]:
            yield answer(row_of[line], items, "")
    if grades := file.grades:
        for row, item, cell in zip(grades.rows, grades.items, grades.cells, strict=True):
            if cell or times[row]:
                yield answer(row, [item], folded(cell))


def _as_time(cell: str) -> float | None:
    try:
        return datetime.fromisoformat(cell).timestamp()
    except ValueError:
        return None


def _require_order(one: Answer, other: Answer, files: Sequence[VoteReading]) -> None:
    if None in (one.saved, other.saved) or one.saved == other.saved:
        places = " and ".join(f"{files[each.file].name}, row {each.line}" for each in (other, one))
        raise InputError(
            f"{places} have different answers by {one.question[1]!r} to one question, and nothing "
            "shows which is the later. Give only the later file; or if two people answered, put "
            "their own names in the column `rater`."
        )
