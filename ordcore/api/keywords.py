"""From the keywords of a call to a request. A text may be written as on the command line."""

import csv
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError
from ordcore.inputs.options import Request
from ordcore.inputs.tables.cells import as_cell
from ordcore.inputs.tables.reader import Source
from ordcore.inputs.votes.layouts import Layout, as_pairs, stated_layout

FilePath = str | os.PathLike[str]
# One name, several with commas between them, or a list.
Names = str | Iterable[Any] | None
Sources = Source | Iterable[Source] | None
VoteColumns = str | Mapping[str, Any] | None
COMMA_LISTS = ("order", "privileged", "text", "ignore", "numeric", "categorical")
# A name in these may have a comma in it.
PLAIN_LISTS = ("label", "sheet", "drop_rater")


def request_of(keywords: Mapping[str, Any]) -> Request:
    """From those of the keywords that are a request's fields."""
    names = (each.name for each in fields(Request))
    given: dict[str, Any] = {
        name: keywords[name] for name in names if keywords.get(name) is not None
    }
    for name in given.keys() & {*COMMA_LISTS, *PLAIN_LISTS}:
        given[name] = _names(name, given[name])
    for name in given.keys() & {"id", "group", "encoding", "images", "encoder", "image_encoder"}:
        if not isinstance(given[name], str | int | os.PathLike):
            raise InputError(f"{name} must be one name, not a {type(given[name]).__name__}.")
        given[name] = str(given[name])
    if not isinstance(given.get("sided", False), bool):
        raise InputError(f"sided must be True, False or None, not {given['sided']!r}.")
    if not isinstance(votes := given.get("comparisons", []), list | tuple):
        is_one = isinstance(votes, str | os.PathLike | Mapping) or not isinstance(votes, Iterable)
        given["comparisons"] = [votes] if is_one or hasattr(votes, "shape") else list(votes)
    if "vote_columns" in given:
        given["vote_columns"] = _layout(given["vote_columns"])
    return Request(given.pop("items", None), **given)


def split_names(text: str) -> list[str]:
    """A name that has a comma in it goes in double quotes."""
    cells = next(csv.reader([" ".join(text.split())], skipinitialspace=True))
    return [name.strip() for name in cells]


def as_path(path: FilePath | None) -> Path | None:
    return None if path is None else Path(path)


def _names(keyword: str, value: Any) -> list[str]:
    is_table = hasattr(value, "iloc")  # A DataFrame or a Series.
    if (is_table or isinstance(value, set)) and keyword == "order":
        raise InputError("order must be a list of the grades, from low to high.")
    if is_table:
        raise InputError(f"{keyword} takes the names of columns, and not their values.")
    if isinstance(value, str):
        value = split_names(value) if keyword in COMMA_LISTS else [value]
    names = [str(as_cell(each)) for each in (value if isinstance(value, Iterable) else [value])]
    return names if keyword == "order" else list(filter(None, names))


def _layout(stated: Any) -> Layout:
    if isinstance(stated, Mapping):
        return stated_layout(as_pairs(stated))
    parts = [part.partition("=") for part in split_names(str(stated)) if part]
    for key, equals, _ in parts:
        if not equals:
            raise InputError(
                f"--vote-columns has {key!r} with no =. Write it as first=COL,second=COL,..."
            )
    return stated_layout([(key, value) for key, _, value in parts])
