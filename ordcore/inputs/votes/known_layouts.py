"""The headers that other tools write, and that we read without being told."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ordcore.core.errors import listing
from ordcore.inputs.tables.sheet import Sheet, unspaced
from ordcore.inputs.votes.shapes import PROBABILITIES, SCORES, SIDES, UNANSWERED, WINS, Layout

# The priorities of ordcore's own layouts, and of the other usual ones. These go before the rest,
# since scores or wins beside a plain answer are usually facts about the items.
OWN, USUAL = 2, 1


class Sides(NamedTuple):
    """The headers of two items."""

    headers: tuple[str, str]
    # What tells their other columns apart, as in score_a and home_score.
    tags: tuple[str, str]
    # Whether the first was shown first, or played at home.
    are_real: bool = False

    def beside(self, word: str) -> list[list[str]]:
        """The ways to head a column for each side."""
        return [[f"{word}_{tag}" for tag in self.tags], [f"{tag}_{word}" for tag in self.tags]]


LETTERS, DIGITS, GROUNDS = ("a", "b"), ("1", "2"), ("home", "away")
ITEMS = Sides(("item_a", "item_b"), LETTERS)
MODELS = Sides(("model_a", "model_b"), LETTERS, are_real=True)
HANDS = Sides(("left", "right"), ("left", "right"), are_real=True)
TEAMS = Sides(("home_team", "away_team"), GROUNDS, are_real=True)
HOSTS = Sides(GROUNDS, GROUNDS, are_real=True)
USUAL_SIDES = (ITEMS, MODELS, HANDS)
ALL_SIDES = (
    *(*USUAL_SIDES, TEAMS, HOSTS),
    *(Sides((f"{word}1", f"{word}2"), DIGITS) for word in ("item", "model", "player", "team")),
)
CHOICE_HEADERS = ("choice", "winner", "label", "preference", "selected")
RESULT_HEADERS = ("result", "outcome", "verdict", "decision", "judgement", "judgment", "vote")
TIES_HEADERS = ("ties", "draws", "tie", "draw", "n_ties", "winner_tie", "winner_tie_bothbad")
RATER_HEADERS = (
    *("judge_name", "judge", "judge_id", "rater_name", "rater_id", "worker", "worker_id"),
    *("completed_by", "annotator", "annotator_id", "taster", "panelist", "assessor"),
)
_ORDINALS = (
    *("first", "second", "third", "fourth", "fifth"),
    *("sixth", "seventh", "eighth", "ninth", "tenth"),
)
_PLACE = re.compile(rf"(\d+)(?:st|nd|rd|th)?|{'|'.join(_ORDINALS)}")


def _of_pair(sides: tuple[str, str], roles: tuple[str, ...], *names: str) -> dict[str, str]:
    return dict(zip((*SIDES, *roles), (*sides, *names), strict=True))


def is_sided(sides: Sides, kind: str) -> bool:
    """A table of totals lists each pair of models once, however they were shown."""
    return sides.are_real and (sides, kind) != (MODELS, "wins")


def _layouts_of(sides: Sides) -> Iterator[Layout]:
    for name in CHOICE_HEADERS:
        priority = OWN if (sides, name) == (ITEMS, "choice") else USUAL * (sides in USUAL_SIDES)
        yield Layout(_of_pair(sides.headers, ("choice",), name), sides.are_real, priority)
    # In team sports the higher score wins. Any other score may be golf's, or a count of errors.
    is_sport = sides.tags == GROUNDS
    for word in ("score", "goals", "points") if is_sport else ("score",):
        for names in sides.beside(word):
            settings = {"better": "higher"} if is_sport else {}
            yield Layout(_of_pair(sides.headers, SCORES, *names), sides.are_real, settings=settings)
    for names in (*sides.beside("wins"), *sides.beside("win")):
        yield Layout(_of_pair(sides.headers, WINS, *names), is_sided(sides, "wins"))
    # Beside teams or players, a probability is a forecast and no result.
    is_contest = is_sport or sides.headers[0].startswith(("team", "player"))
    for word in () if is_contest else ("prob", "probability"):
        for role, name in zip(PROBABILITIES, sides.beside(word)[0], strict=True):
            yield Layout(_of_pair(sides.headers, (role,), name), sides.are_real)


LAYOUTS = [
    Layout({"winner": "winner", "loser": "loser"}, priority=OWN),
    Layout({"winner": "chosen", "loser": "notChosen"}, priority=USUAL),
    Layout({"winner": "candidateChosen", "loser": "candidateNotChosen"}, priority=USUAL),
    Layout({"winner": "chosenCandidate", "loser": "notChosenCandidate"}, priority=USUAL),
    *(layout for sides in ALL_SIDES for layout in _layouts_of(sides)),
    Layout({"ranking": "ranking", "item": "item", "rank": "rank"}, priority=USUAL),
    Layout({"best": "best", "worst": "worst"}, priority=USUAL),
    # Chatbot Arena on Kaggle.
    Layout(_of_pair(MODELS.headers, WINS, "winner_model_a", "winner_model_b"), is_sided=True),
    # AlpacaEval, which shuffles the sides and does not record them.
    Layout(_of_pair(("generator_1", "generator_2"), ("preference",), "preference")),
    # MT-bench, whose judge sees each pair in both orders.
    Layout(
        _of_pair(("model_1", "model_2"), ("choice", "choice 2"), "g1_winner", "g2_winner"),
        answers={"error": UNANSWERED},
    ),
    # Label Studio's templates.
    *(
        Layout(_of_pair((f"{word}1", f"{word}2"), ("choice",), "selected"))
        for word in ("text", "image", "answer")
    ),
    # football-data.co.uk.
    *(
        Layout(_of_pair(sides.headers, SCORES, *names), True, settings={"better": "higher"})
        for sides, names in ((TEAMS, ("FTHG", "FTAG")), (HOSTS, ("HG", "AG")))
    ),
    # Ballots. `places_after` finds their other columns.
    *(Layout({"place": f"{word}1", "place 2": f"{word}2"}) for word in ("rank", "place")),
    Layout({"place": "1st", "place 2": "2nd"}),
    *(
        Layout({"place": f"{first} {word}", "place 2": f"{second} {word}"})
        for first, second in (("1st", "2nd"), ("first", "second"))
        for word in ("choice", "place", "preference")
    ),
]


def sides_of(layout: Layout) -> Sides | None:
    headers = tuple(map(unspaced, layout.pair))
    return next((each for each in ALL_SIDES if tuple(map(unspaced, each.headers)) == headers), None)


def is_at_home(layout: Layout) -> bool:
    """Whether its first item is the home team."""
    return sides_of(layout) in (TEAMS, HOSTS)


def places_after(sheet: Sheet, first: str) -> list[str]:
    """The headers that differ from `first` only in their place, such as 2nd and 3rd, in order."""
    places = {}
    for name in sheet.columns:
        match = _PLACE.search(unspaced(name))
        if match and _PLACE.sub("", unspaced(name)) == _PLACE.sub("", unspaced(first)):
            places[name] = int(match[1]) if match[1] else 1 + _ORDINALS.index(match[0])
    return sorted((name for name in places if places[name] > 1), key=places.__getitem__)


def rater_column(sheet: Sheet) -> str | None:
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
