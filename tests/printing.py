"""Compile LaTeX as an author would."""

import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdffonts")),
    reason="pdflatex or poppler's tools are not installed",
)


def compile_latex(folder, parts=None):
    """The text of paper.tex in `folder`, or of an article of `parts`. It must fit its pages."""
    if parts is not None:
        body = "".join(rf"\input{{{part}}}\clearpage" for part in parts)
        opening = rf"\usepackage{{booktabs,graphicx}}\graphicspath{{{{{parts[-1].parent}/}}}}"
        (folder / "paper.tex").write_text(
            rf"\documentclass{{article}}{opening}\begin{{document}}{body}\end{{document}}"
        )

    def call(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    log = [call("pdflatex", "-interaction=nonstopmode", "paper") for _ in range(2)][-1]
    assert not [line for line in log.splitlines() if "Overfull" in line or "LaTeX Warning" in line]
    return call("pdftotext", "paper.pdf", "-")


def fonts_of(pdf):
    return subprocess.check_output(["pdffonts", pdf], text=True)
