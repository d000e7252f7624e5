"""The commands on a user's own items. Each is one call to the Python interface.

The options for reading files come from `ordcore.inputs.options`. The others are declared here.
"""

from collections.abc import Callable
from dataclasses import Field
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import typer

import ordcore
from ordcore.cli.calling import call
from ordcore.inputs.options import Form, options_of

REQUIRED = Parameter.empty
TYPES = {
    Form.NAME: str,
    Form.NAMES: list[str],
    Form.COMMA_LIST: list[str],
    Form.PAIRS: list[str],
    Form.FILE: Path,
    Form.FILES: list[Path],
    Form.SWITCH: bool,
}


def _parameter(name: str, kind: Any, info: Any, default: Any) -> Parameter:
    annotation = Annotated[kind, info]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def argument(name: str, kind: Any, metavar: str, help: str) -> Parameter:
    return _parameter(name, kind, typer.Argument(metavar=metavar, help=help), REQUIRED)


def option(name: str, kind: Any, metavar: str, help: str, default: Any = None) -> Parameter:
    return _parameter(name, kind, typer.Option(metavar=metavar, help=help), default)


def _for_reading(declared: Field[Any]) -> Parameter:
    name, form, help = declared.name, declared.metadata["form"], declared.metadata["help"]
    if form == Form.SWITCH:
        flag = name.replace("_", "-")
        info = typer.Option(f"--{flag}/--no-{flag}", help=help, show_default=False)
        return _parameter(name, bool | None, info, None)
    return option(name, TYPES[form], declared.metadata["metavar"], help)


def command(*own: Parameter) -> Callable[[Any], Any]:
    """Give a function of `**given` these parameters, and the options that it reads files with."""

    def declare(function: Any) -> Any:
        parameters = [*own, *map(_for_reading, options_of(function.__name__))]
        function.__signature__ = Signature(parameters)
        return function

    return declare


ITEMS = argument(
    "items",
    Path,
    "ITEMS",
    "A row an item: CSV, a workbook, Parquet or JSON Lines. Or a folder of pictures.",
)
OUT = option(
    "out",
    Path,
    "FILE",
    "Where to write the table: .csv, .tsv, .xlsx, .parquet or .jsonl.",
    REQUIRED,
)
METHOD = option("method", str, "NAME", "FUSION (the default), POM-R, SVORIM-R, DMLNN-R and so on.")
REPORT = option("report", Path, "FILE", "An HTML page.")
RATERS = option("raters", Path, "FILE", "A table of each rater's agreement, side bias and weight.")
SPEND = option("spend", float, "SUM", "How much more there is to spend.", REQUIRED)
COMPARISON_COST = option("comparison_cost", float, "PRICE", "What one comparison costs.", REQUIRED)


@command(
    ITEMS,
    OUT,
    METHOD,
    option("save_model", Path, "FILE", "For `ordcore predict`."),
    REPORT,
    RATERS,
    option("graders", Path, "FILE", "A table of each grader's severity and agreement."),
    option("shares", Path, "FILE", "A table of the mean and the grades' shares, by --by."),
    option("boundaries", Path, "FILE", "A table of the cuts between grades, with intervals."),
)
def grade(**given: Any) -> None:
    """Give every item a grade and probabilities, from a few labels plus votes."""
    call(ordcore.grade, given)


@command(
    argument("votes", list[Path], "VOTES...", "Files of votes or rankings."),
    OUT,
    option("items", Path, "FILE", "All the items, so that any other id is an error."),
    RATERS,
    REPORT,
    option("effects", Path, "FILE", "A table of the controls, sides, ties, proxies and cohorts."),
    option("pairs", Path, "FILE", "A table of each pair's lead, and whether it is significant."),
)
def rank(**given: Any) -> None:
    """Rank items by their votes alone, and check the raters."""
    call(ordcore.rank, given)


@command(argument("model", Path, "MODEL", "From `grade --save-model`."), ITEMS, OUT)
def predict(model: Path, **given: Any) -> None:
    """Grade new items with a saved model, by their features and any votes."""
    from ordcore.api.outputs import check_outputs

    check_outputs([given["out"]], [model, given["items"]])  # The model is slow to open.
    call(ordcore.load(model).predict, given)


@command(
    ITEMS,
    SPEND,
    option(
        "out",
        Path,
        "FILE",
        "A page to answer (.html), a form (.xlsx), or a table: .csv, .tsv, .parquet or .jsonl.",
        REQUIRED,
    ),
    option("label_cost", float, "PRICE", "What one label costs. Without it, all goes to pairs."),
    COMPARISON_COST.replace(default=1.0),
    option("labels", int, "N", "Buy this many labels, as `budget` may advise."),
    option("raters", int, "N", "Share the questions out, in a file for each rater."),
    option("question", str, "TEXT", 'What raters are asked of a pair: "Which is clearer?"'),
)
def suggest(**given: Any) -> None:
    """List the items to label and the pairs to compare next, or in a first round."""
    call(ordcore.suggest, given)


@command(
    ITEMS,
    SPEND,
    option("label_cost", float, "PRICE", "What one label costs.", REQUIRED),
    COMPARISON_COST,
    METHOD,
    option("out", Path, "FILE", "The curves as a table."),
    REPORT,
)
def budget(**given: Any) -> None:
    """Say how many more labels and comparisons to buy."""
    call(ordcore.budget, given)


@command(
    argument("items", Path, "ITEMS", "A row an item: CSV, a workbook, Parquet or JSON Lines."),
    option("link", str, "NAME", "logit (the default), probit or cloglog."),
    option("points", int, "N", "Of the quadrature for --random. 1 is Laplace's approximation."),
    option(
        "out", Path, "FILE", "The effects as a table: .csv, .tsv, .xlsx, .parquet, .jsonl or .tex."
    ),
    option("tests", Path, "FILE", "A table of each column's tests."),
    option("latex", Path, "FILE", "Both tables in LaTeX."),
    option("report", Path, "FILE", "An HTML page with a forest plot."),
)
def explain(**given: Any) -> None:
    """Say what drives a grade: each column's effect, with its interval and tests."""
    call(ordcore.explain, given)
