"""`ordcore.suggest` and `ordcore.budget`."""

from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, Names, as_options, as_path, takes_options
from ordcore.api.messages import announce, showing_progress
from ordcore.api.outputs import check_destination
from ordcore.core import progress
from ordcore.core.errors import InputError
from ordcore.grading.advice.prices import checked_prices
from ordcore.grading.advice.sharing import MAX_RATERS
from ordcore.grading.grade.methods import choose_method, require_suitable_data
from ordcore.grading.reading import read_project
from ordcore.grading.rows import Rows
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind
from ordcore.report.questions.questionnaire import MAX_QUESTION, Questionnaire

if TYPE_CHECKING:
    from ordcore.api.results.budget import Budget
    from ordcore.api.results.questions import Questions


@takes_options
def suggest(
    items: Source,
    label: Names = None,
    *,
    spend: float,
    label_cost: float | None = None,
    comparison_cost: float = 1.0,
    labels: int | None = None,
    raters: int | None = None,
    question: str | None = None,
    out: FilePath | None = None,
    **keywords: Any,
) -> "Questions":
    """The items to label and the pairs to compare next, as a `table` to be filled in.

    Each keyword is the option of `ordcore suggest` of that name: docs/advice.md and
    docs/questions.md describe them.

    >>> import pandas as pd
    >>> len(suggest(pd.DataFrame({"id": list("abcde")}), spend=5).table)
    5
    """
    options, out = as_options(items, label=label, **keywords), as_path(out)
    prices = checked_prices(label_cost, comparison_cost, spend)
    if labels is not None and not (isinstance(labels, Integral) and labels >= 0):
        raise InputError(f"--labels must be a whole number from 0, not {labels!r}.")
    if labels and labels * prices.label > spend + 1e-9:
        raise InputError(
            f"{labels} labels cost {labels * prices.label:g}, which is more than --spend."
        )
    raters = 1 if raters is None else raters
    if not isinstance(raters, Integral) or not 1 <= raters <= MAX_RATERS:
        raise InputError(f"--raters must be a whole number from 1 to {MAX_RATERS}, not {raters!r}.")
    if question is not None and not (isinstance(question, str) and len(question) <= MAX_QUESTION):
        raise InputError(f"--question must be a text of at most {MAX_QUESTION} characters.")
    if out:
        check_destination(out, raters, options.files)
    with showing_progress():
        project = read_project(options, needs_grades=False)
        if project.items.id_column is None:
            raise InputError("Questions name items, so say which column has their ids: --id COL.")
        with progress.stage("Summing up the input"):
            # Slow to import, so a mistake above is reported without them.
            from ordcore.api.results.questions import Questions
            from ordcore.grading.advice import suggest as suggesting
            from ordcore.report.grading.advice import describe_questions
            from ordcore.report.grading.inputs import describe, notes_of

            read = describe(project, "FUSION")
        announce(read, notes_of(project))
        with progress.stage("Choosing the questions"):
            shares = suggesting.suggest(project, prices, spend, labels, raters)
    questionnaire = Questionnaire(project, shares, question)
    findings = describe_questions(questionnaire, prices, spend, labels)
    result = Questions(questionnaire, findings, read, options.files)
    if out:
        result.save(out)
    return result


@takes_options
def budget(
    items: Source,
    label: Names = None,
    *,
    spend: float,
    label_cost: float,
    comparison_cost: float,
    method: str | None = None,
    out: FilePath | None = None,
    report: FilePath | None = None,
    **keywords: Any,
) -> "Budget":
    """How many more labels and comparisons to buy, from learning curves on your own data.

    Each keyword is the option of `ordcore budget` of that name: docs/advice.md describes them.
    """
    options, out, report = as_options(items, label=label, **keywords), as_path(out), as_path(report)
    prices, name = (
        checked_prices(label_cost or 0, comparison_cost, spend),
        choose_method(method, True, bool(options.privileged)),
    )
    outputs.check_outputs([out, report], options.files)
    check_kind(out)
    with showing_progress():
        project = read_project(options)
        require_suitable_data(project, name)
        with progress.stage("Summing up the input"):
            # Slow to import, so a mistake above is reported without them.
            from ordcore.api.results.budget import Budget
            from ordcore.grading.advice import budget as budgeting
            from ordcore.report.grading import advice as words
            from ordcore.report.grading.inputs import describe, notes_of

            read = describe(project, name)
        announce(read, notes_of(project))
        if not budgeting.has_enough(project):
            reason = words.too_few_for_curves(project)
            reason += " No file was written." if out or report else ""
            return Budget(Rows(budgeting.CURVES_HEADER, []), [reason], read, options.files)
        curves = budgeting.learning_curves(project, name)
        with progress.stage("Forecasting"):
            surfaces = budgeting.fit_surfaces(curves)
            advice = budgeting.advise(project, surfaces, prices, spend)
    answer = words.describe_advice(project, advice, spend)

    def page_bytes(_: Path) -> bytes:
        from ordcore.report.grading.budget_page import budget_page  # Matplotlib is slow to import.

        return budget_page(project, name, curves, surfaces, advice, answer)

    findings = [*words.describe_curves(curves, name), "", *answer]
    result = Budget(budgeting.curves_rows(project, curves, advice), findings, read, options.files)
    result.labels, result.comparisons = (
        int(each[advice.best]) for each in (advice.labels, advice.votes)
    )
    result._page_bytes = page_bytes
    result._write({out: result._table_bytes, report: page_bytes})
    return result
