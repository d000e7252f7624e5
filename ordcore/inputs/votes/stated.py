"""What the user says about the columns of votes, in --vote-columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ordcore.core.errors import InputError, unknown_name
from ordcore.inputs.tables.sheet import Sheet, folded
from ordcore.inputs.votes.shapes import (
    ANSWER_KEYS,
    KINDS_OF_KEY,
    NEEDED_ROLES,
    NO_COLUMN,
    OPTIONAL_ROLES,
    PROBABILITIES,
    REPEATABLE_ROLES,
    SETTINGS,
    SHAPES,
    SIDES,
    Layout,
    numbered_roles,
)

# As in rank_of=apple..cherry, it stands for all the columns from one to another.
RANGE = ".."
KEYS_IN_WORDS = (
    "The keys are "
    + "; ".join(f"{','.join(shape.roles)} for {shape.meaning}" for shape in SHAPES)
    + f". Repeat rank_of or place for each column, or write FIRST{RANGE}LAST."
)


def as_pairs(stated: Mapping[str, Any]) -> list[tuple[str, str]]:
    """From a dict whose values may be lists."""
    lists = {
        key: each if isinstance(each, list | tuple) else [each] for key, each in stated.items()
    }
    return [(str(key), str(value)) for key, values in lists.items() for value in values]


def stated_layout(pairs: Sequence[tuple[str, str]]) -> Layout:
    """From the keys and values of --vote-columns."""
    keys = [*NEEDED_ROLES, *OPTIONAL_ROLES, *ANSWER_KEYS, *SETTINGS]
    named: dict[str, list[str]] = defaultdict(list)
    answers: dict[str, int] = {}
    settings: dict[str, str] = {}
    shown = []
    for key, value in ((folded(key), value.strip()) for key, value in pairs):
        if key not in keys:
            raise unknown_name("key in --vote-columns:", key, keys)
        if not value:
            raise InputError(f"--vote-columns gives nothing for {key}. Write {key}=COL.")
        if key in settings or (key in named and key not in REPEATABLE_ROLES):
            raise InputError(f"--vote-columns gives {key} twice.")
        if key == "shown":
            shown.append(value)
        elif key in ANSWER_KEYS:
            if answers.setdefault(folded(value), ANSWER_KEYS[key]) != ANSWER_KEYS[key]:
                raise InputError(f"--vote-columns gives the answer {value!r} two meanings.")
        elif key in SETTINGS and folded(value) not in SETTINGS[key]:
            words = " or ".join(f"{key}={word}" for word in SETTINGS[key])
            raise InputError(f"--vote-columns has {key}={value}. Write {words}.")
        elif key in SETTINGS or (key, folded(value)) == ("count", NO_COLUMN):
            settings[key] = folded(value)
        elif any(folded(value) == folded(name) for names in named.values() for name in names):
            raise InputError(f"--vote-columns gives {value} twice.")
        else:
            named[key].append(value)
    needed = named.keys() & set(NEEDED_ROLES)
    if not any(needed <= set(each) for each in (*(s.roles for s in SHAPES), SIDES + PROBABILITIES)):
        raise InputError(f"--vote-columns mixes kinds of vote. {KEYS_IN_WORDS}")
    if len({1, -1} & set(answers.values())) == 1:
        raise InputError("--vote-columns needs both if_first and if_second.")
    columns = _numbered(named)
    return Layout(
        columns, shown=shown, answers=answers, settings=settings, stated_roles=tuple(columns)
    )


def check_keys(layouts: Sequence[Layout], stated: Layout, option: str) -> None:
    """Refuse a key that no file's kind of vote has a use for, since the user expects an effect."""
    keys = {*stated.columns, *stated.settings}
    keys |= {key for key, meaning in ANSWER_KEYS.items() if meaning in stated.answers.values()}
    kinds = {each.kind for each in layouts if each.stated_roles == stated.stated_roles}
    for key in (key for key in KINDS_OF_KEY if key in keys and kinds.isdisjoint(KINDS_OF_KEY[key])):
        meanings = [shape.meaning for shape in SHAPES if shape.kind in KINDS_OF_KEY[key]]
        raise InputError(
            f"{option} has {key}, which these votes have no use for. It is for "
            f"{', or '.join(meanings)}."
        )


def _numbered(named: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {key: name for role in named for key, name in numbered_roles(role, named[role]).items()}


def with_ranges_opened(sheet: Sheet, stated: Layout) -> Layout:
    headers, named = list(sheet.columns), defaultdict[str, list[str]](list)
    for key, name in stated.columns.items():
        role, (start, _, end) = key.split()[0], name.partition(RANGE)
        if role not in REPEATABLE_ROLES or not (start and end) or sheet.get(name):
            named[role].append(name)
        elif (first := sheet.get(start)) and (last := sheet.get(end)):
            at, to = headers.index(first), headers.index(last)
            named[role] += headers[at : to + 1] if at <= to else headers[to : at + 1][::-1]
        else:
            named[role] += [start, end]
    return replace(stated, columns=_numbered(named))
