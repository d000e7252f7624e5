"""Answers that arrive more than once, as when a rater saves part-way and again at the end."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ordcore.core.errors import InputError
from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.votes.one_file import VoteReading
from ordcore.inputs.votes.question_sheets import ROUND, SAVED, is_question_sheet


class Answer(NamedTuple):
    # The place of its file among all, and its line there.
    file: int
    line: int
    # The round, the rater, and the items in a fixed order. The first two may be "".
    question: tuple[str, str, tuple[int, ...]]
    # A grade, or the outcome for the items in that order. "" if the rater skipped it on a page.
    value: str | int
    saved: float | None


def count_once(sheets: Sequence[Sheet], files: Sequence[VoteReading]) -> list[VoteReading]:
    """Keep a rater's last answer to each question. Repeats that may be another's are noted."""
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


def _answers(at: int, sheet: Sheet, file: VoteReading) -> Iterator[Answer]:
    blank, row_of = [""] * len(sheet.lines), {line: row for row, line in enumerate(sheet.lines)}
    rounds, raters, times = (
        sheet.columns.get(name or "", blank)
        for name in (sheet.get(ROUND), file.layout.columns.get("rater"), sheet.get(SAVED))
    )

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
