"""The options that say how to read a user's items and votes, and what several commands share."""

import csv
import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ordcore.core.errors import InputError

if TYPE_CHECKING:
    from ordcore.grading.project import Project, Request


def _columns(help: str) -> Any:
    return typer.Option(metavar="COL,..", help=help)


Items = Annotated[
    Path, typer.Argument(metavar="ITEMS", help="A CSV, TSV or xlsx file: a row an item.")
]
Label = Annotated[str, typer.Option(metavar="COL", help="The grades; blank where unknown.")]
Id = Annotated[str | None, typer.Option(metavar="COL", help="The ids that the votes use.")]
Order = Annotated[str | None, typer.Option(metavar="LOW,..,HIGH", help="The grades, lowest first.")]
Votes = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="VOTES",
        help="winner,loser or item_a,item_b,choice; or an answered file from suggest. Repeatable.",
    ),
]
Sided = Annotated[
    bool, typer.Option(help="item_a was shown first, or on the left: remove any bias for a side.")
]
Privileged = Annotated[list[str] | None, _columns("Known for graded items only. Selects SVORIM+.")]
Text = Annotated[list[str] | None, _columns("Free text, to be turned into features.")]
Ignore = Annotated[list[str] | None, _columns("Not features.")]
Numeric = Annotated[list[str] | None, _columns("Numbers, though they look like ids.")]
Categorical = Annotated[list[str] | None, _columns("Categories, though they look like numbers.")]
Method = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="FUSION (the default), POM-R, SVORIM-R, DMLNN-R and so on."),
]
LabelCost = Annotated[float, typer.Option(metavar="PRICE", help="What one label costs.")]
ComparisonCost = Annotated[float, typer.Option(metavar="PRICE", help="What one comparison costs.")]
Spend = Annotated[float, typer.Option(metavar="SUM", help="How much more there is to spend.")]


def request_of(
    items: Path,
    label: str,
    id: str | None,
    order: str | None,
    comparisons: list[Path] | None,
    sided: bool,
    **columns: list[str] | None,
) -> "Request":
    from ordcore.grading.project import Request

    lists = {
        role: [n for text in given or [] for n in _split(text) if n]
        for role, given in columns.items()
    }
    grades = None if order is None else _split(order)
    return Request(items, label, id, grades, comparisons or [], sided=sided, **lists)


def _split(text: str) -> list[str]:
    """A name that has a comma in it goes in double quotes."""
    return [
        name.strip() for name in next(csv.reader([" ".join(text.split())], skipinitialspace=True))
    ]


def read_aloud(request: "Request", method: str) -> "Project":
    from ordcore.grading.description import describe
    from ordcore.grading.project import read_project

    project = read_project(request)
    print(*describe(project, method), "", sep="\n", flush=True)
    return project


def check_prices(label_cost: float, comparison_cost: float, spend: float) -> None:
    named = {"--label-cost": label_cost, "--comparison-cost": comparison_cost, "--spend": spend}
    for name, value in named.items():
        if not 0 < value < math.inf:
            raise InputError(f"{name} must be a positive number, not {value:g}.")
    if not 1 <= spend / min(label_cost, comparison_cost) <= 1e12:
        amount = (
            "neither a label nor a comparison" if spend < label_cost else "more than 1e12 questions"
        )
        raise InputError(f"--spend {spend:g} buys {amount}.")


def tell(stage: str) -> None:
    print(f"{stage} ...", file=sys.stderr, flush=True)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Each warning once, without source lines; of hundreds of fits, the first few."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore", "The compared items are on")  # We scaled both alike.
        warnings.filterwarnings("ignore", "outcome has only")  # The file said "tie".
        warnings.filterwarnings("ignore", "Glyph")
        yield
    for message in list(dict.fromkeys(str(warning.message) for warning in caught))[:3]:
        print(f"Warning: {message}", file=sys.stderr)
