"""A sheet from JSON Lines, from a JSON list of records, or from a tool that nests its votes."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ordcore.core.errors import InputError
from ordcore.inputs.tables.cells import MAX_CELLS, MAX_DEPTH, as_cell
from ordcore.inputs.tables.sheet import Sheet

MAX_BYTES = 2**28
LABEL_STUDIO = "Label Studio's JSON"
# The columns that we make of Label Studio's annotations. Each Choices question also has one.
SELECTED, COMPLETED_BY, CHOICES = "selected", "completed_by", "choices"
RATING = "rating"
OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
# A record, and the number of its line or of its place in the list.
Record = tuple[int, Any]


def read_json(text: str, name: str) -> Sheet:
    """The fields of an inner record become columns, with names such as meta.length."""
    is_list = re.match(r"\s*\[", text) is not None
    sheet = Sheet(name, {}, [], "", "JSON" if is_list else "JSON Lines")
    records = enumerate(_parsed(text, name, 1), 1) if is_list else _lines(text, name)
    columns: dict[str, list[str]] = {}
    for line, record in _rows(records, sheet):
        where = f"{name}, row {line}"
        for title, cell in _cells_of(record, "", 1, where):
            cells = columns.setdefault(title, [])
            if len(cells) > len(sheet.lines):
                raise InputError(f"{where} has two fields called {title!r}. Rename one.")
            cells += [""] * (len(sheet.lines) - len(cells)) + [cell]
            if len(columns) * (len(sheet.lines) + 1) > MAX_CELLS:
                raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
        sheet.lines.append(line)
    if not columns:
        raise InputError(f"{name} is empty.")
    if len(sheet.lines) == 1 and sum(title.endswith(".0") for title in columns) > 1:
        raise InputError(
            f"{name} has a record for each column, and not for each row. In pandas, save it with "
            'to_json(orient="records").'
        )
    padded = [cells + [""] * (len(sheet.lines) - len(cells)) for cells in columns.values()]
    sheet.name_columns(list(map(as_cell, columns)), padded)
    if sheet.form == LABEL_STUDIO and not any(sheet.columns[SELECTED]):
        questions = [name for name in sheet.columns if name.startswith(f"{CHOICES}.")]
        if len(questions) == 1:
            sheet.columns[SELECTED] = sheet.columns.pop(questions[0])
        elif questions:  # The user must say which of them is the vote.
            del sheet.columns[SELECTED]
    return sheet


def _lines(text: str, name: str) -> Iterator[Record]:
    if text.count("\n") > MAX_CELLS:
        raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
    for line, match in enumerate(re.finditer(r"([^\r\n]*)(?:\r*\n|\r|\Z)", text), 1):
        if match[1].strip():
            yield line, _parsed(match[1], name, line)


def _parsed(text: str, name: str, line: int) -> Any:
    if sum(map(text.count, ",[{")) > MAX_CELLS:
        raise InputError(
            f"{name}, line {line}: one JSON value may have at most {MAX_CELLS:,} commas and "
            "brackets. Save a record on each line, as JSON Lines."
        )
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise _too_deep(f"{name}, line {line}") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}, character {error.colno}: {error.msg}. It "
            "must have a JSON record on each line, or be one JSON list of records."
        ) from None
    except ValueError as error:
        raise InputError(f"{name}, line {line}: {error}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        last = dict(reversed(pairs))
        if clashing := [key for key in record if record[key] != last[key]]:
            raise ValueError(f"a record has two values for {clashing[0]!r}")
    return record


def _rows(records: Iterable[Record], sheet: Sheet) -> Iterator[Record]:
    for line, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{sheet.name}, row {line} is not a record with named fields.")
        if isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list):
            sheet.form = LABEL_STUDIO
            yield from ((line, row) for row in _answers(record, f"{sheet.name}, row {line}"))
        elif "model" in record and _are_games(record.get("games")):
            sheet.form = "Arena-Hard's judgments"
            yield from ((line, row) for row in _games(record))
        else:
            yield line, record


def _are_games(games: Any) -> bool:
    if not isinstance(games, list) or len(games) not in (1, 2):
        return False
    return all(game is None or (isinstance(game, dict) and "score" in game) for game in games)


def _games(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Arena-Hard's judge sees the baseline first, and then second. Older files do not name it."""
    shared = {
        key: each for key, each in record.items() if key not in ("model", "baseline", "games")
    }
    sides = record.get("baseline", "baseline"), record["model"]
    for game, (first, second) in zip(record["games"], (sides, sides[::-1]), strict=False):
        yield shared | {"model_a": first, "model_b": second, "winner": game and game["score"]}


def _answers(task: dict[str, Any], where: str) -> Iterator[dict[str, Any]]:
    """A row for each annotation of a task, with the task's data, what was chosen and by whom."""
    try:
        for annotation in task["annotations"] or [{}]:
            results = [] if annotation.get("was_cancelled") else annotation.get("result") or []
            values = [(result.get("from_name"), result.get("value", {})) for result in results]
            sides = [value[SELECTED] for _, value in values if SELECTED in value]
            choices = {
                f"{CHOICES}.{question or 'choice'}": "; ".join(map(as_cell, value[CHOICES]))
                for question, value in values
                if CHOICES in value
            }
            ratings = {f"{RATING}.{tag}": value[RATING] for tag, value in values if RATING in value}
            if len(sides) > 1:
                raise InputError(f"{where} answers several pairwise questions. Export one.")
            rater = annotation.get(COMPLETED_BY)
            rater = rater.get("email", rater.get("id")) if isinstance(rater, dict) else rater
            yield (
                task["data"]
                | choices
                | ratings
                | {SELECTED: sides[0] if sides else None, COMPLETED_BY: rater}
            )
    except (AttributeError, TypeError):
        raise InputError(f"{where}: its annotations are not as Label Studio writes them.") from None


def _cells_of(
    record: dict[str, Any], prefix: str, depth: int, where: str
) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        _check_depth(value, depth, where)
        if isinstance(value, dict):
            yield from _cells_of(value, f"{prefix}{key}.", depth + 1, where)
        else:
            yield prefix + key, as_cell(value)


def _check_depth(value: Any, depth: int, where: str) -> None:
    if isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise _too_deep(where)
        values = value.values() if isinstance(value, dict) else value
        for inner in values if {dict, list} & set(map(type, values)) else []:
            _check_depth(inner, depth + 1, where)


def _too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested more deeply than the limit of {MAX_DEPTH} levels.")
