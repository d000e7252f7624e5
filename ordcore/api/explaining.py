"""`ordcore.explain`."""

from typing import TYPE_CHECKING, Any

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, as_options, as_path, takes_options
from ordcore.api.messages import announce, showing_progress
from ordcore.core import progress
from ordcore.core.messages import announced
from ordcore.grading.explain.reading import read_sample
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind

if TYPE_CHECKING:
    from ordcore.api.results.effects import Effects


@takes_options
def explain(
    items: Source,
    *,
    link: str | None = None,
    points: int | None = None,
    out: FilePath | None = None,
    tests: FilePath | None = None,
    latex: FilePath | None = None,
    report: FilePath | None = None,
    **keywords: Any,
) -> "Effects":
    """Estimate each column's effect on the grades, from those grades and any votes.

    Each table is a path or a DataFrame, and each keyword is the option of `ordcore explain` of that
    name: docs/explain.md describes them. Nothing is written unless a keyword names a file.

    >>> import pandas as pd
    >>> trial = pd.DataFrame({"dose": [0, 0, 1, 1], "relief": [0, 1, 0, 1], "n": [30, 10, 20, 20]})
    >>> explain(trial, label="relief", count="n").table["odds_ratio"].round(3).tolist()[0]
    3.0
    """
    options = as_options(items, **keywords)
    out, tests, latex, report = map(as_path, (out, tests, latex, report))
    outputs.check_outputs([out, tests, latex, report], options.files)
    check_kind(out, tests)
    with showing_progress():
        sample = read_sample(options)
        with progress.stage("Summing up the input"):
            # Slow to import, so a mistake above is reported without them.
            from ordcore.api.results.effects import Effects
            from ordcore.grading.explain import explain as explaining
            from ordcore.report.grading.effects import describe_sample
            from ordcore.report.grading.inputs import notes_of
        announce(read := describe_sample(sample), notes_of(sample.read))
        with announced("Estimating the effects"):
            result = Effects(
                explaining.explain(sample, link or "logit", points), read, options.files
            )
    result._write(
        {
            out: result._table_bytes,
            tests: result._tests_bytes,
            latex: result._latex_bytes,
            report: result._page_bytes,
        }
    )
    return result
