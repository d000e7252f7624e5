"""All of a user's files of votes, read and joined."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.distinct import distinct_values
from ordcore.core.errors import InputError, listing, unknown_name
from ordcore.data.names import numbered
from ordcore.data.votes import Comparisons
from ordcore.inputs.folders import is_folder, may_have_votes, visible_files
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.numbers import read_numbers
from ordcore.inputs.tables.reader import Reader, Source
from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.votes.context import Context
from ordcore.inputs.votes.copies import without_copies
from ordcore.inputs.votes.counts import rows_are_totals
from ordcore.inputs.votes.layouts import (
    check_stated_layout,
    find_layout,
    read_vote_table,
)
from ordcore.inputs.votes.one_file import VoteReading, read_vote_sheet
from ordcore.inputs.votes.repeats import count_once, namesakes_apart, with_namesakes
from ordcore.inputs.votes.shapes import NEEDED_ROLES, NO_COLUMN, PROBABILITIES, SIDES, Layout
from ordcore.inputs.votes.stated import check_keys, stated_layout

ABOUT_VOTES = ("sided", "drop_rater", "vote_columns", "cluster", "control", "proxy", "cohort")


def read_votes(
    options: Options, reader: Reader, finder: ItemFinder, item_sheet: Sheet | None
) -> tuple[Comparisons | None, list[VoteReading]]:
    """The votes of all the files, or None if there is none; and what was read from each."""
    sources, left_out = _with_folders_opened(options.comparisons)
    stated, option = stated_layout(options.vote_columns), reader.option
    if not sources:
        for name in filter(vars(options).get, ABOUT_VOTES):
            raise InputError(
                f"{option(name)} is about the votes, so it needs {option('comparisons')}."
            )
        return None, []
    sheets = []
    for at, (source, name) in enumerate(zip(sources, _names(sources, reader), strict=True)):
        sheets.append(read_vote_table(reader, source, stated, name))
        if any(_is_same(source, earlier) for earlier in sources[:at]):
            raise InputError(f"{name} is given twice, so its votes would count twice.")
    check_stated_layout(sheets, stated)
    context, layouts = Context(options, item_sheet), [find_layout(each, stated) for each in sheets]
    check_keys(layouts, stated, option("vote_columns"))
    context.read_cohorts(finder.items)
    tables = [
        table
        for sheet, layout in zip(sheets, layouts, strict=True)
        for table in _with_columns_of_proxies(sheet, layout, options.proxy)
    ]
    sheets, files = [sheet for sheet, _, _ in tables], []
    with progress.steps("Checking the votes", tables) as each_table:
        for sheet, layout, proxy in each_table:
            files.append(file := read_vote_sheet(sheet, layout, finder, options, context))
            if proxy is not None:
                file.votes.rater = np.full(len(file.votes.first), proxy, object)
                file.name = f"{file.name}, as {proxy} voted"
    if left_out:
        files[0].notes.append(f"Also in the folder, but not votes: {listing(left_out, 5)}.")
    if options.sided and not any(file.has_sides for file in files):
        raise InputError(
            f"{files[0].name} lists the winner first, so it does not say which item was shown "
            f"first. {option('sided')} needs columns such as item_a,item_b,choice."
        )
    for name in (name for name in options.proxy if folded(name) in map(folded, options.drop_rater)):
        raise InputError(
            f"{name!r} is named both in {option('proxy')} and in {option('drop_rater')}."
        )
    files, written = namesakes_apart(sheets, files)
    if options.drop_rater:
        dropped = with_namesakes(options.drop_rater, written)
        files = _without_raters(files, dropped, option("drop_rater"))
    files = without_copies(count_once(sheets, files))
    votes = context.finish(sheets, Comparisons.joined([file.votes for file in files]))
    votes = finder.items.voted_on(votes)
    if votes.rater is not None:
        votes.rater = _spelt_alike(votes.rater)
    if options.proxy:
        votes.proxy = _are_of_proxies(
            votes, with_namesakes(options.proxy, written), option("proxy")
        )
    return votes if len(votes.first) else None, files


def _with_columns_of_proxies(
    sheet: Sheet, layout: Layout, proxies: Sequence[str]
) -> Iterator[tuple[Sheet, Layout, str | None]]:
    """A proxy may have its answers in a column beside the others'. Each is a table of its own."""
    found = {name: sheet.get(name) for name in proxies if "first" in layout.columns}
    columns = {
        name: each for name, each in found.items() if each not in (None, *layout.columns.values())
    }
    shared = {name: cells for name, cells in sheet.columns.items() if name not in columns.values()}
    yield replace(sheet, columns=shared), layout, None
    others = set(layout.all_of(*NEEDED_ROLES, "ties", "rater", "strength")) - set(layout.pair)
    if columns and layout.kind == "wins" and rows_are_totals(sheet, layout):
        # Any count is then of the others' votes, and the proxy answered each row once.
        layout = replace(layout, settings={**layout.settings, "count": NO_COLUMN})
    for proxy, column in columns.items():
        assert column is not None
        cells = {name: each for name, each in shared.items() if name not in others}
        cells[column] = sheet.columns[column]
        roles = {role: name for role, name in layout.columns.items() if name not in others}
        roles[_role_of_proxy(layout, cells[column])] = column
        yield replace(sheet, columns=cells, notes=[]), replace(layout, columns=roles), proxy


def _role_of_proxy(layout: Layout, cells: list[str]) -> str:
    """Words are choices. Numbers mean what the user says, or else what the others' numbers do."""
    if all(read_numbers(list(set(cells)), mark).strays for mark in ".,"):
        return "choice"
    if side := layout.settings.get("proxy_probability"):
        return PROBABILITIES[SIDES.index(side)]
    roles = [role for role in (*PROBABILITIES, "preference") if role in layout.columns]
    return roles[0] if len(roles) == 1 else "choice"


def _are_of_proxies(votes: Comparisons, proxies: Sequence[str], option: str) -> NDArray[np.bool_]:
    raters, number = numbered(
        np.full(len(votes.first), "", object) if votes.rater is None else votes.rater
    )
    for name in (name for name in proxies if folded(name) not in map(folded, raters)):
        raise unknown_name(
            f"rater or column in {option}:", name, [*filter(None, raters), *votes.extra]
        )
    return np.array([folded(name) in map(folded, proxies) for name in raters])[number]


def _spelt_alike(raters: NDArray[Any]) -> NDArray[Any] | None:
    """Ann and ANN are one rater, spelt as is most usual. None if no rater has a name."""
    firsts, codes = distinct_values(raters.tolist())
    names = list(map(str, raters[firsts]))
    usual = {folded(name): name for _, name in sorted(zip(np.bincount(codes), names, strict=True))}
    return np.array([usual[folded(name)] for name in names], object)[codes] if any(usual) else None


def _with_folders_opened(sources: Sequence[Source]) -> tuple[list[Source], list[str]]:
    """A folder stands for the tables in it or below. Also the names of its other files."""
    opened: list[Source] = []
    left_out = []
    for source in sources:
        if not is_folder(source):
            opened.append(source)
            continue
        files = visible_files(Path(source))
        if not (tables := list(filter(may_have_votes, files))):
            raise InputError(f"{source} is a folder, and has no file of votes in it.")
        opened += tables
        left_out += [file.name for file in files if file not in tables]
    return opened, left_out


def _names(sources: Sequence[Source], reader: Reader) -> list[str]:
    """What messages call each. Files of one name, from different folders, go by their paths."""
    roles = ["votes"] if len(sources) == 1 else [f"votes {at + 1}" for at in range(len(sources))]
    names = list(map(reader.name_of, sources, roles))
    counts = Counter(names)
    return [
        str(source) if counts[name] > 1 else name
        for source, name in zip(sources, names, strict=True)
    ]


def _is_same(one: Source, other: Source) -> bool:
    if isinstance(one, str | os.PathLike) and isinstance(other, str | os.PathLike):
        return os.path.samefile(one, other)
    return one is other


def _without_raters(
    files: list[VoteReading], names: Sequence[str], option: str
) -> list[VoteReading]:
    raters: set[str] = set()
    for file in files:
        if file.votes.rater is not None:
            raters |= {*file.votes.rater, *((file.grades and file.grades.graders) or [])}
    for name in (name for name in names if folded(name) not in map(folded, raters)):
        raise unknown_name(f"rater in {option}:", name, sorted(raters))
    dropped = set(map(folded, names))
    return [file.without(lambda _, name: folded(name) in dropped, option) for file in files]
