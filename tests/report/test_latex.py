import re

import numpy as np
from printing import compile_latex, needs_latex

from ordcore.pipeline.summary import Table
from ordcore.report.studies.tables import as_latex


def scores(n_rows, methods):
    values = np.random.default_rng(0).uniform(-1, 1, (n_rows, len(methods))).round(3)
    rows = [[f"set_{at}", *row] for at, row in enumerate(values)]
    table = Table("MAE " * 30, ["Dataset", *methods], rows, "A long note. " * 300)
    table.deviations = [(r, c + 1, 0.1) for r, c in np.ndindex(values.shape)]
    return table.mark_best(range(1, len(methods) + 1))


def test_a_small_table_is_one_labelled_float():
    table = Table("MAE", ["Set", "A", "B"], [["x_1", 0.25, None], ["y", -1.0, 2]], "Means.")
    table.marked, table.deviations = [(0, 1)], [(0, 1, 0.01), (1, 1, 0.5)]
    lines = as_latex(table, "mine").decode().splitlines()
    assert r"\caption{MAE}\label{tab:mine}" in lines and lines.count(r"\end{table}") == 1
    assert lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")] == [
        r"x\_1 & \textbf{0.250 $\pm$ 0.010} &  \\",
        r"y & $-$1.000 $\pm$ 0.500 & 2 \\",
    ]


@needs_latex
def test_wide_long_and_odd_tables_fit_the_page_and_lose_no_cell(tmp_path):
    odd = ["W" * 64, "a_b+c.d-e" * 7, "m" * 30, "50% & <b> #1 [x] é \N{GREATER-THAN OR EQUAL TO}"]
    tables = {
        "wide": scores(21, [f"SVOREX-R{at}" for at in range(18)]),
        "long": scores(400, ["A", "B"]),
        "odd": scores(3, odd),
        "words": Table("Words", odd, [odd, ["no test: all scores are equal"] * 4]),
        "empty": Table("Empty", ["A", "p"], [], "Nothing."),
    }
    for name, table in tables.items():
        (tmp_path / f"{name}.tex").write_bytes(as_latex(table, name))
    text = compile_latex(tmp_path, [tmp_path / f"{name}.tex" for name in tables])
    assert text.count("±") == 21 * 18 + 400 * 2 + 3 * 4
    assert re.findall(r"Table (\d):", text) == list("12345") and "Table 2, continued" in text
