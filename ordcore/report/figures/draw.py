"""The figures step: each of a study's figures as PNG and PDF, and its caption as LaTeX."""

from matplotlib.figure import Figure

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.summary import Summary
from ordcore.report.figures.canvas import image_bytes, theme
from ordcore.report.figures.charts import line_chart
from ordcore.report.studies.latex import figure_float


@theme()
def run(job: Job) -> None:
    summary = Summary.read(job.inputs.summaries[0])
    figures = {name: _draw(name, summary, job) for name in job.params["figures"]}
    for file in job.outputs:
        if file.suffix == ".tex":
            write_bytes(file, figure_float(file.stem, summary.captions[file.stem]))
        else:
            write_bytes(file, image_bytes(figures[file.stem], file.suffix[1:]))


def _draw(name: str, summary: Summary, job: Job) -> Figure:
    if chart := summary.charts.get(name):
        return line_chart(chart, summary.tables[chart.table])
    figure: Figure = job.module().FIGURES[name](summary)
    return figure
