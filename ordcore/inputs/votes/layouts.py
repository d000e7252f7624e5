"""Which columns of a file of votes hold what: the layouts that we know, or the user's word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ordcore.core.errors import InputError, listing, unknown_name
from ordcore.inputs.tables.sheet import Layouts, Sheet, folded

# A file's kind, and the roles that it cannot do without.
KINDS = {
    "choice": ("first", "second", "choice"),
    "winner": ("winner", "loser"),
    "ranking": ("item", "rank"),
    "best-worst": ("best", "worst"),
}
_KINDS_IN_WORDS = "; or ".join(", ".join(roles) for roles in KINDS.values())
OPTIONAL_ROLES = ("rater", "count", "strength", "group", "ranking", "shown")
# The outcome of an answer that is no vote. The keys give words of the `choice` column.
UNANSWERED = 2
ANSWER_KEYS = {"if_first": 1, "if_second": -1, "if_tie": 0, "if_skip": UNANSWERED}
RATER_HEADERS = (
    *("judge_name", "judge", "judge_id", "rater_name", "rater_id", "worker", "worker_id"),
    *("completed_by", "annotator", "annotator_id", "taster", "panelist", "assessor"),
)


@dataclass(frozen=True)
class Layout:
    # The header for each role.
    columns: Mapping[str, str]
    # Whether `first` is taken to have been shown first, unless the user says otherwise.
    is_sided: bool = False
    # Where a file fits several layouts, one of ordcore's own is the one that is meant.
    is_own: bool = False
    # Whether we showed the items ourselves. The sides are then real, and a and b mean them.
    is_shown_by_us: bool = False
    # What the user stated: the columns of the items shown, and the outcome of each answer.
    shown: Sequence[str] = ()
    answers: Mapping[str, int] = field(default_factory=dict)
    stated_roles: Sequence[str] = ()

    @property
    def kind(self) -> str:
        """ "" if the roles are too few for any."""
        return next((k for k, roles in KINDS.items() if set(roles) <= set(self.columns)), "")


_SIDES = {("item_a", "item_b"): False, ("model_a", "model_b"): True, ("left", "right"): True}
LAYOUTS = [
    Layout({"winner": "winner", "loser": "loser"}, is_own=True),
    Layout({"winner": "chosen", "loser": "notChosen"}),
    Layout({"winner": "candidateChosen", "loser": "candidateNotChosen"}),
    Layout({"winner": "chosenCandidate", "loser": "notChosenCandidate"}),
    *(
        Layout(
            {"first": first, "second": second, "choice": choice},
            is_sided,
            is_own=(first, choice) == ("item_a", "choice"),
        )
        for (first, second), is_sided in _SIDES.items()
        for choice in ("choice", "winner", "label", "preference", "selected")
    ),
    Layout({"ranking": "ranking", "item": "item", "rank": "rank"}),
    Layout({"best": "best", "worst": "worst"}),
]
NOTHING_STATED = Layout({})


def as_pairs(stated: Mapping[str, Any]) -> list[tuple[str, str]]:
    """From a dict whose values may be lists."""
    lists = {
        key: each if isinstance(each, list | tuple) else [each] for key, each in stated.items()
    }
    return [(str(key), str(value)) for key, values in lists.items() for value in values]


def stated_layout(pairs: Sequence[tuple[str, str]]) -> Layout:
    """From the keys and values of --vote-columns. `ranking`, `shown` and the answers may repeat."""
    roles = [*(role for each in KINDS.values() for role in each), *OPTIONAL_ROLES]
    columns: dict[str, str] = {}
    answers: dict[str, int] = {}
    shown = []
    for key, value in ((folded(key), value.strip()) for key, value in pairs):
        if key not in (*roles, *ANSWER_KEYS):
            raise unknown_name("key in --vote-columns:", key, [*roles, *ANSWER_KEYS])
        if not value:
            raise InputError(f"--vote-columns gives nothing for {key}. Write {key}=COL.")
        if key == "shown":
            shown.append(value)
        elif key in ANSWER_KEYS:
            if answers.setdefault(folded(value), ANSWER_KEYS[key]) != ANSWER_KEYS[key]:
                raise InputError(f"--vote-columns gives the answer {value!r} two meanings.")
        elif key == "ranking" and key in columns:
            columns[f"ranking {1 + sum(role.startswith(key) for role in columns)}"] = value
        elif key in columns or folded(value) in map(folded, columns.values()):
            raise InputError(f"--vote-columns gives {key if key in columns else value} twice.")
        else:
            columns[key] = value
    if sum(not columns.keys().isdisjoint(each) for each in KINDS.values()) > 1:
        raise InputError(f"--vote-columns mixes kinds of vote. Give {_KINDS_IN_WORDS}.")
    if len({1, -1} & set(answers.values())) == 1:
        raise InputError("--vote-columns needs both if_first and if_second.")
    return Layout(columns, shown=shown, answers=answers, stated_roles=tuple(columns))


def headers_of_votes(stated: Layout = NOTHING_STATED) -> Layouts:
    """The sets of columns by which a table of votes is known."""
    layouts = [*_completions(stated), *LAYOUTS]
    return [list(layout.columns.values()) for layout in layouts]


def find_layout(sheet: Sheet, stated: Layout) -> Layout:
    """The one layout that the sheet fits, with its own spelling of each column.

    What is `stated` applies if the sheet has those columns, so that other files can be as we
    know them. The result's `stated_roles` says whether it did.
    """
    fitting = _fitting(sheet, _completions(stated)) or _fitting(sheet, LAYOUTS)
    fitting = [layout for layout in fitting if not _names_sides(sheet, layout, fitting)]
    fitting = [layout for layout in fitting if layout.is_own] or fitting
    if len(fitting) > 1:
        readings = "; or ".join(",".join(layout.columns.values()) for layout in fitting)
        raise InputError(
            f"{sheet.name} can be read in several ways, by the columns {readings}. Say which, "
            f"such as with {sheet.option('vote_columns')} {_as_option(fitting[0])}."
        )
    if not fitting:
        check_stated_layout([sheet], stated)
        raise InputError(
            f"{sheet.name} must have the columns winner,loser or item_a,item_b,choice, or those of "
            f"another known layout. It has: {listing(sheet.columns, 20)}. Say which is which, such "
            f"as with {sheet.option('vote_columns')} first=COL,second=COL,choice=COL, or "
            "winner=COL,loser=COL. Rankings take a row an item: ranking=COL,item=COL,rank=COL."
        )
    layout = fitting[0]
    if layout.stated_roles == stated.stated_roles:
        layout = replace(layout, shown=stated.shown, answers=stated.answers)
    usual = {"count": sheet.get("count"), "strength": sheet.get("strength")}
    usual |= {"ranking": sheet.get("ranking")} if layout.kind == "ranking" else {}
    usual |= {"tie": sheet.get("tie") or sheet.get("draw")} if layout.kind == "winner" else {}
    usual |= {} if "rater" in layout.columns else {"rater": _rater_column(sheet)}
    free = {role: name for role, name in usual.items() if name not in layout.columns.values()}
    columns = {role: name for role, name in free.items() if name} | dict(layout.columns)
    return replace(layout, columns=columns)


def check_stated_layout(sheets: Sequence[Sheet], stated: Layout) -> None:
    """Refuse what is stated if it applies to none of the sheets."""
    if not stated.columns or any(_fitting(sheet, _completions(stated)) for sheet in sheets):
        return
    sheet = max(sheets, key=lambda each: sum(map(bool, map(each.get, stated.columns.values()))))
    for name in stated.columns.values():
        sheet.find(name)
    raise InputError(
        f"{sheet.option('vote_columns')} does not say enough to read {sheet.name}. Give "
        f"{_KINDS_IN_WORDS}. It has: {listing(sheet.columns, 20)}."
    )


def _completions(stated: Layout) -> list[Layout]:
    """The stated layout, with any roles that it lacks under each of their usual headers."""
    if stated.kind:
        sides = tuple(folded(stated.columns.get(role, "")) for role in ("first", "second"))
        return [replace(stated, is_sided=any(_SIDES[each] for each in _SIDES if each == sides))]
    of_kinds = {role for roles in KINDS.values() for role in roles} & set(stated.columns)
    return [
        replace(each, columns={**each.columns, **stated.columns}, stated_roles=stated.stated_roles)
        for each in LAYOUTS
        if stated.columns and of_kinds <= set(each.columns)
    ]


def _fitting(sheet: Sheet, layouts: Sequence[Layout]) -> list[Layout]:
    found: dict[tuple[str, ...], Layout] = {}
    for layout in layouts:
        if all(map(sheet.get, layout.columns.values())):
            columns = {role: sheet.find(name) for role, name in layout.columns.items()}
            if len(set(columns.values())) == len(columns):
                found.setdefault(tuple(columns.values()), replace(layout, columns=columns))
    return list(found.values())


def _names_sides(sheet: Sheet, layout: Layout, others: Sequence[Layout]) -> bool:
    """Whether its `winner` is a choice between two other columns, such as "left" or "tie"."""
    for other in (each for each in others if each.kind == "choice" and layout.kind == "winner"):
        if other.columns["choice"] == layout.columns["winner"]:
            columns = (sheet.columns[other.columns[role]] for role in KINDS["choice"])
            return any(choice not in sides for *sides, choice in zip(*columns, strict=True))
    return False


def _as_option(layout: Layout) -> str:
    return ",".join(f"{role}={name}" for role, name in layout.columns.items())


def _rater_column(sheet: Sheet) -> str | None:
    """Of several, such as a judge's id and name, the first that determines all the others."""
    if name := sheet.get("rater"):
        return name
    names = list(dict.fromkeys(filter(None, map(sheet.get, RATER_HEADERS))))
    n_raters = len(set(zip(*(sheet.columns[name] for name in names), strict=True)))
    for name in names:
        if len(set(sheet.columns[name])) == n_raters:
            return name
    if names:
        sheet.notes.append(
            f"Any of {listing(map(repr, names))} could be the rater, so none is used. Name it in "
            f"{sheet.option('vote_columns')} rater=COL."
        )
    return None
