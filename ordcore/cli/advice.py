"""`ordcore suggest` and `ordcore budget`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ordcore.cli import options
from ordcore.core.errors import InputError


def suggest(
    items: options.Items,
    label: options.Label,
    spend: options.Spend,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the questions.")],
    label_cost: options.LabelCost,
    comparison_cost: options.ComparisonCost,
    labels: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Buy this many labels, as `budget` may advise."),
    ] = None,
    id: options.Id = None,
    order: options.Order = None,
    comparisons: options.Votes = None,
    sided: options.Sided = False,
    text: options.Text = None,
    ignore: options.Ignore = None,
    numeric: options.Numeric = None,
    categorical: options.Categorical = None,
) -> None:
    """List the items to label and the pairs to compare next."""
    from ordcore.grading import outputs
    from ordcore.grading import suggest as suggesting
    from ordcore.grading.budget import Prices
    from ordcore.report.sheets import check_kind, sheet_bytes

    request = options.request_of(
        items,
        label,
        id,
        order,
        comparisons,
        sided,
        text=text,
        ignore=ignore,
        numeric=numeric,
        categorical=categorical,
    )
    options.check_prices(label_cost, comparison_cost, spend)
    if labels and labels * label_cost > spend + 1e-9:
        raise InputError(
            f"{labels} labels cost {labels * label_cost:g}, which is more than --spend."
        )
    outputs.check_outputs([out], request.files)
    check_kind(out)
    with options.plain_warnings():
        project = options.read_aloud(request, "FUSION")
        if project.id_column is None:
            raise InputError("Questions name items, so say which column has their ids: --id COL.")
        questions = suggesting.suggest(project, Prices(label_cost, comparison_cost), spend, labels)
    outputs.write_all({out: sheet_bytes(out, *suggesting.question_rows(project, questions))})
    n_labels = sum(len(question) == 1 for question in questions)
    n_pairs = len(questions) - n_labels
    cost = n_labels * label_cost + n_pairs * comparison_cost
    print(f"Wrote {out}: {n_labels} to label and {n_pairs} to compare, for {cost:g} of {spend:g}.")
    if out.suffix.lower() != ".xlsx" and any(re.fullmatch(r"0\d+", id) for id in project.ids):
        print(
            "A spreadsheet program would drop the ids' leading zeros from a CSV. For one, "
            "use .xlsx."
        )
    if labels and n_labels < labels:
        print(f"Only {n_labels} unlabelled items were there to choose from.")
    print(
        f"Fill in `grade`, or `choice` (a, b or tie). Then add --comparisons {out} to any command."
    )


def budget(
    items: options.Items,
    label: options.Label,
    spend: options.Spend,
    label_cost: options.LabelCost,
    comparison_cost: options.ComparisonCost,
    id: options.Id = None,
    order: options.Order = None,
    comparisons: options.Votes = None,
    sided: options.Sided = False,
    text: options.Text = None,
    ignore: options.Ignore = None,
    numeric: options.Numeric = None,
    categorical: options.Categorical = None,
    method: options.Method = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The curves as a table.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The curves as an HTML page.")
    ] = None,
) -> None:
    """Say how many more labels and comparisons to buy."""
    from ordcore.grading import budget as budgeting
    from ordcore.grading import outputs
    from ordcore.grading.learner import choose_method
    from ordcore.report.grading_pages import budget_page, curves_table
    from ordcore.report.sheets import check_kind, sheet_bytes

    request = options.request_of(
        items,
        label,
        id,
        order,
        comparisons,
        sided,
        text=text,
        ignore=ignore,
        numeric=numeric,
        categorical=categorical,
    )
    options.check_prices(label_cost, comparison_cost, spend)
    method = choose_method(method, True, False)
    outputs.check_outputs([out, report], request.files)
    check_kind(out)
    with options.plain_warnings():
        project = options.read_aloud(request, method)
        if reason := budgeting.too_few(project):
            print(reason + (" No file was written." if out or report else ""))
            return
        curves = budgeting.learning_curves(project, method, options.tell)
        surfaces = budgeting.fit_surfaces(curves)
        advice = budgeting.advise(
            project, surfaces, budgeting.Prices(label_cost, comparison_cost), spend
        )
        answer, table = (
            budgeting.answer(project, advice, spend),
            curves_table(project, curves, advice),
        )
        files = {out: sheet_bytes(out, table.header, table.rows)} if out else {}
        if report:
            files[report] = budget_page(project, method, curves, surfaces, advice, answer)
    outputs.write_all(files)
    print(f"Measured MAE of {method} on held-out labels, with 95% intervals:")
    for _, n_labels, n_votes, mae, low, high in table.rows[: len(curves.labels)]:
        print(
            f"  {n_labels:>6,} labels, {n_votes:>8,} comparisons: {mae:.2f} ({low:.2f} to "
            f"{high:.2f})"
        )
    print("", *answer, *([f"Wrote {', '.join(map(str, files))}."] if files else []), sep="\n")
