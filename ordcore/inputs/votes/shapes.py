"""The shapes that a table of votes can have, and the roles of the columns in each.

A role's name is also its key in --vote-columns.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Shape(NamedTuple):
    # It picks the function that reads the rows, in `pairs.py` or `ballots.py`.
    kind: str
    # The roles that it cannot do without.
    roles: tuple[str, ...]
    # What messages call it.
    meaning: str


SIDES = ("first", "second")
SCORES, WINS = ("first_score", "second_score"), ("first_wins", "second_wins")
PROBABILITIES = ("first_probability", "second_probability")
SHAPES = (
    Shape("choice", (*SIDES, "choice"), "a choice between two items"),
    Shape("winner", ("winner", "loser"), "a winner and a loser"),
    Shape("scores", (*SIDES, *SCORES), "the two scores of one contest"),
    Shape("wins", (*SIDES, *WINS), "counts of wins or a column for each outcome"),
    Shape("probability", (*SIDES, PROBABILITIES[0]), "the chance that the first wins"),
    Shape("probability", (*SIDES, PROBABILITIES[1]), "the chance that the second wins"),
    Shape("preference", (*SIDES, "preference"), "a number from 1 (the first) to 2 (the second)"),
    Shape("ranking", ("item", "rank"), "rankings with a row for each item"),
    Shape("ranks", ("rank_of",), "rankings with a column for each item"),
    Shape("places", ("place",), "rankings with a column for each place"),
    Shape("best-worst", ("best", "worst"), "best-worst choices"),
)
NEEDED_ROLES = tuple(dict.fromkeys(role for shape in SHAPES for role in shape.roles))
OPTIONAL_ROLES = ("rater", "count", "strength", "group", "ranking", "shown", "ties")
# Several columns may have one of these roles. The later ones are called "place 2", and so on.
REPEATABLE_ROLES = ("choice", "ties", "ranking", "rank_of", "place")
# The outcome of an answer that is no vote; and the meaning of a rank that is behind all others.
UNANSWERED, UNPLACED = 2, 3
# These keys say what a cell means.
ANSWER_KEYS = {"if_first": 1, "if_second": -1, "if_tie": 0, "if_skip": UNANSWERED}
ANSWER_KEYS |= {"if_unplaced": UNPLACED}
# These keys take one of a few words, and not a column.
SETTINGS = {"better": ("higher", "lower"), "proxy_probability": SIDES}
SETTINGS |= {"unranked": ("last", "absent")}
# The keys that only some kinds of vote have a use for.
KINDS_OF_KEY = {
    "better": ("scores", "ranking", "ranks"),
    "ties": ("wins",),
    "strength": ("choice", "winner"),
    "if_unplaced": ("ranking", "ranks"),
    "unranked": ("ranks", "places"),
}
# As the value of `count`, this says that no column counts the votes.
NO_COLUMN = "none"


@dataclass(frozen=True)
class Layout:
    """How one table is to be read."""

    # The header for each role.
    columns: Mapping[str, str]
    # Whether `first` is taken to have been shown first, unless the user says otherwise.
    is_sided: bool = False
    # Where a file fits several layouts, the one with the highest priority is meant.
    priority: int = 0
    # Whether we showed the items ourselves. The sides are then real, and a and b mean them.
    is_shown_by_us: bool = False
    # The columns of the items shown, the meaning of each answer, and the values of the `SETTINGS`.
    shown: Sequence[str] = ()
    answers: Mapping[str, int] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    stated_roles: Sequence[str] = ()

    @property
    def kind(self) -> str:
        """ "" if the roles are too few for any."""
        return next((each.kind for each in SHAPES if set(each.roles) <= set(self.columns)), "")

    @property
    def is_stated(self) -> bool:
        """Whether the user named any of the columns that it cannot do without."""
        return not set(self.stated_roles).isdisjoint(NEEDED_ROLES)

    @property
    def pair(self) -> list[str]:
        """The headers of a row's two items. Empty for rankings and best-worst choices."""
        return [self.columns[role] for role in (*SIDES, "winner", "loser") if role in self.columns]

    def all_of(self, *roles: str) -> list[str]:
        """The headers of all the columns that have one of these roles."""
        return [name for role, name in self.columns.items() if role.split()[0] in roles]


def numbered_roles(role: str, names: Sequence[str]) -> dict[str, str]:
    return {f"{role} {at}" if at > 1 else role: name for at, name in enumerate(names, 1)}
