"""Which columns of a file of votes hold what: a layout that we know, or the user's word."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ordcore.core.errors import InputError, listing
from ordcore.inputs.tables.json_files import COMPLETED_BY, LABEL_STUDIO, SELECTED
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.reader import Reader, Source
from ordcore.inputs.tables.sheet import Layouts, Sheet, folded, unspaced
from ordcore.inputs.votes.known_layouts import (
    ALL_SIDES,
    LAYOUTS,
    RESULT_HEADERS,
    TIES_HEADERS,
    USUAL_SIDES,
    is_at_home,
    is_sided,
    places_after,
    rater_column,
    sides_of,
)
from ordcore.inputs.votes.shapes import (
    NEEDED_ROLES,
    PROBABILITIES,
    SIDES,
    Layout,
    numbered_roles,
)
from ordcore.inputs.votes.stated import KEYS_IN_WORDS, RANGE, with_ranges_opened


def read_vote_table(reader: Reader, source: Source, stated: Layout, name: str) -> Sheet:
    return reader.read(source, headers_of_votes(stated), name, first=headers_of_votes(stated, True))


def headers_of_votes(stated: Layout, are_sure: bool = False) -> Layouts:
    """The sets of columns by which a table of votes is known.

    Those that `are_sure` leave out any, such as rank1 and rank2, that a table of items may have.
    """
    headers = [
        list(layout.columns.values())
        for layout in (*_completions(stated), *LAYOUTS)
        if not are_sure or layout.priority or layout.is_stated
    ]
    ranges = [names for names in headers if any(RANGE in name for name in names)]
    return [[end for name in names for end in name.split(RANGE)] for names in ranges] + headers


def find_layout(sheet: Sheet, stated: Layout) -> Layout:
    """The one layout that the sheet fits, with its own spelling of each column.

    What is `stated` applies if the sheet has those columns, so that other files can be as we
    know them. The result's `stated_roles` says whether it did.
    """
    fitting = _fitting_as_stated(sheet, stated) or _fitting(sheet, LAYOUTS)
    if not fitting:
        check_stated_layout([sheet], stated)
        raise InputError(
            f"{sheet.name} must have the columns winner,loser or item_a,item_b,choice, or those of "
            f"another known layout. {_advice(sheet)}"
        )
    layout = _only_reading(sheet, fitting)
    if layout.stated_roles == stated.stated_roles:
        answers = {**layout.answers, **stated.answers}
        settings = {**layout.settings, **stated.settings}
        layout = replace(layout, shown=stated.shown, answers=answers, settings=settings)
    if layout.kind == "places" and "place" not in layout.stated_roles:
        first = layout.columns["place"]
        places = numbered_roles("place", [first, *places_after(sheet, first)])
        layout = replace(layout, columns={**layout.columns, **places})
    _refuse_guess_beside_result(sheet, layout)
    usual = _optional_columns(sheet, layout)
    free = {role: name for role, name in usual.items() if name not in layout.columns.values()}
    columns = {role: name for role, name in free.items() if name} | dict(layout.columns)
    return replace(layout, columns=columns)


def check_stated_layout(sheets: Sequence[Sheet], stated: Layout) -> None:
    """Refuse what is stated if it applies to none of the sheets."""
    if not stated.columns or any(_fitting_as_stated(sheet, stated) for sheet in sheets):
        return
    sheet = max(sheets, key=lambda each: sum(map(bool, map(each.get, stated.columns.values()))))
    for name in with_ranges_opened(sheet, stated).columns.values():
        sheet.find(name)
    raise InputError(
        f"{sheet.option('vote_columns')} does not say enough to read {sheet.name}. {_advice(sheet)}"
    )


def _completions(stated: Layout) -> list[Layout]:
    """The stated layout, with any roles that it lacks under each of their usual headers."""
    if stated.kind:
        sides = sides_of(stated)
        is_known = sides in (USUAL_SIDES if stated.kind == "choice" else ALL_SIDES)
        return [replace(stated, is_sided=bool(sides and is_known and is_sided(sides, stated.kind)))]
    # What a number means is never taken from a known layout that has other columns.
    kind = replace(stated, columns={**stated.columns, **dict.fromkeys(SIDES, "")}).kind
    if kind not in ("", "choice"):
        return [
            replace(
                stated,
                columns={**dict(zip(SIDES, sides.headers, strict=True)), **stated.columns},
                is_sided=is_sided(sides, kind),
                priority=sides in USUAL_SIDES,
            )
            for sides in ALL_SIDES
        ]
    needed = stated.columns.keys() & set(NEEDED_ROLES)
    return [
        replace(each, columns={**each.columns, **stated.columns}, stated_roles=stated.stated_roles)
        for each in LAYOUTS
        if stated.columns and needed <= set(each.columns) and _may_rename(each, stated, needed)
    ]


def _may_rename(layout: Layout, stated: Layout, roles: set[str]) -> bool:
    """A header such as score_a is tied to its item's, so it does not go with another."""
    return layout.priority > 0 or all(
        unspaced(stated.columns[role]) == unspaced(layout.columns[role])
        or (role == "choice" and "choice 2" not in layout.columns)
        for role in roles
    )


def _fitting_as_stated(sheet: Sheet, stated: Layout) -> list[Layout]:
    return _fitting(sheet, _completions(with_ranges_opened(sheet, stated)))


def _fitting(sheet: Sheet, layouts: Sequence[Layout]) -> list[Layout]:
    found: dict[tuple[str, ...], Layout] = {}
    get = cache(sheet.get)
    for layout in layouts:
        if all(map(get, layout.columns.values())) and not _answers_by_task(sheet, layout):
            columns = {role: sheet.find(name) for role, name in layout.columns.items()}
            if len(set(columns.values())) == len(columns):
                found.setdefault(tuple(columns.values()), replace(layout, columns=columns))
    return list(found.values())


def _answers_by_task(sheet: Sheet, layout: Layout) -> bool:
    """Whether it would take a field of Label Studio's tasks for the raters' answer, unasked."""
    is_stated = not set(layout.stated_roles).isdisjoint(set(NEEDED_ROLES) - set(SIDES))
    return sheet.form == LABEL_STUDIO and not is_stated and layout.columns.get("choice") != SELECTED


def _only_reading(sheet: Sheet, fitting: list[Layout]) -> Layout:
    fitting = [layout for layout in fitting if not _names_sides(sheet, layout, fitting)]
    top = max(layout.priority for layout in fitting)
    fitting = [layout for layout in fitting if layout.priority == top]
    # A choice says which score is the better. Beside a match's, any but the winner may be a bet.
    if choices := [each.columns["choice"] for each in fitting if each.kind == "choice"]:
        has_winner = "winner" in map(folded, choices)
        fitting = [at for at in fitting if at.kind != "scores" or (at.settings and not has_winner)]
    if len(fitting) == 2 and fitting[0].pair == fitting[1].pair:
        both = replace(fitting[0], columns={**fitting[0].columns, **fitting[1].columns})
        if len(both.all_of(*PROBABILITIES)) == 2:
            return both
    if len(fitting) > 1:
        readings = "; or ".join(map(_as_option, fitting))
        raise InputError(
            f"{sheet.name} can be read in several ways. Say which in "
            f"{sheet.option('vote_columns')}: {readings}."
        )
    return fitting[0]


def _refuse_guess_beside_result(sheet: Sheet, layout: Layout) -> None:
    """Beside a result, a probability may be a forecast, and wins may be those of a career."""
    if layout.kind in ("wins", "probability") and not layout.is_stated:
        for name in filter(None, map(sheet.get, RESULT_HEADERS)):
            first, second = layout.pair
            raise InputError(
                f"{sheet.name} can be read in several ways. Say which in "
                f"{sheet.option('vote_columns')}: first={first},second={second},choice={name}; or "
                f"{_as_option(layout)}."
            )


def _names_sides(sheet: Sheet, layout: Layout, others: Sequence[Layout]) -> bool:
    """Whether its `winner` is a choice between two other columns, such as "left" or "tie"."""
    for other in (each for each in others if each.kind == "choice" and layout.kind == "winner"):
        if other.priority and other.columns["choice"] == layout.columns["winner"]:
            columns = (sheet.columns[name] for name in (*other.pair, other.columns["choice"]))
            return any(choice not in sides for *sides, choice in zip(*columns, strict=True))
    return False


def _optional_columns(sheet: Sheet, layout: Layout) -> dict[str, str | None]:
    """Those with their usual headers. `counts.py` looks for any other column of counts."""
    if sheet.form == LABEL_STUDIO:  # The other columns are about the task, not the answer.
        return {"rater": COMPLETED_BY}
    usual = {}
    if layout.kind != "wins" and "count" not in layout.settings:
        usual["count"] = sheet.get("count")
    if layout.kind in ("choice", "winner"):
        usual["strength"] = sheet.get("strength")
    if layout.kind == "ranking":
        usual["ranking"] = sheet.get("ranking")
    if layout.kind == "winner":
        usual["tie"] = sheet.get("tie") or sheet.get("draw")
    if layout.kind == "wins" and "ties" not in layout.columns:
        usual |= numbered_roles("ties", list(filter(None, map(sheet.get, TIES_HEADERS))))
    if layout.is_sided and is_at_home(layout):
        usual["neutral"] = sheet.get("neutral")
    return usual | ({} if "rater" in layout.columns else {"rater": rater_column(sheet)})


def _as_option(layout: Layout) -> str:
    roles = [f"{role.split()[0]}={name}" for role, name in layout.columns.items()]
    return ",".join([*roles, *(f"{key}={word}" for key, word in layout.settings.items())])


def _advice(sheet: Sheet) -> str:
    option, guess = sheet.option("vote_columns"), ""
    if names := _columns_like_ranks(sheet):
        keys = ",".join(f"rank_of={name}" for name in names)
        guess = f" If its numbers are ranks, of which 1 is the best, that is {keys}."
    return (
        f"It has: {listing(sheet.columns, 60)}. Say which is which in {option}, as "
        f"KEY=COL,KEY=COL.{guess} {KEYS_IN_WORDS}"
    )


def _columns_like_ranks(sheet: Sheet) -> list[str]:
    """Small whole numbers, which in most rows are 1, 2 and so on in some order.

    They are only suggested, since points and the ids of items can look just the same.
    """
    ranks = {str(number) for number in range(1, len(sheet.columns) + 1)}
    found = {name: cells[:200] for name, cells in sheet.columns.items()}
    found = {
        name: cells
        for name, cells in found.items()
        if any(cells) and all(cell in ranks or is_blank(cell) for cell in cells)
    }
    rows = [[cell for cell in row if cell in ranks] for row in zip(*found.values(), strict=True)]
    n_fitting = sum(sorted(map(int, row)) == list(range(1, max(len(row), 2) + 1)) for row in rows)
    return list(found) if 2 * n_fitting > len(rows) else []
