"""The report of `ordcore budget`."""

from ordcore.grading.advice.budget import Advice, Curves, Surfaces, curves_rows
from ordcore.grading.project import Project
from ordcore.report.figures.canvas import theme
from ordcore.report.grading import figures
from ordcore.report.grading.inputs import describe
from ordcore.report.grading.row_tables import as_table
from ordcore.report.pages.page import Drawing, Section, Text, report_page

HEADER = ["Kind", "Labels", "Comparisons", "MAE", "From", "To"]


@theme()
def budget_page(
    project: Project,
    method: str,
    curves: Curves,
    surfaces: Surfaces,
    advice: Advice,
    answer: list[str],
) -> bytes:
    split = "The extrapolated error of each way to spend the budget. The star is the advice."
    curve = (
        "Points are measured by cross-validation. Lines are fitted, and dashed where extrapolated."
    )
    note = "Intervals are 95% where measured, and 80% where extrapolated."
    rows = curves_rows(project, curves, advice)._replace(header=HEADER)
    sections = [
        Section("Ways to spend", [Drawing(figures.ways_to_spend(advice), split)]),
        Section(
            "Learning curves",
            [
                Drawing(figures.learning_curves(curves, surfaces, advice), curve),
                as_table("The curves' values", rows, note, form="z.3f"),
            ],
        ),
        Section("What was read", [Text("verbatim", describe(project, method))]),
    ]
    return report_page(f"What to buy next for {project.sheet.name}", answer, sections)
