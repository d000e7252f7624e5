"""The manual's pages on a user's own items show what the commands really print."""

import doctest
import shlex
import subprocess

import pytest
from worked_examples import assert_shown, blocks, commands


@pytest.mark.parametrize(
    "page",
    [
        *("jobs", "grading", "ranking", "votes", "files", "advice", "questions", "shares"),
        *("privileged", "reports", "explain", "own_items", "../README"),
    ],
)
def test_a_page(cli, page):
    typed = list(commands(f"{page}.md"))
    assert len(typed) > 1
    for line, shown in typed:
        program, *words = shlex.split(line)
        if program == "ordcore":
            done = cli(words)
            assert "Warning" not in done.err
            assert_shown(shown, done.out)
        else:
            assert_shown(shown, subprocess.check_output([program, *words], text=True))


@pytest.mark.parametrize(
    ("page", "n_lines"), [("python.md", 8), ("batches.md", 7), ("explain.md", 5)]
)
def test_a_page_in_python(cli, page, n_lines):
    cli("example . --job trial")
    example = doctest.DocTestParser().get_doctest(blocks(page, "pycon")[0], {}, "", "", 0)
    assert tuple(doctest.DocTestRunner().run(example)) == (0, n_lines)
