"""What a rater answered to a pair: a side, the winner's id or a tie, and how strongly."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import Distinct, distinct_rows
from ordcore.core.errors import InputError, listing
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, distinct_cells, folded
from ordcore.inputs.votes.shapes import UNANSWERED, Layout

SIDE_WORDS = (("a", "b"), ("left", "right"), ("first", "second"), ("home", "away"))
TIES = ("tie", "tied", "draw", "same", "equal", "about the same", "no preference", "a=b")
ARENA_TIES = ("tie (bothbad)", "tie (both bad)", "tie (inconsistent)", "both bad", "bothbad")
SKIPS = ("skip", "skipped")
SLIGHT, PLAIN, STRONG = 1.0, 2.0, 3.0
STRENGTHS = dict.fromkeys(("slight", "slightly", "somewhat", "a little", "weak"), SLIGHT)
STRENGTHS |= dict.fromkeys(("moderate", "moderately"), PLAIN)
STRENGTHS |= dict.fromkeys(("much", "far", "strong", "strongly", "significantly"), STRONG)
_GRADED = re.compile(
    rf"(.+?)[ _]+(?:is[ _]+)?(?:({'|'.join(STRENGTHS).replace(' ', '[ _]')})[ _]+)?better",
    re.IGNORECASE,
)
_VERDICT = re.compile(r"\[*([ab]) ?(>>?|<<?|=) ?(?!\1)([ab])\]*", re.IGNORECASE)


def read_choices(sheet: Sheet, layout: Layout, name: str, rows: Ints) -> tuple[Ints, Floats | None]:
    """Each row's outcome or UNANSWERED; and its strength, if the answers' words give one."""
    names = [*layout.pair, name]
    examples, kind = _kinds_of_row(*(sheet.cells_at(name, rows) for name in names))
    order = np.argsort(examples)  # So that the first mistake is the one reported.
    outcome, strength = _read_rows(sheet, layout, names, rows[examples[order]].tolist())
    place = np.argsort(order)[kind]
    return outcome[place], None if strength is None else strength[place]


def _kinds_of_row(firsts: list[str], seconds: list[str], choices: list[str]) -> Distinct:
    """Rows of one kind are read alike. An id matters only if some answer may name it."""
    answers = distinct_cells(choices)
    said = {choices[at] for at in answers.firsts.tolist()}
    named = {text.casefold() for answer in said for text in (answer, _split(answer)[0])}
    sides, numbers = [], dict[str, int]()
    for ids in (firsts, seconds):
        examples, codes = distinct_cells(ids)
        own = [numbers.setdefault(ids[at], len(numbers)) for at in examples.tolist()]
        sides.append(np.array(own, np.int64)[codes])
    keys = [answers.codes, sides[0] == sides[1]]
    if (is_named := np.array([id.casefold() in named for id in numbers], bool)).any():
        keys += [np.where(is_named[side], side, -1) for side in sides]
    return distinct_rows(keys)


def _read_rows(
    sheet: Sheet, layout: Layout, names: list[str], rows: list[int]
) -> tuple[Ints, Floats | None]:
    firsts, seconds, choices = (sheet.cells_at(name, rows) for name in names)
    if 1 in layout.answers.values():
        return _stated_answers(sheet, layout, rows, choices), None
    own_words, all_words = _side_words(*names[:2])
    all_words |= {_as_word(word): outcome for word, outcome in layout.answers.items()}
    are_sides, are_ids = _kinds_of_answer(
        firsts, seconds, choices, all_words, layout.is_shown_by_us
    )
    outcomes, strengths, by_id_alone, by_other_word = [], [], [], []
    for row, first, second, answer in zip(rows, firsts, seconds, choices, strict=True):
        choice, strength = (answer, PLAIN) if answer in (first, second) else _split(answer)
        word, by_id = _as_word(choice), _by_id(choice, first, second)
        if word in own_words and (are_sides or choice not in (first, second)):
            by_id = None
        is_doubtful = by_id is not None and not are_ids and first != second
        if is_doubtful and own_words.get(word, by_id) != by_id:
            raise InputError(
                f"{sheet.where(row)}: the choice {answer!r} could be a side or an item's id, and "
                f"they disagree. If it is a side, say so in {sheet.option('vote_columns')}, with "
                "if_first=WORD,if_second=WORD. Otherwise use the columns winner,loser."
            )
        outcome = all_words.get(word) if by_id is None else by_id
        if outcome is None and not is_blank(choice):
            raise _not_understood(sheet, row, answer, [*own_words, repr(first), repr(second)])
        if outcome in (1, -1) and word not in own_words and first != second:
            if by_id is None:
                by_other_word.append(row)
            elif all_words.get(word) != by_id:
                by_id_alone.append(row)
        outcomes.append(UNANSWERED if outcome is None else outcome)
        strengths.append(strength)
    if by_id_alone and by_other_word:  # The word is then more likely a mistaken id.
        at = rows.index(by_other_word[0])
        known = [*own_words, repr(firsts[at]), repr(seconds[at])]
        raise _not_understood(sheet, rows[at], choices[at], known)
    return np.array(outcomes, np.int64), np.array(strengths) if set(strengths) - {PLAIN} else None


def _kinds_of_answer(
    firsts: list[str],
    seconds: list[str],
    choices: list[str],
    words: dict[str, int],
    is_shown_by_us: bool,
) -> tuple[bool, bool]:
    """Whether only sides, or only ids, explain every preference. Items may be called A and B."""
    could_be_sides = could_be_ids = True
    for first, second, answer in zip(firsts, seconds, choices, strict=True):
        choice = _split(answer)[0]
        outcome = words.get(_as_word(choice))
        if not is_blank(choice) and outcome not in (0, UNANSWERED):
            could_be_sides &= outcome is not None
            could_be_ids &= _by_id(choice, first, second) is not None
    could_be_ids &= not (is_shown_by_us and could_be_sides)
    return could_be_sides and not could_be_ids, could_be_ids and not could_be_sides


def _side_words(first: str, second: str) -> tuple[dict[str, int], dict[str, int]]:
    """The outcome of each word: of those that the headers use, and of all that we know."""
    own = {_as_word(first): 1, _as_word(second): -1, "tie": 0}
    in_first, in_second = (
        set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
        for name in (first, second)
    )
    neither = dict.fromkeys((*TIES, *ARENA_TIES), 0) | dict.fromkeys(SKIPS, UNANSWERED)
    is_crossed = False
    for one, other in SIDE_WORDS:
        if one in in_first - in_second and other in in_second - in_first:
            own |= {one: 1, other: -1}
        elif other in in_first - in_second and one in in_second - in_first:
            own, is_crossed = own | {other: 1, one: -1}, True
    others = {word: sign for pair in SIDE_WORDS for word, sign in zip(pair, (1, -1), strict=True)}
    return own, neither | ({} if is_crossed else others) | own


@lru_cache(1024)
def _as_word(text: str) -> str:
    """So that model_a, Model A and a are one word; and so are text1 and Text 1."""
    word = re.sub(r"(?<=[a-z]) (?=\d$)", "", folded(text.replace("_", " ").replace("-", " ")))
    return re.sub(r"^(?:item|model|response|option|answer) ?(?=[ab]$)", "", word)


@lru_cache(1024)
def _split(answer: str) -> tuple[str, float]:
    """ "A much better" is the choice A, with a strength. So are A>>B and B<<A."""
    if match := _GRADED.fullmatch(" ".join(answer.split())):
        return match[1], STRENGTHS[_as_word(match[2])] if match[2] else PLAIN
    if match := _VERDICT.fullmatch(answer):
        choice = {">": match[1], "<": match[3], "=": "a=b"}[match[2][0]]
        return choice, STRONG if len(match[2]) == 2 else PLAIN
    return answer, PLAIN


def _by_id(choice: str, first: str, second: str) -> int | None:
    if choice in (first, second):
        return 1 if choice == first else -1
    if is_blank(choice):
        return None
    is_first, is_second = (choice.casefold() == id.casefold() for id in (first, second))
    return None if is_first == is_second else 1 if is_first else -1


def _stated_answers(sheet: Sheet, layout: Layout, rows: Sequence[int], choices: list[str]) -> Ints:
    meaning = {choice: layout.answers.get(folded(choice)) for choice in dict.fromkeys(choices)}
    for choice, outcome in meaning.items():
        if outcome is None and not is_blank(choice):
            raise _not_understood(sheet, rows[choices.index(choice)], choice, list(layout.answers))
    outcomes = {choice: UNANSWERED if each is None else each for choice, each in meaning.items()}
    return np.array([outcomes[choice] for choice in choices], np.int64)


def _not_understood(sheet: Sheet, row: int, choice: str, known: list[str]) -> InputError:
    of_numbers = (
        " A column of probabilities takes first_probability=COL or second_probability=COL; or if "
        "it is a proxy's, proxy_probability=first or second. One from 1 to 2 takes preference=COL."
    )
    return InputError(
        f"{sheet.where(row)}: the choice {choice!r} is none of {listing(known)}. Correct it, or "
        f"say what the answers mean in {sheet.option('vote_columns')}, with "
        "if_first=WORD,if_second=WORD,if_tie=WORD,if_skip=WORD."
        f"{of_numbers if re.search(r'[0-9][.,%]', choice) else ''}"
    )


def read_strengths(sheet: Sheet, name: str, rows: Sequence[int], outcome: Ints) -> Floats:
    """From a column of numbers or words. Numbers may have a sign, if it follows the side."""
    words = [_as_word(sheet.columns[name][row]).removesuffix(" better") for row in rows]
    if STRENGTHS.keys() & set(words):
        strength = np.array([(STRENGTHS | {"better": PLAIN}).get(word, np.nan) for word in words])
    else:
        strength = numbers_in(sheet, name)[rows]
    is_decided = np.abs(outcome) == 1
    if len(set(np.sign(strength * outcome)[is_decided])) == 1:
        strength = np.abs(strength)
    is_bad = np.where(is_decided, ~(strength > 0), (outcome == 0) & (np.abs(strength) > 0))
    if is_bad.any():
        row = rows[int(is_bad.argmax())]
        raise InputError(
            f"{sheet.where(row)}: the strength {sheet.columns[name][row]!r} does not fit the vote. "
            "A preference has a positive number, or a word such as slightly or much; a tie has 0 "
            "or nothing."
        )
    return strength
