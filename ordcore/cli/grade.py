"""`ordcore grade`, `ordcore predict` and `ordcore example`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ordcore.cli import options
from ordcore.core.errors import InputError

Out = Annotated[
    Path, typer.Option(metavar="FILE", help="Where to write the grades: .csv, .tsv or .xlsx.")
]
EXAMPLE = Path(__file__).parents[1] / "example"


def grade(
    items: options.Items,
    label: options.Label,
    out: Out,
    id: options.Id = None,
    order: options.Order = None,
    comparisons: options.Votes = None,
    sided: options.Sided = False,
    privileged: options.Privileged = None,
    text: options.Text = None,
    ignore: options.Ignore = None,
    numeric: options.Numeric = None,
    categorical: options.Categorical = None,
    method: options.Method = None,
    save_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For `ordcore predict`.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An HTML page of diagnostics.")
    ] = None,
) -> None:
    """Give every item a grade and probabilities, from a few labels plus votes."""
    from ordcore.grading import diagnostics, outputs
    from ordcore.grading import grade as grading
    from ordcore.grading.learner import choose_method
    from ordcore.report.sheets import check_kind, sheet_bytes

    request = options.request_of(
        items,
        label,
        id,
        order,
        comparisons,
        sided,
        privileged=privileged,
        text=text,
        ignore=ignore,
        numeric=numeric,
        categorical=categorical,
    )
    method = choose_method(method, bool(request.comparisons), bool(request.privileged))
    outputs.check_outputs([out, save_model, report], request.files)
    check_kind(out)
    with options.plain_warnings():
        result = grading.grade(options.read_aloud(request, method), method, options.tell)
        files = {out: sheet_bytes(out, *result.rows())}
        if save_model:
            files[save_model] = result.saved().to_bytes()
        if report:
            from ordcore.report.grading_pages import grading_page

            files[report] = grading_page(result)
    outputs.write_all(files)
    print(f"{diagnostics.estimates_title(result)}:")
    width = max(map(len, result.estimates))
    for name, (mae, low, high, mze) in result.estimates.items():
        print(
            f"  {name:<{width}}  MAE {mae:.2f} (95% interval {low:.2f} to {high:.2f}), "
            f"{mze:.0%} wrong"
        )
    print(*diagnostics.verdict(result), f"Wrote {', '.join(map(str, files))}.", sep="\n")


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From `grade --save-model`.")],
    items: options.Items,
    out: Out,
) -> None:
    """Grade new items with a saved model."""
    from ordcore.grading import grade as grading
    from ordcore.grading import outputs
    from ordcore.grading.model_file import SavedModel
    from ordcore.report.sheets import check_kind, sheet_bytes

    outputs.check_outputs([out], [model, items])
    check_kind(out)
    with options.plain_warnings():
        rows, lines, warnings = grading.predict(SavedModel.read(model), items)
    print(*lines, sep="\n")
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    outputs.write_all({out: sheet_bytes(out, *rows)})
    print(f"Wrote {out}.")


def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the files.")],
) -> None:
    """Copy a simulated example: 300 cheeses, 40 grades and 600 votes."""
    from ordcore.grading import outputs

    files = {folder / file.name: file.read_bytes() for file in sorted(EXAMPLE.glob("*.csv"))}
    for path, content in files.items():
        if path.exists() and (path.is_dir() or path.read_bytes() != content):
            raise InputError(f"{path} exists, and would be overwritten. Choose another folder.")
    outputs.write_all(files)
    print(f"Wrote {' and '.join(map(str, files))}.")
