"""Tell a column of dates or times, which would otherwise pass for numbers or categories."""

import re

_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_MONTH_NAME = (
    r"(?:jan(?:uary?)?|feb(?:ruary?)?|m[aä]r(?:ch|z)?|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?"
    r"|aug(?:ust)?|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)\.?"
)
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-][\d:]{2,5}))?"
_DATES = (
    rf"{_YEAR}([-/.]){_MONTH}\1{_DAY}",
    rf"{_DAY}([-/.]) ?{_DAY}\2 ?(?:{_YEAR}|\d\d)",
    rf"{_MONTH}[-/.]{_YEAR}",
    rf"{_YEAR}[-/.](?:0[1-9]|1[0-2])",
    rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])",
    rf"(?:{_DAY}\.?[- ]?)?{_MONTH_NAME}[- ](?:{_DAY},? )?(?:{_YEAR}|\d\d?)",
    rf"{_DAY}\.?[- ]{_MONTH_NAME}",
)
# Without a date, 1:10 may be a ratio.
_TIME_ALONE = rf"(?=0|.*(?::.*:|[ap]m)){_TIME}"
_PATTERN = re.compile(rf"(?:{'|'.join(_DATES)})(?:(?:t|,? ){_TIME})?|{_TIME_ALONE}", re.IGNORECASE)


def are_dates(cells: list[str]) -> bool:
    """The cells are not blank. A few may be words, such as "unknown"."""
    return sum(_PATTERN.fullmatch(cell) is not None for cell in cells) > 0.8 * len(cells)
