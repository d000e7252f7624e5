"""From the keywords of a call to `Options`. A text may be written as on the command line."""

import csv
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, TypeVar

from ordcore.core.errors import InputError
from ordcore.inputs.options import Form, Options, options_of
from ordcore.inputs.tables.cells import as_cell
from ordcore.inputs.tables.reader import Source
from ordcore.inputs.tables.sheet import OptionNames
from ordcore.inputs.votes.stated import as_pairs

FilePath = str | os.PathLike[str]
# One name, several with commas between them, or a list.
Names = str | Iterable[Any] | None
Sources = Source | Iterable[Source] | None
Function = TypeVar("Function", bound=Callable[..., Any])
# Of each option that takes pairs.
EXAMPLES = {
    "vote_columns": "first=COL,second=COL",
    "grade_columns": "item=COL,grade=COL",
    "reference": "COL=LEVEL",
}


def takes_options(function: Function) -> Function:
    """Let a function's `**keywords` be the options of the command of its name, and no others."""
    *own, _ = signature(function).parameters.values()
    shared = [
        Parameter(each.name, Parameter.KEYWORD_ONLY, default=None)
        for each in options_of(function.__name__)
        if each.name not in signature(function).parameters
    ]
    whole = signature(function).replace(parameters=[*own, *shared])

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - whole.parameters.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        return function(*arguments, **keywords)

    checked.__signature__ = whole  # type: ignore[attr-defined]
    return checked  # type: ignore[return-value]


def as_options(items: Source | None, **keywords: Any) -> Options:
    forms = {each.name: each.metadata.get("form") for each in fields(Options)}
    given = {name: value for name, value in keywords.items() if value is not None}
    return Options(items, **{name: _read(name, forms[name], each) for name, each in given.items()})


def split_names(text: str) -> list[str]:
    """A name that has a comma in it goes in double quotes."""
    cells = next(csv.reader([" ".join(text.split())], skipinitialspace=True))
    return [name.strip() for name in cells]


def as_path(path: FilePath | None) -> Path | None:
    return None if path is None else Path(path)


def _read(keyword: str, form: Form | None, value: Any) -> Any:
    match form:
        case Form.NAME if not isinstance(value, str | int | os.PathLike):
            raise InputError(f"{keyword} must be one name, not a {type(value).__name__}.")
        case Form.NAME:
            return str(value)
        case Form.NAMES | Form.COMMA_LIST:
            is_split = form == Form.COMMA_LIST and isinstance(value, str)
            return _names(keyword, split_names(value) if is_split else value)
        case Form.PAIRS:
            return _pairs(keyword, value)
        case Form.FILES:
            is_one = isinstance(value, str | os.PathLike | Mapping) or hasattr(value, "shape")
            return [value] if is_one or not isinstance(value, Iterable) else list(value)
        case Form.SWITCH if not isinstance(value, bool):
            raise InputError(f"{keyword} must be True, False or None, not {value!r}.")
    return value


def _names(keyword: str, value: Any) -> list[str]:
    is_table = hasattr(value, "iloc")  # A DataFrame or a Series.
    if (is_table or isinstance(value, set)) and keyword == "order":
        raise InputError("order must be a list of the grades, from low to high.")
    if is_table:
        raise InputError(f"{keyword} takes the names of columns, and not their values.")
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    names = [str(as_cell(each)) for each in ([value] if is_one else value)]
    # An empty grade or scale is a mistake, which is reported with the other faults of a scale.
    return (names or [""]) if keyword == "order" else list(filter(None, names))


def _pairs(keyword: str, stated: Any) -> list[tuple[str, str]]:
    if isinstance(stated, Mapping):
        return as_pairs(stated)
    parts = [part.partition("=") for part in split_names(str(stated)) if part]
    for key, equals, _ in parts:
        if not equals:
            raise InputError(
                f"{OptionNames()(keyword)} has {key!r} with no =. "
                f"Write it as {EXAMPLES[keyword]},..."
            )
    return [(key, value) for key, _, value in parts]
